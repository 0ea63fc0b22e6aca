/* SPDX-License-Identifier: GPL-2.0 */
/* All that parsing one head gives, so that two ways of feeding it compare. */
#ifndef TFW_PARSER_OUTCOME_H
#define TFW_PARSER_OUTCOME_H

#include "fw/http_parser.h"

struct outcome {
	struct tfw_parser parser;
	struct tfw_msg msg;
	struct tfw_arena arena;
	struct tfw_field first_field;
	int result;
	u32 used;
};

static inline void outcome_init(struct outcome *o, enum tfw_parse_kind kind,
				void *space, size_t size)
{
	tfw_parser_init(&o->parser, kind);
	tfw_msg_init(&o->msg, &o->first_field, 1);
	tfw_arena_init(&o->arena, space, size);
	o->result = TFW_PARSE_MORE;
	o->used = 0;
}

static inline void outcome_feed(struct outcome *o,
				const struct tfw_syntax *syntax, bool simd,
				const char *data, u32 len)
{
	u32 used;

	if (o->result != TFW_PARSE_MORE)
		return;
	o->result = tfw_parse_head(&o->parser, &o->msg, &o->arena, syntax, simd,
				   data, len, &used);
	o->used += used;
}

static inline bool same_field(const struct tfw_field *a,
			      const struct tfw_field *b)
{
	return a->id == b->id && a->flags == b->flags &&
	       tfw_str_eq(tfw_field_name(a), tfw_field_name(b)) &&
	       tfw_str_eq(tfw_field_value(a), tfw_field_value(b));
}

static inline bool same_msg(const struct tfw_msg *a, const struct tfw_msg *b)
{
	unsigned int i;

	if (a->nr_fields != b->nr_fields)
		return false;
	for (i = 0; i < a->nr_fields; i++)
		if (!same_field(&a->fields[i], &b->fields[i]))
			return false;
	return a->status == b->status && a->method == b->method &&
	       a->version == b->version && a->flags == b->flags &&
	       a->present == b->present &&
	       a->content_length == b->content_length &&
	       tfw_str_eq(a->method_name, b->method_name) &&
	       tfw_str_eq(a->target, b->target) &&
	       tfw_str_eq(a->authority, b->authority);
}

static inline bool same_outcome(const struct outcome *a, const struct outcome *b)
{
	if (a->result != b->result)
		return false;
	if (a->result < 0)
		return !strcmp(a->parser.error, b->parser.error);
	return a->used == b->used && same_msg(&a->msg, &b->msg);
}

#endif /* TFW_PARSER_OUTCOME_H */
