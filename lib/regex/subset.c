// SPDX-License-Identifier: GPL-2.0
/*
 * The subset construction. A state's key is a bitmap of the steps at which
 * threads wait for the next symbol, followed by a word of flags.
 */
#include "lib/regex/dfa.h"

#define WORK_MAX	BIT(25)

/* What the next symbol is, as far as an assertion can tell. */
enum ahead { OTHER, WORD, LAST_NEWLINE, NOTHING, UNKNOWN };

/* The flags. */
#define AT_START	BIT(0)
#define AFTER_WORD	BIT(1)
#define MATCHED		BIT(2)

struct subset {
	struct tfw_dfa_builder builder;
	const struct tfw_regex_program *program;
	u32 words;
	u64 work;
	u16 *stack;
	u32 depth;

	/* Steps that take a byte, that look ahead, and that have slack. */
	unsigned long *taking, *looking, *slack;
	unsigned long *takers;		/* [class]: the steps that take it */
	/* A match may begin anywhere, so these threads join every state. */
	unsigned long *fresh;
	/* The current state's threads, once they have seen what is ahead. */
	unsigned long *ready[UNKNOWN];
	unsigned long *key;
	u16 halves[TFW_DFA_SYMBOLS][2];
};

static enum ahead ahead_of(const struct subset *s, u32 symbol)
{
	if (symbol == TFW_DFA_END)
		return NOTHING;
	if (symbol == TFW_DFA_LAST_NEWLINE)
		return LAST_NEWLINE;
	return s->program->has_boundary && tfw_regex_is_word(symbol) ? WORD : OTHER;
}

static bool has_symbol(const struct tfw_regex_bytes *set, u32 symbol)
{
	return symbol != TFW_DFA_END &&
	       test_bit(symbol == TFW_DFA_LAST_NEWLINE ? '\n' : symbol, set->map);
}

static void split_classes(struct subset *s, const struct tfw_regex_bytes *set)
{
	struct tfw_dfa *dfa = s->builder.dfa;
	u32 symbol;

	memset(s->halves, 0, sizeof(s->halves));
	dfa->nr_classes = 0;
	for (symbol = 0; symbol < TFW_DFA_SYMBOLS; symbol++) {
		u16 *half = &s->halves[dfa->class_of[symbol]][has_symbol(set, symbol)];

		if (!*half) {
			dfa->sample[dfa->nr_classes] = symbol;
			*half = ++dfa->nr_classes;
		}
		dfa->class_of[symbol] = *half - 1;
	}
	s->work += TFW_DFA_SYMBOLS;
}

static void find_classes(struct subset *s)
{
	static const struct tfw_regex_bytes none;
	u32 i;

	for (i = 0; i < TFW_DFA_SYMBOLS; i++)
		s->builder.dfa->class_of[i] = ahead_of(s, i);
	/* This numbers them, even if the program has no sets. */
	split_classes(s, &none);
	for (i = 0; i < s->program->nr_sets; i++) {
		split_classes(s, &s->program->sets[i]);
		cond_resched();
	}
}

static int allocate(struct subset *s)
{
	unsigned long **maps[] = {
		&s->taking, &s->looking, &s->slack, &s->fresh, &s->key, &s->ready[OTHER],
		&s->ready[WORD], &s->ready[LAST_NEWLINE], &s->ready[NOTHING],
	};
	struct tfw_dfa_builder *b = &s->builder;
	u32 nr = ARRAY_SIZE(maps) + b->dfa->nr_classes, i;
	unsigned long *space;

	space = tfw_region_zalloc(b->scratch, nr * b->key_words * sizeof(*space));
	s->stack = tfw_region_zalloc(b->scratch, s->program->nr_steps * sizeof(*s->stack));
	if (!space || !s->stack)
		return -ENOMEM;
	for (i = 0; i < ARRAY_SIZE(maps); i++, space += b->key_words)
		*maps[i] = space;
	s->takers = space;
	return 0;
}

static void sort_steps(struct subset *s)
{
	const struct tfw_dfa *dfa = s->builder.dfa;
	u32 at, class;

	for (at = 0; at < s->program->nr_steps; at++) {
		const struct tfw_regex_step *step = &s->program->steps[at];

		if (step->op >= TFW_REGEX_AT_END)
			__set_bit(at, s->looking);
		if (step->op != TFW_REGEX_BYTE)
			continue;
		__set_bit(at, s->taking);
		if (step->slack) {
			__set_bit(at, s->slack);
			__set_bit(at - step->slack, s->slack);
		}
		for (class = 0; class < dfa->nr_classes; class++)
			if (has_symbol(&s->program->sets[step->arg], dfa->sample[class]))
				__set_bit(at, &s->takers[class * s->words]);
		s->work += dfa->nr_classes;
		cond_resched();
	}
}

static bool passes(enum tfw_regex_op op, unsigned long flags, enum ahead ahead)
{
	bool boundary = !!(flags & AFTER_WORD) != (ahead == WORD);

	switch (op) {
	case TFW_REGEX_FORK:
		return true;
	case TFW_REGEX_AT_START:
		return flags & AT_START;
	case TFW_REGEX_AT_END:
		return ahead == NOTHING;
	case TFW_REGEX_AT_END_OR_LAST_NEWLINE:
		return ahead == NOTHING || ahead == LAST_NEWLINE;
	case TFW_REGEX_AT_BOUNDARY:
		return ahead != UNKNOWN && boundary;
	case TFW_REGEX_AT_NO_BOUNDARY:
		return ahead != UNKNOWN && !boundary;
	default:
		return false;
	}
}

