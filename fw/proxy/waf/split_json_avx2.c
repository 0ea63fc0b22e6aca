// SPDX-License-Identifier: GPL-2.0
#include "fw/proxy/waf/gate.h"
#include "fw/proxy/waf/split_json.h"
#include "fw/str_simd.h"

/* The closing quote of a string with no escape, if it lies before @last's vector ends. */
static __always_inline const u8 *find_quote(const u8 *p, const u8 *last, u64 *marks)
{
	do {
		u64 marked = ~tfw_inside_bits(&tfw_waf_plain, tfw_load32(p));

		for (; marked; marked &= marked - 1) {
			const u8 *at = p + _tzcnt_u64(marked);

			if (*at == '"')
				return *marks & TFW_MARK('\\') ? NULL : at;
			*marks |= tfw_waf_marks[*at];
		}
		p += TFW_VECTOR;
	} while (p <= last);
	return NULL;
}

static __always_inline bool is_suspect(struct tfw_waf_splitter *s, struct tfw_waf_value value)
{
	if (!value.marks || (!tfw_waf_may_be_disguised(&value) && !tfw_waf_suspects(&value)))
		return false;
	s->item.raw = value;
	return true;
}

/* These two are given the byte after a token, and save a turn if it is the usual one. */
static __always_inline const u8 *after_key(struct tfw_waf_splitter *s, const u8 *p)
{
	if (likely(*p == ':')) {
		s->expects = A_VALUE;
		return p + 1;
	}
	s->expects = A_COLON;
	return p;
}

static __always_inline const u8 *after_value(struct tfw_waf_splitter *s, const u8 *p)
{
	if (*p == ',' && s->in_object) {
		s->expects = A_KEY;
		return p + 1;
	}
	s->expects = s->depth ? A_COMMA : A_VALUE;
	return p;
}

static __always_inline const u8 *skip_scalar(const u8 *p, const u8 *last)
{
	while (p < last && is_scalar(*p))
		p++;
	return p;
}

bool tfw_waf_skim_json_avx2(struct tfw_waf_splitter *s)
{
	const u8 *p = s->p, *last, *end;

	if (s->end - p <= TFW_VECTOR)
		return false;
	for (last = s->end - TFW_VECTOR - 1; p < last;) {
		struct tfw_waf_value value = { .data = p + 1, .place = TFW_WAF_IN_JSON };

		if (*p != '"') {
			if (take_punctuation(s, *p)) {
				p++;
				continue;
			}
			end = skip_scalar(p, last);
			if (end == p || end == last || s->expects > A_FIRST_VALUE)
				break;
			p = after_value(s, end);
			continue;
		}
		end = find_quote(value.data, last, &value.marks);
		if (unlikely(!end))
			break;
		value.len = end - value.data;
		if (s->expects <= A_FIRST_VALUE) {
			p = after_value(s, end + 1);
		} else if (likely(expects_key(s) && value.len <= TFW_WAF_NAME_MAX)) {
			value.is_name = true;
			s->item.name = tfw_str((const char *)value.data, value.len);
			p = after_key(s, end + 1);
		} else {
			break;
		}
		if (is_suspect(s, value)) {
			s->p = p;
			return true;
		}
	}
	s->p = p;
	return false;
}
