// SPDX-License-Identifier: GPL-2.0
#include "fw/conn.h"
#include "fw/proxy/filter/clients.h"
#include "lib/rate.h"
#include "lib/shared.h"

#define NR_SHARDS	256
#define NR_BUCKETS	512		/* of a shard, as is the next */
#define MAX_RECORDS	2048
/* The records take no more than this part of the memory limit. */
#define MEMORY_SHARE	16
/* How many records are looked at to find one that can go. */
#define EVICTION_TRIES	8

#define RECORD_COST	kmalloc_size_roundup(sizeof(struct tfw_client))

/* One meter's record of one client. */
struct tfw_client {
	struct tfw_client *next;	/* in its bucket */
	u64 prefix, id;
	u32 hash;			/* of the prefix */
	u32 nr_open;
	struct shard *shard;
	struct list_head link;		/* empty while connections are open */
	u64 expires;			/* from then on it says nothing */
	u64 offends_until;
	union {
		struct {
			struct tfw_rate rate, burst;
		};
		u64 banned_by;
	};
};

/* All of a client's records are in one shard. */
struct shard {
	spinlock_t lock;		/* guards the shard and its records */
	u32 nr_records, nr_online;
	struct list_head idle;		/* the least recently used first */
	struct list_head offenders;
	struct tfw_client uncounted;	/* connections that found no record */
	struct tfw_client *buckets[NR_BUCKETS];
};

struct tfw_clients {
	hsiphash_key_t secret;
	unsigned int users;
	atomic_long_t nr_cores;		/* that count their connections here */
	struct shard shards[NR_SHARDS];
};

struct key {
	struct shard *shard;
	u64 prefix;
	u32 hash;
};

/* Guards the pointer, and the table's users. */
static DEFINE_SPINLOCK(table_lock);
static struct tfw_clients *table;

static struct key lock_client(struct tfw_clients *clients,
			      const struct tfw_addr *addr)
	__acquires(&key.shard->lock)
{
	struct key key;

	/* The tail of a mapped address reads as a /64 in ::/8, which is no one's. */
	key.prefix = get_unaligned_le64(addr->ip + (tfw_addr_is_v4(addr) ? 8 : 0));
	key.hash = hsiphash(&key.prefix, sizeof(key.prefix), &clients->secret);
	key.shard = &clients->shards[key.hash % NR_SHARDS];
	spin_lock(&key.shard->lock);
	return key;
}

static struct key key_of(const struct tfw_client *record)
{
	return (struct key){ record->shard, record->prefix, record->hash };
}

/* Where the record is linked, or would be. */
static struct tfw_client **place_of(struct key key, u64 id)
{
	struct tfw_client **place;

	lockdep_assert_held(&key.shard->lock);
	place = &key.shard->buckets[(key.hash / NR_SHARDS + id) % NR_BUCKETS];
	while (*place && ((*place)->prefix != key.prefix || (*place)->id != id))
		place = &(*place)->next;
	return place;
}

/* Follows every change to @record. */
static void file(struct tfw_client *record)
{
	if (record->nr_open)
		list_del_init(&record->link);
	else if (tfw_core()->now < record->offends_until)
		list_move_tail(&record->link, &record->shard->offenders);
	else
		list_move_tail(&record->link, &record->shard->idle);
}

static struct tfw_client *oldest(struct list_head *list)
{
	return list_first_entry_or_null(list, struct tfw_client, link);
}

static struct tfw_client *evict(struct tfw_client *record)
{
	*place_of(key_of(record), record->id) = record->next;
	list_del(&record->link);
	return record;
}

/* Offenders' windows differ, so the list turns to bring each to its front. */
static struct tfw_client *take_expired(struct shard *shard)
{
	struct tfw_client *record = oldest(&shard->offenders);
	u64 now = tfw_core()->now;

	if (record && now >= record->expires)
		return evict(record);
	if (record)
		file(record);
	record = oldest(&shard->idle);
	return record && now >= record->expires ? evict(record) : NULL;
}

static struct tfw_client *take_new(struct shard *shard)
{
	unsigned long share = READ_ONCE(tfw_mem_limit) / MEMORY_SHARE / NR_SHARDS;
	struct tfw_client *record;

	if (shard->nr_records == MAX_RECORDS ||
	    (shard->nr_records + 1) * RECORD_COST > share)
		return NULL;
	record = kmalloc(sizeof(*record),
			 GFP_ATOMIC | __GFP_NOMEMALLOC | __GFP_NOWARN);
	if (record) {
		shard->nr_records++;
		atomic_long_add(RECORD_COST, &tfw_mem_used);
	}
	return record;
}

static struct tfw_client *take_idle(struct shard *shard)
{
	unsigned int i;

	for (i = 0; i < EVICTION_TRIES && !list_empty(&shard->idle); i++) {
		struct tfw_client *record = oldest(&shard->idle), *connections;

		connections = *place_of(key_of(record), TFW_METER_CONNECTIONS);
		if (!connections || !connections->nr_open)
			return evict(record);
		file(record);
	}
	return NULL;
}

