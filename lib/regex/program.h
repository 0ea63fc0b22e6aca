/* SPDX-License-Identifier: GPL-2.0 */
/*
 * One pattern as a nondeterministic automaton, in the form of a program that
 * many threads run at once. It lives in the region that it was parsed into.
 * Parsing may sleep.
 */
#ifndef TFW_REGEX_PROGRAM_H
#define TFW_REGEX_PROGRAM_H

#include "lib/regex.h"

#define TFW_REGEX_PROGRAM_MAX	8192

struct tfw_regex_bytes {
	DECLARE_BITMAP(map, 256);
};

/* Unless it says otherwise, a step that succeeds leads to the next one. */
enum tfw_regex_op {
	TFW_REGEX_BYTE,			/* takes one of sets[arg] */
	TFW_REGEX_FORK,			/* also goes arg steps on */
	TFW_REGEX_JUMP,			/* only goes arg steps on */
	TFW_REGEX_MATCH,		/* the last step, and no other */
	TFW_REGEX_AT_START,
	/* These depend on what follows. */
	TFW_REGEX_AT_END,
	TFW_REGEX_AT_END_OR_LAST_NEWLINE,
	TFW_REGEX_AT_BOUNDARY,
	TFW_REGEX_AT_NO_BOUNDARY,
};

struct tfw_regex_step {
	u16 op;
	s16 arg;
	/*
	 * For the optional bytes of x{n,m}: how far back the first of them is.
	 * A thread on an earlier one can do all that one on a later one can.
	 */
	u16 slack;
};

struct tfw_regex_program {
	struct tfw_regex_step *steps;
	struct tfw_regex_bytes *sets;
	u32 nr_steps;
	u32 nr_sets;
	bool has_boundary;
	/* It can skip nearly any text, as in a.*b, and has to remember that. */
	bool has_gap;
};

int tfw_regex_parse(struct tfw_regex_program *program, struct tfw_region *region,
		    const struct tfw_regex_source *source,
		    struct tfw_regex_error *error);

static inline bool tfw_regex_is_word(u32 c)
{
	return c < 0x80 && (isalnum(c) || c == '_');
}

#endif /* TFW_REGEX_PROGRAM_H */
