// SPDX-License-Identifier: GPL-2.0
#include "fw/str_simd.h"

/* The first and last 16 of 16 to 32 bytes. */
static __always_inline __m256i load_ends(const char *p, size_t len)
{
	return _mm256_loadu2_m128i((const void *)(p + len - 16), (const void *)p);
}

/* The first and last 8 of 8 to 16 bytes. */
static __always_inline __m256i load_words(const char *p, size_t len)
{
	return _mm256_set_epi64x(0, 0, get_unaligned_le64(p + len - 8), get_unaligned_le64(p));
}

static __always_inline bool is_zero(__m256i v)
{
	return _mm256_testz_si256(v, v);
}

u32 tfw_span_avx2(const struct tfw_alphabet *alphabet, struct tfw_str str)
{
	const char *p = str.data, *end = p + str.len;

	if (str.len < 16)
		return tfw_skip(alphabet, p, end) - p;
	if (str.len < TFW_VECTOR) {
		__m256i ends = load_ends(p, str.len);
		u32 at = tfw_run(tfw_inside_bits(alphabet, ends));

		return at < 16 ? at : str.len + at - TFW_VECTOR;
	}
	for (; end - p >= 4 * TFW_VECTOR; p += 4 * TFW_VECTOR)
		if (!is_zero(tfw_outside(alphabet, tfw_load32(p)) |
			     tfw_outside(alphabet, tfw_load32(p + 32)) |
			     tfw_outside(alphabet, tfw_load32(p + 64)) |
			     tfw_outside(alphabet, tfw_load32(p + 96))))
			break;
	return tfw_skip_avx2(alphabet, p, end) - str.data;
}

static __always_inline __m256i differs(__m256i bytes, __m256i lower)
{
	/* Moves the capitals to the bottom of the signed range. */
	__m256i moved = _mm256_add_epi8(bytes, TFW_CONSTANT(capitals_down));
	__m256i others = _mm256_cmpgt_epi8(moved, TFW_CONSTANT(last_capital));

	return (bytes | _mm256_andnot_si256(others, TFW_CONSTANT(case_bit))) ^ lower;
}

static __always_inline __m256i differs_at(const char *data, const char *lower,
					  size_t at)
{
	return differs(tfw_load32(data + at), tfw_load32(lower + at));
}

static __always_inline __m256i pair_differs(const char *data, const char *lower,
					    size_t first, size_t second)
{
	return differs_at(data, lower, first) | differs_at(data, lower, second);
}

bool tfw_short_ieq_avx2(const char *data, const char *lower, size_t len)
{
	return is_zero(differs(load_words(data, len), load_words(lower, len)));
}

bool tfw_long_ieq_avx2(const char *data, const char *lower, size_t len)
{
	size_t i, last = len - TFW_VECTOR;

	if (likely(len <= TFW_VECTOR))
		return is_zero(differs(load_ends(data, len), load_ends(lower, len)));
	if (len <= 2 * TFW_VECTOR)
		return is_zero(pair_differs(data, lower, 0, last));
	for (i = 0; i + TFW_VECTOR < last; i += 2 * TFW_VECTOR)
		if (!is_zero(pair_differs(data, lower, i, i + TFW_VECTOR)))
			return false;
	return is_zero(pair_differs(data, lower, last - TFW_VECTOR, last));
}
