// SPDX-License-Identifier: GPL-2.0
#include "fw/proxy/config/rules.h"
#include "fw/str.h"
#include "lib/regex.h"

#define PATTERNS_MAX	250000
#define REGEXES_MAX	10000

int tfw_cfg_keep_lower(struct tfw_cfg_reader *r, struct tfw_str text,
		       struct tfw_str *kept)
{
	char *copy = tfw_region_strdup(&r->config->memory, text);

	if (!copy)
		return -ENOMEM;
	tfw_put_lower(copy, text);
	*kept = tfw_str(copy, text.len);
	return 0;
}

/* Returns whether @text is "/RE/" or "/RE/i". */
static bool split_regex(struct tfw_regex_source *regex, struct tfw_str text)
{
	regex->ignore_case = text.len && text.data[text.len - 1] == 'i';
	text.len -= regex->ignore_case;
	regex->pattern = tfw_str(text.data + 1, text.len - 2);
	return text.len >= 2 && text.data[0] == '/' && text.data[text.len - 1] == '/';
}

int tfw_cfg_check_regex(struct tfw_cfg_reader *r,
			const struct tfw_cfg_token *token)
{
	struct tfw_regex_source regex;
	struct tfw_regex_error error;
	int err;

	if (!split_regex(&regex, token->raw))
		return tfw_cfg_fail(r, &token->place,
				    "%s is not \"/EXPRESSION/\", or \"/EXPRESSION/i\" to ignore case",
				    tfw_cfg_quote(r, token->raw));
	if (tfw_cfg_need_rules(r))
		return -ENOMEM;
	if (++r->rules->nr_regexes > REGEXES_MAX)
		return tfw_cfg_fail(r, &token->place,
				    "more than %d regular expressions", REGEXES_MAX);
	err = tfw_regex_check(regex.pattern, regex.ignore_case, &error);
	if (err != -EINVAL)
		return err;
	return tfw_cfg_fail(r, &token->place,
			    "regular expression %s, at byte %u: %s",
			    tfw_cfg_quote(r, regex.pattern), error.offset + 1,
			    error.why);
}

void tfw_cfg_regex_condition(struct tfw_condition *condition, struct tfw_str text)
{
	struct tfw_regex_source regex;

	split_regex(&regex, text);
	condition->needle.match = TFW_MATCH_REGEX;
	condition->needle.text = regex.pattern;
	condition->ignore_case = regex.ignore_case;
}

static int read_match(struct tfw_cfg_reader *r, const struct tfw_cfg_token *op,
		      enum tfw_match *match)
{
	static const struct {
		const char *name;
		enum tfw_match match;
	} operators[] = {
		{ "*", TFW_MATCH_ANY }, { "eq", TFW_MATCH_EQ },
		{ "prefix", TFW_MATCH_PREFIX }, { "suffix", TFW_MATCH_SUFFIX },
		{ "regex", TFW_MATCH_REGEX }, { "~", TFW_MATCH_REGEX },
	};
	u32 i;

	for (i = 0; i < ARRAY_SIZE(operators); i++) {
		*match = operators[i].match;
		if (tfw_text_is(op->text, operators[i].name))
			return 0;
	}
	return tfw_cfg_fail(r, &op->place,
			    "unknown operator %s; use eq, prefix, suffix, ~ or \"* *\"",
			    tfw_cfg_quote(r, op->text));
}

/* Says why @text is no pattern, or returns NULL. */
static const char *diagnose(enum tfw_match match, struct tfw_str text)
{
	if (match == TFW_MATCH_ANY)
		return tfw_text_is(text, "*") ? NULL :
		       "can't follow the operator *: write \"* *\"";
	if (!text.len)
		return "is an empty pattern, which would never match";
	if ((match == TFW_MATCH_EQ || match == TFW_MATCH_PREFIX) &&
	    text.data[0] != '/')
		return "would never match: a path starts with '/'";
	if (memchr(text.data, '#', text.len))
		return "would never match: a '#' and what follows it are not compared";
	return NULL;
}

int tfw_cfg_target_pattern(struct tfw_cfg_reader *r, struct tfw_region *memory,
			   const struct tfw_cfg_token *token, struct tfw_str text,
			   struct tfw_pattern *pattern)
{
	const char *fault = diagnose(pattern->match, text);
	const char *query, *end = text.data + text.len;
	char *copy;
	u32 len;

	if (fault)
		return tfw_cfg_fail(r, &token->place, "%s %s",
				    tfw_cfg_quote(r, token->text), fault);
	copy = tfw_region_zalloc(memory, text.len);
	if (!copy)
		return -ENOMEM;
	query = memchr(text.data, '?', text.len) ?: end;
	len = tfw_path_simplify(copy, tfw_str(text.data, query - text.data));
	memcpy(copy + len, query, end - query);
	tfw_put_lower(copy, tfw_str(copy, len + (end - query)));
	pattern->path = tfw_str(copy, len);
	pattern->query = tfw_str(copy + len, end - query);
	pattern->place = token->place;
	return 0;
}

