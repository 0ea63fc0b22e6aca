/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The one table of blocked clients, which outlives reloads and stops, and what
 * enforces it.
 *
 *   blocklist.c  owns the table, and aborts the connections of those in it
 *   drop.c       the netfilter hook
 *   blocked.c    /proc/tempesta/blocked
 *
 * Functions sleep unless their comment says otherwise.
 */
#ifndef TFW_BLOCKLIST_H
#define TFW_BLOCKLIST_H

#include "fw/proxy/filter/block.h"
#include "fw/proxy/filter/block_command.h"

struct tfw_blocklist {
	struct tfw_block_table __rcu *table;	/* NULL until it is needed */
	const struct tfw_config __rcu *config;	/* NULL while stopped */
};

extern struct tfw_blocklist tfw_blocklist;
extern const struct proc_ops tfw_blocked_ops;

/* The block that is in force on @client, or NULL. Under RCU, in any context. */
static __always_inline const struct tfw_block *
tfw_blocklist_find(const struct tfw_addr *client, u64 now)
{
	const struct tfw_block_table *table = rcu_dereference(tfw_blocklist.table);
	const struct tfw_config *config;
	const struct tfw_block *block;

	block = table ? tfw_block_table_find(table, tfw_block_key(client)) : NULL;
	if (!block || block->until <= now)
		return NULL;
	/* It may lie in a blocked /64, or have been exempted since. */
	config = rcu_dereference(tfw_blocklist.config);
	return config && !tfw_never_blocked(config, client) ? block : NULL;
}

/* Never sleeps. */
u32 tfw_blocklist_size(void);

/* The workers run from the first to the second. */
void tfw_blocklist_init(void);
void tfw_blocklist_exit(void);

/* Returns 0 or -ENOMEM. */
int tfw_blocklist_prepare(const struct tfw_config *config);
/* Uses @config, or NULL, until the next call has returned. */
void tfw_blocklist_commit(const struct tfw_config *config);

/* Returns 0, -ENOSPC, -ENOMEM, or -EPERM for an address that is never blocked. */
int tfw_blocklist_apply(const struct tfw_block_command *command);
/* Follows a run of commands, and puts them into effect. */
void tfw_blocklist_settle(void);

/* The caller serialises these two. The first takes NULL as well. */
void tfw_drop_watch(const struct tfw_config *config);
int tfw_drop_switch(bool on);
/* These two never sleep. */
bool tfw_drop_is_on(void);
u64 tfw_drop_count(void);

#endif /* TFW_BLOCKLIST_H */
