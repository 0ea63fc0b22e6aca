// SPDX-License-Identifier: GPL-2.0
#include "fw/proxy/waf/sift.h"
#include "fw/str_simd.h"

/* A bit for each of the next 32 bytes, or of all that are left, that is not in @alphabet. */
static __always_inline u64 outside_bits(const struct tfw_alphabet *alphabet, const u8 *p,
					size_t len)
{
	u32 half = 16, bits = 0;
	__m256i ends;

	if (len >= TFW_VECTOR)
		return ~tfw_inside_bits(alphabet, tfw_load32(p));
	if (len >= 16) {
		ends = _mm256_loadu2_m128i((const void *)(p + len - 16), (const void *)p);
	} else if (len >= 8) {
		half = 8;
		ends = _mm256_set_epi64x(0, 0, get_unaligned_le64(p + len - 8),
					 get_unaligned_le64(p));
	} else if (len >= 4) {
		half = 4;
		ends = _mm256_set_epi64x(0, 0, 0, tfw_load_ends((const char *)p, len));
	} else {
		while (len--)
			bits = 2 * bits + !alphabet->has[p[len]];
		return bits;
	}
	bits = ~tfw_inside_bits(alphabet, ends);
	return _bzhi_u32(bits, half) | _bzhi_u32(bits >> half, half) << (len - half);
}

#define for_each_vector(p, left, end) \
	for (left = (end) - (p); left > 0; left -= TFW_VECTOR, p += left > 0 ? TFW_VECTOR : 0)
#define for_each_bit(bits, all)	for (bits = (all); bits; bits &= bits - 1)

const u8 *tfw_waf_skip_avx2(const struct tfw_alphabet *alphabet, const u8 *p, const u8 *end)
{
	long left;

	for_each_vector(p, left, end) {
		u64 bits = outside_bits(alphabet, p, left);

		if (bits)
			return p + _tzcnt_u64(bits);
	}
	return end;
}

const u8 *tfw_waf_sift_avx2(const u8 *p, const u8 *end, u64 stop, u64 *marks)
{
	u64 seen = *marks, bits;
	long left;

	for_each_vector(p, left, end) {
		for_each_bit(bits, outside_bits(&tfw_waf_plain, p, left)) {
			const u8 *at = p + _tzcnt_u64(bits);

			if (tfw_waf_marks[*at] & stop) {
				*marks = seen;
				return at;
			}
			seen |= tfw_waf_marks[*at];
		}
	}
	*marks = seen;
	return end;
}

const u8 *tfw_waf_skim_pairs_avx2(const u8 *p, const u8 *end, u8 separator, bool last)
{
	const u8 *pair = p;
	bool named = false;
	long left;
	u64 bits;

	for_each_vector(p, left, end) {
		for_each_bit(bits, outside_bits(&tfw_waf_dotted, p, left)) {
			const u8 *at = p + _tzcnt_u64(bits);

			if (*at == '=' && !named) {
				named = true;
			} else if (*at == separator || (*at == ' ' && at == pair && separator == ';')) {
				pair = at + 1;
				named = false;
			} else if (*at != '-' || end - at < 2 || tfw_waf_marks[at[1]]) {
				return pair;
			}
		}
	}
	return last ? end : pair;
}
