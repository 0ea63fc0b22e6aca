/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Sets of regular expressions over bytes, in a subset of PCRE's syntax. A set
 * is compiled into a few deterministic automata, so that matching takes time
 * linear in the text whatever the patterns are.
 *
 * A set belongs to the region that it was compiled into, and never changes.
 * Checking and compiling may sleep; matching runs in any context.
 */
#ifndef TFW_REGEX_H
#define TFW_REGEX_H

#include "lib/region.h"

/* The most patterns in a set, and the most bytes in a pattern. */
#define TFW_REGEX_SET_MAX	1024
#define TFW_REGEX_PATTERN_MAX	4096

struct tfw_regex_set;

struct tfw_regex_source {
	struct tfw_str pattern;
	bool ignore_case;
};

struct tfw_regex_error {
	const char *why;	/* static text */
	u32 index;		/* of the source at fault */
	u32 offset;		/* in its pattern */
};

/*
 * These return 0, -ENOMEM, or -EINVAL with @error filled in for a pattern that
 * is bad, unsupported or too large. Patterns that pass the check one by one
 * can still be too large together. A set does not refer to its sources.
 */
int tfw_regex_check(struct tfw_str pattern, bool ignore_case,
		    struct tfw_regex_error *error);
int tfw_regex_compile(const struct tfw_regex_set **set,
		      struct tfw_region *region,
		      const struct tfw_regex_source *sources, u32 nr,
		      struct tfw_regex_error *error);

/* Sets bit i for each source i that matches anywhere in @text; clears none. */
void tfw_regex_match(const struct tfw_regex_set *set, struct tfw_str text,
		     unsigned long *matched);

#endif /* TFW_REGEX_H */
