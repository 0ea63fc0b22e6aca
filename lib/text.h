/* SPDX-License-Identifier: GPL-2.0 */
/* Text that people write and read: escaping, spelling, globs. Any context. */
#ifndef TFW_TEXT_H
#define TFW_TEXT_H

#include "lib/str.h"

static inline struct tfw_str tfw_text(const char *string)
{
	return tfw_str(string, strlen(string));
}

/* Whether @text is @word, in any case. */
static inline bool tfw_text_is(struct tfw_str text, const char *word)
{
	return strlen(word) == text.len &&
	       !strncasecmp(text.data, word, text.len);
}

/*
 * Writes @text as printable ASCII, with \" and \\ and \xNN, and a NUL. If that
 * takes more than @size bytes, at least 4, it is cut and ends in "...". Returns
 * the length.
 */
u32 tfw_text_escape(char *out, u32 size, struct tfw_str text);

/* For a whole message: copies what fits, with '?' for all but printable ASCII, and a NUL. */
void tfw_text_printable(char *out, u32 size, struct tfw_str text);

#define TFW_TEXT_WORD_MAX	63

/*
 * How many insertions, deletions, replacements and swaps of neighbours turn @a
 * into @b, ignoring case. U32_MAX if either is longer than TFW_TEXT_WORD_MAX.
 */
u32 tfw_text_distance(struct tfw_str a, struct tfw_str b);

/* Matches as a shell does, with *, ?, [a-z], [!a-z] and \, byte by byte. */
bool tfw_text_glob(struct tfw_str pattern, struct tfw_str text);

#endif /* TFW_TEXT_H */
