// SPDX-License-Identifier: GPL-2.0
#include "fw/date.h"
#include "fw/proxy/filter/alphabets.h"
#include "fw/proxy/filter/refusal.h"
#include "fw/str_simd.h"
#include "lib/text.h"

/* Every function that takes a scan returns whether its text passes. */

static u32 span(const struct tfw_alphabet_scan *scan,
		const struct tfw_alphabet *alphabet, struct tfw_str text)
{
	return scan->simd ? tfw_span_avx2(alphabet, text) : tfw_span(alphabet, text);
}

static bool fail(struct tfw_alphabet_scan *scan, const struct tfw_byte_set *set,
		 struct tfw_str text, const char *cause)
{
	scan->broken = set;
	scan->text = text;
	scan->cause = cause;
	return false;
}

static bool within(struct tfw_alphabet_scan *scan, const struct tfw_byte_set *set,
		   struct tfw_str text, const char *cause)
{
	return !set || span(scan, &set->bytes, text) == text.len ||
	       fail(scan, set, text, cause);
}

/* Takes off @text what comes before the first @separator, and that too. */
static struct tfw_str cut(struct tfw_str *text, char separator)
{
	const char *found = memchr(text->data, separator, text->len);
	struct tfw_str first = tfw_str(text->data, found ? found - text->data : text->len);

	*text = tfw_str_from(*text, first.len + !!found);
	return first;
}

static struct tfw_str unquoted(struct tfw_str text)
{
	if (text.len >= 2 && text.data[0] == '"' && text.data[text.len - 1] == '"')
		return tfw_str(text.data + 1, text.len - 2);
	return text;
}

static bool check_escapes(struct tfw_alphabet_scan *scan,
			  const struct tfw_byte_set *set, struct tfw_str text)
{
	struct tfw_str rest = text;

	while (set) {
		int high, low;

		rest = tfw_str_from(rest, span(scan, &scan->sets->unescaped, rest));
		if (!rest.len)
			break;
		high = rest.len < 3 ? -1 : hex_to_bin(rest.data[1]);
		low = high < 0 ? -1 : hex_to_bin(rest.data[2]);
		if (low < 0)
			return fail(scan, set, text, "malformed escape");
		if (!set->bytes.has[high << 4 | low])
			return fail(scan, set, text, "bad byte in an escape");
		rest = tfw_str_from(rest, 3);
	}
	return true;
}

static bool check_target(struct tfw_alphabet_scan *scan, struct tfw_str target)
{
	const struct tfw_alphabets *sets = scan->sets;
	struct tfw_str path, query = target;

	if (!within(scan, sets->target, target, tfw_bad_target))
		return false;
	if (!sets->path && !sets->query && !sets->path_decoded && !sets->query_decoded)
		return true;
	path = cut(&query, '?');
	return within(scan, sets->path, path, "bad byte in the path") &&
	       within(scan, sets->query, query, "bad byte in the query") &&
	       check_escapes(scan, sets->path_decoded, path) &&
	       check_escapes(scan, sets->query_decoded, query);
}

/* All of @value but its delimiters and quoted strings. */
static bool check_tokens(struct tfw_alphabet_scan *scan, struct tfw_str value)
{
	const struct tfw_byte_set *set = scan->sets->token;
	u32 i;

	for (i = 0; set && i < value.len; i++) {
		u8 c = value.data[i];

		if (c == '"') {
			for (i++; i < value.len && value.data[i] != '"'; i++)
				i += value.data[i] == '\\';
			if (i < value.len)
				continue;
		} else if (set->bytes.has[c] || strchr(",;/= \t", c)) {
			continue;
		}
		return fail(scan, set, value, "bad byte in a token");
	}
	return true;
}

/* As in a browser, a cookie with no '=' is all value. */
static bool check_cookies(struct tfw_alphabet_scan *scan, struct tfw_str list)
{
	const struct tfw_alphabets *sets = scan->sets;

	while (list.len && (sets->token || sets->cookie)) {
		struct tfw_str pair = tfw_trim(cut(&list, ';')), value = pair;
		struct tfw_str name = cut(&value, '=');

		if (name.len == pair.len)
			value = pair;
		else if (!within(scan, sets->token, name, "bad byte in a cookie's name"))
			return false;
		if (!within(scan, sets->cookie, unquoted(value), "bad byte in a cookie"))
			return false;
	}
	return true;
}

