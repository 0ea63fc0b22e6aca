/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A stored body, in pages of its own. One core appends to it, while any number
 * read what is there. A byte is written once, and a page is never reused: it
 * goes back to the kernel when TCP, too, has let go of it.
 */
#ifndef TFW_CACHE_BODY_H
#define TFW_CACHE_BODY_H

#include "fw/proxy/cache/store.h"

struct tfw_body {
	refcount_t refs;
	struct tfw_store *store;
	u64 cost;		/* charged to the store */
	u64 len;		/* published with release order */
	struct tfw_chunk *first;

	/* The writer's. */
	struct tfw_chunk *last;
	u64 first_at, end_at;	/* the offsets that its chunks cover */
	u64 expected;		/* its length, or U64_MAX */
	u64 limit;
	u32 borrowed;		/* bytes charged to connections instead */
	bool overflown;		/* it outgrew @limit or the store */
};

/* Where a reader is. All zeroes is the start. */
struct tfw_cursor {
	const struct tfw_chunk *chunk;
	u64 chunk_at;		/* published: no bytes before it are needed */
	u64 pos;
};

/* A length that is @expected is charged at once. Returns NULL without room. */
struct tfw_body *tfw_body_new(struct tfw_store *store, u64 expected, u64 limit);
void tfw_body_put(struct tfw_body *body);

/* Takes all of @data. Returns 0 or -ENOMEM. */
int tfw_body_append(struct tfw_body *body, struct tfw_buf *data);
/* Frees what lies before @offset, in a body that has overflown. */
void tfw_body_forget(struct tfw_body *body, u64 offset);
/* The bytes of a body that is shorter than a page. */
struct tfw_str tfw_body_flat(const struct tfw_body *body);

static inline u64 tfw_body_len(const struct tfw_body *body)
{
	/* Pairs with tfw_body_append(), for the bytes and their chunks. */
	return smp_load_acquire(&body->len);
}

/* Adds references to the bytes up to @end. Returns 0 or -ENOMEM. */
int tfw_body_read(const struct tfw_body *body, struct tfw_cursor *cursor, u64 end,
		  struct tfw_buf *to);

#endif /* TFW_CACHE_BODY_H */
