// SPDX-License-Identifier: GPL-2.0
/*
 * The decoder holds its input inverted, first bit on top. What a shift brings
 * in then reads as padding, and a string is over when the word is zero.
 */
#include "fw/hpack/huffman.h"

#define EOS		256
#define MAX_CODE	30
#define MAX_PADDING	7

/* Decodes up to two symbols, and returns the bits used: 0 at a long code. */
static __always_inline u32 step(u64 word, char **to)
{
	const u8 *found = (const u8 *)tfw_huffman_steps +
			  (word >> (64 - TFW_HUFFMAN_WINDOW)) * sizeof(u32);
	u32 used = found[0], count = found[1];

	put_unaligned(get_unaligned((const u16 *)(found + 2)), (u16 *)*to);
	*to += count;
	return used;
}

/* Decodes one long code, and returns its length: 0 for EOS. */
static __always_inline u32 long_step(u64 word, char **to)
{
	const struct tfw_huffman_group *group = tfw_huffman_groups;
	u32 code = ~word >> 32, symbol;

	while (code > group->last)
		group++;
	symbol = tfw_huffman_long_symbols[group->last_at -
			((group->last - code) >> (32 - group->length))];
	*(*to)++ = symbol;
	return symbol == EOS ? 0 : group->length;
}

static __always_inline char *decode_last(char *to, u64 word, long left)
{
	while (word) {
		u32 used = step(word, &to);

		if (unlikely(!used)) {
			used = long_step(word, &to);
			if (!used)
				return NULL;
		}
		word <<= used;
		left -= used;
	}
	return left >= 0 && left <= MAX_PADDING ? to : NULL;
}

/* From 1 to 7 bytes, as a big-endian number. */
static __always_inline u64 load_short(const u8 *p, size_t len)
{
	if (len >= 4)
		return (u64)get_unaligned_be32(p) << (len - 4) * 8 |
		       get_unaligned_be32(p + len - 4);
	return p[0] << (len - 1) * 8 | p[len / 2] << (len - 1) / 2 * 8 | p[len - 1];
}

char *tfw_huffman_decode(char *to, const u8 *from, size_t len)
{
	size_t at = 0, total = len * 8;
	u64 word;
	u32 used;

	if (len < 8)
		return len ? decode_last(to, ~load_short(from, len) << (64 - total),
					 total) : to;

	/* A load gives 57 bits or more. Steps stand still at a long code. */
	static_assert(4 * TFW_HUFFMAN_WINDOW <= 57);
	while (total - at > 64) {
		word = ~get_unaligned_be64(from + at / 8) << at % 8;
		used = step(word, &to);
		if (unlikely(!used)) {
			used = long_step(word, &to);
			if (!used)
				return NULL;
			at += used;
			continue;
		}
		at += used;
		word <<= used;
		used = step(word, &to);
		at += used;
		word <<= used;
		used = step(word, &to);
		at += used;
		at += step(word << used, &to);
	}
	word = ~get_unaligned_be64(from + len - 8) << (64 - (total - at));
	return decode_last(to, word, total - at);
}

char *tfw_huffman_feed(struct tfw_huffman *state, char *to, const u8 *from,
		       size_t len)
{
	const u8 *end = from + len;
	u32 count = state->count, used;
	u64 word = state->bits;

	while (from < end) {
		for (; count <= 56 && from < end; count += 8)
			word |= (u64)(u8)~*from++ << (56 - count);
		for (; count >= MAX_CODE; count -= used) {
			used = step(word, &to) ?: long_step(word, &to);
			if (!used)
				return NULL;
			word <<= used;
		}
	}
	state->bits = word;
	state->count = count;
	return to;
}

char *tfw_huffman_finish(struct tfw_huffman *state, char *to)
{
	to = decode_last(to, state->bits, state->count);
	*state = (struct tfw_huffman){};
	return to;
}
