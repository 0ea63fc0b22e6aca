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

static __always_inline void tfw_gather_str(struct tfw_gather *g, struct tfw_str s)
{
	if (s.len)
		tfw_gather_copy(g, s.data, s.len);
}

/* For bytes that may lie in a fragment of @backing, which may be NULL. */
static inline void tfw_gather_slice(struct tfw_gather *g,
				    const struct tfw_buf *backing,
				    struct tfw_str s)
{
	if (unlikely(s.len >= TFW_REFERENCE_MIN) && backing)
		tfw_gather_long(g, backing, s.data, s.len);
	else
		tfw_gather_str(g, s);
}

static __always_inline void tfw_gather_number(struct tfw_gather *g, u64 n,
					      unsigned int base)
{
	char text[TFW_NUMBER_MAX] __tfw_uninitialized;

	tfw_gather_str(g, tfw_str_number(text + sizeof(text), n, base));
}

#endif /* TFW_GATHER_H */
