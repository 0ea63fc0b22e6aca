// SPDX-License-Identifier: GPL-2.0
/* FIELD [NAME] OPERATOR PATTERN. The texts that it keeps are in r->scratch. */
#include "fw/proxy/config/rules.h"
#include "fw/syntax.h"

#define BODY_PARAMS_MAX	256

static int fail_token(struct tfw_cfg_reader *r, const char *fault)
{
	return tfw_cfg_fail(r, &r->previous.place, "%s %s",
			    tfw_cfg_quote(r, r->previous.text), fault);
}

static int keep(struct tfw_cfg_reader *r, struct tfw_str text, struct tfw_str *kept)
{
	*kept = tfw_str(tfw_region_strdup(&r->scratch, text), text.len);
	return kept->data ? 0 : -ENOMEM;
}

static bool ends_in_wildcard(struct tfw_str raw)
{
	u32 len = raw.len;

	if (!len || raw.data[--len] != '*')
		return false;
	while (len && raw.data[len - 1] == '\\')
		len--;
	return (raw.len - len) % 2;
}

/* Takes the wildcards off the ends of @token. */
static enum tfw_match read_wildcards(const struct tfw_cfg_token *token,
				     struct tfw_str *text)
{
	bool before = token->raw.len && token->raw.data[0] == '*';
	bool after = token->raw.len > 1 && ends_in_wildcard(token->raw);

	*text = tfw_str(token->text.data + before, token->text.len - before - after);
	if (!before)
		return after ? TFW_MATCH_PREFIX : TFW_MATCH_EQ;
	if (!text->len)
		return TFW_MATCH_ANY;
	return after ? TFW_MATCH_CONTAINS : TFW_MATCH_SUFFIX;
}

/* Each of the readers below finds its token in r->previous. */

static int read_text(struct tfw_cfg_reader *r, struct tfw_condition *c)
{
	struct tfw_str text;

	c->needle.match = read_wildcards(&r->previous, &text);
	return keep(r, text, &c->needle.text);
}

static int read_uri(struct tfw_cfg_reader *r, struct tfw_condition *c)
{
	struct tfw_pattern pattern;
	struct tfw_str text;

	pattern.match = read_wildcards(&r->previous, &text);
	if (pattern.match == TFW_MATCH_ANY)
		text = TFW_STR("*");
	return tfw_cfg_target_pattern(r, &r->scratch, &r->previous, text, &pattern) ?:
	       tfw_cfg_target_condition(r, c, &pattern);
}

/* Whether @text, which may be just a piece of a host, has a port's colon. */
static bool has_port(struct tfw_str text)
{
	u32 i = text.len;

	while (i && text.data[i - 1] != ']' && text.data[i - 1] != '[')
		i--;
	return (!i || text.data[i - 1] == ']') &&
	       memchr(text.data + i, ':', text.len - i);
}

static int read_host(struct tfw_cfg_reader *r, struct tfw_condition *c)
{
	struct tfw_str *text = &c->needle.text;

	if (read_text(r, c))
		return -ENOMEM;
	if (has_port(*text))
		c->source.part = TFW_PART_HOST_AND_PORT;
	else if (c->needle.match == TFW_MATCH_EQ || c->needle.match == TFW_MATCH_SUFFIX)
		*text = tfw_route_host(*text);
	if (!text->len && c->needle.match != TFW_MATCH_ANY)
		return fail_token(r, "names no host");
	return 0;
}

static int read_word(struct tfw_cfg_reader *r, struct tfw_condition *c,
		     const char *const *words, const char *fault)
{
	for (; *words; words++) {
		c->needle.text = tfw_text(*words);
		if (tfw_text_is(r->previous.text, *words))
			return 0;
	}
	return fail_token(r, fault);
}

static int read_method(struct tfw_cfg_reader *r, struct tfw_condition *c)
{
	static const char *const methods[] = {
#define X(name) #name,
		TFW_METHODS(X)
#undef X
		NULL
	};

	return read_word(r, c, methods, "is not a known method, such as get or post");
}

static int read_scheme(struct tfw_cfg_reader *r, struct tfw_condition *c)
{
	static const char *const schemes[] = { "http", "https", NULL };

	return read_word(r, c, schemes, "is neither http nor https");
}

static int read_number(struct tfw_cfg_reader *r, struct tfw_condition *c)
{
	u64 n, most = c->source.part == TFW_PART_PORT ? U16_MAX : U32_MAX;
	char digits[TFW_NUMBER_MAX];

	return tfw_cfg_integer(r, &r->previous, 1, most, &n) ?:
	       keep(r, tfw_str_number(digits + sizeof(digits), n, 10), &c->needle.text);
}

static int read_regex(struct tfw_cfg_reader *r, struct tfw_condition *c)
{
	struct tfw_str text;
	int err;

	err = tfw_cfg_check_regex(r, &r->previous) ?: keep(r, r->previous.raw, &text);
	if (err)
		return err;
	tfw_cfg_regex_condition(c, text);
	if (c->source.part == TFW_PART_PATH)
		c->source.part = TFW_PART_TARGET;
	c->ignore_case |= c->source.part == TFW_PART_HOST;
	return 0;
}

