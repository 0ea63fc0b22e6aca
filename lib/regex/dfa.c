// SPDX-License-Identifier: GPL-2.0
#include "lib/regex/dfa.h"

static u16 *find_slot(const struct tfw_dfa_builder *b, const unsigned long *key)
{
	u64 hash = 0;
	u32 i;

	for (i = 0; i < b->key_words; i++) {
		hash = (hash ^ key[i]) * 0x9e3779b97f4a7c15ULL;
		hash ^= hash >> 32;
	}
	for (i = hash * 0x9e3779b97f4a7c15ULL >> 32; ; i++) {
		u16 *slot = &b->slots[i & (b->nr_slots - 1)];

		if (!*slot ||
		    !memcmp(tfw_dfa_key(b, *slot - 1), key, b->key_words * sizeof(*key)))
			return slot;
	}
}

static int grow_slots(struct tfw_dfa_builder *b)
{
	u32 state;

	b->nr_slots = max(4 * b->nr_slots, 64U);
	b->slots = tfw_region_zalloc(b->scratch, b->nr_slots * sizeof(*b->slots));
	if (!b->slots)
		return -ENOMEM;
	for (state = 0; state < b->dfa->nr_states; state++)
		*find_slot(b, tfw_dfa_key(b, state)) = state + 1;
	return 0;
}

int tfw_dfa_state(struct tfw_dfa_builder *b, const unsigned long *key)
{
	size_t key_size = b->key_words * sizeof(*key);
	struct tfw_dfa *dfa = b->dfa;
	u32 nr = dfa->nr_states;
	u16 *slot;

	if (2 * nr >= b->nr_slots && grow_slots(b))
		return -ENOMEM;
	slot = find_slot(b, key);
	if (*slot)
		return *slot - 1;
	if (nr == TFW_DFA_STATES_MAX)
		return -E2BIG;

	b->keys = tfw_region_extend(b->scratch, b->keys, nr, key_size);
	dfa->next = tfw_region_extend(b->scratch, dfa->next, nr,
				      dfa->nr_classes * sizeof(*dfa->next));
	if (!b->keys || !dfa->next)
		return -ENOMEM;
	memcpy(&b->keys[nr * b->key_words], key, key_size);
	*slot = ++dfa->nr_states;
	return nr;
}

int tfw_dfa_link(struct tfw_dfa_builder *b, u32 state, u32 class,
		 const unsigned long *key)
{
	int next = tfw_dfa_state(b, key);

	if (next < 0)
		return next;
	tfw_dfa_row(b->dfa, state)[class] = next;
	return 0;
}

int tfw_dfa_finish(struct tfw_dfa_builder *b)
{
	struct tfw_dfa *dfa = b->dfa;
	size_t nr = dfa->nr_states;

	dfa->next = tfw_region_dup(&dfa->region, dfa->next,
				   nr * dfa->nr_classes * sizeof(*dfa->next));
	dfa->reports = tfw_region_zalloc(&dfa->region,
					 nr * dfa->report_words * sizeof(*dfa->reports));
	return dfa->next && dfa->reports ? 0 : -ENOMEM;
}

static void merge_classes(struct tfw_dfa *dfa, const struct tfw_dfa *x,
			  const struct tfw_dfa *y)
{
	u32 symbol, class;

	for (symbol = 0; symbol < TFW_DFA_SYMBOLS; symbol++) {
		for (class = 0; class < dfa->nr_classes; class++)
			if (x->class_of[symbol] == x->class_of[dfa->sample[class]] &&
			    y->class_of[symbol] == y->class_of[dfa->sample[class]])
				break;
		if (class == dfa->nr_classes)
			dfa->sample[dfa->nr_classes++] = symbol;
		dfa->class_of[symbol] = class;
	}
}

/* A merged state is a pair of states, with that of @x in the upper half. */
static int merge_states(struct tfw_dfa_builder *b, const struct tfw_dfa *x,
			const struct tfw_dfa *y)
{
	struct tfw_dfa *dfa = b->dfa;
	unsigned long pair = 0;
	int err = tfw_dfa_state(b, &pair);
	u32 state, class;

	for (state = 0; !err && state < dfa->nr_states; state++) {
		const u16 *x_row = tfw_dfa_row(x, b->keys[state] >> 16);
		const u16 *y_row = tfw_dfa_row(y, b->keys[state] & U16_MAX);

		for (class = 0; !err && class < dfa->nr_classes; class++) {
			u32 symbol = dfa->sample[class];

			pair = x_row[x->class_of[symbol]] << 16 | y_row[y->class_of[symbol]];
			err = tfw_dfa_link(b, state, class, &pair);
		}
		cond_resched();
	}
	return err;
}

int tfw_dfa_merge(struct tfw_dfa *dfa, const struct tfw_dfa *x,
		  const struct tfw_dfa *y, u64 *work)
{
	struct tfw_region scratch = {};
	struct tfw_dfa_builder b = { &scratch, dfa, 1 };
	u32 state, i;
	int err;

	merge_classes(dfa, x, y);
	err = merge_states(&b, x, y) ?: tfw_dfa_finish(&b);
	for (state = 0; !err && state < dfa->nr_states; state++)
		for (i = 0; i < dfa->report_words; i++)
			tfw_dfa_reports(dfa, state)[i] =
				tfw_dfa_reports(x, b.keys[state] >> 16)[i] |
				tfw_dfa_reports(y, b.keys[state] & U16_MAX)[i];
	*work += 2 * dfa->nr_states * dfa->nr_classes;
	tfw_region_free(&scratch);
	return err;
}
