/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The one pass that every value gets: it finds the value's end and collects its marks,
 * with vectors if the core is inside an FPU section.
 */
#ifndef TFW_WAF_SIFT_H
#define TFW_WAF_SIFT_H

#include "fw/core.h"
#include "fw/proxy/waf/value.h"

/* The bytes that have no mark. */
extern struct tfw_alphabet tfw_waf_plain;

void tfw_waf_sift_init(void);
const u8 *tfw_waf_sift_avx2(const u8 *p, const u8 *end, u64 stop, u64 *marks);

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