static int name_field(struct tfw_cfg_reader *r, struct tfw_source *source)
{
	struct tfw_str name = r->previous.text;
	bool valid = name.len;
	u32 i;

	for (i = 0; i < name.len; i++)
		valid &= tfw_is_tchar(name.data[i]) && name.data[i] != '*';
	if (!valid)
		return fail_token(r, "is not the name of a field");
	/* Not every request has its host in a field. */
	if (tfw_text_is(name, "host"))
		source->part = TFW_PART_AUTHORITY;
	return tfw_cfg_keep_lower(r, name, &source->name);
}

static int name_cookie(struct tfw_cfg_reader *r, struct tfw_source *source)
{
	struct tfw_str name;

	source->name_match = read_wildcards(&r->previous, &name);
	if (!r->previous.text.len || source->name_match == TFW_MATCH_CONTAINS ||
	    memchr(name.data, '=', name.len) || memchr(name.data, ';', name.len))
		return fail_token(r, "is not the name of a cookie, with at most one end a '*'");
	return keep(r, name, &source->name);
}

static int name_param(struct tfw_cfg_reader *r, struct tfw_source *source)
{
	if (!r->previous.text.len)
		return fail_token(r, "is not the name of a parameter");
	return keep(r, r->previous.text, &source->name);
}

static int name_body_param(struct tfw_cfg_reader *r, struct tfw_source *source)
{
	struct tfw_region *memory = &r->config->memory;
	struct tfw_rules *rules = &r->rules->kept;
	int err = name_param(r, source);
	u32 *number;

	if (err)
		return err;
	number = tfw_dict_find(&rules->params, source->name);
	source->number = number ? *number : rules->params.nr_items;
	if (number)
		return 0;
	if (source->name.len > TFW_WAF_LONGEST_NAME)
		return tfw_cfg_fail(r, &r->previous.place, "a name has at most %d bytes",
				    TFW_WAF_LONGEST_NAME);
	if (source->number == BODY_PARAMS_MAX)
		return tfw_cfg_fail(r, &r->previous.place,
				    "rules test more than %d parameters of bodies", BODY_PARAMS_MAX);
	rules->longest_param = max(rules->longest_param, source->name.len);
	number = tfw_region_dup(memory, &source->number, sizeof(*number));
	return number ? tfw_dict_add(&rules->params, memory, source->name, number) : -ENOMEM;
}

static const struct field {
	const char *word;
	enum tfw_part part;
	int (*read_pattern)(struct tfw_cfg_reader *r, struct tfw_condition *c);
	bool takes_regex;
	int (*read_name)(struct tfw_cfg_reader *r, struct tfw_source *source);
} fields[] = {
	{ "uri", TFW_PART_PATH, read_uri, true },
	{ "host", TFW_PART_HOST, read_host, true },
	{ "hdr", TFW_PART_FIELD, read_text, true, name_field },
	{ "cookie", TFW_PART_COOKIE, read_text, true, name_cookie },
	{ "query", TFW_PART_PARAM, read_text, true, name_param },
	{ "body", TFW_PART_BODY_PARAM, read_text, true, name_body_param },
	{ "method", TFW_PART_METHOD, read_method },
	{ "scheme", TFW_PART_SCHEME, read_scheme },
	{ "port", TFW_PART_PORT, read_number },
	{ "mark", TFW_PART_MARK, read_number },
	{ "client", TFW_PART_CLIENT },
};

static int read_comparison(struct tfw_cfg_reader *r, const struct field *field,
			   struct tfw_condition *c)
{
	enum tfw_cfg_token_kind op = r->token.kind;
	int err;

	if (op != TFW_CFG_EQUAL && op != TFW_CFG_NOT_EQUAL &&
	    (op != TFW_CFG_TILDE || !field->takes_regex))
		return tfw_cfg_fail_expected(r, field->takes_regex ? "==, != or ~" :
								     "== or !=");
	c->negated = op == TFW_CFG_NOT_EQUAL;
	err = tfw_cfg_advance(r);
	if (err)
		return err;
	c->place = r->token.place;
	if (field->part == TFW_PART_CLIENT)
		return tfw_cfg_networks(r, &c->source.clients);
	c->needle.match = TFW_MATCH_EQ;
	err = tfw_cfg_take_string(r, "a pattern") ?:
	      (op == TFW_CFG_TILDE ? read_regex(r, c) : field->read_pattern(r, c));
	/* It still is a condition, which other rules may follow. */
	if (c->source.part == TFW_PART_NOTHING)
		c->source.part = field->part;
	return err;
}

int tfw_cfg_condition(struct tfw_cfg_reader *r, struct tfw_condition *c)
{
	int err = tfw_cfg_take_string(r, "a field or ->");
	const struct field *field = fields;

	if (err)
		return err;
	while (!tfw_text_is(r->previous.text, field->word))
		if (++field == fields + ARRAY_SIZE(fields))
			return fail_token(r, "is not one of the fields uri, host, hdr, cookie, query, body, method, scheme, port, client and mark");
	c->source.part = field->part;
	c->source.name_match = TFW_MATCH_EQ;
	if (field->read_name)
		err = tfw_cfg_take_string(r, "a name") ?: field->read_name(r, &c->source);
	return err ?: read_comparison(r, field, c);
}
