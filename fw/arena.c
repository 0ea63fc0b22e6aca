// SPDX-License-Identifier: GPL-2.0
#include "fw/arena.h"
#include "fw/slab.h"

#define BLOCK_SIZE_USUAL	(SZ_4K - 64)

struct tfw_arena_block {
	struct tfw_arena_block *next;
	size_t size;
	char data[];
};

struct tfw_slab tfw_arena_slab = TFW_SLAB("arena", char[BLOCK_SIZE_USUAL], 64);

size_t tfw_arena_good_size(size_t size)
{
	size_t total = sizeof(struct tfw_arena_block) + size;

	return total <= BLOCK_SIZE_USUAL ? size : size + kmalloc_size_roundup(total) - total;
}

void *tfw_arena_grow(struct tfw_arena *arena, size_t size)
{
	size_t total = sizeof(struct tfw_arena_block) + size;
	struct tfw_arena_block *block;

	if (total <= BLOCK_SIZE_USUAL) {
		total = BLOCK_SIZE_USUAL;
		block = tfw_slab_alloc(&tfw_arena_slab);
	} else {
		block = tfw_mem_alloc(total);
	}
	if (!block)
		return NULL;
	block->size = total;
	block->next = arena->blocks;
	arena->blocks = block;

	/* Go on in whichever block has more left. */
	if (total - sizeof(*block) - size > (size_t)(arena->end - arena->pos)) {
		arena->pos = block->data + size;
		arena->end = (char *)block + total;
	}
	return block->data;
}

void tfw_arena_free_blocks(struct tfw_arena *arena)
{
	while (arena->blocks) {
		struct tfw_arena_block *block = arena->blocks;

		arena->blocks = block->next;
		if (block->size == BLOCK_SIZE_USUAL)
			tfw_slab_free(&tfw_arena_slab, block);
		else
			tfw_mem_free(block, block->size);
	}
	arena->pos = NULL;
	arena->end = NULL;
}
