/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The blocked clients: IPv4 addresses and IPv6 /64s. All CPUs share the table,
 * which owns its blocks, and a block never changes. Readers hold rcu_read_lock()
 * and may be in softirq; writers are in process context. Times are a core's.
 */
#ifndef TFW_BLOCK_TABLE_H
#define TFW_BLOCK_TABLE_H

#include "fw/reasons.h"
#include "lib/addr.h"
#include "lib/shared.h"

/* Blocks, and as many buckets. */
#define TFW_BLOCKS_BITS		18
#define TFW_BLOCKS_MAX		(1U << TFW_BLOCKS_BITS)
#define TFW_BLOCK_FOREVER	U64_MAX
#define TFW_BLOCK_SECONDS_MAX	(3650 * 24 * 60 * 60)
/* How long the connection that is owed an answer outlives its client's block. */
#define TFW_BLOCK_GRACE_MS	2000
#define TFW_BLOCK_BY_OPERATOR	TFW_NR_REASONS
#define TFW_BLOCK_TEXT_MAX	(TFW_ADDR_TEXT_MAX + 3)

struct tfw_block {
	struct tfw_block __rcu *next;
	u64 key;
	u64 since, until;
	u16 spared_port;		/* the client's, or 0 */
	u8 reason;			/* or TFW_BLOCK_BY_OPERATOR */
	union {
		struct list_head age;
		struct rcu_head rcu;
	};
};

struct tfw_block_table {
	u64 secret[3];
	struct tfw_block __rcu **buckets;
	spinlock_t lock ____cacheline_aligned;	/* for writers */
	u32 nr;				/* with those whose time is up */
	struct list_head by_age;	/* all but the operator's */
};

/* IPv4 takes the keys of ffff:ffff::/32, which is multicast and never a client. */
static inline u64 tfw_block_key(const struct tfw_addr *addr)
{
	if (tfw_addr_is_v4(addr))
		return U64_MAX << 32 | get_unaligned_be32(addr->ip + 12);
	return get_unaligned_be64(addr->ip);
}

/* Writes "192.0.2.1" or "2001:db8::/64", and a NUL. */
void tfw_block_format(u64 key, char *text);

/* A block from @now on, for tfw_block_table_add(). */
static inline struct tfw_block tfw_block_of(const struct tfw_addr *addr,
					    u8 reason, u64 now, u64 ms)
{
	return (struct tfw_block){
		.key = tfw_block_key(addr), .reason = reason, .since = now,
		.until = ms == TFW_BLOCK_FOREVER ? ms : now + ms,
	};
}

static inline bool tfw_block_spares(const struct tfw_block *block, u16 port,
				    u64 now)
{
	return port && block->spared_port == port &&
	       now < block->since + TFW_BLOCK_GRACE_MS;
}

/*
 * SipHash would double the cost of a packet. The last step is multiply-shift,
 * which is universal: whichever two keys a client picks, few secrets make them
 * collide. The steps before it are one-to-one, and break up runs of addresses.
 */
static inline struct tfw_block __rcu **
tfw_block_bucket(const struct tfw_block_table *table, u64 key)
{
	u64 hash = (key ^ table->secret[0]) * (table->secret[1] | 1);

	hash = (hash ^ hash >> 32) * (table->secret[2] | 1);
	return &table->buckets[hash >> (64 - TFW_BLOCKS_BITS)];
}

/* The time of the block that it returns may be up. */
static inline const struct tfw_block *
tfw_block_table_find(const struct tfw_block_table *table, u64 key)
{
	const struct tfw_block *block;

	block = rcu_dereference_raw(*tfw_block_bucket(table, key));
	while (block && block->key != key)
		block = rcu_dereference_raw(block->next);
	return block;
}

/* These three sleep. */
struct tfw_block_table *tfw_block_table_create(void);
void tfw_block_table_free(struct tfw_block_table *table);
/* Removes the blocks whose time is up: with TFW_BLOCK_FOREVER, all. */
void tfw_block_table_expire(struct tfw_block_table *table, u64 now);

/*
 * Adds a copy of @block. The operator's replaces any other of its key, and only
 * for that does the call sleep. A full table gives up the oldest block that is
 * not the operator's. Returns 0, -EEXIST, -ENOSPC or -ENOMEM.
 */
int tfw_block_table_add(struct tfw_block_table *table,
			const struct tfw_block *block);
void tfw_block_table_del(struct tfw_block_table *table, u64 key);

#endif /* TFW_BLOCK_TABLE_H */