int tfw_cfg_pattern(struct tfw_cfg_reader *r, const struct tfw_cfg_token *op,
		    const struct tfw_cfg_token *string,
		    struct tfw_pattern *pattern)
{
	struct tfw_region *memory = &r->config->memory;
	int err = read_match(r, op, &pattern->match);

	if (err)
		return err;
	if (++r->nr_patterns > PATTERNS_MAX)
		return tfw_cfg_fail(r, &string->place,
				    "more than %d locations and cache patterns",
				    PATTERNS_MAX);
	cond_resched();
	if (pattern->match != TFW_MATCH_REGEX)
		return tfw_cfg_target_pattern(r, memory, string, string->text, pattern);

	pattern->path = tfw_str(tfw_region_strdup(memory, string->raw), string->raw.len);
	pattern->query = TFW_STR("");
	pattern->place = string->place;
	return pattern->path.data ? tfw_cfg_check_regex(r, string) : -ENOMEM;
}

int tfw_cfg_target_condition(struct tfw_cfg_reader *r,
			     struct tfw_condition *condition,
			     const struct tfw_pattern *pattern)
{
	struct tfw_str *text = &condition->needle.text;
	char *split;

	condition->place = pattern->place;
	condition->needle.match = pattern->match;
	if (pattern->match == TFW_MATCH_ANY) {
		condition->source.part = TFW_PART_NOTHING;
	} else if (pattern->match == TFW_MATCH_REGEX) {
		condition->source.part = TFW_PART_TARGET;
		tfw_cfg_regex_condition(condition, pattern->path);
	} else if (!pattern->query.len) {
		condition->source.part = TFW_PART_PATH;
		*text = pattern->path;
	} else {
		condition->source.part = TFW_PART_SPLIT_TARGET;
		text->len = pattern->path.len + pattern->query.len;
		split = tfw_region_zalloc(&r->scratch, text->len);
		if (!split)
			return -ENOMEM;
		tfw_str_put(tfw_str_put(split, pattern->path), pattern->query);
		split[pattern->path.len] = TFW_QUERY_MARK;
		text->data = split;
	}
	return 0;
}

int tfw_cfg_index(struct tfw_cfg_reader *r, struct tfw_index *index,
		  const struct tfw_condition *conditions, u32 nr)
{
	const struct tfw_condition *c;
	struct tfw_regex_error error;
	int err;

	if (tfw_cfg_need_rules(r))
		return -ENOMEM;
	for (c = conditions; c < conditions + nr; c++) {
		r->rules->pattern_bytes += c->needle.text.len;
		if (r->rules->pattern_bytes > TFW_TRIE_BYTES_MAX)
			return tfw_cfg_fail(r, &c->place,
					    "the patterns are larger than %d MiB in all",
					    TFW_TRIE_BYTES_MAX / SZ_1M);
	}
	err = tfw_index_build(index, &r->config->memory, conditions, nr, &error);
	if (err != -EINVAL)
		return err;
	c = &conditions[error.index];
	return tfw_cfg_fail(r, &c->place, "regular expression %s: %s",
			    tfw_cfg_quote(r, c->needle.text), error.why);
}

static int index_patterns(struct tfw_cfg_reader *r, struct tfw_index *index,
			  const void *list, u32 nr,
			  const struct tfw_pattern *(*at)(const void *list, u32 i))
{
	struct tfw_condition *conditions;
	int err = 0;
	u32 i;

	if (!nr)
		return 0;
	conditions = kvcalloc(nr, sizeof(*conditions), GFP_KERNEL | __GFP_NOWARN);
	if (!conditions)
		return -ENOMEM;
	for (i = 0; i < nr && !err; i++) {
		conditions[i].needle.id = tfw_rule_id(i, TFW_DECIDES);
		err = tfw_cfg_target_condition(r, &conditions[i], at(list, i));
		cond_resched();
	}
	err = err ?: tfw_cfg_index(r, index, conditions, nr);
	kvfree(conditions);
	return err;
}

static const struct tfw_pattern *of_location(const void *vhost, u32 i)
{
	return &((const struct tfw_vhost *)vhost)->locations[i]->pattern;
}

int tfw_cfg_index_locations(struct tfw_cfg_reader *r, struct tfw_vhost *vhost)
{
	return index_patterns(r, &vhost->index, vhost, vhost->nr_locations,
			      of_location);
}

static const struct tfw_pattern *of_cache_rule(const void *rules, u32 i)
{
	return &((const struct tfw_cache_rule *)rules)[i].pattern;
}

int tfw_cfg_index_cache_rules(struct tfw_cfg_reader *r,
			      struct tfw_cache_rules *list)
{
	return index_patterns(r, &list->index, list->rules, list->nr, of_cache_rule);
}

static const struct tfw_pattern *of_array(const void *patterns, u32 i)
{
	return (const struct tfw_pattern *)patterns + i;
}

int tfw_cfg_index_once_rule(struct tfw_cfg_reader *r, struct tfw_once_rule *rule)
{
	return index_patterns(r, &rule->index, rule->patterns, rule->nr_patterns, of_array);
}
