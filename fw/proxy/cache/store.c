// SPDX-License-Identifier: GPL-2.0
#include "fw/proxy/cache/body.h"
#include "fw/proxy/cache/entry.h"

#define BYTES_A_BUCKET	2048
#define MAX_BUCKETS	(1U << 26)
/* Entries that are looked at under one hold of the lock. */
#define STEPS		64
#define WIDE_HOLDS	64

/*
 * New entries wait in the small queue, which gets a tenth of the budget. Only
 * those that are used there, or come back soon after, enter the main one. So a
 * scan of keys that nobody asks for twice pushes nothing out of it.
 */
enum { SMALL, MAIN };

static u32 buckets_for(u64 budget)
{
	u32 nr = 1024;

	while (nr < MAX_BUCKETS && (u64)nr * BYTES_A_BUCKET < budget)
		nr *= 2;
	return nr;
}

static void store_free(struct tfw_store *store)
{
	kvfree(store->ghosts);
	kvfree(store->buckets);
	kvfree(store);
}

struct tfw_store *tfw_store_get(struct tfw_store *old, u64 budget)
{
	u32 nr = buckets_for(budget);
	struct tfw_store *store;

	if (old && nr / 8 <= old->mask + 1 && (old->mask + 1) / 8 <= nr) {
		refcount_inc(&old->refs);
		return old;
	}
	store = kvzalloc(sizeof(*store), GFP_KERNEL);
	if (!store)
		return NULL;
	store->buckets = kvcalloc(nr, sizeof(*store->buckets), GFP_KERNEL);
	store->ghosts = kvcalloc(nr, sizeof(*store->ghosts), GFP_KERNEL);
	if (!store->buckets || !store->ghosts) {
		store_free(store);
		return NULL;
	}
	store->mask = nr - 1;
	store->budget = budget;
	get_random_bytes(&store->secret, sizeof(store->secret));
	spin_lock_init(&store->lock);
	INIT_LIST_HEAD(&store->fifos[SMALL].entries);
	INIT_LIST_HEAD(&store->fifos[MAIN].entries);
	store->own_bytes = sizeof(*store) +
			   nr * (sizeof(*store->buckets) + sizeof(*store->ghosts));
	atomic_long_set(&store->bytes, store->own_bytes);
	refcount_set(&store->refs, 1);
	return store;
}

void tfw_store_put(struct tfw_store *store)
{
	if (store && refcount_dec_and_test(&store->refs)) {
		tfw_store_shrink(store, U64_MAX);
		store_free(store);
	}
}

static u64 cost_of(const struct tfw_entry *entry)
{
	return entry->cost + (entry->body ? entry->body->cost : 0);
}

static void enqueue(struct tfw_store *store, struct tfw_entry *entry, u8 queue)
{
	struct tfw_fifo *fifo = &store->fifos[queue];

	entry->queue = queue;
	list_add_tail(&entry->fifo, &fifo->entries);
	WRITE_ONCE(fifo->bytes, fifo->bytes + cost_of(entry));
}

static void dequeue(struct tfw_store *store, struct tfw_entry *entry)
{
	struct tfw_fifo *fifo = &store->fifos[entry->queue];

	list_del(&entry->fifo);
	WRITE_ONCE(fifo->bytes, fifo->bytes - cost_of(entry));
}

static void link_entry(struct tfw_store *store, struct tfw_entry *entry)
{
	struct tfw_entry __rcu **bucket = &store->buckets[entry->key.hash & store->mask];

	lockdep_assert_held(&store->lock);
	refcount_inc(&entry->refs);
	entry->linked = true;
	store->nr_objects += entry->kind == TFW_ENTRY_OBJECT;
	RCU_INIT_POINTER(entry->next, rcu_dereference_raw(*bucket));
	rcu_assign_pointer(*bucket, entry);
}

void tfw_store_link_pending(struct tfw_store *store, struct tfw_entry *entry)
{
	link_entry(store, entry);
}

/* The table's reference goes to @doomed, to be dropped outside the lock. */
static void unlink_entry(struct tfw_store *store, struct tfw_entry *entry,
			 struct list_head *doomed)
{
	struct tfw_entry __rcu **place = &store->buckets[entry->key.hash & store->mask];

	lockdep_assert_held(&store->lock);
	while (rcu_dereference_raw(*place) != entry)
		place = &rcu_dereference_raw(*place)->next;
	rcu_assign_pointer(*place, rcu_dereference_raw(entry->next));
	entry->linked = false;
	store->nr_objects -= entry->kind == TFW_ENTRY_OBJECT;
	if (entry->kind != TFW_ENTRY_PENDING)
		dequeue(store, entry);
	list_add(&entry->fifo, doomed);
}

static void unlock_and_put(struct tfw_store *store, struct list_head *doomed)
	__releases(&store->lock)
{
	struct tfw_entry *entry, *tmp;

	spin_unlock(&store->lock);
	list_for_each_entry_safe(entry, tmp, doomed, fifo)
		tfw_entry_put(entry);
}

/* Evicts the oldest entry of one queue, or gives it another round. */
static u64 evict_step(struct tfw_store *store, bool mercy, struct list_head *doomed)
{
	struct tfw_fifo *small = &store->fifos[SMALL], *main = &store->fifos[MAIN];
	bool from_small = small->bytes > READ_ONCE(store->budget) / 10 || !main->bytes;
	struct tfw_entry *entry;
	u8 uses;

	entry = list_first_entry(&(from_small ? small : main)->entries,
				 struct tfw_entry, fifo);
	uses = READ_ONCE(entry->uses);
	if (uses && mercy) {
		WRITE_ONCE(entry->uses, from_small ? 0 : uses - 1);
		dequeue(store, entry);
		enqueue(store, entry, MAIN);
		return 0;
	}
	if (entry->kind == TFW_ENTRY_OBJECT) {
		store->nr_evictions++;
		if (from_small)
			store->ghosts[entry->key.hash & store->mask] = entry->key.hash;
	}
	unlink_entry(store, entry, doomed);
	return cost_of(entry);
}

