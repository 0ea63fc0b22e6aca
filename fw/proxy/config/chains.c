// SPDX-License-Identifier: GPL-2.0
#include "fw/proxy/config/rules.h"
#include "fw/str.h"
#include "lib/log.h"

#define RULES_MAX	250000
#define JUMPS_MAX	32
#define CHAIN_NAME_MAX	255
#define BODY_MAX	SZ_4K

struct tfw_cfg_rule {
	struct tfw_condition condition;
	struct tfw_rule rule;
	enum tfw_effect effect;
};

int tfw_cfg_need_rules(struct tfw_cfg_reader *r)
{
	if (!r->rules)
		r->rules = tfw_region_zalloc(&r->scratch, sizeof(*r->rules));
	return r->rules ? 0 : -ENOMEM;
}

int tfw_cfg_fail_expected(struct tfw_cfg_reader *r, const char *what)
{
	if (r->token.kind == TFW_CFG_END)
		return tfw_cfg_fail(r, &r->previous.end,
				    "expected %s, not the end of the file", what);
	return tfw_cfg_fail(r, &r->token.place, "expected %s, not %s", what,
			    tfw_cfg_quote(r, r->token.text));
}

static int take(struct tfw_cfg_reader *r, enum tfw_cfg_token_kind kind,
		const char *what)
{
	return r->token.kind == kind ? tfw_cfg_advance(r) :
				       tfw_cfg_fail_expected(r, what);
}

int tfw_cfg_take_string(struct tfw_cfg_reader *r, const char *what)
{
	return take(r, TFW_CFG_STRING, what);
}

/* "= VALUE", which leaves the value in r->previous. */
static int take_value(struct tfw_cfg_reader *r, const char *what)
{
	return take(r, TFW_CFG_ASSIGN, "'='") ?: tfw_cfg_take_string(r, what);
}

static int fail_value(struct tfw_cfg_reader *r, const char *fault)
{
	return tfw_cfg_fail(r, &r->previous.place, "%s %s",
			    tfw_cfg_quote(r, r->previous.text), fault);
}

static int keep_value(struct tfw_cfg_reader *r, struct tfw_str *kept)
{
	kept->data = tfw_region_strdup(&r->config->memory, r->previous.text);
	kept->len = r->previous.text.len;
	return kept->data ? 0 : -ENOMEM;
}

static int read_redirect(struct tfw_cfg_reader *r, struct tfw_rule *rule)
{
	const char *fault;
	u64 status;
	int err;

	err = tfw_cfg_integer(r, &r->previous, 0, U32_MAX, &status);
	if (err)
		return err;
	if (status < 301 || status > 308 || (status > 303 && status < 307))
		return fail_value(r, "is not 301, 302, 303, 307 or 308; for other answers use \"respond = STATUS\"");
	err = take_value(r, "a URL");
	if (err)
		return err;
	fault = tfw_redirect_diagnose(r->previous.text);
	if (fault)
		return fail_value(r, fault);
	rule->action = TFW_ACTION_REDIRECT;
	rule->status = status;
	return keep_value(r, &rule->url);
}

static bool is_media_type(struct tfw_str text)
{
	u32 i;

	for (i = 0; i < text.len; i++)
		if (text.data[i] < ' ' || text.data[i] > '~')
			return false;
	return text.len <= 255 && memchr(text.data, '/', text.len) &&
	       text.data[0] != ' ' && text.data[text.len - 1] != ' ';
}

/* BODY [type=TYPE] */
static int read_body(struct tfw_cfg_reader *r, struct tfw_rule *rule)
{
	int err = tfw_cfg_advance(r) ?: keep_value(r, &rule->body);

	if (err)
		return err;
	if (rule->body.len > BODY_MAX)
		return tfw_cfg_fail(r, &r->previous.place,
				    "the body is longer than %d bytes; use response_body",
				    BODY_MAX);
	if (rule->body.len &&
	    (rule->status == 204 || rule->status == 205 || rule->status == 304))
		return tfw_cfg_fail(r, &r->previous.place, "a %u has no body",
				    rule->status);
	if (rule->body.len)
		rule->content_type = TFW_STR("text/plain; charset=utf-8");
	if (r->token.kind != TFW_CFG_STRING || !tfw_text_is(r->token.text, "type"))
		return 0;

	err = tfw_cfg_advance(r) ?: take_value(r, "a media type");
	if (!err && !is_media_type(r->previous.text))
		return fail_value(r, "is not a media type, such as text/html");
	return err ?: keep_value(r, &rule->content_type);
}

static int read_response(struct tfw_cfg_reader *r, struct tfw_rule *rule)
{
	u64 status;
	int err;

	err = take_value(r, "a status") ?:
	      tfw_cfg_integer(r, &r->previous, 200, 599, &status);
	if (err)
		return err;
	rule->action = TFW_ACTION_RESPOND;
	rule->status = status;
	return r->token.kind == TFW_CFG_STRING && r->token.quoted ?
	       read_body(r, rule) : 0;
}

