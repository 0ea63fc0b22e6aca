/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Deterministic automata while a set is being compiled: one is made for each
 * pattern, and they are then merged. Each owns its tables until it is
 * released. All of this may sleep, and gives -E2BIG for too large an automaton.
 */
#ifndef TFW_REGEX_DFA_H
#define TFW_REGEX_DFA_H

#include "lib/regex/program.h"

#define TFW_DFA_STATES_MAX	8192

/* An automaton reads bytes and these, which let it decide $ and \b. */
enum {
	TFW_DFA_LAST_NEWLINE = 256,	/* in place of a \n that ends the text */
	TFW_DFA_END,
	TFW_DFA_SYMBOLS
};

/* It starts in state 0. Symbols that it never tells apart share a class. */
struct tfw_dfa {
	struct tfw_region region;
	u16 *next;			/* [state][class] */
	unsigned long *reports;		/* [state]: who has matched on arrival */
	u32 report_words;
	u32 nr_states;
	u32 nr_classes;
	u16 class_of[TFW_DFA_SYMBOLS];
	u16 sample[TFW_DFA_SYMBOLS];	/* a symbol of each class */
};

/* Numbers the states in the order of discovery. A key says what one means. */
struct tfw_dfa_builder {
	struct tfw_region *scratch;
	struct tfw_dfa *dfa;
	u32 key_words;
	unsigned long *keys;
	u16 *slots;			/* a hash table of state + 1 */
	u32 nr_slots;
};

/* Returns the state that has @key, adding it if need be, or an error. */
int tfw_dfa_state(struct tfw_dfa_builder *b, const unsigned long *key);
int tfw_dfa_link(struct tfw_dfa_builder *b, u32 state, u32 class,
		 const unsigned long *key);
/* Takes the table out of the scratch region, and adds empty reports. */
int tfw_dfa_finish(struct tfw_dfa_builder *b);

/*
 * These fill in a @dfa that is zeroed but for report_words, and add the effort
 * to @work, in units of a few dozen instructions.
 */
int tfw_dfa_from_program(struct tfw_dfa *dfa, const struct tfw_regex_program *program,
			 u32 index, u64 *work);
int tfw_dfa_merge(struct tfw_dfa *dfa, const struct tfw_dfa *x,
		  const struct tfw_dfa *y, u64 *work);

static inline void tfw_dfa_release(struct tfw_dfa *dfa)
{
	tfw_region_free(&dfa->region);
}

static inline const unsigned long *tfw_dfa_key(const struct tfw_dfa_builder *b, u32 state)
{
	return &b->keys[state * b->key_words];
}

static inline u16 *tfw_dfa_row(const struct tfw_dfa *dfa, u32 state)
{
	return &dfa->next[state * dfa->nr_classes];
}

static inline unsigned long *tfw_dfa_reports(const struct tfw_dfa *dfa, u32 state)
{
	return &dfa->reports[state * dfa->report_words];
}

#endif /* TFW_REGEX_DFA_H */
