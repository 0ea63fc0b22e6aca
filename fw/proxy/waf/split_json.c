// SPDX-License-Identifier: GPL-2.0
/* JSON, or several texts of it in a row. A value goes by the nearest key. */
#include "fw/proxy/waf/split.h"

enum state {
	BETWEEN,
	STRING,
	ESCAPE,
	SCALAR,
	JUNK,		/* lax parsers take comments, single quotes and bare words */
};

enum expectation { A_VALUE, A_FIRST_VALUE, A_KEY, A_FIRST_KEY, A_COLON, A_COMMA };

static __always_inline bool is_space(u8 c)
{
	return c == ' ' || c == '\n' || c == '\t' || c == '\r';
}

static __always_inline bool is_scalar(u8 c)
{
	return !(tfw_waf_marks[c] & ~(TFW_MARK('-') | TFW_MARK('+') | TFW_MARK('.')));
}

static __always_inline bool in_object(const struct tfw_waf_splitter *s)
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

static void open_container(struct tfw_waf_splitter *s, bool object)
{
	u32 level = s->depth % TFW_WAF_DEPTH_MAX;
	unsigned long *word = &s->objects[level / BITS_PER_LONG], bit = BIT(level % BITS_PER_LONG);

	take_value(s);
	s->malformed |= s->depth >= TFW_WAF_DEPTH_MAX;
	*word = (*word & (bit - 1)) | (object ? bit : 0);
	tfw_waf_descend(s, s->item.name);
	s->expects = object ? A_FIRST_KEY : A_FIRST_VALUE;
}

static void close_container(struct tfw_waf_splitter *s, bool object)
{
	s->malformed |= in_object(s) != object ||
			(s->expects != A_COMMA &&
			 s->expects != (object ? A_FIRST_KEY : A_FIRST_VALUE));
	s->item.name = tfw_waf_ascend(s);
	s->expects = s->depth ? A_COMMA : A_VALUE;
}

/* Passes punctuation, and returns the state of the token that starts at s->p, if any. */
static __always_inline enum state find_token(struct tfw_waf_splitter *s)
{
	const u8 *p = s->p, *end = s->end;
	enum state state = BETWEEN;

	for (; p < end; p++) {
		u8 c = *p;

		if (c == '"') {
			state = STRING;
			p++;
			break;
		} else if (c == ':') {
			if (unlikely(s->expects != A_COLON))
				s->malformed = true;
			s->expects = A_VALUE;
		} else if (c == ',') {
			if (unlikely(s->expects != A_COMMA))
				s->malformed = true;
			s->expects = in_object(s) ? A_KEY : A_VALUE;
		} else if (is_space(c)) {
			continue;
		} else if (c == '{' || c == '[') {
			open_container(s, c == '{');
		} else if (c == '}' || c == ']') {
			close_container(s, c == '}');
		} else {
			state = is_scalar(c) && s->expects <= A_FIRST_VALUE ? SCALAR : JUNK;
			break;
		}
	}
	s->p = p;
	if (state != BETWEEN)
		tfw_waf_open_token(s, p);
	return state;
}

/* Leaves s->p at the closing quote, or at the end of the input. */
static __always_inline enum state read_string(struct tfw_waf_splitter *s, enum state state)
{
	const u8 *p = s->p, *end = s->end;

	for (;; p++, state = ESCAPE) {
		if (unlikely(state == ESCAPE)) {
			if (p == end)
				break;
			s->marks |= TFW_MARK('\\');
			state = STRING;
			p++;
		}
		p = tfw_waf_sift(p, end, TFW_MARK('"') | TFW_MARK('\\'), &s->marks);
		if (p == end || *p == '"')
			break;
	}
	s->p = p;
	return state;
}

static __always_inline void read_bare(struct tfw_waf_splitter *s, enum state state)
{
	const u8 *p = s->p;

	if (unlikely(state == JUNK)) {
		s->malformed = true;
		p = tfw_waf_sift(p, s->end, TFW_MARK('"'), &s->marks);
	}
	while (state == SCALAR && p < s->end && is_scalar(*p))
		p++;
	s->p = p;
}

static enum tfw_waf_event run_dry(struct tfw_waf_splitter *s)
{
	if (!s->last)
		return TFW_WAF_HUNGRY;
	s->malformed |= s->depth > 0;
	return TFW_WAF_DONE;
}

enum tfw_waf_event tfw_waf_split_json(struct tfw_waf_splitter *s)
{
	for (;;) {
		enum state state = s->state ?: find_token(s);
		bool quoted = state <= ESCAPE, is_key;

		if (unlikely(state == BETWEEN))
			return run_dry(s);
		if (quoted)
			state = read_string(s, state);
		else
			read_bare(s, state);
		if (unlikely(s->p == s->end)) {
			s->state = state;
			if (!s->last)
				return TFW_WAF_HUNGRY;
			s->malformed |= quoted;
			quoted = false;
		}
		s->state = BETWEEN;
		if (tfw_waf_close_token(s, s->p))
			return TFW_WAF_NO_MEMORY;
		s->p += quoted;

		is_key = quoted && (s->expects == A_KEY || s->expects == A_FIRST_KEY);
		if (is_key) {
			s->expects = A_COLON;
			if (tfw_waf_name_by_token(s))
				return TFW_WAF_NO_MEMORY;
		} else if (likely(state != JUNK)) {
			take_value(s);
		}
		if (tfw_waf_offer(s, is_key))
			return TFW_WAF_ITEM;
	}
}
