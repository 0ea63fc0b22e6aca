// SPDX-License-Identifier: GPL-2.0
#include "lib/regex/match.h"

#define STRIDE		8
/* In place of a state: the rest of the text cannot matter. */
#define FINISHED	U16_MAX

static_assert(2 * TFW_DFA_STATES_MAX <= FINISHED);

static bool is_final(const struct tfw_dfa *dfa, u32 state)
{
	u32 class;

	for (class = 0; class < dfa->nr_classes; class++)
		if (tfw_dfa_row(dfa, state)[class] != state)
			return false;
	return true;
}

static bool needs_stop(const struct tfw_dfa *dfa, u32 state)
{
	u32 i;

	for (i = 0; i < dfa->report_words; i++)
		if (tfw_dfa_reports(dfa, state)[i])
			return true;
	return is_final(dfa, state);
}

/* @entry gives, for each state, where a move to it leads: itself or its stop. */
static int fill(struct tfw_regex_automaton *a, struct tfw_region *region,
		const struct tfw_dfa *dfa, const u16 *entry, u32 height)
{
	size_t report_size = dfa->report_words * sizeof(*a->reports);
	u32 nr_stops = height - dfa->nr_states, state, i;
	u16 *table;

	table = tfw_region_zalloc(region, height * dfa->nr_classes * sizeof(*table));
	a->resume = tfw_region_zalloc(region, nr_stops * sizeof(*a->resume));
	a->reports = tfw_region_zalloc(region, nr_stops * report_size);
	if (!table || !a->resume || !a->reports)
		return -ENOMEM;
	a->start = entry[0];
	a->first_stop = dfa->nr_states;
	a->report_words = dfa->report_words;

	for (i = 0; i < TFW_DFA_SYMBOLS; i++)
		a->column[i] = &table[dfa->class_of[i] * height];
	for (i = 0; i < dfa->nr_classes; i++) {
		for (state = 0; state < a->first_stop; state++)
			*table++ = entry[tfw_dfa_row(dfa, state)[i]];
		for (; state < height; state++)
			*table++ = state;
		cond_resched();
	}
	for (state = 0; state < a->first_stop; state++) {
		if (entry[state] == state)
			continue;
		i = entry[state] - a->first_stop;
		a->resume[i] = is_final(dfa, state) ? FINISHED : state;
		memcpy(&a->reports[i * a->report_words], tfw_dfa_reports(dfa, state),
		       report_size);
	}
	return 0;
}

int tfw_regex_lay_out(struct tfw_regex_automaton *a, struct tfw_region *region,
		      const struct tfw_dfa *dfa)
{
	u16 *entry = kvcalloc(dfa->nr_states, sizeof(*entry), GFP_KERNEL);
	u32 height = dfa->nr_states, state;
	int err;

	if (!entry)
		return -ENOMEM;
	for (state = 0; state < dfa->nr_states; state++)
		entry[state] = needs_stop(dfa, state) ? height++ : state;
	err = fill(a, region, dfa, entry, height);
	kvfree(entry);
	return err;
}

static noinline u32 report(const struct tfw_regex_automaton *a, u32 stop,
			   unsigned long *matched)
{
	u32 i;

	for (i = 0; i < a->report_words; i++)
		matched[i] |= a->reports[stop * a->report_words + i];
	return a->resume[stop];
}

/* Gets @state past a stop, if it is one. Returns whether to read on. */
static __always_inline bool arrive(const struct tfw_regex_automaton *a,
				   size_t *state, unsigned long *matched)
{
	if (likely(*state < a->first_stop))
		return true;
	*state = report(a, *state - a->first_stop, matched);
	return *state != FINISHED;
}

static __always_inline bool move(const struct tfw_regex_automaton *a, size_t *state,
				 u32 symbol, unsigned long *matched)
{
	*state = a->column[symbol][*state];
	return arrive(a, state, matched);
}

static __always_inline size_t leap(const struct tfw_regex_automaton *a,
				   size_t state, const u8 *p)
{
	u32 i;

#pragma GCC unroll 8
	for (i = 0; i < STRIDE; i++)
		state = a->column[p[i]][state];
	return state;
}

/* If this is inlined, GCC adds the automaton's offset to every byte. */
static noinline void run(const struct tfw_regex_automaton *a, const u8 *p, size_t len,
			 bool last_newline, unsigned long *matched)
{
	size_t state = a->start, next, n;

	if (!arrive(a, &state, matched))
		return;
	while (len) {
		for (; len >= STRIDE; len -= STRIDE, p += STRIDE) {
			next = leap(a, state, p);
			if (unlikely(next >= a->first_stop))
				break;
			state = next;
		}
		/* The stride that met a stop, or else the tail. */
		n = min_t(size_t, len, STRIDE);
		for (len -= n; n; n--)
			if (!move(a, &state, *p++, matched))
				return;
	}
	if (!last_newline || move(a, &state, TFW_DFA_LAST_NEWLINE, matched))
		move(a, &state, TFW_DFA_END, matched);
}

void tfw_regex_match(const struct tfw_regex_set *set, struct tfw_str text,
		     unsigned long *matched)
{
	bool last_newline = text.len && text.data[text.len - 1] == '\n';
	u32 i;

	for (i = 0; i < set->nr; i++)
		run(&set->automata[i], text.data, text.len - last_newline,
		    last_newline, matched);
}
