/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The one pass that every value gets: it finds the value's end and collects its marks,
 * with vectors if the core is inside an FPU section.
 */
#ifndef TFW_WAF_SIFT_H
#define TFW_WAF_SIFT_H

#include "fw/core.h"
#include "fw/proxy/waf/value.h"

/* The bytes that have no mark; those and '.'; and those that a field's own grammar may use. */
extern struct tfw_alphabet tfw_waf_plain, tfw_waf_dotted, tfw_waf_usual;

void tfw_waf_sift_init(void);
const u8 *tfw_waf_sift_avx2(const u8 *p, const u8 *end, u64 stop, u64 *marks);
const u8 *tfw_waf_skip_avx2(const struct tfw_alphabet *alphabet, const u8 *p, const u8 *end);

/*
 * Passes over NAME=VALUE pairs that no gate would let in, since they have no marks but dots,
 * and dashes before a plain byte. Unless @last, more input may continue the final one.
 */
const u8 *tfw_waf_skim_pairs_avx2(const u8 *p, const u8 *end, u8 separator, bool last);

static __always_inline const u8 *tfw_waf_skip(const struct tfw_alphabet *alphabet, const u8 *p,
					      const u8 *end)
{
	if (tfw_core()->in_simd)
		return tfw_waf_skip_avx2(alphabet, p, end);
	return (const u8 *)tfw_skip(alphabet, (const char *)p, (const char *)end);
}

static __always_inline const u8 *tfw_waf_sift_bytes(const u8 *p, const u8 *end, u64 stop,
						    u64 *marks)
{
	u64 seen = *marks;

	for (; p < end && !(tfw_waf_marks[*p] & stop); p++)
		seen |= tfw_waf_marks[*p];
	*marks = seen;
	return p;
}

/* Returns the first byte with a mark in @stop, or @end, and adds those before it to @marks. */
static __always_inline const u8 *tfw_waf_sift(const u8 *p, const u8 *end, u64 stop, u64 *marks)
{
	if (tfw_core()->in_simd)
		return tfw_waf_sift_avx2(p, end, stop, marks);
	return tfw_waf_sift_bytes(p, end, stop, marks);
}

#endif /* TFW_WAF_SIFT_H */