static noinline struct tfw_client *create(struct key key, u64 id)
{
	struct shard *shard = key.shard;
	struct tfw_client *record;

	record = take_expired(shard) ?: take_new(shard) ?: take_idle(shard);
	if (!record) {
		tfw_stat_inc(CLIENT_UNCOUNTED);
		return NULL;
	}
	*record = (struct tfw_client){
		.prefix = key.prefix, .id = id, .hash = key.hash, .shard = shard,
	};
	INIT_LIST_HEAD(&record->link);
	*place_of(key, id) = record;
	return record;
}

static struct tfw_client *find_or_create(struct key key, u64 id)
{
	return *place_of(key, id) ?: create(key, id);
}

static void keep_for(struct tfw_client *record, u32 ms)
{
	record->expires = max(record->expires, tfw_core()->now + ms);
}

static u32 wait_for(struct tfw_rate *rate, u32 window, u32 limit)
{
	u64 now = tfw_core()->now;

	if (!limit)
		return 0;
	tfw_rate_slide(rate, window, now);
	return tfw_rate_wait(rate, window, now, limit);
}

/* What is refused is not counted, so a client that waits as told gets in. */
static enum tfw_excess count(struct tfw_client *record,
			     const struct tfw_meter *meter, u32 *wait)
{
	u32 rate = wait_for(&record->rate, meter->window, meter->rate);
	u32 burst = wait_for(&record->burst, meter->window / 8, meter->burst);

	*wait = max(rate, burst);
	if (unlikely(*wait)) {
		keep_for(record, *wait);
		record->offends_until = record->expires;
		return rate ? TFW_EXCESS_RATE : TFW_EXCESS_BURST;
	}
	if (meter->rate)
		tfw_rate_add(&record->rate);
	if (meter->burst)
		tfw_rate_add(&record->burst);
	if (meter->rate || meter->burst)
		keep_for(record, tfw_rate_span(meter->window));
	return TFW_EXCESS_NONE;
}

enum tfw_excess tfw_clients_count(struct tfw_clients *clients,
				  const struct tfw_addr *addr,
				  const struct tfw_meter *meter, u32 *wait)
{
	struct key key = lock_client(clients, addr);
	struct tfw_client *record = find_or_create(key, meter->id);
	enum tfw_excess excess = TFW_EXCESS_NONE;

	if (likely(record)) {
		excess = count(record, meter, wait);
		file(record);
	}
	spin_unlock(&key.shard->lock);
	return excess;
}

static void ban(struct key key, u64 id, u32 ms)
{
	struct tfw_client *record = find_or_create(key, TFW_METER_BAN);

	if (!record)
		return;
	if (tfw_core()->now + ms >= record->expires)
		record->banned_by = id;
	keep_for(record, ms);
	record->offends_until = record->expires;
	file(record);
}

void tfw_clients_strike(struct tfw_clients *clients, const struct tfw_addr *addr,
			const struct tfw_meter *meter)
{
	struct key key = lock_client(clients, addr);
	struct tfw_client *record = find_or_create(key, meter->id);
	u64 now = tfw_core()->now;
	u32 wait = 0;

	if (record) {
		tfw_rate_slide(&record->rate, meter->window, now);
		tfw_rate_add(&record->rate);
		keep_for(record, tfw_rate_span(meter->window));
		wait = tfw_rate_wait(&record->rate, meter->window, now,
				     meter->rate + 1);
		if (wait)
			record->offends_until = record->expires;
		file(record);
	}
	if (wait)
		ban(key, meter->id, wait);
	spin_unlock(&key.shard->lock);
}

bool tfw_clients_at_limit(struct tfw_clients *clients, const struct tfw_addr *addr,
			  const struct tfw_meter *meter)
{
	struct key key = lock_client(clients, addr);
	struct tfw_client *record = *place_of(key, meter->id);
	bool full = record && wait_for(&record->rate, meter->window, meter->rate);

	spin_unlock(&key.shard->lock);
	return full;
}

u64 tfw_clients_banned(struct tfw_clients *clients, const struct tfw_addr *addr)
{
	struct key key = lock_client(clients, addr);
	const struct tfw_client *record = *place_of(key, TFW_METER_BAN);
	u64 id = 0;

	if (record && tfw_core()->now < record->expires)
		id = record->banned_by;
	spin_unlock(&key.shard->lock);
	return id;
}

static void forgive(struct tfw_client *record)
{
	record->expires = 0;
	record->offends_until = 0;
	record->rate = (struct tfw_rate){};
	record->burst = (struct tfw_rate){};
}

void tfw_clients_lift_ban(struct tfw_clients *clients, const struct tfw_addr *addr)
{
	struct key key = lock_client(clients, addr);
	struct tfw_client *record = *place_of(key, TFW_METER_BAN);

	if (record)
		forgive(record);
	spin_unlock(&key.shard->lock);
}

static struct tfw_clients *get_existing(void)
{
	struct tfw_clients *clients;

	spin_lock(&table_lock);
	clients = table;
	if (clients)
		clients->users++;
	spin_unlock(&table_lock);
	return clients;
}

