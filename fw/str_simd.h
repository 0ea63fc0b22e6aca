/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The AVX2 twins of fw/str.h. They run only inside an FPU section, on a CPU
 * with AVX2, BMI1 and BMI2, and read no byte but those they are given.
 */
#ifndef TFW_STR_SIMD_H
#define TFW_STR_SIMD_H

#include "fw/str.h"

#define TFW_VECTOR	32

/*
 * Constants. They are defined in str.c, out of sight of the vector code, where
 * GCC would build each of them anew at every use.
 */
extern const struct tfw_vectors {
	u64 top_bit[4], low_nibble[4], columns[4], ascii_columns[4];
	u64 case_bit[4], capitals_down[4], last_capital[4];
} tfw_vectors;

u32 tfw_span_avx2(const struct tfw_alphabet *alphabet, struct tfw_str str);

/* For 8 to 16 bytes, and for 16 or more. */
bool tfw_short_ieq_avx2(const char *data, const char *lower, size_t len);
bool tfw_long_ieq_avx2(const char *data, const char *lower, size_t len);

/* A word or less is compared in less time than a call takes. */
static __always_inline bool tfw_mem_ieq_avx2(const char *data, const char *lower, size_t len)
{
	if (len == 1)
		return tfw_lower(*data) == (u8)*lower;
	if (len <= 8)
		return tfw_mem_ieq(data, lower, len);
	if (len <= 16)
		return tfw_short_ieq_avx2(data, lower, len);
	return tfw_long_ieq_avx2(data, lower, len);
}

/* The rest is for files that are built as vector code. */
#if defined(__AVX2__) || defined(__CHECKER__)

#ifdef __CHECKER__
/* sparse has no vector types, so it is shown words in their place. */
#define __m256i u64
u64 _mm256_setzero_si256(void);
u64 _mm_loadu_si128(const void *p);
u64 _mm256_loadu_si256(const void *p);
u64 _mm256_loadu2_m128i(const void *high, const void *low);
u64 _mm256_broadcastsi128_si256(u64 a);
u64 _mm256_srli_epi16(u64 a, int bits);
u64 _mm256_shuffle_epi8(u64 a, u64 b);
u64 _mm256_add_epi8(u64 a, u64 b);
u64 _mm256_andnot_si256(u64 a, u64 b);
u64 _mm256_cmpeq_epi8(u64 a, u64 b);
u64 _mm256_cmpgt_epi8(u64 a, u64 b);
int _mm256_testz_si256(u64 a, u64 b);
int _mm256_movemask_epi8(u64 a);
u64 _mm256_set_epi64x(u64 d, u64 c, u64 b, u64 a);
u32 _bzhi_u32(u32 a, u32 bits);
u64 _tzcnt_u64(u64 a);
#else
/* Keeps out mm_malloc.h, which needs the C library. */
#define _MM_MALLOC_H_INCLUDED
#define __MM_MALLOC_H
#include <immintrin.h>
#endif

#define TFW_CONSTANT(name)	tfw_load32(tfw_vectors.name)

static __always_inline __m256i tfw_load32(const void *p)
{
	return _mm256_loadu_si256(p);
}

static __always_inline __m256i tfw_load16_twice(const void *p)
{
	return _mm256_broadcastsi128_si256(_mm_loadu_si128(p));
}

/*
 * Non-zero in the place of each byte that is outside @alphabet. A shuffle
 * looks up by the low nibble and gives zero where the top bit is set, so each
 * half of the bitmap answers for its own bytes.
 */
static __always_inline __m256i tfw_outside(const struct tfw_alphabet *alphabet,
					   __m256i bytes)
{
	__m256i flipped = bytes ^ TFW_CONSTANT(top_bit);
	__m256i nibbles = _mm256_srli_epi16(bytes, 4) & TFW_CONSTANT(low_nibble);
	__m256i low = tfw_load16_twice(alphabet->outside[0]);
	__m256i high = tfw_load16_twice(alphabet->outside[1]);

	return (_mm256_shuffle_epi8(low, bytes) |
		_mm256_shuffle_epi8(high, flipped)) &
	       _mm256_shuffle_epi8(TFW_CONSTANT(columns), nibbles);
}

/* A bit for each place in which @a and @b have the same byte. */
static __always_inline u32 tfw_equal_bits(__m256i a, __m256i b)
{
	return _mm256_movemask_epi8(_mm256_cmpeq_epi8(a, b));
}

/* A bit for each of @bytes that is in @alphabet. */
static __always_inline u32 tfw_inside_bits(const struct tfw_alphabet *alphabet,
					   __m256i bytes)
{
	return tfw_equal_bits(tfw_outside(alphabet, bytes), _mm256_setzero_si256());
}

/* How many bits are set before the first that is not. */
static __always_inline size_t tfw_run(u32 bits)
{
	return _tzcnt_u64((u64)bits + 1);
}

/*
 * Like tfw_skip(), but the TFW_VECTOR bytes before @end must be readable even
 * if @p is nearer: the last step overlaps what went before.
 */
static __always_inline const char *
tfw_skip_avx2(const struct tfw_alphabet *alphabet, const char *p,
	      const char *end)
{
	const char *last = end - TFW_VECTOR;
	u64 bits;

	for (; likely(p <= last); p += TFW_VECTOR) {
		bits = tfw_inside_bits(alphabet, tfw_load32(p));
		if (bits != U32_MAX)
			return p + tfw_run(bits);
	}
	bits = tfw_inside_bits(alphabet, tfw_load32(last));
	return p + tfw_run(bits >> (p - last));
}

#endif /* __AVX2__ || __CHECKER__ */
#endif /* TFW_STR_SIMD_H */
