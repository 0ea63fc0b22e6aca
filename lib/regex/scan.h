/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Reads a pattern's text, and those parts of it that stand for one byte. The
 * scanner belongs to the parser, and allocates nothing.
 */
#ifndef TFW_REGEX_SCAN_H
#define TFW_REGEX_SCAN_H

#include "lib/regex/program.h"

#define TFW_REGEX_IGNORE_CASE	BIT(0)
#define TFW_REGEX_DOT_ALL	BIT(1)

struct tfw_regex_scanner {
	struct tfw_str text;
	u32 at;
	u32 token;		/* where what is being read began */
	u32 flags;
	struct tfw_regex_error *error;
};

/* The byte that is @ahead bytes on, or -1. */
static inline int tfw_regex_peek(const struct tfw_regex_scanner *s, u32 ahead)
{
	return s->at + ahead < s->text.len ? (u8)s->text.data[s->at + ahead] : -1;
}

/* Moves past @word if that comes next. */
bool tfw_regex_take(struct tfw_regex_scanner *s, const char *word);
/* Blames the current token, and returns -EINVAL. */
int tfw_regex_refuse(struct tfw_regex_scanner *s, const char *why);
/* Reads a literal, an escape, a dot or a class, into the empty @set. */
int tfw_regex_scan_bytes(struct tfw_regex_scanner *s, struct tfw_regex_bytes *set);

#endif /* TFW_REGEX_SCAN_H */