static void forgive_and_unlock(struct shard *shard, const u64 *prefix)
	__releases(&shard->lock)
{
	struct tfw_client *record;
	unsigned int i;

	for (i = 0; i < NR_BUCKETS; i++)
		for (record = shard->buckets[i]; record; record = record->next)
			if (!prefix || record->prefix == *prefix)
				forgive(record);
	spin_unlock(&shard->lock);
	cond_resched();
}

void tfw_clients_forgive(const struct tfw_addr *addr)
{
	struct tfw_clients *clients = get_existing();
	unsigned int i;

	if (clients && addr) {
		struct key key = lock_client(clients, addr);

		forgive_and_unlock(key.shard, &key.prefix);
	}
	for (i = 0; clients && !addr && i < NR_SHARDS; i++) {
		spin_lock(&clients->shards[i].lock);
		forgive_and_unlock(&clients->shards[i], NULL);
	}
	tfw_clients_put(clients);
}

static bool is_counted(const struct tfw_client *client)
{
	return client != &client->shard->uncounted;
}

struct tfw_client *tfw_client_open(struct tfw_clients *clients,
				   const struct tfw_addr *addr)
{
	struct key key = lock_client(clients, addr);
	struct tfw_client *client = find_or_create(key, TFW_METER_CONNECTIONS) ?:
				    &key.shard->uncounted;

	if (!client->nr_open++ && is_counted(client)) {
		key.shard->nr_online++;
		file(client);
	}
	spin_unlock(&key.shard->lock);
	return client;
}

enum tfw_excess tfw_client_admit(struct tfw_client *client,
				 const struct tfw_meter *meter, u32 max_open)
{
	enum tfw_excess excess = TFW_EXCESS_OPEN;
	u32 wait;

	if (unlikely(!is_counted(client)))
		return TFW_EXCESS_NONE;
	spin_lock(&client->shard->lock);
	if (!max_open || client->nr_open <= max_open)
		excess = count(client, meter, &wait);
	spin_unlock(&client->shard->lock);
	return excess;
}

void tfw_client_close(struct tfw_client *client)
{
	struct shard *shard = client->shard;

	spin_lock(&shard->lock);
	if (!--client->nr_open && is_counted(client)) {
		shard->nr_online--;
		file(client);
	}
	spin_unlock(&shard->lock);
}

void tfw_clients_move(struct tfw_clients *from, struct tfw_clients *to)
{
	struct tfw_conn *conn;

	if (from == to)
		return;
	if (from)
		atomic_long_sub(1, &from->nr_cores);
	list_for_each_entry(conn, &tfw_core()->conns, link) {
		if (conn->flags & TFW_CONN_ORIGIN)
			continue;
		if (conn->client)
			tfw_client_close(conn->client);
		conn->client = to ? tfw_client_open(to, &conn->peer.remote) : NULL;
		cond_resched();
	}
	if (to)
		atomic_long_add(1, &to->nr_cores);
}

bool tfw_clients_online(u64 *nr)
{
	unsigned int i;
	bool known;

	*nr = 0;
	spin_lock(&table_lock);
	known = table && atomic_long_read(&table->nr_cores);
	for (i = 0; known && i < NR_SHARDS; i++) {
		*nr += READ_ONCE(table->shards[i].nr_online);
		known = !READ_ONCE(table->shards[i].uncounted.nr_open);
	}
	spin_unlock(&table_lock);
	return known;
}

struct tfw_clients *tfw_clients_get(void)
{
	struct tfw_clients *clients = get_existing();
	unsigned int i;

	if (clients)
		return clients;

	clients = kvzalloc(sizeof(*clients), GFP_KERNEL);
	if (!clients)
		return NULL;
	clients->users = 1;
	get_random_bytes(&clients->secret, sizeof(clients->secret));
	for (i = 0; i < NR_SHARDS; i++) {
		struct shard *shard = &clients->shards[i];

		spin_lock_init(&shard->lock);
		INIT_LIST_HEAD(&shard->idle);
		INIT_LIST_HEAD(&shard->offenders);
		shard->uncounted.shard = shard;
	}
	spin_lock(&table_lock);
	table = clients;
	spin_unlock(&table_lock);
	return clients;
}

static void free_records(struct shard *shard)
{
	struct tfw_client *record, *tmp;

	WARN_ON_ONCE(shard->nr_online || shard->uncounted.nr_open);
	list_splice_tail_init(&shard->offenders, &shard->idle);
	list_for_each_entry_safe(record, tmp, &shard->idle, link)
		kfree(record);
	atomic_long_sub(shard->nr_records * RECORD_COST, &tfw_mem_used);
}

void tfw_clients_put(struct tfw_clients *clients)
{
	unsigned int i;
	bool last;

	if (!clients)
		return;
	spin_lock(&table_lock);
	last = !--clients->users;
	if (last)
		table = NULL;
	spin_unlock(&table_lock);
	if (!last)
		return;

	for (i = 0; i < NR_SHARDS; i++) {
		free_records(&clients->shards[i]);
		cond_resched();
	}
	kvfree(clients);
}
