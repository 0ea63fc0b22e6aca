// SPDX-License-Identifier: GPL-2.0
#include "fw/field.h"
#include "fw/proxy/cache/key.h"

#define MAX_CODINGS	16

/* An application may split at ';' or stop at '#', and so read other parameters. */
static bool is_ignored(struct tfw_str param, const struct tfw_names *ignored)
{
	const char *equals = memchr(param.data, '=', param.len);
	u32 i, len = equals ? equals - param.data : param.len;

	for (i = 0; i < ignored->nr; i++) {
		struct tfw_str name = ignored->names[i];
		bool prefix = name.data[name.len - 1] == '*';

		name.len -= prefix;
		if ((prefix ? len >= name.len : len == name.len) &&
		    !memcmp(param.data, name.data, name.len))
			return !memchr(param.data, ';', param.len) &&
			       !memchr(param.data, '#', param.len);
	}
	return false;
}

static noinline char *put_filtered(char *to, struct tfw_str target,
				   const struct tfw_names *ignored)
{
	const char *end = target.data + target.len;
	const char *p = memchr(target.data, '?', target.len) ?: end;
	char separator = '?';

	to = tfw_str_put(to, tfw_str(target.data, p - target.data));
	while (p < end) {
		const char *next = memchr(p + 1, '&', end - p - 1) ?: end;
		struct tfw_str param = tfw_str(p + 1, next - p - 1);

		if (!is_ignored(param, ignored)) {
			*to++ = separator;
			to = tfw_str_put(to, param);
			separator = '&';
		}
		p = next;
	}
	return to;
}

int tfw_key_text(struct tfw_str *text, struct tfw_arena *arena,
		 struct tfw_str vhost, const struct tfw_msg *request,
		 const struct tfw_names *ignored_params)
{
	u32 len = vhost.len + request->authority.len + request->target.len + 2;
	char *start, *p;

	if (len > TFW_KEY_MAX)
		return -E2BIG;
	start = tfw_arena_alloc(arena, len);
	if (!start)
		return -ENOMEM;
	p = tfw_str_put(start, vhost);
	*p++ = 0;
	p = tfw_put_lower(p, request->authority);
	*p++ = 0;
	if (likely(!ignored_params->nr))
		p = tfw_str_put(p, request->target);
	else
		p = put_filtered(p, request->target, ignored_params);
	*text = tfw_str(start, p - start);
	return 0;
}

int tfw_vary(struct tfw_str *vary, struct tfw_arena *arena,
	     const struct tfw_msg *response)
{
	struct tfw_str list, name;
	const struct tfw_field *f;
	char *start, *p;
	u32 nr = 0;

	*vary = TFW_STR("");
	if (!(response->present & TFW_HAS(VARY)))
		return 0;
	start = tfw_arena_alloc(arena, tfw_msg_values_len(response, TFW_FIELD_VARY));
	if (!start)
		return -ENOMEM;
	p = start;
	tfw_for_each_field(f, response) {
		if (f->id != TFW_FIELD_VARY || f->flags & TFW_FIELD_DROPPED)
			continue;
		for (list = tfw_field_value(f); tfw_list_next(&list, &name);) {
			u32 i;

			for (i = 0; i < name.len; i++)
				if (!tfw_is_tchar(name.data[i]) || name.data[i] == '*')
					return -EPERM;
			if (tfw_str_ieq(name, TFW_STR("x-forwarded-for")) ||
			    tfw_str_ieq(name, TFW_STR("via")))
				return -EPERM;
			if (nr++ == TFW_VARY_MAX_FIELDS)
				return -E2BIG;
			p = tfw_put_lower(p, name);
			*p++ = ',';
		}
	}
	*vary = tfw_str(start, p - start);
	return 0;
}

/* Host, and the scheme that is added late, are the same for all with one key. */
static bool is_named(const struct tfw_field *f, struct tfw_str name)
{
	return tfw_str_ieq(tfw_field_name(f), name) &&
	       !(f->flags & (TFW_FIELD_DROPPED | TFW_FIELD_LATE)) &&
	       f->id != TFW_FIELD_HOST;
}

