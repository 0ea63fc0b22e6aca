/* SPDX-License-Identifier: GPL-2.0 */
/* JSON's grammar, which split_json.c and its vector shortcut share. See split.h. */
#ifndef TFW_WAF_SPLIT_JSON_H
#define TFW_WAF_SPLIT_JSON_H

#include "fw/proxy/waf/split.h"

/*
 * Starts between two tokens, and passes over what no detector would look at. Returns
 * true with an item, or else stops before a token that is escaped, cut or out of place.
 */
bool tfw_waf_skim_json_avx2(struct tfw_waf_splitter *s);

enum expectation { A_VALUE, A_FIRST_VALUE, A_KEY, A_FIRST_KEY, A_COLON, A_COMMA };

static __always_inline bool is_space(u8 c)
{
	return c == ' ' || c == '\n' || c == '\t' || c == '\r';
}

static __always_inline bool is_scalar(u8 c)
{
	return !(tfw_waf_marks[c] & ~(TFW_MARK('-') | TFW_MARK('+') | TFW_MARK('.')));
}

static __always_inline bool is_object(const struct tfw_waf_splitter *s)
{
	u32 level = (s->depth - 1) % TFW_WAF_DEPTH_MAX;

	return s->depth && s->objects[level / BITS_PER_LONG] >> level % BITS_PER_LONG & 1;
}

static __always_inline void take_value(struct tfw_waf_splitter *s)
{
	if (unlikely(s->expects > A_FIRST_VALUE))
		s->malformed = true;
	s->expects = s->depth ? A_COMMA : A_VALUE;
}

static __always_inline void open_container(struct tfw_waf_splitter *s, bool object)
{
	u32 level = s->depth % TFW_WAF_DEPTH_MAX;
	unsigned long *word = &s->objects[level / BITS_PER_LONG], bit = BIT(level % BITS_PER_LONG);

	take_value(s);
	s->malformed |= s->depth >= TFW_WAF_DEPTH_MAX;
	*word = (*word & (bit - 1)) | (object ? bit : 0);
	tfw_waf_descend(s, s->item.name);
	s->in_object = object;
	s->expects = object ? A_FIRST_KEY : A_FIRST_VALUE;
}

static __always_inline void close_container(struct tfw_waf_splitter *s, bool object)
{
	s->malformed |= s->in_object != object ||
			(s->expects != A_COMMA &&
			 s->expects != (object ? A_FIRST_KEY : A_FIRST_VALUE));
	s->item.name = tfw_waf_ascend(s);
	s->in_object = is_object(s);
	s->expects = s->depth ? A_COMMA : A_VALUE;
}

static __always_inline bool expects_key(const struct tfw_waf_splitter *s)
{
	return s->expects == A_KEY || s->expects == A_FIRST_KEY;
}

/* Returns false if @c starts a token. */
static __always_inline bool take_punctuation(struct tfw_waf_splitter *s, u8 c)
{
	if (c == ',') {
		if (unlikely(s->expects != A_COMMA))
			s->malformed = true;
		s->expects = s->in_object ? A_KEY : A_VALUE;
	} else if (c == ':') {
		if (unlikely(s->expects != A_COLON))
			s->malformed = true;
		s->expects = A_VALUE;
	} else if (c == '{' || c == '[') {
		open_container(s, c == '{');
	} else if (c == '}' || c == ']') {
		close_container(s, c == '}');
	} else {
		return is_space(c);
	}
	return true;
}

#endif /* TFW_WAF_SPLIT_JSON_H */