u64 tfw_store_shrink(struct tfw_store *store, u64 bytes)
{
	u64 freed = 0, spared = 0;

	while (freed < bytes && tfw_store_evictable(store)) {
		unsigned int steps = STEPS;
		LIST_HEAD(doomed);

		spin_lock(&store->lock);
		while (steps-- && freed < bytes && tfw_store_evictable(store)) {
			/* Readers could raise the counts as fast as they fall. */
			u64 got = evict_step(store, spared < STEPS * STEPS, &doomed);

			spared = got ? 0 : spared + 1;
			freed += got;
		}
		unlock_and_put(store, &doomed);
		cond_resched();
	}
	return freed;
}

static s64 excess(const struct tfw_store *store, u64 more)
{
	return atomic_long_read(&store->bytes) + more - READ_ONCE(store->budget);
}

bool tfw_store_charge(struct tfw_store *store, u64 bytes)
{
	unsigned int tries;

	for (tries = 0; tries < 8; tries++) {
		s64 over = excess(store, bytes);

		if (over > (s64)tfw_store_evictable(store))
			break;
		if (over > 0)
			tfw_store_shrink(store, over);
		if (atomic_long_add_return(bytes, &store->bytes) <= READ_ONCE(store->budget))
			return true;
		tfw_store_uncharge(store, bytes);
	}
	return false;
}

void tfw_store_resize(struct tfw_store *store, u64 budget)
{
	WRITE_ONCE(store->budget, budget);
	tfw_store_shrink(store, max_t(s64, excess(store, 0), 0));
}

/* Whether @old could answer a request that @entry is the newer answer to. */
static bool outdates(const struct tfw_entry *entry, const struct tfw_entry *old)
{
	if (old->kind == TFW_ENTRY_PASS)
		return entry->kind == TFW_ENTRY_OBJECT || tfw_pass_covers(entry, old->present);
	return entry->kind == TFW_ENTRY_OBJECT &&
	       (!tfw_str_eq(old->vary, entry->vary) ||
		tfw_str_eq(old->variant, entry->variant));
}

void tfw_store_insert(struct tfw_entry *entry, u32 epoch)
{
	struct tfw_store *store = entry->store;
	u32 hash = entry->key.hash, variants = 1;
	struct tfw_entry *old;
	LIST_HEAD(doomed);
	u8 queue = SMALL;

	spin_lock(&store->lock);
	if (tfw_store_epoch(store, &entry->key) != epoch) {
		spin_unlock(&store->lock);
		return;
	}
	/* It goes in first, so that no reader finds neither. */
	link_entry(store, entry);
	for (old = entry; (old = rcu_dereference_raw(old->next));) {
		if (old->kind == TFW_ENTRY_PENDING || !tfw_entry_has_key(old, &entry->key))
			continue;
		if (outdates(entry, old) || ++variants > TFW_MAX_VARIANTS) {
			if (old->kind == TFW_ENTRY_OBJECT &&
			    (old->queue == MAIN || READ_ONCE(old->uses)))
				queue = MAIN;
			unlink_entry(store, old, &doomed);
		}
	}
	if (store->ghosts[hash & store->mask] == hash)
		queue = MAIN;
	enqueue(store, entry, entry->kind == TFW_ENTRY_OBJECT ? queue : SMALL);
	unlock_and_put(store, &doomed);
}

void tfw_store_remove(struct tfw_entry *entry)
{
	struct tfw_store *store = entry->store;
	LIST_HEAD(doomed);

	spin_lock(&store->lock);
	if (entry->linked)
		unlink_entry(store, entry, &doomed);
	unlock_and_put(store, &doomed);
}

static void purge_entry(struct tfw_store *store, struct tfw_entry *entry,
			bool softly, struct list_head *doomed)
{
	if (softly && entry->kind == TFW_ENTRY_OBJECT)
		WRITE_ONCE(entry->purged, true);
	else
		unlink_entry(store, entry, doomed);
}

void tfw_store_purge(struct tfw_store *store, const struct tfw_key *key,
		     bool softly)
{
	u32 *count = &store->purges[key->hash % TFW_PURGE_SLOTS];
	struct tfw_entry *entry;
	LIST_HEAD(doomed);

	spin_lock(&store->lock);
	WRITE_ONCE(*count, *count + 1);
	tfw_for_each_in_bucket(entry, store, key->hash)
		if (tfw_entry_has_url(entry, key))
			purge_entry(store, entry, softly, &doomed);
	unlock_and_put(store, &doomed);
}

/* What a fetch under way will bring is not known, so nobody may join one. */
bool tfw_store_purge_wide(struct tfw_store *store, struct tfw_wide_purge *purge)
{
	unsigned int holds;

	for (holds = 0; holds < WIDE_HOLDS && purge->bucket <= store->mask; holds++) {
		struct tfw_entry *entry;
		LIST_HEAD(doomed);

		spin_lock(&store->lock);
		if (!purge->bucket)
			WRITE_ONCE(store->wide_purges, store->wide_purges + 1);
		do {
			tfw_for_each_in_bucket(entry, store, purge->bucket)
				if (entry->kind == TFW_ENTRY_PENDING ||
				    purge->matches(purge, entry))
					purge_entry(store, entry, purge->softly, &doomed);
		} while (++purge->bucket % STEPS);
		unlock_and_put(store, &doomed);
	}
	return purge->bucket > store->mask;
}