/* With @enables, the value says whether the cache is used. */
static int read_bypass(struct tfw_cfg_reader *r, struct tfw_rule *rule,
		       bool enables)
{
	bool on = true;
	int err = 0;

	if (enables)
		tfw_notice("%s: \"$cache = 0\" is now spelt \"cache_disable\"",
			   tfw_cfg_where(r, &r->previous.place));
	if (enables || r->token.kind == TFW_CFG_ASSIGN)
		err = take_value(r, "1 or 0") ?: tfw_cfg_bool(r, &r->previous, &on);
	rule->setting = on != enables;
	return err;
}

static int jump(struct tfw_cfg_reader *r, struct tfw_rule *rule,
		const struct tfw_chain *to)
{
	struct tfw_chain *from = r->rules->chain;

	if (to->nr_jumps == JUMPS_MAX)
		return tfw_cfg_fail(r, &r->previous.place,
				    "more than %d jumps in a row", JUMPS_MAX);
	from->nr_jumps = max(from->nr_jumps, to->nr_jumps + 1);
	rule->action = TFW_ACTION_JUMP;
	rule->chain = to;
	return 0;
}

static int read_destination(struct tfw_cfg_reader *r, struct tfw_rule *rule)
{
	struct tfw_str name = r->previous.text;
	const struct tfw_cfg_level *level;
	const struct tfw_chain *chain;
	char lower[CHAIN_NAME_MAX + 1];
	u32 i;

	/* One that is cut here is still too long to name anything. */
	for (i = 0; i < name.len && i < sizeof(lower); i++)
		lower[i] = tfw_lower(name.data[i]);
	name = tfw_str(lower, i);

	chain = tfw_dict_find(&r->rules->chains, name);
	if (chain)
		return jump(r, rule, chain);
	rule->action = TFW_ACTION_VHOST;
	level = tfw_dict_find(&r->vhosts, name);
	if (level)
		rule->vhost = level->vhost;
	else if (tfw_str_eq(name, TFW_STR("default")))
		r->rules->default_place = r->previous.place;
	else if (name.len && tfw_str_eq(name, r->rules->name))
		return fail_value(r, "is this chain, which can't jump to itself");
	else
		return fail_value(r, "is no action, and no vhost or chain that is defined above this line");
	return 0;
}

/* The action's first word is in r->previous. */
static int read_action(struct tfw_cfg_reader *r, struct tfw_cfg_rule *draft)
{
	struct tfw_str word = r->previous.text;
	struct tfw_rule *rule = &draft->rule;

	rule->action = TFW_ACTION_SET;
	if (tfw_text_is(word, "mark")) {
		draft->effect = TFW_SETS_MARK;
		return take_value(r, "a number") ?:
		       tfw_cfg_integer(r, &r->previous, 1, U32_MAX, &rule->setting);
	}
	if (tfw_text_is(word, "cache_ttl")) {
		draft->effect = TFW_SETS_TTL;
		return take_value(r, "a time") ?:
		       tfw_cfg_time(r, &r->previous, 0, 1000ULL * INT_MAX, &rule->setting);
	}
	if (tfw_text_is(word, "cache_disable") || tfw_text_is(word, "$cache")) {
		draft->effect = TFW_SETS_BYPASS;
		return read_bypass(r, rule, word.data[0] == '$');
	}
	if (tfw_text_is(word, "block")) {
		draft->effect = TFW_BLOCKS;
		rule->action = TFW_ACTION_BLOCK;
		return 0;
	}
	draft->effect = TFW_DECIDES;
	if (tfw_text_is(word, "respond"))
		return read_response(r, rule);
	if (r->token.kind == TFW_CFG_ASSIGN && word.len && tfw_is_digit(word.data[0]))
		return read_redirect(r, rule);
	return read_destination(r, rule);
}

static bool takes_everything(const struct tfw_cfg_rule *draft)
{
	return draft->condition.source.part == TFW_PART_NOTHING &&
	       draft->rule.action != TFW_ACTION_SET;
}

int tfw_cfg_rule(struct tfw_cfg_reader *r)
{
	struct tfw_cfg_rules *rules = r->rules;
	u32 nr = rules->nr_drafts++;
	struct tfw_cfg_rule *draft;
	int err = 0;

	if (nr && takes_everything(&rules->drafts[nr - 1]))
		return tfw_cfg_fail(r, &r->token.place,
				    "nothing gets here: the rule at %s has no condition",
				    tfw_cfg_where(r, &rules->drafts[nr - 1].rule.place));
	if (++rules->nr_rules > RULES_MAX)
		return tfw_cfg_fail(r, &r->token.place,
				    "more than %d rules and chains", RULES_MAX);
	rules->drafts = tfw_region_extend(&r->scratch, rules->drafts, nr,
					  sizeof(*draft));
	if (!rules->drafts)
		return -ENOMEM;
	draft = &rules->drafts[nr];
	draft->rule.place = r->token.place;
	draft->condition.place = r->token.place;

	if (r->token.kind != TFW_CFG_ARROW)
		err = tfw_cfg_condition(r, &draft->condition);
	err = err ?: take(r, TFW_CFG_ARROW, "->") ?:
	      tfw_cfg_take_string(r, "an action") ?: read_action(r, draft);
	if (!err && r->token.kind != TFW_CFG_SEMICOLON)
		return tfw_cfg_fail(r, &r->previous.end, "missing ';' after %s",
				    tfw_cfg_quote(r, r->previous.text));
	return err;
}