/* A tag may hold commas, and a backslash escapes nothing in it. */
static bool check_tags(struct tfw_alphabet_scan *scan, struct tfw_str list)
{
	while (scan->sets->etag && (list = tfw_trim(list)).len) {
		struct tfw_str tag;

		if (list.len > 2 && !memcmp(list.data, "W/\"", 3))
			list = tfw_str_from(list, 2);
		if (list.data[0] == '"') {
			list = tfw_str_from(list, 1);
			tag = cut(&list, '"');
		} else {
			tag = tfw_trim(cut(&list, ','));
			if (tfw_str_eq(tag, TFW_STR("*")))
				continue;
		}
		if (!within(scan, scan->sets->etag, tag, "bad byte in an entity tag"))
			return false;
	}
	return true;
}

static bool check_node(struct tfw_alphabet_scan *scan, struct tfw_str node)
{
	return within(scan, scan->sets->xff, node, "bad byte in a node's name");
}

static bool check_nodes(struct tfw_alphabet_scan *scan, struct tfw_str list)
{
	while (scan->sets->xff && list.len)
		if (!check_node(scan, tfw_trim(cut(&list, ','))))
			return false;
	return true;
}

/* RFC 7239: the nodes are the values of "for" and "by". */
static bool check_forwarded(struct tfw_alphabet_scan *scan, struct tfw_str list)
{
	while (scan->sets->xff && list.len) {
		struct tfw_str pairs = cut(&list, ',');

		while (pairs.len) {
			struct tfw_str value = cut(&pairs, ';');
			struct tfw_str name = tfw_trim(cut(&value, '='));

			if ((tfw_text_is(name, "for") || tfw_text_is(name, "by")) &&
			    !check_node(scan, unquoted(tfw_trim(value))))
				return false;
		}
	}
	return true;
}

/* Anything but a known directive, alone or with a number. */
static bool is_extension(struct tfw_str item)
{
	static const struct tfw_str known[] = {
#define X(id, name) TFW_STR_INIT(name),
		TFW_CC_DIRECTIVES(X)
#undef X
		TFW_STR_INIT("timeout"), TFW_STR_INIT("max"),
	};
	struct tfw_str name = cut(&item, '=');
	u32 i;

	for (i = 0; i < item.len; i++)
		if (!tfw_is_digit(item.data[i]))
			return true;
	for (i = 0; i < ARRAY_SIZE(known); i++)
		if (tfw_str_ieq(name, known[i]))
			return false;
	return true;
}

static bool check_extensions(struct tfw_alphabet_scan *scan, struct tfw_str list)
{
	const struct tfw_byte_set *set = scan->sets->qetoken;
	struct tfw_str item;

	while (set && tfw_list_next(&list, &item))
		if (is_extension(item) &&
		    !within(scan, set, item, "bad byte in an extension"))
			return false;
	return true;
}

static bool check_trailing(struct tfw_alphabet_scan *scan, struct tfw_str text)
{
	return within(scan, scan->sets->nctl, text, "bad byte in trailing text");
}

/* Old browsers append "; length=N". What is no date at all trails as a whole. */
static bool check_date(struct tfw_alphabet_scan *scan, struct tfw_str value)
{
	/* asctime(), IMF-fixdate, and RFC 850 with its days of 6 to 9 letters */
	static const u8 lengths[] = { 24, 29, 30, 31, 32, 33 };
	s64 time;
	u32 i;

	for (i = 0; scan->sets->nctl && i < ARRAY_SIZE(lengths); i++)
		if (value.len >= lengths[i] &&
		    tfw_date_parse(tfw_str(value.data, lengths[i]), &time))
			return check_trailing(scan, tfw_str_from(value, lengths[i]));
	return check_trailing(scan, value);
}

static bool check_purge(struct tfw_alphabet_scan *scan, struct tfw_str value)
{
	static const struct tfw_str words[] = {
		TFW_STR_INIT("get"), TFW_STR_INIT("flush"), TFW_STR_INIT("prefix"),
	};
	u32 i;

	for (i = 0; i < ARRAY_SIZE(words); i++)
		if (tfw_str_iprefix(value, words[i]))
			return check_trailing(scan, tfw_str_from(value, words[i].len));
	return check_trailing(scan, value);
}

