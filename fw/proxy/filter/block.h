/* SPDX-License-Identifier: GPL-2.0 */
/*
 * How the filter has a client blocked. The platform owns the table and supplies
 * this: fw/kernel/blocklist.c, or tools/shim/block.c. On a core; never sleeps.
 */
#ifndef TFW_BLOCK_H
#define TFW_BLOCK_H

#include "fw/proxy/filter/block_table.h"

/*
 * Adds @block as tfw_block_table_add() does, and has every core abort the
 * client's connections. Only for a configuration that has ip_block.
 */
int tfw_block_client(const struct tfw_block *block);

#endif /* TFW_BLOCK_H */