static void visit(struct subset *s, unsigned long *threads, u32 at)
{
	if (!test_bit(at, threads)) {
		__set_bit(at, threads);
		s->stack[s->depth++] = at;
	}
}

/* Adds all that the stacked steps lead to without taking a byte. */
static void spread(struct subset *s, unsigned long *threads, unsigned long flags,
		   enum ahead ahead)
{
	while (s->depth) {
		u32 at = s->stack[--s->depth];
		const struct tfw_regex_step *step = &s->program->steps[at];

		if (step->op == TFW_REGEX_FORK || step->op == TFW_REGEX_JUMP)
			visit(s, threads, at + step->arg);
		if (passes(step->op, flags, ahead))
			visit(s, threads, at + 1);
		s->work++;
	}
}

static bool has_matched(const struct subset *s, const unsigned long *threads)
{
	return test_bit(s->program->nr_steps - 1, threads);
}

/* Without this, a.{0,30}b would need a state for each placing of the a's. */
static void drop_outdone(struct subset *s)
{
	u32 kept = U32_MAX, i;
	unsigned long bits;

	for (i = 0; i < s->words; i++) {
		for (bits = s->key[i] & s->slack[i]; bits; bits &= bits - 1) {
			u32 at = i * BITS_PER_LONG + __ffs(bits);
			u32 first = at - s->program->steps[at].slack;

			if (first == kept)
				__clear_bit(at, s->key);
			kept = first;
		}
	}
}

/*
 * Makes a key of the threads in s->key, leaving out what cannot matter. After
 * a match the search starts afresh: a state that remembered the match would
 * double the size of every automaton that this one is merged into.
 */
static void settle(struct subset *s, unsigned long flags)
{
	unsigned long looking = 0;
	u32 i;

	if (has_matched(s, s->key)) {
		memset(s->key, 0, s->words * sizeof(*s->key));
		flags |= MATCHED;
	}
	for (i = 0; i < s->words; i++) {
		s->key[i] = (s->key[i] | s->fresh[i]) & (s->taking[i] | s->looking[i]);
		looking |= s->key[i] & s->looking[i];
	}
	drop_outdone(s);
	s->key[s->words] = looking ? flags : flags & MATCHED;
	s->work += s->words;
}

static void find_start(struct subset *s)
{
	visit(s, s->key, 0);
	spread(s, s->key, AT_START, UNKNOWN);
	if (!has_matched(s, s->key)) {
		visit(s, s->fresh, 0);
		spread(s, s->fresh, 0, UNKNOWN);
	}
	settle(s, AT_START);
}

static void look_ahead(struct subset *s, const unsigned long *key, enum ahead ahead)
{
	unsigned long bits;
	u32 i;

	memcpy(s->ready[ahead], key, s->words * sizeof(*key));
	for (i = 0; i < s->words; i++)
		for (bits = key[i] & s->looking[i]; bits; bits &= bits - 1)
			s->stack[s->depth++] = i * BITS_PER_LONG + __ffs(bits);
	spread(s, s->ready[ahead], key[s->words], ahead);
}

static void find_next(struct subset *s, u32 class)
{
	enum ahead ahead = ahead_of(s, s->builder.dfa->sample[class]);
	const unsigned long *takers = &s->takers[class * s->words];
	const unsigned long *ready = s->ready[ahead];
	unsigned long bits;
	u32 i;

	memset(s->key, 0, s->words * sizeof(*s->key));
	if (has_matched(s, ready))
		visit(s, s->key, s->program->nr_steps - 1);
	for (i = 0; i < s->words; i++)
		for (bits = ready[i] & takers[i]; bits; bits &= bits - 1)
			visit(s, s->key, i * BITS_PER_LONG + __ffs(bits) + 1);
	spread(s, s->key, 0, UNKNOWN);
	settle(s, ahead == WORD ? AFTER_WORD : 0);
}

static int explore(struct subset *s, u32 state)
{
	struct tfw_dfa_builder *b = &s->builder;
	enum ahead ahead;
	int err = 0;
	u32 class;

	for (ahead = OTHER; ahead < UNKNOWN; ahead++)
		look_ahead(s, tfw_dfa_key(b, state), ahead);
	for (class = 0; !err && class < b->dfa->nr_classes; class++) {
		find_next(s, class);
		err = s->work > WORK_MAX ? -E2BIG : tfw_dfa_link(b, state, class, s->key);
	}
	cond_resched();
	return err;
}

static int build(struct subset *s, u32 index)
{
	struct tfw_dfa_builder *b = &s->builder;
	u32 state;
	int err;

	find_classes(s);
	err = allocate(s);
	if (err)
		return err;
	sort_steps(s);
	find_start(s);
	err = tfw_dfa_state(b, s->key);
	for (state = 0; !err && state < b->dfa->nr_states; state++)
		err = explore(s, state);
	err = err ?: tfw_dfa_finish(b);
	for (state = 0; !err && state < b->dfa->nr_states; state++)
		if (tfw_dfa_key(b, state)[s->words] & MATCHED)
			__set_bit(index, tfw_dfa_reports(b->dfa, state));
	return err;
}

int tfw_dfa_from_program(struct tfw_dfa *dfa, const struct tfw_regex_program *program,
			 u32 index, u64 *work)
{
	struct tfw_region scratch = {};
	struct subset *s = tfw_region_zalloc(&scratch, sizeof(*s));
	int err;

	if (!s)
		return -ENOMEM;
	s->program = program;
	s->words = DIV_ROUND_UP(program->nr_steps, BITS_PER_LONG);
	s->builder = (struct tfw_dfa_builder){ &scratch, dfa, s->words + 1 };
	err = build(s, index);
	*work += s->work;
	tfw_region_free(&scratch);
	return err;
}
