// SPDX-License-Identifier: GPL-2.0
/* Shares a set's patterns out among few automata, within the limits. */
#include "lib/regex/match.h"

/* This bounds what a byte of text can cost. */
#define AUTOMATA_MAX	64
/* For the tables of all parts. Laying them out may double it. */
#define TABLES_MAX	SZ_16M
#define WORK_MAX	BIT(29)

/* An automaton for some of the patterns. */
struct part {
	struct tfw_dfa dfa;
	bool has_gap;
	bool is_full;
	/* The pattern that had the most states by itself: the one to blame. */
	u32 largest;
	u32 largest_states;
};

struct compiler {
	struct tfw_regex_error *error;
	struct part **parts;
	u32 nr_parts;
	u32 report_words;
	size_t memory;
	u64 work;
};

static int blame(struct tfw_regex_error *error, u32 index, const char *why)
{
	*error = (struct tfw_regex_error){ .why = why, .index = index };
	return -EINVAL;
}

static size_t memory_of(const struct tfw_dfa *dfa)
{
	return dfa->nr_states * (dfa->nr_classes * sizeof(*dfa->next) +
				 dfa->report_words * sizeof(*dfa->reports));
}

static struct part *new_part(const struct compiler *c)
{
	struct part *part = kzalloc(sizeof(*part), GFP_KERNEL);

	if (part)
		part->dfa.report_words = c->report_words;
	return part;
}

static void free_part(struct part *part)
{
	tfw_dfa_release(&part->dfa);
	kfree(part);
}

/* Keeps the parts in order of size, and takes @part even when it fails. */
static int add_part(struct compiler *c, struct part *part)
{
	u32 i = c->nr_parts++;

	for (; i && c->parts[i - 1]->dfa.nr_states > part->dfa.nr_states; i--)
		c->parts[i] = c->parts[i - 1];
	c->parts[i] = part;
	c->memory += memory_of(&part->dfa);
	if (c->memory > TABLES_MAX)
		return blame(c->error, part->largest,
			     "together with the other patterns it needs too much memory");
	if (c->work > WORK_MAX)
		return blame(c->error, part->largest,
			     "together with the other patterns it takes too long to compile");
	return 0;
}

static void remove_part(struct compiler *c, u32 i)
{
	c->memory -= memory_of(&c->parts[i]->dfa);
	free_part(c->parts[i]);
	memmove(&c->parts[i], &c->parts[i + 1], (--c->nr_parts - i) * sizeof(*c->parts));
}

static int add_pattern(struct compiler *c, const struct tfw_regex_source *source,
		       u32 index)
{
	struct tfw_regex_program program;
	struct tfw_region scratch = {};
	struct part *part = new_part(c);
	int err;

	if (!part)
		return -ENOMEM;
	c->error->index = index;
	err = tfw_regex_parse(&program, &scratch, source, c->error) ?:
	      tfw_dfa_from_program(&part->dfa, &program, index, &c->work);
	tfw_region_free(&scratch);
	if (err) {
		free_part(part);
		return err != -E2BIG ? err :
		       blame(c->error, index,
			     "its automaton is too large: lower its counts, anchor it or split it");
	}
	part->has_gap = program.has_gap;
	part->largest = index;
	part->largest_states = part->dfa.nr_states;
	return add_part(c, part);
}

/* Replaces parts @i < @j with one, or else marks the larger as full. */
static int merge_parts(struct compiler *c, u32 i, u32 j)
{
	struct part *x = c->parts[i], *y = c->parts[j], *part = new_part(c);
	const struct part *worse = x->largest_states > y->largest_states ? x : y;
	int err;

	if (!part)
		return -ENOMEM;
	err = tfw_dfa_merge(&part->dfa, &x->dfa, &y->dfa, &c->work);
	if (err) {
		free_part(part);
		y->is_full = true;
		return err == -E2BIG ? 0 : err;
	}
	part->has_gap = x->has_gap || y->has_gap;
	part->largest = worse->largest;
	part->largest_states = worse->largest_states;
	remove_part(c, j);
	remove_part(c, i);
	return add_part(c, part);
}

enum kinds { PLAIN = 1, GAPPED = 2 };

static u32 next_open(const struct compiler *c, u32 i, enum kinds kinds)
{
	while (i < c->nr_parts &&
	       (c->parts[i]->is_full || !(kinds & (c->parts[i]->has_gap ? GAPPED : PLAIN))))
		i++;
	return i;
}

/* Always the two smallest, so that a large table is rebuilt only a few times. */
static int merge_all(struct compiler *c, enum kinds kinds)
{
	u32 i, j;
	int err;

	for (;;) {
		i = next_open(c, 0, kinds);
		j = next_open(c, i + 1, kinds);
		if (j >= c->nr_parts)
			return 0;
		err = merge_parts(c, i, j);
		if (err)
			return err;
	}
}

static int lay_out(const struct compiler *c, const struct tfw_regex_set **result,
		   struct tfw_region *region)
{
	struct tfw_regex_set *set;
	int err;

	if (c->nr_parts > AUTOMATA_MAX)
		return blame(c->error, c->parts[c->nr_parts - 1]->largest,
			     "together with the other patterns it needs more than 64 automata");
	set = tfw_region_zalloc(region, struct_size(set, automata, c->nr_parts));
	if (!set)
		return -ENOMEM;
	for (; set->nr < c->nr_parts; set->nr++) {
		err = tfw_regex_lay_out(&set->automata[set->nr], region,
					&c->parts[set->nr]->dfa);
		if (err)
			return err;
	}
	*result = set;
	return 0;
}

int tfw_regex_compile(const struct tfw_regex_set **set, struct tfw_region *region,
		      const struct tfw_regex_source *sources, u32 nr,
		      struct tfw_regex_error *error)
{
	struct compiler c = { error, .report_words = DIV_ROUND_UP(nr, BITS_PER_LONG) };
	int err = 0;
	u32 i;

	if (nr > TFW_REGEX_SET_MAX)
		return blame(error, TFW_REGEX_SET_MAX,
			     "at most 1024 patterns can be matched against one text");
	c.parts = kvcalloc(nr, sizeof(*c.parts), GFP_KERNEL);
	if (!c.parts)
		return -ENOMEM;
	for (i = 0; !err && i < nr; i++)
		err = add_pattern(&c, &sources[i], i);

	/*
	 * Plain patterns add their states to an automaton, whereas each gap
	 * doubles it. So the two kinds meet only if there is room at the end.
	 */
	err = err ?: merge_all(&c, PLAIN);
	err = err ?: merge_all(&c, GAPPED);
	err = err ?: merge_all(&c, PLAIN | GAPPED);
	err = err ?: lay_out(&c, set, region);

	while (c.nr_parts)
		remove_part(&c, c.nr_parts - 1);
	kvfree(c.parts);
	return err;
}

int tfw_regex_check(struct tfw_str pattern, bool ignore_case,
		    struct tfw_regex_error *error)
{
	struct tfw_regex_source source = { pattern, ignore_case };
	const struct tfw_regex_set *set;
	struct tfw_region region = {};
	int err = tfw_regex_compile(&set, &region, &source, 1, error);

	tfw_region_free(&region);
	return err;
}
