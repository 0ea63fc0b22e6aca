/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The fixed words of a language, each of some kind, found in any case. A lexicon is
 * static: it is built once, before any request, and read in any context.
 */
#ifndef TFW_WAF_LEXICON_H
#define TFW_WAF_LEXICON_H

#include "fw/str.h"

/* A lexicon is meant for a quarter as many words. */
#define TFW_LEXICON_BITS	11
#define TFW_LEXICON_SLOTS	BIT(TFW_LEXICON_BITS)

/* Words in lower case, with a space between two. Their kind is not 0. */
struct tfw_words {
	u8 kind;
	const char *list;
};

struct tfw_lexicon {
	const struct tfw_words *groups;
	struct tfw_lexeme {
		u16 offset;
		u8 group, len;
	} slots[TFW_LEXICON_SLOTS];
};

/* @groups ends in one with no list, and outlives the zeroed @lexicon. */
void tfw_lexicon_build(struct tfw_lexicon *lexicon, const struct tfw_words *groups);

static __always_inline u32 tfw_lexicon_hash(const u8 *word, u32 len)
{
	u32 sample = word[0] | word[len / 2] << 8 | word[len - 1] << 16 | (u32)word[len / 4] << 24;

	return ((sample | 0x20202020) + len) * 0x9e3779b1 >> (32 - TFW_LEXICON_BITS);
}

/* The kind of a word that is not empty, or 0. */
static __always_inline u8 tfw_lexicon_find(const struct tfw_lexicon *lexicon,
					   const u8 *word, u32 len)
{
	u32 i = tfw_lexicon_hash(word, len);

	for (; lexicon->slots[i].len; i = (i + 1) % TFW_LEXICON_SLOTS) {
		const struct tfw_lexeme *slot = &lexicon->slots[i];
		const struct tfw_words *group = &lexicon->groups[slot->group];

		if (slot->len == len &&
		    tfw_mem_ieq((const char *)word, group->list + slot->offset, len))
			return group->kind;
	}
	return 0;
}

#endif /* TFW_WAF_LEXICON_H */
