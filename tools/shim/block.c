// SPDX-License-Identifier: GPL-2.0
#include "tools/shim/block.h"
#include "fw/conn.h"
#include "fw/proxy/generation.h"

struct tfw_block_table *shim_blocks;

bool tfw_is_blocked(const struct tfw_addr *client)
{
	const struct tfw_block *block;

	block = shim_blocks ? tfw_block_table_find(shim_blocks, tfw_block_key(client)) : NULL;
	return block && block->until > tfw_core()->now &&
	       !tfw_never_blocked(tfw_core()->generation->config, client);
}

static bool doomed(const struct tfw_peer *peer, void *arg)
{
	const struct tfw_block *block = arg;

	return tfw_block_key(&peer->remote) == block->key && tfw_is_blocked(&peer->remote) &&
	       !tfw_block_spares(block, peer->remote.port, tfw_core()->now);
}

int tfw_block_client(const struct tfw_block *block)
{
	int err = shim_blocks ? tfw_block_table_add(shim_blocks, block) : -ENOMEM;

	if (!err)
		tfw_conn_break_clients(doomed, (void *)block);
	return err;
}
