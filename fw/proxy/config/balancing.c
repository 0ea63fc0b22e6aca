// SPDX-License-Identifier: GPL-2.0
/* Which server gets a request, and whether a second may. */
#include "fw/proxy/config/origins.h"
#include "fw/proxy/config/rules.h"
#include "fw/syntax.h"
#include "lib/log.h"

/* A request may wait this long for connections, and outlast one read timeout. */
#define FORWARD_MS	60000

/* The values of a sched, as far as they have been read. */
struct words {
	const struct tfw_cfg_token *next, *end;
};

static bool take(struct words *words, const char *word)
{
	if (words->next == words->end || !tfw_text_is(words->next->text, word))
		return false;
	words->next++;
	return true;
}

static int read_measure(struct tfw_cfg_reader *r, struct words *words, u8 *measure)
{
	u64 percent = 90;
	int err = 0;

	if (take(words, "minimum")) {
		percent = 0;
	} else if (take(words, "maximum")) {
		percent = 100;
	} else if (take(words, "percentile")) {
		if (words->next < words->end)
			err = tfw_cfg_integer(r, words->next++, 1, 99, &percent);
	} else {
		take(words, "average");
		percent = TFW_MEASURE_AVERAGE;
	}
	*measure = percent;
	return err;
}

static int read_prediction(struct tfw_cfg_reader *r, const struct tfw_cfg_entry *entry)
{
	u32 unused = 0;

	tfw_notice("%s: \"predict\" works as \"dynamic\", with no look ahead",
		   tfw_cfg_where(r, &entry->place));
	return tfw_cfg_attr_integer(r, entry, "past", 1, 120, &unused) ?:
	       tfw_cfg_attr_integer(r, entry, "rate", 1, 20, &unused) ?:
	       tfw_cfg_attr_integer(r, entry, "ahead", 1, 60, &unused);
}

int tfw_cfg_sched(struct tfw_cfg_reader *r, const struct tfw_cfg_entry *entry)
{
	struct words words = { entry->values, entry->values + entry->nr_values };
	struct tfw_group_conf *group = tfw_cfg_this_group(r);
	bool predicts = false;
	int err = 0;

	if (take(&words, "hash")) {
		group->sched = TFW_SCHED_HASH;
	} else if (take(&words, "least_conn")) {
		group->sched = TFW_SCHED_LEAST_CONN;
	} else if (take(&words, "ratio")) {
		group->sched = TFW_SCHED_STATIC;
		predicts = take(&words, "predict");
		if (predicts || take(&words, "dynamic")) {
			group->sched = TFW_SCHED_DYNAMIC;
			err = read_measure(r, &words, &group->measure);
		} else {
			take(&words, "static");
		}
	}
	if (err)
		return err;
	if (words.next < words.end)
		return tfw_cfg_fail(r, &words.next->place,
				    "unexpected %s; use ratio, ratio dynamic [minimum|maximum|average|percentile [N]], hash or least_conn",
				    tfw_cfg_quote(r, words.next->text));
	if (entry->nr_attrs && !predicts)
		return tfw_cfg_fail(r, &entry->attrs->key.place, "%s is only for \"ratio predict\"",
				    tfw_cfg_quote(r, entry->attrs->key.text));
	return predicts ? read_prediction(r, entry) : 0;
}

static u32 methods_named(struct tfw_str name)
{
	enum tfw_method method = tfw_method_like(name);

	if (tfw_text_is(name, "*"))
		return U32_MAX;
	return method == TFW_METHOD_OTHER ? 0 : BIT(method);
}

static struct tfw_once_rule *rule_for(struct tfw_cfg_reader *r, u32 methods)
{
	struct tfw_once_rules *once = &tfw_cfg_level(r)->location->once;
	u32 i;

	for (i = 0; i < once->nr; i++)
		if (once->rules[i].methods == methods)
			return &once->rules[i];
	once->rules = tfw_region_extend(&r->config->memory, once->rules, once->nr,
					sizeof(*once->rules));
	if (!once->rules)
		return NULL;
	once->rules[once->nr] = (struct tfw_once_rule){ .methods = methods };
	return &once->rules[once->nr++];
}

int tfw_cfg_nonidempotent(struct tfw_cfg_reader *r, const struct tfw_cfg_entry *entry)
{
	const struct tfw_cfg_token *method = entry->values;
	u32 methods = methods_named(method->text);
	struct tfw_once_rule *rule;

	if (!methods)
		return tfw_cfg_fail(r, &method->place, "%s is not a known method, or *",
				    tfw_cfg_quote(r, method->text));
	rule = rule_for(r, methods);
	if (!rule)
		return -ENOMEM;
	rule->patterns = tfw_region_extend(&r->config->memory, rule->patterns,
					   rule->nr_patterns, sizeof(*rule->patterns));
	if (!rule->patterns)
		return -ENOMEM;
	return tfw_cfg_pattern(r, method + 1, method + 2, &rule->patterns[rule->nr_patterns++]);
}

static int finish_group(struct tfw_cfg_reader *r, struct tfw_group_conf *group)
{
	u32 i;

	if (group->forward_timeout == TFW_UNSET)
		group->forward_timeout = FORWARD_MS + group->read_timeout;
	for (i = 0; group->sched == TFW_SCHED_DYNAMIC && i < group->nr_servers; i++)
		if (group->servers[i].weight)
			return tfw_cfg_fail(r, &group->servers[i].place,
					    "weight= has no place with \"sched ratio dynamic\", which measures its own");
	return 0;
}

static int finish_level(struct tfw_cfg_reader *r, const struct tfw_cfg_level *level)
{
	struct tfw_once_rules *once = &level->location->once;
	int err = 0;
	u32 i;

	for (i = 0; i < once->nr && !err; i++)
		err = tfw_cfg_index_once_rule(r, &once->rules[i]);
	if (!once->nr && level->outer)
		*once = level->outer->location->once;
	cond_resched();
	return err;
}

int tfw_cfg_finish_balancing(struct tfw_cfg_reader *r)
{
	const struct tfw_cfg_level *level;
	struct tfw_group_conf *group;
	int err = 0;

	list_for_each_entry(group, &r->config->groups, link)
		err = err ?: finish_group(r, group);
	list_for_each_entry(level, &r->levels, link)
		err = err ?: finish_level(r, level);
	return err;
}
