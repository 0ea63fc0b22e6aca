/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Splitting a query, a Cookie field or a body into its names and values, as the bytes
 * come. Input must stay where it is until the splitter is freed. A splitter that meets
 * an error notes it and goes on, as a lax application would. On a core, inside an FPU
 * section or not.
 */
#ifndef TFW_WAF_SPLIT_H
#define TFW_WAF_SPLIT_H

#include "fw/arena.h"
#include "fw/proxy/waf/item.h"
#include "fw/proxy/waf/room.h"
#include "fw/proxy/waf/sift.h"

/* Bytes of a name, as sent, that exceptions and rules go by. */
#define TFW_WAF_NAME_MAX	1024
/* How deep JSON may nest, and down to where an array keeps its name. */
#define TFW_WAF_DEPTH_MAX	1024
#define TFW_WAF_NAMED_DEPTH	32

enum tfw_waf_format {
	TFW_WAF_AS_QUERY,
	TFW_WAF_AS_COOKIES,
	TFW_WAF_AS_FORM,
	TFW_WAF_AS_JSON,
	TFW_WAF_AS_XML,
	TFW_WAF_AS_MULTIPART,
};

struct tfw_waf_splitter {
	const u8 *p, *end;		/* the input at hand */
	const u8 *start;		/* of the open token, or NULL */
	u64 marks;			/* of that token */
	u32 carried;			/* its bytes from earlier input, in @room */
	u32 depth;
	u8 format;
	u8 state, expects;		/* each format's own; they start as 0 */
	bool in_object;			/* JSON */
	bool last;			/* no input follows */
	bool malformed;
	bool wants_all;			/* values with no mark too, but no names */
	u32 matched;			/* bytes of a delimiter */
	struct tfw_waf_item item;

	struct tfw_str boundary;	/* multipart; its caller sets this */
	struct tfw_str rest;		/* of a token that makes several items */
	struct tfw_str element;		/* XML */
	u8 part;			/* multipart: what its fields have said */
	struct tfw_arena arena;		/* for names that had to be copied */
	DECLARE_BITMAP(objects, TFW_WAF_DEPTH_MAX);	/* and not arrays */
	struct tfw_str outer_names[TFW_WAF_NAMED_DEPTH];
	struct tfw_waf_room room;
};

void tfw_waf_splitter_init(struct tfw_waf_splitter *s, bool wants_all);
/* Outside FPU sections. */
void tfw_waf_splitter_free(struct tfw_waf_splitter *s);

/* Begins a text, with @input. More may follow unless the caller sets s->last. */
void tfw_waf_split_start(struct tfw_waf_splitter *s, enum tfw_waf_format format,
			 struct tfw_str input);
/* Follows TFW_WAF_HUNGRY. Returns 0 or -ENOMEM. */
int tfw_waf_split_feed(struct tfw_waf_splitter *s, struct tfw_str input);

enum tfw_waf_event tfw_waf_split_pairs(struct tfw_waf_splitter *s);
enum tfw_waf_event tfw_waf_split_json(struct tfw_waf_splitter *s);
enum tfw_waf_event tfw_waf_split_xml(struct tfw_waf_splitter *s);
enum tfw_waf_event tfw_waf_split_multipart(struct tfw_waf_splitter *s);

/* Returns TFW_WAF_ITEM, TFW_WAF_HUNGRY, TFW_WAF_DONE or TFW_WAF_NO_MEMORY. */
static __always_inline enum tfw_waf_event tfw_waf_split(struct tfw_waf_splitter *s)
{
	if (s->format == TFW_WAF_AS_JSON)
		return tfw_waf_split_json(s);
	if (s->format <= TFW_WAF_AS_FORM)
		return tfw_waf_split_pairs(s);
	return s->format == TFW_WAF_AS_XML ? tfw_waf_split_xml(s) : tfw_waf_split_multipart(s);
}

/* Takes the next "; NAME=VALUE" off a field's parameters. A value loses its quotes. */
bool tfw_waf_next_parameter(struct tfw_str *list, struct tfw_str *name, struct tfw_str *value);

/* The rest is for the formats. Those that return int give 0 or -ENOMEM. */

static __always_inline void tfw_waf_open_token(struct tfw_waf_splitter *s, const u8 *at)
{
	s->start = at;
	s->marks = 0;
}

int tfw_waf_carry(struct tfw_waf_splitter *s, const u8 *until);

/* Makes the open token, which ends at @at, the item's value. */
static __always_inline int tfw_waf_close_token(struct tfw_waf_splitter *s, const u8 *at)
{
	struct tfw_waf_value *raw = &s->item.raw;

	raw->data = s->start;
	raw->len = at - s->start;
	raw->marks = s->marks;
	if (unlikely(s->carried)) {
		if (tfw_waf_carry(s, at))
			return -ENOMEM;
		raw->data = s->room.data;
		raw->len = s->carried;
		s->carried = 0;
	}
	s->start = NULL;
	return 0;
}

static inline struct tfw_str tfw_waf_token(const struct tfw_waf_splitter *s)
{
	return tfw_str((const char *)s->item.raw.data, s->item.raw.len);
}

/* Makes @text, a part of the token, the item's value. */
static inline void tfw_waf_narrow(struct tfw_waf_splitter *s, struct tfw_str text)
{
	s->item.raw.data = (const u8 *)text.data;
	s->item.raw.len = text.len;
	s->item.raw.marks = TFW_WAF_UNSIFTED;
}

/* Makes a decoded copy of @raw the name of the items that follow. */
int tfw_waf_copy_name(struct tfw_waf_splitter *s, struct tfw_str raw, enum tfw_waf_coding coding);

/* The same for the token, which is copied only if it has to be. */
static __always_inline int tfw_waf_name_by_token(struct tfw_waf_splitter *s)
{
	struct tfw_waf_item *item = &s->item;

	if (unlikely(item->raw.data == s->room.data || item->raw.len > TFW_WAF_NAME_MAX ||
		     item->raw.marks & tfw_waf_escapes(item->coding)))
		return tfw_waf_copy_name(s, tfw_waf_token(s), item->coding);
	item->name = tfw_waf_token(s);
	return 0;
}

/* Whether the caller is to have the token, as a name or a value. */
static __always_inline bool tfw_waf_offer(struct tfw_waf_splitter *s, bool is_name)
{
	s->item.raw.is_name = is_name;
	if (unlikely(s->wants_all))
		return !is_name;
	return s->item.raw.marks && s->item.raw.len >= TFW_WAF_SHORTEST;
}

static inline void tfw_waf_descend(struct tfw_waf_splitter *s, struct tfw_str name)
{
	if (s->depth < TFW_WAF_NAMED_DEPTH)
		s->outer_names[s->depth] = name;
	s->depth++;
}

/* Returns the name that was given on the way down. */
static inline struct tfw_str tfw_waf_ascend(struct tfw_waf_splitter *s)
{
	s->malformed |= !s->depth;
	if (!s->depth || --s->depth >= TFW_WAF_NAMED_DEPTH)
		return TFW_STR("");
	return s->outer_names[s->depth];
}

#endif /* TFW_WAF_SPLIT_H */