static bool is_separator(char c)
{
	return c == ',' || c == ';';
}

/* Takes case, and blanks around separators, out of a list. Returns its new end. */
static char *squeeze(char *start, const char *end)
{
	const char *p;
	char *to = start;

	for (p = start; p < end; p++) {
		if (tfw_is_blank(*p) && to > start && is_separator(to[-1]))
			continue;
		while (is_separator(*p) && to > start && tfw_is_blank(to[-1]))
			to--;
		*to++ = tfw_lower(*p);
	}
	return to;
}

static struct tfw_str plain_coding(struct tfw_str item)
{
	const char *weight = memchr(item.data, ';', item.len);
	const char *end = item.data + item.len;

	while (weight && end[-1] == '0')
		end--;
	if (weight && (tfw_str_eq(tfw_str(weight, end - weight), TFW_STR(";q=1.")) ||
		       tfw_str_eq(tfw_str(weight, item.data + item.len - weight),
				  TFW_STR(";q=1"))))
		item.len = weight - item.data;
	if (tfw_str_iprefix(item, TFW_STR("x-gzip")))
		item = tfw_str(item.data + 2, item.len - 2);
	return item;
}

static int compare(struct tfw_str a, struct tfw_str b)
{
	return a.len != b.len ? (int)(a.len - b.len) : memcmp(a.data, b.data, a.len);
}

/*
 * Sorts a squeezed Accept-Encoding and drops its repeats, by way of as much room
 * again behind it. Returns its new end.
 */
static char *sort_codings(char *start, char *end)
{
	struct tfw_str list = tfw_str(start, end - start), item;
	struct tfw_str codings[MAX_CODINGS];
	u32 i, nr = 0;
	char *p = end;

	while (tfw_list_next(&list, &item)) {
		if (nr == MAX_CODINGS)
			return end;
		item = plain_coding(item);
		for (i = nr++; i && compare(codings[i - 1], item) > 0; i--)
			codings[i] = codings[i - 1];
		codings[i] = item;
	}
	for (i = 0; i < nr; i++) {
		if (i && !compare(codings[i - 1], codings[i]))
			continue;
		if (i)
			*p++ = ',';
		p = tfw_str_put(p, codings[i]);
	}
	memmove(start, end, p - end);
	return start + (p - end);
}

/* An absent field is nothing, where an empty one is "=". LF is in no value. */
static char *put_values(char *p, struct tfw_str name, const struct tfw_msg *request)
{
	const struct tfw_field *f;
	char *start = NULL;

	tfw_for_each_field(f, request) {
		if (!is_named(f, name))
			continue;
		p = tfw_str_put(p, start ? TFW_STR(", ") : TFW_STR("="));
		start = start ?: p;
		p = tfw_str_put(p, tfw_field_value(f));
	}
	if (start && tfw_str_eq(name, TFW_STR("accept-encoding")))
		p = sort_codings(start, squeeze(start, p));
	else if (start && tfw_str_eq(name, TFW_STR("accept-language")))
		p = squeeze(start, p);
	*p++ = '\n';
	return p;
}

int tfw_variant(struct tfw_str *variant, struct tfw_arena *arena,
		struct tfw_str vary, const struct tfw_msg *request)
{
	struct tfw_str names, name;
	const struct tfw_field *f;
	char *start, *p;
	u32 len = 0;

	*variant = TFW_STR("");
	if (!vary.len)
		return 0;
	for (names = vary; tfw_list_next(&names, &name); len++)
		tfw_for_each_field(f, request)
			if (is_named(f, name))
				len += f->value_len + 2;
	if (len > TFW_VARIANT_MAX)
		return -E2BIG;
	start = tfw_arena_alloc(arena, 2 * len);
	if (!start)
		return -ENOMEM;
	for (p = start, names = vary; tfw_list_next(&names, &name);)
		p = put_values(p, name, request);
	*variant = tfw_str(start, p - start);
	return 0;
}
