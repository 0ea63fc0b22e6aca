/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Automata as they are laid out for matching. They live in the region of their
 * set. Laying one out may sleep.
 */
#ifndef TFW_REGEX_MATCH_H
#define TFW_REGEX_MATCH_H

#include "lib/regex/dfa.h"

/*
 * The table is stored by columns, so a byte costs three loads and no sums.
 *
 * A move that reports a match, or after which there can be none, leads to a
 * stop: an extra state, numbered from first_stop, that no symbol leaves. One
 * test after several bytes therefore tells whether any of them mattered.
 */
struct tfw_regex_automaton {
	const u16 *column[TFW_DFA_SYMBOLS];
	u32 start;
	u32 first_stop;
	u32 report_words;
	u16 *resume;			/* [stop]: the state to go on from */
	unsigned long *reports;		/* [stop] */
};

struct tfw_regex_set {
	u32 nr;
	struct tfw_regex_automaton automata[];
};

int tfw_regex_lay_out(struct tfw_regex_automaton *a, struct tfw_region *region,
		      const struct tfw_dfa *dfa);

#endif /* TFW_REGEX_MATCH_H */
