// SPDX-License-Identifier: GPL-2.0
#include "fw/proxy/config/edits.h"
#include "fw/proxy/config/waf.h"
#include "fw/proxy/waf/judge.h"

#define EXCEPTIONS_MAX	256

static struct tfw_waf_policy *policy_of(const struct tfw_cfg_level *level)
{
	return &level->location->waf;
}

/* Returns the place of @token in @words, or a negative errno. */
static int choose(struct tfw_cfg_reader *r, const struct tfw_cfg_token *token,
		  const char *const *words, int nr_words, const char *expected)
{
	while (nr_words--)
		if (tfw_text_is(token->text, words[nr_words]))
			return nr_words;
	return tfw_cfg_fail(r, &token->place, "expected %s, not %s", expected,
			    tfw_cfg_quote(r, token->text));
}

int tfw_cfg_waf(struct tfw_cfg_reader *r, const struct tfw_cfg_entry *entry)
{
	static const char *const modes[] = {
		[TFW_WAF_OFF] = "off", [TFW_WAF_LOG] = "log", [TFW_WAF_ON] = "on",
	};
	struct tfw_waf_policy *policy = policy_of(tfw_cfg_level(r));
	int mode = choose(r, entry->values, modes, ARRAY_SIZE(modes), "on, log or off");

	if (mode < 0)
		return mode;
	policy->mode = mode;
	policy->place = tfw_region_dup(&r->config->memory, &entry->place, sizeof(entry->place));
	return policy->place ? 0 : -ENOMEM;
}

static int add_exception(struct tfw_cfg_reader *r, enum tfw_waf_subject subject, u8 classes,
			 const struct tfw_cfg_token *token)
{
	struct tfw_cfg_level *level = tfw_cfg_level(r);
	struct tfw_str name = token->text;
	struct tfw_waf_exception *e;

	if (name.len > TFW_WAF_LONGEST_NAME)
		return tfw_cfg_fail(r, &token->place, "a name has at most %d bytes",
				    TFW_WAF_LONGEST_NAME);
	if (++level->waf.nr_exceptions > EXCEPTIONS_MAX)
		return tfw_cfg_fail(r, &token->place,
				    "more than %d names in one block's exceptions", EXCEPTIONS_MAX);
	e = tfw_region_zalloc(&r->config->memory, sizeof(*e));
	if (!e)
		return -ENOMEM;
	e->subject = subject;
	e->classes = classes;
	e->is_prefix = name.len && name.data[name.len - 1] == '*';
	e->next = policy_of(level)->exceptions;
	policy_of(level)->exceptions = e;
	level->waf.last = level->waf.last ?: e;
	name.len -= e->is_prefix;
	if (subject == TFW_WAF_OF_FIELD)
		return tfw_cfg_keep_lower(r, name, &e->name);
	e->name = tfw_str(tfw_region_strdup(&r->config->memory, name), name.len);
	return e->name.data ? 0 : -ENOMEM;
}

static int read_class(struct tfw_cfg_reader *r, const struct tfw_cfg_token *token, u8 *classes)
{
	int class;

	if (tfw_text_is(token->text, "all")) {
		*classes = TFW_WAF_ALL;
		return 0;
	}
	class = choose(r, token, tfw_waf_class_names, TFW_WAF_NR_CLASSES,
		       "sql, xss, shell, path, header, jndi, template or all");
	if (class < 0)
		return class;
	*classes |= BIT(class);
	return 0;
}

int tfw_cfg_waf_except(struct tfw_cfg_reader *r, const struct tfw_cfg_entry *entry)
{
	u8 classes = 0;
	int err = 0;
	u32 i;

	for (i = 0; !err && i < entry->nr_values; i++)
		err = read_class(r, &entry->values[i], &classes);
	if (!entry->nr_attrs)
		policy_of(tfw_cfg_level(r))->excepted |= classes;
	for (i = 0; !err && i < TFW_WAF_NR_SUBJECTS; i++) {
		const struct tfw_cfg_token *name = tfw_cfg_attr(entry, entry->directive->attrs[i]);

		err = name ? add_exception(r, i, classes, name) : 0;
	}
	return err;
}

int tfw_cfg_waf_body_limit(struct tfw_cfg_reader *r, const struct tfw_cfg_entry *entry)
{
	u64 size = 0;
	int err;

	err = tfw_cfg_size(r, entry->values, entry->directive->min, entry->directive->max, &size);
	policy_of(tfw_cfg_level(r))->body_limit = size;
	return err;
}

int tfw_cfg_waf_fault(struct tfw_cfg_reader *r, const struct tfw_cfg_entry *entry)
{
	static const char *const words[] = { "pass", "refuse" };
	struct tfw_cfg_level *level = tfw_cfg_level(r);
	int refuses = choose(r, entry->values, words, ARRAY_SIZE(words), "pass or refuse");
	u8 fault = BIT(entry->directive->min), *refused = &policy_of(level)->refused;

	if (refuses < 0)
		return refuses;
	level->waf.faults_set |= fault;
	*refused = refuses ? *refused | fault : *refused & ~fault;
	return 0;
}

static void inherit(const struct tfw_cfg_level *level)
{
	const struct tfw_waf_policy *outer = policy_of(level->outer);
	struct tfw_waf_policy *policy = policy_of(level);

	if (!policy->place) {
		policy->mode = outer->mode;
		policy->place = outer->place;
	}
	policy->body_limit = policy->body_limit ?: outer->body_limit;
	policy->excepted |= outer->excepted;
	policy->refused |= outer->refused & ~level->waf.faults_set;
	if (level->waf.last)
		level->waf.last->next = outer->exceptions;
	else
		policy->exceptions = outer->exceptions;
}

int tfw_cfg_finish_waf(struct tfw_cfg_reader *r)
{
	const struct tfw_cfg_level *level;

	tfw_waf_init();
	list_for_each_entry(level, &r->levels, link) {
		if (level->outer) {
			inherit(level);
		} else {
			policy_of(level)->refused |= BIT(TFW_WAF_AMBIGUOUS);
			r->config->waf = policy_of(level);
		}
		cond_resched();
	}
	return 0;
}