static int name_chain(struct tfw_cfg_reader *r, const struct tfw_cfg_token *name)
{
	const struct tfw_chain *first;

	if (!name->text.len || name->text.len > CHAIN_NAME_MAX)
		return tfw_cfg_fail(r, &name->place,
				    "a chain's name has from 1 to %d bytes",
				    CHAIN_NAME_MAX);
	if (tfw_cfg_keep_lower(r, name->text, &r->rules->name))
		return -ENOMEM;
	first = tfw_dict_find(&r->rules->chains, r->rules->name);
	if (!first)
		return 0;
	return tfw_cfg_fail(r, &name->place, "duplicate chain %s; the first is at %s",
			    tfw_cfg_quote(r, name->text),
			    tfw_cfg_where(r, &first->place));
}

int tfw_cfg_chain(struct tfw_cfg_reader *r, const struct tfw_cfg_entry *entry)
{
	struct tfw_chain *chain;

	if (r->config->rules)
		return tfw_cfg_fail(r, &entry->place,
				    "the main chain, at %s, must be the last",
				    tfw_cfg_where(r, &r->config->rules->main->place));
	chain = tfw_region_zalloc(&r->config->memory, sizeof(*chain));
	if (!chain || tfw_cfg_need_rules(r))
		return -ENOMEM;
	if (++r->rules->nr_rules > RULES_MAX)
		return tfw_cfg_fail(r, &entry->place,
				    "more than %d rules and chains", RULES_MAX);
	chain->place = entry->place;
	r->rules->chain = chain;
	r->rules->name = TFW_STR("");
	r->rules->nr_drafts = 0;
	return entry->nr_values ? name_chain(r, entry->values) : 0;
}

/* The rules that test the mark go first. */
static void put_in_order(const struct tfw_cfg_rules *rules,
			 struct tfw_condition *conditions)
{
	u32 i, nr_firsts = 0, first = 0, other;

	for (i = 0; i < rules->nr_drafts; i++)
		nr_firsts += rules->drafts[i].condition.source.part == TFW_PART_MARK;
	for (i = 0, other = nr_firsts; i < rules->nr_drafts; i++) {
		const struct tfw_cfg_rule *draft = &rules->drafts[i];
		u32 at = draft->condition.source.part == TFW_PART_MARK ? first++ : other++;

		rules->chain->rules[at] = draft->rule;
		conditions[at] = draft->condition;
		conditions[at].needle.id = tfw_rule_id(at, draft->effect);
		cond_resched();
	}
}

int tfw_cfg_close_chain(struct tfw_cfg_reader *r)
{
	struct tfw_region *memory = &r->config->memory;
	struct tfw_cfg_rules *rules = r->rules;
	struct tfw_chain *chain = rules->chain;
	struct tfw_condition *conditions;
	u32 nr = rules->nr_drafts;
	int err;

	chain->rules = tfw_region_zalloc(memory, nr * sizeof(*chain->rules));
	conditions = tfw_region_zalloc(&r->scratch, nr * sizeof(*conditions));
	if (!chain->rules || !conditions)
		return -ENOMEM;
	put_in_order(rules, conditions);
	err = tfw_cfg_index(r, &chain->index, conditions, nr);
	if (err)
		return err;
	if (rules->name.len)
		return tfw_dict_add(&rules->chains, &r->scratch, rules->name, chain);
	rules->kept.main = chain;
	r->config->rules = tfw_region_dup(memory, &rules->kept, sizeof(rules->kept));
	return r->config->rules ? 0 : -ENOMEM;
}

int tfw_cfg_finish_rules(struct tfw_cfg_reader *r)
{
	const struct tfw_cfg_rules *rules = r->rules;

	if (!rules || !rules->chain)
		return 0;
	if (!r->config->rules)
		return tfw_cfg_fail(r, &rules->chain->place,
				    "no request gets to this chain: add a main one, \"http_chain { ... }\", below it");
	if (rules->default_place.line && !r->config->vhosts.fallback)
		return tfw_cfg_fail(r, &rules->default_place,
				    "the vhost \"default\" needs a proxy_pass, or a group named \"default\"");
	return 0;
}
