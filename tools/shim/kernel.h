/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The few kernel calls that portable code needs, for one thread in user
 * space. Names and meanings are the kernel's.
 */
#ifndef TFW_SHIM_KERNEL_H
#define TFW_SHIM_KERNEL_H

#include <assert.h>
#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/types.h>
#include <time.h>

#include "tools/shim/compiler.h"
#include "tools/shim/list.h"
#include "tools/shim/memory.h"

#define sort(base, n, size, compare, swap)	qsort(base, n, size, compare)

static inline int hex_to_bin(unsigned char c)
{
	if (!isxdigit(c))
		return -1;
	return isdigit(c) ? c - '0' : tolower(c) - 'a' + 10;
}

static inline int hex2bin(u8 *to, const char *from, size_t count)
{
	for (; count; count--, from += 2) {
		if (hex_to_bin(from[0]) < 0 || hex_to_bin(from[1]) < 0)
			return -EINVAL;
		*to++ = hex_to_bin(from[0]) << 4 | hex_to_bin(from[1]);
	}
	return 0;
}

static inline char *bin2hex(char *to, const void *from, size_t count)
{
	const u8 *byte = from;

	for (; count; count--, byte++) {
		*to++ = "0123456789abcdef"[*byte >> 4];
		*to++ = "0123456789abcdef"[*byte & 15];
	}
	return to;
}

static inline u32 crc32_le(u32 crc, const void *data, size_t len)
{
	const u8 *byte = data;
	int bit;

	while (len--)
		for (crc ^= *byte++, bit = 0; bit < 8; bit++)
			crc = crc >> 1 ^ (crc & 1 ? 0xedb88320 : 0);
	return crc;
}

#define __be64				u64
#define cpu_to_be64(n)			__builtin_bswap64(n)
#define be64_to_cpu(n)			__builtin_bswap64(n)
#define memzero_explicit(to, len)	memset(to, 0, len)

/* Not random, so that every run can be repeated. */
#define get_random_u32()		0x9e3779b9U
#define get_random_bytes(to, len)	memset(to, 0x5a, len)

static inline u64 get_random_u64(void)
{
	static u64 last;

	return last += 0x9e3779b97f4a7c15ULL;
}

/* The wall clock, which stands still unless a program moves it. */
extern s64 shim_real_seconds;

#define NSEC_PER_MSEC			1000000L
#define ktime_get_real_seconds()	shim_real_seconds
#define ktime_get_real_ns()		(shim_real_seconds * 1000000000ULL)
#define ktime_get_ns()			(shim_real_seconds * 1000000000ULL + 1)
#define ktime_mono_to_real(ns)		(ns)
#define time64_to_tm(time, offset, tm)	gmtime_r(&(time_t){ (time) + (offset) }, tm)
#define mktime64(year, month, day, hour, minute, second)		\
	timegm(&(struct tm){						\
		.tm_year = (year) - 1900, .tm_mon = (month) - 1, .tm_mday = (day), \
		.tm_hour = (hour), .tm_min = (minute), .tm_sec = (second) })

#endif /* TFW_SHIM_KERNEL_H */
