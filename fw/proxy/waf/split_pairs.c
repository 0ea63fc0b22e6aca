// SPDX-License-Identifier: GPL-2.0
/* NAME=VALUE, with '&' between two pairs, or in a Cookie field ';'. */
#include "fw/proxy/waf/split.h"

enum state { BETWEEN, NAME, AFTER_NAME, VALUE };

static struct tfw_str unquote(struct tfw_str text)
{
	text = tfw_trim(text);
	if (text.len >= 2 && text.data[0] == '"' && text.data[text.len - 1] == '"')
		return tfw_str(text.data + 1, text.len - 2);
	return text;
}

static __always_inline void trim_cookie(struct tfw_waf_splitter *s)
{
	if (s->format == TFW_WAF_AS_COOKIES &&
	    s->item.raw.marks & (TFW_MARK(' ') | TFW_MARK('"') | TFW_MARK_CONTROL))
		tfw_waf_narrow(s, unquote(tfw_waf_token(s)));
}

enum tfw_waf_event tfw_waf_split_pairs(struct tfw_waf_splitter *s)
{
	bool cookies = s->format == TFW_WAF_AS_COOKIES;
	u64 separator = cookies ? TFW_MARK(';') : TFW_MARK('&');

	for (;;) {
		bool is_name = s->state < AFTER_NAME;

		if (s->state == BETWEEN) {
			if (tfw_core()->in_simd && !s->wants_all)
				s->p = tfw_waf_skim_pairs_avx2(s->p, s->end, cookies ? ';' : '&',
							       s->last);
			while (s->p < s->end &&
			       (tfw_waf_marks[*s->p] == separator || (cookies && *s->p == ' ')))
				s->p++;
			if (s->p == s->end)
				return s->last ? TFW_WAF_DONE : TFW_WAF_HUNGRY;
		}
		if (s->state == BETWEEN || s->state == AFTER_NAME) {
			tfw_waf_open_token(s, s->p);
			s->state++;
		}
		s->p = tfw_waf_sift(s->p, s->end, separator | (is_name ? TFW_MARK('=') : 0),
				    &s->marks);
		if (s->p == s->end && !s->last)
			return TFW_WAF_HUNGRY;
		if (tfw_waf_close_token(s, s->p))
			return TFW_WAF_NO_MEMORY;
		trim_cookie(s);
		if (is_name && tfw_waf_name_by_token(s))
			return TFW_WAF_NO_MEMORY;

		/* A name alone has an empty value, which only a rule can care for. */
		s->state = BETWEEN;
		if (is_name && s->p < s->end && *s->p == '=') {
			s->state = AFTER_NAME;
			s->p++;
		} else if (is_name && s->wants_all) {
			s->state = AFTER_NAME;
		}
		if (tfw_waf_offer(s, is_name))
			return TFW_WAF_ITEM;
	}
}
