// SPDX-License-Identifier: GPL-2.0
/* JSON, or several texts of it in a row. A value goes by the nearest key. */
#include "fw/proxy/waf/split_json.h"

enum state {
	BETWEEN,
	STRING,
	ESCAPE,
	SCALAR,
	JUNK,		/* lax parsers take comments, single quotes and bare words */
};

/* Passes punctuation, and returns the state of the token that starts at s->p, if any. */
static __always_inline enum state find_token(struct tfw_waf_splitter *s)
{
	const u8 *p = s->p, *end = s->end;
	enum state state = BETWEEN;

	while (p < end && take_punctuation(s, *p))
		p++;
	if (p < end && *p == '"') {
		state = STRING;
		p++;
	} else if (p < end) {
		state = is_scalar(*p) && s->expects <= A_FIRST_VALUE ? SCALAR : JUNK;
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
		enum state state = s->state;
		bool quoted, is_key;

		if (!state && tfw_core()->in_simd && !s->wants_all && tfw_waf_skim_json_avx2(s))
			return TFW_WAF_ITEM;
		state = state ?: find_token(s);
		quoted = state <= ESCAPE;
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

		is_key = quoted && expects_key(s);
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
