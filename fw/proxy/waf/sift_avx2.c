// SPDX-License-Identifier: GPL-2.0
#include "fw/proxy/waf/sift.h"
#include "fw/str_simd.h"

const u8 *tfw_waf_sift_avx2(const u8 *p, const u8 *end, u64 stop, u64 *marks)
{
	u64 seen = *marks, marked;

	for (; end - p >= TFW_VECTOR; p += TFW_VECTOR) {
		marked = ~tfw_inside_bits(&tfw_waf_plain, tfw_load32(p));
		for (; marked; marked &= marked - 1) {
			const u8 *at = p + _tzcnt_u64(marked);

			if (tfw_waf_marks[*at] & stop) {
				*marks = seen;
				return at;
			}
			seen |= tfw_waf_marks[*at];
		}
	}
	*marks = seen;
	return tfw_waf_sift_bytes(p, end, stop, marks);
}
