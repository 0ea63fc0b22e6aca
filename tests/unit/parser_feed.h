/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Feeds the parser in fragments that are each an allocation of their own, so
 * that ASan sees any read outside one. For unit tests and fuzzers.
 */
#ifndef TFW_PARSER_FEED_H
#define TFW_PARSER_FEED_H

#include "tests/selftests/parser_outcome.h"
#include "tools/shim/core.h"

struct feed {
	struct outcome out;
	char **fragments;
	u32 nr_fragments;
	u64 space[8];
};

/* Cuts @text after @first bytes, and from there after every @step. */
static inline void feed_head(struct feed *feed, enum tfw_parse_kind kind,
			     const struct tfw_syntax *syntax, bool simd,
			     struct tfw_str text, u32 first, u32 step)
{
	u32 at, len;

	outcome_init(&feed->out, kind, feed->space, sizeof(feed->space));
	feed->fragments = calloc(text.len / step + 2, sizeof(char *));
	feed->nr_fragments = 0;
	for (at = 0; at < text.len && feed->out.result == TFW_PARSE_MORE; at += len) {
		char *copy;

		len = min(feed->nr_fragments ? step : first, text.len - at);
		copy = memcpy(malloc(len), text.data + at, len);
		feed->fragments[feed->nr_fragments++] = copy;
		outcome_feed(&feed->out, syntax, simd, copy, len);
	}
}

static inline void feed_free(struct feed *feed)
{
	tfw_arena_drop(&feed->out.arena);
	while (feed->nr_fragments)
		free(feed->fragments[--feed->nr_fragments]);
	free(feed->fragments);
	feed->fragments = NULL;
}

struct chunks {
	int result;	/* TFW_PARSE_DONE once the last chunk's line is read */
	u32 used;
	u32 nr_chunks;
	u64 data_len;
};

/* Walks a chunked body, cut in the same way, up to its trailers. */
static inline struct chunks feed_chunks(struct tfw_str text, u32 first, u32 step)
{
	struct chunks c = { TFW_PARSE_MORE };
	struct tfw_parser parser;
	u64 cut = first;

	tfw_parser_init_chunks(&parser);
	while (c.used < text.len) {
		u32 len, used;
		char *copy;

		while (cut <= c.used)
			cut += step;
		len = min_t(u64, cut, text.len) - c.used;
		copy = memcpy(malloc(len), text.data + c.used, len);
		c.result = tfw_parse_chunk(&parser, copy, len, &used);
		free(copy);
		if (c.result < 0)
			return (struct chunks){ c.result, 0, c.nr_chunks, c.data_len };
		c.used += used;
		if (c.result == TFW_PARSE_MORE)
			continue;
		if (!parser.chunk_size)
			break;
		c.result = TFW_PARSE_MORE;
		c.nr_chunks++;
		c.data_len += parser.chunk_size;
		c.used += min_t(u64, parser.chunk_size, text.len - c.used);
	}
	return c;
}

static inline bool same_chunks(struct chunks a, struct chunks b)
{
	return a.result == b.result && a.used == b.used &&
	       a.nr_chunks == b.nr_chunks && a.data_len == b.data_len;
}

#endif /* TFW_PARSER_FEED_H */
