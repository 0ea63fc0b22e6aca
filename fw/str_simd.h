/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The AVX2 twins of fw/str.h. They run only inside an FPU section, on a CPU
 * with AVX2, BMI1 and BMI2, and read no byte but those they are given.
 */
#ifndef TFW_STR_SIMD_H
#define TFW_STR_SIMD_H

#include "fw/str.h"

#define TFW_VECTOR	32

u32 tfw_span_avx2(const struct tfw_alphabet *alphabet, struct tfw_str str);
bool tfw_mem_ieq_avx2(const char *data, const char *lower, size_t len);

/* The rest is for files that are built as vector code. */
#ifdef __AVX2__

/* Keeps out mm_malloc.h, which needs the C library. */
#define _MM_MALLOC_H_INCLUDED
#define __MM_MALLOC_H
#include <immintrin.h>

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
	__m256i flipped = bytes ^ _mm256_set1_epi8(-128);
	__m256i nibbles = _mm256_srli_epi16(bytes, 4) & _mm256_set1_epi8(15);
	__m256i columns = _mm256_set1_epi64x(0x8040201008040201ULL);
	__m256i low = tfw_load16_twice(alphabet->outside[0]);
	__m256i high = tfw_load16_twice(alphabet->outside[1]);

	return (_mm256_shuffle_epi8(low, bytes) |
		_mm256_shuffle_epi8(high, flipped)) &
	       _mm256_shuffle_epi8(columns, nibbles);
}

/* A bit for each byte of @v that is not zero. */
static __always_inline u32 tfw_nonzero(__m256i v)
{
	return ~_mm256_movemask_epi8(_mm256_cmpeq_epi8(v, (__m256i){}));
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
	u64 stops;

	for (; likely(p <= last); p += TFW_VECTOR) {
		stops = tfw_nonzero(tfw_outside(alphabet, tfw_load32(p)));
		if (stops)
			return p + _tzcnt_u64(stops);
	}
	stops = tfw_nonzero(tfw_outside(alphabet, tfw_load32(last)));
	return p + _tzcnt_u64((stops | BIT_ULL(TFW_VECTOR)) >> (p - last));
}

#endif /* __AVX2__ */
#endif /* TFW_STR_SIMD_H */
