/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Alphabets and case-insensitive comparison, in scalar code that runs in any
 * context. fw/str_simd.h has the vector twins. An alphabet is a plain value
 * that its holder owns.
 */
#ifndef TFW_FW_STR_H
#define TFW_FW_STR_H

#include "lib/str.h"

/* Any set of bytes. Only the functions below may change it. */
struct tfw_alphabet {
	/* Byte c is outside if bit c / 16 % 8 of [c / 128][c % 16] is set. */
	u8 outside[2][16];
	bool has[256];
};

/* Makes @alphabet the empty set. */
void tfw_alphabet_init(struct tfw_alphabet *alphabet);
/* Put in, or take out, the bytes from @first to @last, or those of a string. */
void tfw_alphabet_set_range(struct tfw_alphabet *alphabet, u8 first, u8 last,
			    bool in);
void tfw_alphabet_set(struct tfw_alphabet *alphabet, const char *bytes, bool in);

/* The first byte from @p on that is outside @alphabet, or @end. */
static __always_inline const char *tfw_skip(const struct tfw_alphabet *alphabet,
					    const char *p, const char *end)
{
	const bool *has = alphabet->has;

	for (; end - p >= 4; p += 4) {
		if (!has[(u8)p[0]])
			return p;
		if (!has[(u8)p[1]])
			return p + 1;
		if (!has[(u8)p[2]])
			return p + 2;
		if (!has[(u8)p[3]])
			return p + 3;
	}
	while (p < end && has[(u8)*p])
		p++;
	return p;
}

/* The length of the prefix of @str that is in @alphabet. */
u32 tfw_span(const struct tfw_alphabet *alphabet, struct tfw_str str);

static inline bool tfw_is_digit(u8 c)
{
	return (u8)(c - '0') < 10;
}

static inline bool tfw_is_blank(u8 c)
{
	return c == ' ' || c == '\t';
}

static inline struct tfw_str tfw_trim(struct tfw_str s)
{
	while (s.len && tfw_is_blank(s.data[0]))
		s = tfw_str_from(s, 1);
	while (s.len && tfw_is_blank(s.data[s.len - 1]))
		s.len--;
	return s;
}

/* ASCII only: the kernel's tolower() also folds Latin-1. */
static inline u8 tfw_lower(u8 c)
{
	return (u8)(c - 'A') < 26 ? c | 0x20 : c;
}

static __always_inline u64 tfw_lower_word(u64 word)
{
	const u64 each = 0x0101010101010101ULL;
	u64 ascii = word & 0x7f * each;
	u64 capitals = (ascii + (0x80 - 'A') * each) &
		       ~(ascii + (0x7f - 'Z') * each) & ~word & 0x80 * each;

	return word | capitals >> 2;
}

/* Non-zero unless the bytes of @word are those of @lower, in either case. */
static __always_inline u64 tfw_word_differs(u64 word, u64 lower)
{
	const u64 each = 0x0101010101010101ULL;
	u64 ascii = lower & 0x7f * each;
	u64 letters = (ascii + (0x80 - 'a') * each) &
		      ~(ascii + (0x7f - 'z') * each) & ~lower & 0x80 * each;

	return (word | letters >> 2) ^ lower;
}

/* The first and last four of 4 to 8 bytes. */
static __always_inline u64 tfw_load_ends(const char *p, size_t len)
{
	return get_unaligned_le32(p) | (u64)get_unaligned_le32(p + len - 4) << 32;
}

/* Whether @len bytes match in either case. @lower holds no capital letter. */
static __always_inline bool tfw_mem_ieq(const char *data, const char *lower,
					size_t len)
{
	size_t i;

	if (len < 4)
		return !len || (tfw_lower(data[0]) == (u8)lower[0] &&
				tfw_lower(data[len / 2]) == (u8)lower[len / 2] &&
				tfw_lower(data[len - 1]) == (u8)lower[len - 1]);
	if (len <= 8)
		return !tfw_word_differs(tfw_load_ends(data, len),
					 tfw_load_ends(lower, len));
	for (i = 0; i < len - 8; i += 8)
		if (tfw_word_differs(get_unaligned_le64(data + i),
				     get_unaligned_le64(lower + i)))
			return false;
	return !tfw_word_differs(get_unaligned_le64(data + len - 8),
				 get_unaligned_le64(lower + len - 8));
}

static __always_inline bool tfw_str_ieq(struct tfw_str str, struct tfw_str lower)
{
	return str.len == lower.len &&
	       tfw_mem_ieq(str.data, lower.data, lower.len);
}

static __always_inline bool tfw_str_iprefix(struct tfw_str str,
					    struct tfw_str lower)
{
	return str.len >= lower.len &&
	       tfw_mem_ieq(str.data, lower.data, lower.len);
}

/* Copies @s in lower case, perhaps onto itself, and returns where it ends. */
static inline char *tfw_put_lower(char *to, struct tfw_str s)
{
	u32 i;

	for (i = 0; i + 8 <= s.len; i += 8)
		put_unaligned(tfw_lower_word(get_unaligned_le64(s.data + i)), (u64 *)(to + i));
	for (; i < s.len; i++)
		to[i] = tfw_lower(s.data[i]);
	return to + s.len;
}

/* Like tfw_str_ieq(), for when both sides may hold capitals. */
bool tfw_str_case_eq(struct tfw_str a, struct tfw_str b);

#endif /* TFW_FW_STR_H */
