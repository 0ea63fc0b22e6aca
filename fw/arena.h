/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A bump allocator whose memory is dropped whole. It starts in space that its
 * owner lends it and goes on in blocks that count against the memory limit.
 * Only the owning core uses it. It may be used inside an FPU section.
 */
#ifndef TFW_ARENA_H
#define TFW_ARENA_H

#include "lib/base.h"

struct tfw_arena {
	char *pos, *end;
	struct tfw_arena_block *blocks;
};

/* For what keeps growing: at least @size, and all that a block for it would hold. */
size_t tfw_arena_good_size(size_t size);
void *tfw_arena_grow(struct tfw_arena *arena, size_t size);
void tfw_arena_free_blocks(struct tfw_arena *arena);

/* @space is aligned to 8 bytes. */
static inline void tfw_arena_init(struct tfw_arena *arena, void *space,
				  size_t size)
{
	arena->pos = space;
	arena->end = arena->pos + size;
	arena->blocks = NULL;
}

/* Returns uninitialised memory aligned to 8 bytes, or NULL. */
static inline void *tfw_arena_alloc(struct tfw_arena *arena, size_t size)
{
	char *p = arena->pos;

	size = ALIGN(size, 8);
	if (unlikely(size > (size_t)(arena->end - p)))
		return tfw_arena_grow(arena, size);
	arena->pos = p + size;
	return p;
}

static inline void *tfw_arena_dup(struct tfw_arena *arena, const void *data,
				  size_t size)
{
	void *p = tfw_arena_alloc(arena, size);

	return p ? memcpy(p, data, size) : NULL;
}

static inline void tfw_arena_drop(struct tfw_arena *arena)
{
	if (arena->blocks)
		tfw_arena_free_blocks(arena);
}

#endif /* TFW_ARENA_H */
