/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Gives a header block to the HPACK decoder in several ways, and compares what
 * comes of them. Each piece has an allocation of its own, which is
 * freed at once, so a sanitizer sees any pointer that is kept into the input.
 */
#ifndef TFW_HPACK_FEED_H
#define TFW_HPACK_FEED_H

#include "fw/hpack/table.h"
#include "tools/shim/core.h"

struct feed {
	const struct tfw_syntax *syntax;
	const char *data;
	u32 len;
	u32 cut, step;		/* the first piece, and the others; 0 is all */
	bool trailers, scalar;
	bool no_msg, abandon;	/* the latter after the first piece */
};

struct decoded {
	int err;
	struct tfw_msg msg;
	struct tfw_arena arena;
	struct tfw_field fields[4];
	u64 space[32];
};

static inline int feed_piece(struct tfw_hpack_decoder *dec, const struct feed *feed,
			     u32 at, u32 len)
{
	char *piece = memcpy(malloc(len), feed->data + at, len);
	int err = tfw_hpack_decode(dec, feed->syntax, shim_simd && !feed->scalar,
				   piece, len);

	free(piece);
	return err;
}

/* The caller drops out->arena. */
static inline void feed_block(struct tfw_hpack_decoder *dec, const struct feed *feed,
			      struct decoded *out)
{
	u32 at = feed->cut ? min(feed->cut, feed->len) : feed->len, len;

	shim_core_start();
	tfw_msg_init(&out->msg, out->fields, ARRAY_SIZE(out->fields));
	tfw_arena_init(&out->arena, out->space, sizeof(out->space));
	tfw_hpack_begin(dec, feed->no_msg ? NULL : &out->msg,
			feed->no_msg ? NULL : &out->arena, feed->trailers);
	out->err = feed_piece(dec, feed, 0, at);
	if (feed->abandon) {
		tfw_arena_drop(&out->arena);
		memset(out->space, 0, sizeof(out->space));
		tfw_hpack_abandon(dec);
	}
	for (; !out->err && at < feed->len; at += len) {
		len = min(feed->step ?: U32_MAX, feed->len - at);
		out->err = feed_piece(dec, feed, at, len);
	}
	if (!out->err)
		out->err = tfw_hpack_end(dec, feed->syntax);
}

static inline bool same_tables(const struct tfw_hpack_table *a,
			       const struct tfw_hpack_table *b)
{
	u32 age;

	if (a->count != b->count || a->size != b->size || a->max_size != b->max_size)
		return false;
	for (age = 0; age < a->count; age++) {
		const struct tfw_hpack_entry *x = tfw_hpack_entry(a, age);
		const struct tfw_hpack_entry *y = tfw_hpack_entry(b, age);

		if (x->name_len != y->name_len || x->value_len != y->value_len ||
		    memcmp(tfw_hpack_text(a, x), tfw_hpack_text(b, y),
			   x->name_len + x->value_len))
			return false;
	}
	return true;
}

static inline bool same_messages(const struct tfw_msg *a, const struct tfw_msg *b)
{
	u32 i;

	if (a->nr_fields != b->nr_fields || a->method != b->method ||
	    a->flags != b->flags || a->present != b->present ||
	    a->content_length != b->content_length ||
	    !tfw_str_eq(a->method_name, b->method_name) ||
	    !tfw_str_eq(a->target, b->target) ||
	    !tfw_str_eq(a->authority, b->authority))
		return false;
	for (i = 0; i < a->nr_fields; i++) {
		const struct tfw_field *x = &a->fields[i], *y = &b->fields[i];

		if (x->id != y->id || x->flags != y->flags ||
		    !tfw_str_eq(tfw_field_name(x), tfw_field_name(y)) ||
		    !tfw_str_eq(tfw_field_value(x), tfw_field_value(y)))
			return false;
	}
	return true;
}

/* Between blocks only. */
static inline void clone_decoder(struct tfw_hpack_decoder *to,
				 const struct tfw_hpack_decoder *from)
{
	*to = *from;
	if (!from->table.store)
		return;
	if (tfw_hpack_table_alloc(&to->table))
		abort();
	memcpy(to->table.store, from->table.store, sizeof(*to->table.store));
}

/* Whether @feed takes a copy of @before to @after, and gives @want. */
static inline bool feeds_alike(const struct tfw_hpack_decoder *before,
			       const struct tfw_hpack_decoder *after,
			       const struct decoded *want, const struct feed *feed)
{
	struct tfw_hpack_decoder dec;
	struct decoded got;
	bool same;

	clone_decoder(&dec, before);
	feed_block(&dec, feed, &got);
	same = got.err == want->err;
	if (same && !got.err)
		same = same_tables(&dec.table, &after->table) &&
		       dec.list_size == after->list_size;
	if (same && !got.err && !feed->no_msg && !feed->abandon)
		same = dec.status == after->status && dec.error == after->error &&
		       dec.malformed == after->malformed &&
		       (dec.status || same_messages(&got.msg, &want->msg));
	tfw_arena_drop(&got.arena);
	tfw_hpack_decoder_free(&dec);
	return same;
}

/*
 * Decodes @whole. Returns NULL if every other way gives the same, with a cut at
 * every @stride bytes among them, or else the way that does not.
 */
static inline const char *feed_all_ways(struct tfw_hpack_decoder *dec,
					struct feed whole, u32 stride,
					struct decoded *out)
{
	struct tfw_hpack_decoder before;
	const char *differs = NULL;
	struct feed feed = whole;

	shim_core_start();
	clone_decoder(&before, dec);
	feed_block(dec, &whole, out);

	for (feed.cut = stride; feed.cut < feed.len; feed.cut += stride)
		if (!feeds_alike(&before, dec, out, &feed))
			differs = "in two pieces";
	feed.cut = 1;
	feed.step = 1;
	feed.scalar = true;
	if (!feeds_alike(&before, dec, out, &feed))
		differs = "byte by byte";
	feed = whole;
	feed.no_msg = true;
	if (!feeds_alike(&before, dec, out, &feed))
		differs = "without a message";
	feed = whole;
	feed.abandon = true;
	feed.cut = feed.len / 2;
	if (!feeds_alike(&before, dec, out, &feed))
		differs = "abandoned halfway";
	tfw_hpack_decoder_free(&before);
	return differs;
}

/* Encodes @msg as a block, which the caller frees. */
static inline struct tfw_str encode_block(struct tfw_hpack_encoder *enc,
					  const struct tfw_msg *msg)
{
	struct tfw_buf buf = {};
	struct tfw_gather g;
	char *block;
	u32 len;

	shim_core_start();
	tfw_gather_begin(&g, &buf);
	if (enc)
		tfw_hpack_open_block(enc, &g);
	tfw_hpack_encode(enc, &g, msg);
	if (tfw_gather_end(&g) || buf.len > tfw_hpack_bound(msg))
		abort();
	len = buf.len;
	block = malloc(len + 1);
	tfw_buf_peek(&buf, block, len);
	tfw_buf_clear(&buf);
	return tfw_str(block, len);
}

#endif /* TFW_HPACK_FEED_H */
