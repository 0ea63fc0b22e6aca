/* SPDX-License-Identifier: GPL-2.0 */
/* A run of bytes that someone else owns. It does not end in NUL. */
#ifndef TFW_STR_H
#define TFW_STR_H

#include "lib/base.h"

struct tfw_str {
	const char *data;
	u32 len;
};

#define TFW_STR_INIT(literal)	{ literal, sizeof(literal) - 1 }
#define TFW_STR(literal)	((struct tfw_str)TFW_STR_INIT(literal))

static inline struct tfw_str tfw_str(const char *data, u32 len)
{
	return (struct tfw_str){ data, len };
}

static inline bool tfw_str_eq(struct tfw_str a, struct tfw_str b)
{
	return a.len == b.len && (!a.len || !memcmp(a.data, b.data, a.len));
}

/* Copies @s, and returns where it ends. */
static inline char *tfw_str_put(char *to, struct tfw_str s)
{
	return s.len ? (char *)memcpy(to, s.data, s.len) + s.len : to;
}

/* Room for any u64 in decimal or hexadecimal. */
#define TFW_NUMBER_MAX		20

/* Writes @n in @base so that it ends at @end, and returns the digits. */
static inline struct tfw_str tfw_str_number(char *end, u64 n, unsigned int base)
{
	char *p = end;

	do {
		*--p = "0123456789abcdef"[n % base];
		n /= base;
	} while (n);
	return tfw_str(p, end - p);
}

#endif /* TFW_STR_H */