static bool check_parts(struct tfw_alphabet_scan *scan, const struct tfw_field *f)
{
	struct tfw_str value = tfw_field_value(f);

	switch (f->id) {
	case TFW_FIELD_ACCEPT:
	case TFW_FIELD_CONNECTION:
	case TFW_FIELD_CONTENT_ENCODING:
	case TFW_FIELD_CONTENT_TYPE:
	case TFW_FIELD_TE:
	case TFW_FIELD_TRANSFER_ENCODING:
	case TFW_FIELD_UPGRADE:
		return check_tokens(scan, value);
	case TFW_FIELD_CACHE_CONTROL:
	case TFW_FIELD_KEEP_ALIVE:
	case TFW_FIELD_PRAGMA:
		return check_extensions(scan, value);
	case TFW_FIELD_COOKIE:
		return check_cookies(scan, value);
	case TFW_FIELD_DATE:
	case TFW_FIELD_IF_MODIFIED_SINCE:
	case TFW_FIELD_IF_UNMODIFIED_SINCE:
		return check_date(scan, value);
	case TFW_FIELD_FORWARDED:
		return check_forwarded(scan, value);
	case TFW_FIELD_IF_MATCH:
	case TFW_FIELD_IF_NONE_MATCH:
		return check_tags(scan, value);
	case TFW_FIELD_IF_RANGE:
		return memchr(value.data, '"', value.len) ? check_tags(scan, value) :
							    check_date(scan, value);
	case TFW_FIELD_X_FORWARDED_FOR:
		return check_nodes(scan, value);
	case TFW_FIELD_X_TEMPESTA_CACHE:
		return check_purge(scan, value);
	}
	return true;
}

static const struct tfw_byte_set *set_of(const struct tfw_alphabets *sets,
					 const struct tfw_field *f)
{
	u32 i;

	for (i = 0; i < sets->nr_named; i++)
		if (tfw_str_ieq(tfw_field_name(f), sets->named[i].name))
			return sets->named[i].set;
	return sets->values[f->id];
}

/* Dropped fields count, as they do for the parser. */
bool tfw_alphabets_hold(struct tfw_alphabet_scan *scan,
			const struct tfw_msg *request)
{
	const struct tfw_alphabets *sets = scan->sets;
	const struct tfw_field *f;

	if (request->method == TFW_METHOD_OTHER &&
	    !within(scan, sets->names, request->method_name, tfw_bad_method))
		return false;
	if (!check_target(scan, request->target) ||
	    !within(scan, sets->authority, request->authority,
		    tfw_bad_values[TFW_FIELD_HOST]))
		return false;
	if (!(request->present & sets->ids))
		return true;
	tfw_for_each_field(f, request) {
		if (!(sets->ids & BIT_ULL(f->id)))
			continue;
		if (!within(scan, sets->names, tfw_field_name(f), tfw_bad_name) ||
		    !within(scan, set_of(sets, f), tfw_field_value(f),
			    tfw_bad_values[f->id]) ||
		    !check_parts(scan, f))
			return false;
	}
	return true;
}

enum tfw_verdict __tfw_check_alphabets(struct tfw_request *request)
{
	struct tfw_alphabet_scan scan = { .sets = request->config->edits.alphabets };
	bool hold;

	scan.simd = tfw_simd_begin();
	hold = tfw_alphabets_hold(&scan, &request->client->head);
	tfw_simd_end();
	if (likely(hold))
		return TFW_PASS;
	return tfw_refuse_request(request, &(struct tfw_refusal){
		.reason = TFW_REASON_ALPHABET, .status = 400,
		.place = scan.broken->place, .value = scan.text,
		.cause = scan.cause });
}

static const struct tfw_place *directive_behind(const struct tfw_alphabets *sets,
						const char *cause)
{
	u32 id;

	if (cause == tfw_bad_target)
		return sets->parser.target;
	if (cause == tfw_bad_method || cause == tfw_bad_name || cause == tfw_bad_option)
		return sets->parser.token;
	for (id = 0; id < TFW_NR_FIELDS; id++)
		if (cause == tfw_bad_values[id])
			return sets->parser.values[id];
	return NULL;
}

/* The parser has a directive's set only where refusals are enforced. */
bool tfw_refuse_bad_byte(struct tfw_request *request)
{
	const struct tfw_alphabets *sets = request->config->edits.alphabets;
	const char *cause = request->client->error;
	const struct tfw_place *place = sets ? directive_behind(sets, cause) : NULL;

	return place && tfw_refuse_request(request, &(struct tfw_refusal){
		.reason = TFW_REASON_ALPHABET, .status = 400,
		.place = place, .cause = cause });
}
