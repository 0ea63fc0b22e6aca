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

/* What is left of @s after @skip of its bytes. */
static inline struct tfw_str tfw_str_from(struct tfw_str s, u32 skip)
{
	return tfw_str(s.data + skip, s.len - skip);
}

static inline bool tfw_str_eq(struct tfw_str a, struct tfw_str b)
{
	return a.len == b.len && (!a.len || !memcmp(a.data, b.data, a.len));
}

/* Copies the first and the last @type's worth of @len bytes. */
#define __tfw_copy_ends(type, to, from, len) do {			\
	put_unaligned(get_unaligned((const type *)(from)), (type *)(to)); \
	put_unaligned(get_unaligned((const type *)((from) + (len)) - 1), \
		      (type *)((to) + (len)) - 1);			\
} while (0)

/* Copies @s, and returns where it ends. Most are too short to be worth a call. */
static __always_inline char *tfw_str_put(char *to, struct tfw_str s)
{
	if (__builtin_constant_p(s.len) || s.len > 16) {
		memcpy(to, s.data, s.len);
	} else if (s.len >= 8) {
		__tfw_copy_ends(u64, to, s.data, s.len);
	} else if (s.len >= 4) {
		__tfw_copy_ends(u32, to, s.data, s.len);
	} else if (s.len) {
		to[0] = s.data[0];
		to[s.len / 2] = s.data[s.len / 2];
		to[s.len - 1] = s.data[s.len - 1];
	}
	return to + s.len;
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
