// SPDX-License-Identifier: GPL-2.0
#include "fw/proxy/waf/lexicon.h"

static void add(struct tfw_lexicon *lexicon, struct tfw_lexeme lexeme)
{
	const char *word = lexicon->groups[lexeme.group].list + lexeme.offset;
	u32 i = tfw_lexicon_hash((const u8 *)word, lexeme.len);

	while (lexicon->slots[i].len)
		i = (i + 1) % TFW_LEXICON_SLOTS;
	lexicon->slots[i] = lexeme;
}

void tfw_lexicon_build(struct tfw_lexicon *lexicon, const struct tfw_words *groups)
{
	struct tfw_lexeme lexeme;

	lexicon->groups = groups;
	for (lexeme.group = 0; groups[lexeme.group].list; lexeme.group++) {
		const char *list = groups[lexeme.group].list;

		for (lexeme.offset = 0; list[lexeme.offset];) {
			lexeme.len = strcspn(list + lexeme.offset, " ");
			if (lexeme.len)
				add(lexicon, lexeme);
			lexeme.offset += lexeme.len ?: 1;
		}
	}
}
