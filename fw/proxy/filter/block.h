/* SPDX-License-Identifier: GPL-2.0 */
/*
 * How the filter has a client blocked. The platform owns the table and supplies
 * this: fw/kernel/blocklist.c, or tools/shim/block.c. On a core; never sleeps.
 */
#ifndef TFW_BLOCK_H
#define TFW_BLOCK_H

#include "fw/proxy/config.h"
#include "fw/proxy/filter/block_table.h"

/*
 * Adds @block as tfw_block_table_add() does, and has every core abort the
 * client's connections. Only for a configuration that has ip_block.
 */
int tfw_block_client(const struct tfw_block *block);

/* Whether a block is in force on @client. */
bool tfw_is_blocked(const struct tfw_addr *client);

/* Any context. */
static inline bool tfw_never_blocked(const struct tfw_config *config,
				     const struct tfw_addr *addr)
{
	const struct tfw_addr_set *never = &config->blocking.never;

	return ((never->v4.nr || never->v6.nr) && tfw_addr_set_has(never, addr)) ||
	       tfw_is_trusted(&config->proxies, addr);
}

#endif /* TFW_BLOCK_H */
