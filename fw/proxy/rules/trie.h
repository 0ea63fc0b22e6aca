/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Finds which of many strings a text equals, starts with, ends with or
 * contains, at a cost that the text decides and not their number. Its memory
 * belongs to a region. Building may sleep; searching runs in any context.
 */
#ifndef TFW_RULES_TRIE_H
#define TFW_RULES_TRIE_H

#include "fw/proxy/rules/search.h"
#include "lib/region.h"

/* In all the needles of one trie. */
#define TFW_TRIE_BYTES_MAX	(8 * SZ_1M)

/* Its text is empty with TFW_MATCH_ANY, and may be with TFW_MATCH_EQ. */
struct tfw_needle {
	struct tfw_str text;
	enum tfw_match match;
	u32 id;
};

struct tfw_trie {
	struct tfw_trie_node *nodes;
	struct tfw_trie_end *ends;
	u32 *fallbacks;		/* by node; NULL without TFW_MATCH_CONTAINS */
	u8 *fold;		/* what each byte counts as */
	u32 mask;
	bool has_starts, has_suffixes;
};

/* Fills a zeroed @trie, which will not refer to @needles. 0 or -ENOMEM. */
int tfw_trie_build(struct tfw_trie *trie, struct tfw_region *region,
		   const struct tfw_needle *needles, u32 nr, bool ignore_case);

/* Notes the id of every needle that matches. */
void tfw_trie_search(const struct tfw_trie *trie, struct tfw_str text,
		     struct tfw_search *search);

#endif /* TFW_RULES_TRIE_H */
