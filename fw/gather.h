/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Builds output from many pieces: long slices of received fragments go in by
 * reference, the rest is copied together. A failure is remembered, and
 * reported at the end. The queue is not to be touched until then.
 */
#ifndef TFW_GATHER_H
#define TFW_GATHER_H

#include "fw/buf.h"

struct tfw_gather {
	char *pos, *end, *start;
	struct tfw_buf *buf;
	int err;
};

void tfw_gather_begin(struct tfw_gather *g, struct tfw_buf *buf);
/* Returns 0 or -ENOMEM. */
int tfw_gather_end(struct tfw_gather *g);
void tfw_gather_spill(struct tfw_gather *g, const char *data, u32 len);
bool tfw_gather_widen(struct tfw_gather *g, u32 len);
void tfw_gather_long(struct tfw_gather *g, const struct tfw_buf *backing,
		     const char *data, u32 len);

static __always_inline void tfw_gather_copy(struct tfw_gather *g,
					    const void *data, u32 len)
{
	if (unlikely(len >= (size_t)(g->end - g->pos))) {
		tfw_gather_spill(g, data, len);
		return;
	}
	g->pos = tfw_str_put(g->pos, tfw_str(data, len));
}

#define tfw_gather_literal(g, text) tfw_gather_copy(g, text, sizeof(text) - 1)

/* Leaves @len bytes in one piece to be filled in later, or returns NULL. */
static __always_inline char *tfw_gather_gap(struct tfw_gather *g, u32 len)
{
	if (unlikely(len >= (size_t)(g->end - g->pos)) && !tfw_gather_widen(g, len))
		return NULL;
	g->pos += len;
	return g->pos - len;
}

/* How long the queue would be if it ended here. */
static inline u32 tfw_gather_len(const struct tfw_gather *g)
{
	return g->buf->len + (g->pos - g->start);
}

static __always_inline void tfw_gather_str(struct tfw_gather *g, struct tfw_str s)
{
	if (s.len)
		tfw_gather_copy(g, s.data, s.len);
}

/* The same for what is seldom short. */
static __always_inline void tfw_gather_body(struct tfw_gather *g, struct tfw_str s)
{
	if (unlikely(s.len >= (size_t)(g->end - g->pos))) {
		tfw_gather_spill(g, s.data, s.len);
	} else if (s.len) {
		tfw_copy(g->pos, s.data, s.len);
		g->pos += s.len;
	}
}

/* For bytes that may lie in a fragment of @backing, which may be NULL. */
static inline void tfw_gather_slice(struct tfw_gather *g,
				    const struct tfw_buf *backing,
				    struct tfw_str s)
{
	if (unlikely(s.len >= TFW_REFERENCE_MIN) && backing)
		tfw_gather_long(g, backing, s.data, s.len);
	else
		tfw_gather_body(g, s);
}

static __always_inline u32 tfw_nr_digits(u64 n, unsigned int base)
{
	u32 nr = 1;

	for (; n >= base; n /= base)
		nr++;
	return nr;
}

void __tfw_gather_number(struct tfw_gather *g, u64 n, unsigned int base);

static __always_inline void tfw_gather_number(struct tfw_gather *g, u64 n,
					      unsigned int base)
{
	if (unlikely(g->end - g->pos <= TFW_NUMBER_MAX)) {
		__tfw_gather_number(g, n, base);
		return;
	}
	g->pos += tfw_nr_digits(n, base);
	tfw_str_number(g->pos, n, base);
}

#endif /* TFW_GATHER_H */
