/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The table of stored responses, which all cores share. It is read under RCU,
 * and changed under its one lock; eviction is S3-FIFO. An entry does not change
 * once it is linked, but for the hints noted below. Generations hold the store,
 * so it outlives every user of its entries.
 *
 * Unless noted, functions run in process context, on a core or not.
 */
#ifndef TFW_CACHE_STORE_H
#define TFW_CACHE_STORE_H

#include "fw/frozen.h"
#include "fw/proxy/cache/freshness.h"
#include "fw/proxy/cache/key.h"
#include "lib/shared.h"

#define TFW_STORE_GFP		(GFP_KERNEL | __GFP_NORETRY | __GFP_NOWARN)
#define TFW_MAX_VARIANTS	32
#define TFW_PURGE_SLOTS		4096

enum tfw_entry_kind {
	TFW_ENTRY_OBJECT,
	TFW_ENTRY_PENDING,	/* a fetch that others can wait for */
	TFW_ENTRY_PASS,		/* the last response could not be stored */
};

struct tfw_entry {
	struct tfw_entry __rcu *next;
	struct tfw_key key;
	u8 kind;
	u8 uses;		/* a hint, that readers raise */
	bool purged;		/* a hint, that a purge sets */
	u8 queue;		/* under the lock, as is the next */
	bool linked;
	u16 status;
	struct tfw_str vary, variant;
	struct tfw_freshness fresh;

	struct tfw_frozen head;
	struct tfw_str reason;
	u64 present;		/* TFW_HAS() of the fields in the head, or a pass's credentials */
	u64 length;		/* U64_MAX while it is not known */
	struct tfw_str small;	/* the body, unless it is in pages */
	struct tfw_body *body;
	struct tfw_flight *flight;	/* of a pending one, while it is linked */

	struct tfw_str etag, tags;
	s64 modified;		/* Last-Modified, or else Date */
	bool modified_is_strong;

	refcount_t refs;
	u32 cost;		/* without the pages */
	struct tfw_store *store;
	union {
		struct list_head fifo;
		struct rcu_head rcu;
	};
	char bytes[];
};

struct tfw_fifo {
	struct list_head entries;
	u64 bytes;
};

struct tfw_store {
	struct tfw_entry __rcu **buckets;
	u32 mask;
	hsiphash_key_t secret;
	u64 budget;
	u64 own_bytes;		/* of the table itself */

	spinlock_t lock ____cacheline_aligned;	/* links, queues and purges */
	struct tfw_fifo fifos[2];
	u32 *ghosts;		/* hashes lately evicted, by bucket */
	u64 nr_objects, nr_evictions;
	atomic_long_t bytes;	/* of all that is allocated, linked or not */
	refcount_t refs;
	u32 wide_purges;
	u32 purges[TFW_PURGE_SLOTS];
};

/* Returns @old, held once more, if its table suits @budget; or a new store. */
struct tfw_store *tfw_store_get(struct tfw_store *old, u64 budget);
void tfw_store_put(struct tfw_store *store);
void tfw_store_resize(struct tfw_store *store, u64 budget);
/* Evicts about @bytes, and returns how many it did. */
u64 tfw_store_shrink(struct tfw_store *store, u64 bytes);

static inline u64 tfw_store_evictable(const struct tfw_store *store)
{
	return READ_ONCE(store->fifos[0].bytes) + READ_ONCE(store->fifos[1].bytes);
}

/* Bytes that are being fetched, or are evicted and still being sent. */
static inline s64 tfw_store_in_transit(const struct tfw_store *store)
{
	return atomic_long_read(&store->bytes) - store->own_bytes -
	       tfw_store_evictable(store);
}

/* Takes @bytes of the budget, evicting to make room. */
bool tfw_store_charge(struct tfw_store *store, u64 bytes);

static inline void tfw_store_uncharge(struct tfw_store *store, u64 bytes)
{
	atomic_long_sub(bytes, &store->bytes);
}

static inline void tfw_store_hash(const struct tfw_store *store,
				  struct tfw_key *key)
{
	key->hash = hsiphash(key->text.data, key->text.len, &store->secret);
}

/* Under RCU or the lock. */
#define tfw_for_each_in_bucket(entry, store, hash)			\
	for (entry = rcu_dereference_raw((store)->buckets[(hash) & (store)->mask]); \
	     entry; entry = rcu_dereference_raw(entry->next))

static inline bool tfw_entry_has_url(const struct tfw_entry *entry,
				     const struct tfw_key *key)
{
	return entry->key.hash == key->hash && tfw_str_eq(entry->key.text, key->text);
}

static inline bool tfw_entry_has_key(const struct tfw_entry *entry,
				     const struct tfw_key *key)
{
	return tfw_entry_has_url(entry, key) && entry->key.secure == key->secure;
}

/* What one user got says nothing of what a request without such credentials will. */
static inline bool tfw_pass_covers(const struct tfw_entry *pass, u64 present)
{
	return !(pass->present & ~present);
}

/* A popular entry is soon no longer written to. */
static inline void tfw_entry_touch(struct tfw_entry *entry)
{
	u8 uses = READ_ONCE(entry->uses);

	if (uses < 3)
		WRITE_ONCE(entry->uses, uses + 1);
}

/* Changes with each purge that may concern @key. Read before a fetch begins. */
static inline u32 tfw_store_epoch(const struct tfw_store *store,
				  const struct tfw_key *key)
{
	return READ_ONCE(store->wide_purges) +
	       READ_ONCE(store->purges[key->hash % TFW_PURGE_SLOTS]);
}

/* Under the lock. The table takes a reference of its own. */
void tfw_store_link_pending(struct tfw_store *store, struct tfw_entry *entry);

/* Links an object or a pass in place of what it outdates, if its key's epoch is still @epoch. */
void tfw_store_insert(struct tfw_entry *entry, u32 epoch);
/* The caller holds a reference, and keeps it. */
void tfw_store_remove(struct tfw_entry *entry);

/* Removes the objects of one URL, or if @softly marks them as purged. */
void tfw_store_purge(struct tfw_store *store, const struct tfw_key *key,
		     bool softly);

/* A purge of all objects that @matches, which is called under the lock. */
struct tfw_wide_purge {
	bool (*matches)(const struct tfw_wide_purge *purge,
			const struct tfw_entry *entry);
	bool softly;
	u32 bucket;		/* starts at 0 */
};

/* Does a bounded part of it, and returns whether it is done. */
bool tfw_store_purge_wide(struct tfw_store *store, struct tfw_wide_purge *purge);

#endif /* TFW_CACHE_STORE_H */
