// SPDX-License-Identifier: GPL-2.0
/* Conditions into an index. */
#include "fw/proxy/rules/index.h"
#include "lib/dict.h"
#include "lib/regex.h"

/* What will be a probe. */
struct draft {
	struct list_head link;
	const struct tfw_condition *first;
	struct tfw_needle *needles;
	const struct tfw_condition **regexes;
	u32 nr_needles, nr_regexes;
};

struct builder {
	struct tfw_region *region, scratch;
	const struct tfw_condition *conditions;
	struct tfw_regex_error *error;
	struct tfw_dict by_source;
	struct list_head drafts;
	u32 nr_drafts;
	char *key;		/* room for that of any source */
};

static struct draft *draft_for(struct builder *b, const struct tfw_condition *c)
{
	struct tfw_str key = tfw_str(b->key, c->source.name.len + 2);
	bool shared = !c->negated && !c->source.clients;
	struct draft *draft;

	b->key[0] = c->source.part;
	b->key[1] = c->source.name_match;
	tfw_str_put(b->key + 2, c->source.name);
	draft = shared ? tfw_dict_find(&b->by_source, key) : NULL;
	if (draft)
		return draft;

	draft = tfw_region_zalloc(&b->scratch, sizeof(*draft));
	if (!draft ||
	    (shared && tfw_dict_add(&b->by_source, &b->scratch, key, draft)))
		return NULL;
	draft->first = c;
	list_add_tail(&draft->link, &b->drafts);
	b->nr_drafts++;
	return draft;
}

static int add(struct builder *b, const struct tfw_condition *c)
{
	struct draft *d = draft_for(b, c);

	if (!d)
		return -ENOMEM;
	if (c->needle.match != TFW_MATCH_REGEX) {
		d->needles = tfw_region_extend(&b->scratch, d->needles,
					       d->nr_needles, sizeof(*d->needles));
		if (!d->needles)
			return -ENOMEM;
		d->needles[d->nr_needles++] = c->needle;
		return 0;
	}
	if (d->nr_regexes == TFW_REGEX_SET_MAX) {
		static_assert(TFW_REGEX_SET_MAX == 1024);
		b->error->why = "more than 1024 of them test one field here";
		b->error->index = c - b->conditions;
		return -EINVAL;
	}
	d->regexes = tfw_region_extend(&b->scratch, d->regexes, d->nr_regexes,
				       sizeof(*d->regexes));
	if (!d->regexes)
		return -ENOMEM;
	d->regexes[d->nr_regexes++] = c;
	return 0;
}

static int compile_regexes(struct builder *b, struct tfw_probe *probe,
			   const struct draft *d)
{
	struct tfw_regex_source *sources;
	u32 i, nr = d->nr_regexes;
	int err;

	sources = tfw_region_zalloc(&b->scratch, nr * sizeof(*sources));
	probe->regex_ids = tfw_region_zalloc(b->region, nr * sizeof(u32));
	if (!sources || !probe->regex_ids)
		return -ENOMEM;
	probe->nr_regexes = nr;
	for (i = 0; i < nr; i++) {
		sources[i].pattern = d->regexes[i]->needle.text;
		sources[i].ignore_case = d->regexes[i]->ignore_case;
		probe->regex_ids[i] = d->regexes[i]->needle.id;
	}
	err = tfw_regex_compile(&probe->regexes, b->region, sources, nr, b->error);
	if (err == -EINVAL)
		b->error->index = d->regexes[b->error->index] - b->conditions;
	return err;
}

static int compile(struct builder *b, struct tfw_probe *probe,
		   const struct draft *d)
{
	struct tfw_source *source = &probe->source;

	*source = d->first->source;
	probe->first = d->first->needle.id;
	probe->negated = d->first->negated;
	if (source->name.data) {
		source->name.data = tfw_region_strdup(b->region, source->name);
		if (!source->name.data)
			return -ENOMEM;
	}
	if (d->nr_needles &&
	    tfw_trie_build(&probe->trie, b->region, d->needles, d->nr_needles,
			   source->part < TFW_PART_COOKIE))
		return -ENOMEM;
	return d->nr_regexes ? compile_regexes(b, probe, d) : 0;
}

static int build(struct builder *b, struct tfw_index *index, u32 nr)
{
	const struct draft *draft;
	u32 i, longest = 0;
	int err;

	for (i = 0; i < nr; i++)
		longest = max(longest, b->conditions[i].source.name.len);
	b->key = tfw_region_zalloc(&b->scratch, longest + 2);
	if (!b->key)
		return -ENOMEM;
	for (i = 0; i < nr; i++) {
		err = add(b, &b->conditions[i]);
		if (err)
			return err;
		cond_resched();
	}

	index->probes = tfw_region_zalloc(b->region,
					  b->nr_drafts * sizeof(*index->probes));
	if (!index->probes)
		return -ENOMEM;
	list_for_each_entry(draft, &b->drafts, link) {
		err = compile(b, &index->probes[index->nr_probes++], draft);
		if (err)
			return err;
		cond_resched();
	}
	return 0;
}

static bool always_decides(const struct tfw_condition *c)
{
	return c->source.part == TFW_PART_NOTHING &&
	       tfw_rule_effect(c->needle.id) == TFW_DECIDES;
}

int tfw_index_build(struct tfw_index *index, struct tfw_region *region,
		    const struct tfw_condition *conditions, u32 nr,
		    struct tfw_regex_error *error)
{
	struct builder b = {
		.region = region, .conditions = conditions, .error = error,
	};
	u32 reachable = 0;
	int err;

	while (reachable < nr && !always_decides(&conditions[reachable]))
		reachable++;
	if (reachable < nr)
		index->otherwise = conditions[reachable].needle.id;
	if (!reachable)
		return 0;
	INIT_LIST_HEAD(&b.drafts);
	err = build(&b, index, reachable);
	tfw_region_free(&b.scratch);
	return err;
}
