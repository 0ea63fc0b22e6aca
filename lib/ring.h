/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Bytes from one writer to one reader, with no lock. Unlike a kfifo it lets the writer
 * compose in place: room for one more record lies behind the end, and what is written
 * there is moved to the start.
 */
#ifndef TFW_RING_H
#define TFW_RING_H

#include "lib/shared.h"

struct tfw_ring {
	char *bytes;
	u32 size;		/* a power of two */
	u32 in;
	u32 out ____cacheline_aligned;
};

/* What is written, and ends with a whole record. For either side. */
static inline u32 tfw_ring_len(const struct tfw_ring *ring)
{
	/* These pair with tfw_ring_put() and tfw_ring_drop(). */
	return smp_load_acquire(&ring->in) - smp_load_acquire(&ring->out);
}

/* Where the next record goes, if there is room for it. */
static inline void *tfw_ring_tail(const struct tfw_ring *ring)
{
	return ring->bytes + (ring->in & (ring->size - 1));
}

static inline void tfw_ring_put(struct tfw_ring *ring, u32 len)
{
	u32 end = (ring->in & (ring->size - 1)) + len;

	if (unlikely(end > ring->size))
		memcpy(ring->bytes, ring->bytes + ring->size, end - ring->size);
	/* Pairs with tfw_ring_len(). */
	smp_store_release(&ring->in, ring->in + len);
}

/* The oldest record, which is whole there even if it passes the end. */
static inline void *tfw_ring_head(const struct tfw_ring *ring)
{
	return ring->bytes + (ring->out & (ring->size - 1));
}

/* How many of the @len oldest bytes lie before the end; the rest are at the start. */
static inline u32 tfw_ring_run(const struct tfw_ring *ring, u32 len)
{
	return min(len, ring->size - (ring->out & (ring->size - 1)));
}

static inline void tfw_ring_drop(struct tfw_ring *ring, u32 len)
{
	/* Pairs with tfw_ring_len(). */
	smp_store_release(&ring->out, ring->out + len);
}

#endif /* TFW_RING_H */
