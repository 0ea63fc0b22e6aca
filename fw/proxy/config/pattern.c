// SPDX-License-Identifier: GPL-2.0
#include "fw/path.h"
#include "fw/proxy/config/value.h"
#include "fw/str.h"

#define PATTERNS_MAX	250000

static void make_lower(char *text, u32 len)
{
	while (len--)
		text[len] = tfw_lower(text[len]);
}

int tfw_cfg_keep_lower(struct tfw_cfg_reader *r, struct tfw_str text,
		       struct tfw_str *kept)
{
	char *copy = tfw_region_strdup(&r->config->memory, text);

	if (!copy)
		return -ENOMEM;
	make_lower(copy, text.len);
	*kept = tfw_str(copy, text.len);
	return 0;
}

static int read_match(struct tfw_cfg_reader *r, const struct tfw_cfg_token *op,
		      enum tfw_match *match)
{
	static const char *const names[] = {
		[TFW_MATCH_ANY] = "*",
		[TFW_MATCH_EQ] = "eq",
		[TFW_MATCH_PREFIX] = "prefix",
		[TFW_MATCH_SUFFIX] = "suffix",
	};

	for (*match = 0; *match < ARRAY_SIZE(names); ++*match)
		if (tfw_text_is(op->text, names[*match]))
			return 0;
	if (tfw_text_is(op->text, "regex"))
		return tfw_cfg_fail(r, &op->place,
				    "regular expressions are not supported");
	return tfw_cfg_fail(r, &op->place,
			    "unknown operator %s; use eq, prefix, suffix or \"* *\"",
			    tfw_cfg_quote(r, op->text));
}

/* Says why @text is no pattern, or returns NULL. */
static const char *diagnose(enum tfw_match match, struct tfw_str text)
{
	if (match == TFW_MATCH_ANY)
		return tfw_text_is(text, "*") ? NULL :
		       "can't follow the operator *: write \"* *\"";
	if (!text.len)
		return "is an empty pattern: \"* *\" matches everything";
	if (match != TFW_MATCH_SUFFIX && text.data[0] != '/')
		return "would never match: a path starts with '/'";
	if (memchr(text.data, '#', text.len))
		return "would never match: a '#' and what follows it are not compared";
	return NULL;
}

int tfw_cfg_pattern(struct tfw_cfg_reader *r, const struct tfw_cfg_token *op,
		    const struct tfw_cfg_token *string,
		    struct tfw_pattern *pattern)
{
	const char *start = string->text.data, *end = start + string->text.len;
	const char *query, *fault;
	char *text;
	u32 len;
	int err;

	err = read_match(r, op, &pattern->match);
	if (err)
		return err;
	fault = diagnose(pattern->match, string->text);
	if (fault)
		return tfw_cfg_fail(r, &string->place, "%s %s",
				    tfw_cfg_quote(r, string->text), fault);
	if (++r->nr_patterns > PATTERNS_MAX)
		return tfw_cfg_fail(r, &string->place,
				    "more than %d locations and cache patterns",
				    PATTERNS_MAX);

	text = tfw_region_zalloc(&r->config->memory, end - start);
	if (!text)
		return -ENOMEM;
	query = memchr(start, '?', end - start) ?: end;
	len = tfw_path_simplify(text, tfw_str(start, query - start));
	memcpy(text + len, query, end - query);
	make_lower(text, len + (end - query));
	pattern->path = tfw_str(text, len);
	pattern->query = tfw_str(text + len, end - query);
	cond_resched();
	return 0;
}
