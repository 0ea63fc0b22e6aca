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

#define ktime_get_real_seconds()	shim_real_seconds
#define time64_to_tm(time, offset, tm)	gmtime_r(&(time_t){ (time) + (offset) }, tm)
#define mktime64(year, month, day, hour, minute, second)		\
	timegm(&(struct tm){						\
		.tm_year = (year) - 1900, .tm_mon = (month) - 1, .tm_mday = (day), \
		.tm_hour = (hour), .tm_min = (minute), .tm_sec = (second) })

#endif /* TFW_SHIM_KERNEL_H */
