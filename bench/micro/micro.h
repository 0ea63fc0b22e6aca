/* SPDX-License-Identifier: GPL-2.0 */
/* The contenders of the micro-benchmark. main.c owns their input. */
#ifndef TFW_MICRO_H
#define TFW_MICRO_H

#include <stddef.h>

#define MAX_BLOCKS	200

/* The header blocks of one HTTP/2 connection. */
struct blocks {
	size_t nr;
	size_t ends[MAX_BLOCKS];
	unsigned char data[MAX_BLOCKS * 8192];
};

struct input {
	const char *data;
	size_t len;
	size_t piece;		/* a parser gets so many bytes at a time */
	const char *lower;	/* @data in lower case, for comparisons */
	const char *set;	/* the bytes of the alphabet, for spans */
	const struct blocks *blocks;
};

/*
 * Does its work @turns times, and returns the sum of the results: the fields
 * of a request, the length of a span, 1 for equal strings, or the blocks of a
 * connection that were decoded.
 */
typedef size_t contender_fn(const struct input *in, size_t turns);

/* Makes the compiler forget what it knows of the input. */
#define FORGET()	({ __asm__ __volatile__("" : : : "memory"); })

void tempesta_init(const char *set);

/*
 * Has nghttp2 encode an HTTP/1 request @nr times. With @vary, each one has new
 * letters and digits in its path, its referer and its last cookie.
 */
void make_blocks(struct blocks *blocks, const char *request, size_t nr, int vary);

contender_fn parse_avx2, parse_scalar, parse_pico, parse_llhttp, parse_nginx;
contender_fn switched_avx2, switched_scalar;
contender_fn hpack_avx2, hpack_scalar, hpack_nghttp2, hpack_ls;
contender_fn span_avx2, span_scalar, span_glibc;
contender_fn compare_avx2, compare_scalar, compare_glibc;

#endif /* TFW_MICRO_H */
