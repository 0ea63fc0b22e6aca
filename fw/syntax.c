// SPDX-License-Identifier: GPL-2.0
#include "fw/syntax.h"

const struct tfw_str tfw_field_names[TFW_NR_FIELDS] = {
#define X(id, name) \
	[TFW_FIELD_##id] = TFW_STR_INIT(name),
	TFW_FIELDS(X)
#undef X
};

const struct tfw_str tfw_method_names[TFW_NR_METHODS] = {
#define X(name) \
	[TFW_METHOD_##name] = TFW_STR_INIT(#name),
	TFW_METHODS(X)
#undef X
};

const char tfw_bad_method[] = { "bad byte in the method" };
const char tfw_bad_target[] = { "bad byte in the target" };
const char tfw_bad_name[] = { "bad byte in a field name" };
const char tfw_bad_option[] = { "bad option in Connection" };

const char *const tfw_bad_values[TFW_NR_FIELDS] = {
	[TFW_FIELD_OTHER] = "bad byte in a field value",
#define X(id, name) \
	[TFW_FIELD_##id] = "bad byte in the value of " name,
	TFW_FIELDS(X)
#undef X
	[TFW_FIELD_X_FORWARDED] = "bad byte in an x-forwarded field",
	[TFW_FIELD_METHOD_OVERRIDE] = "bad byte in a method override",
};

enum tfw_method tfw_method_id(struct tfw_str name)
{
	unsigned int id;

	for (id = TFW_METHOD_OTHER + 1; id < TFW_NR_METHODS; id++)
		if (name.len == tfw_method_names[id].len &&
		    name.data[0] == tfw_method_names[id].data[0] &&
		    tfw_str_eq(name, tfw_method_names[id]))
			return id;
	return TFW_METHOD_OTHER;
}

enum tfw_method tfw_method_like(struct tfw_str name)
{
	enum tfw_method method = TFW_NR_METHODS;

	while (--method != TFW_METHOD_OTHER)
		if (tfw_str_case_eq(name, tfw_method_names[method]))
			break;
	return method;
}

/* To a CGI origin X_Forwarded_For is X-Forwarded-For, so it is here too. */
static bool cgi_prefix(struct tfw_str name, struct tfw_str lower)
{
	u32 i;

	if (name.len < lower.len)
		return false;
	for (i = 0; i < lower.len; i++) {
		u8 c = name.data[i];

		if ((c == '_' ? '-' : tfw_lower(c)) != lower.data[i])
			return false;
	}
	return true;
}

static bool cgi_eq(struct tfw_str name, struct tfw_str lower)
{
	return name.len == lower.len && cgi_prefix(name, lower);
}

enum tfw_field_id tfw_field_family(struct tfw_str name)
{
	if (cgi_prefix(name, TFW_STR("x-forwarded-")))
		return TFW_FIELD_X_FORWARDED;
	if (cgi_eq(name, TFW_STR("x-http-method")) ||
	    cgi_eq(name, TFW_STR("x-http-method-override")) ||
	    cgi_eq(name, TFW_STR("x-method-override")))
		return TFW_FIELD_METHOD_OVERRIDE;
	return TFW_FIELD_OTHER;
}

enum tfw_field_id tfw_field_id(const struct tfw_syntax *syntax,
			       struct tfw_str name)
{
	u64 ids = tfw_field_candidates(syntax, name.data, name.len);

	for (; ids; ids &= ids - 1) {
		unsigned int id = __ffs(ids);

		if (id == TFW_FIELD_X_FORWARDED)
			return tfw_field_family(name);
		if (tfw_str_ieq(name, tfw_field_names[id]))
			return id;
	}
	return TFW_FIELD_OTHER;
}

static void index_names(struct tfw_syntax *syntax)
{
	unsigned int id, len;

	syntax->by_initial['x' % TFW_NAME_BUCKETS] = TFW_HAS(X_FORWARDED);
	for (len = 0; len < TFW_NAME_BUCKETS; len++)
		syntax->by_length[len] = TFW_HAS(X_FORWARDED);

	for (id = 0; id < TFW_NR_FIELDS; id++) {
		struct tfw_str name = tfw_field_names[id];

		if (!name.len)
			continue;
		syntax->by_length[name.len % TFW_NAME_BUCKETS] |= BIT_ULL(id);
		syntax->by_initial[name.data[0] % TFW_NAME_BUCKETS] |= BIT_ULL(id);
	}
}

static void init_alphabets(struct tfw_syntax *syntax)
{
	unsigned int c;

	tfw_alphabet_init(&syntax->token);
	for (c = 0; c <= U8_MAX; c++)
		tfw_alphabet_set_range(&syntax->token, c, c, tfw_is_tchar(c));

	tfw_alphabet_init(&syntax->value);
	tfw_alphabet_set_range(&syntax->value, ' ', '~', true);
	tfw_alphabet_set_range(&syntax->value, 0x80, 0xff, true);
	tfw_alphabet_set(&syntax->value, "\t", true);

	/* Wider than RFC 3986: all but what every browser escapes. */
	syntax->target = syntax->value;
	tfw_alphabet_set(&syntax->target, " \t\"<>", false);

	/* RFC 3986, less what could make one host look like two, or another. */
	tfw_alphabet_init(&syntax->host);
	tfw_alphabet_set_range(&syntax->host, '0', '9', true);
	tfw_alphabet_set_range(&syntax->host, 'A', 'Z', true);
	tfw_alphabet_set_range(&syntax->host, 'a', 'z', true);
	tfw_alphabet_set(&syntax->host, "-._~!$&'()*+;=", true);

	tfw_alphabet_init(&syntax->line);
	tfw_alphabet_set_range(&syntax->line, 0, 0xff, true);
	tfw_alphabet_set(&syntax->line, "\n", false);
}

void tfw_syntax_renew(struct tfw_syntax *syntax)
{
	static atomic_long_t last;

	/* Never 0, which stands for no syntax. */
	syntax->serial = atomic_long_add_return(2, &last) | 1;
}

void tfw_syntax_init_request(struct tfw_syntax *syntax)
{
	memset(syntax, 0, sizeof(*syntax));
	syntax->max_head = SZ_64K;
	syntax->max_target = SZ_32K;
	syntax->max_fields = 128;
	index_names(syntax);
	init_alphabets(syntax);
	tfw_syntax_renew(syntax);
}

void tfw_syntax_init_response(struct tfw_syntax *syntax)
{
	tfw_syntax_init_request(syntax);
	syntax->max_fields = 512;
}
