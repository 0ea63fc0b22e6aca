// SPDX-License-Identifier: GPL-2.0
#include "fw/proxy/rules/redirect.h"

#include "fw/proxy/route.h"
#include "fw/str.h"

#define MAX_VARIABLES	7
#define HOST		TFW_STR("$host")
#define REQUEST_URI	TFW_STR("$request_uri")

/* With no data it only counts. */
struct output {
	char *data;
	u32 len;
};

static __always_inline bool skip(struct tfw_str *text, struct tfw_str start)
{
	if (!tfw_str_iprefix(*text, start))
		return false;
	*text = tfw_str(text->data + start.len, text->len - start.len);
	return true;
}

static bool starts_safely(struct tfw_str url)
{
	if (skip(&url, TFW_STR("http://")) || skip(&url, TFW_STR("https://")) ||
	    skip(&url, TFW_STR("//")))
		return url.len && url.data[0] != '/' && !skip(&url, REQUEST_URI);
	return url.data[0] == '/' || skip(&url, REQUEST_URI);
}

const char *tfw_redirect_diagnose(struct tfw_str url)
{
	struct tfw_str rest = url;
	u32 nr_variables = 0;

	if (!url.len || url.len > TFW_REDIRECT_MAX)
		return "is no URL: it must have from 1 to 16384 bytes";
	while (rest.len) {
		u8 c = rest.data[0];

		if (c <= ' ' || c == 0x7f || c == '\\')
			return "is no URL: it has a blank, a backslash or a control character";
		if (skip(&rest, HOST) || skip(&rest, REQUEST_URI))
			nr_variables++;
		else
			rest = tfw_str(rest.data + 1, rest.len - 1);
	}
	if (nr_variables > MAX_VARIABLES)
		return "has more than 7 variables";
	if (nr_variables && !starts_safely(url))
		return "would let a client choose the site: start it with http://HOST, https://HOST, / or $request_uri";
	return NULL;
}

static void put(struct output *out, char c)
{
	if (out->data)
		out->data[out->len] = c;
	out->len++;
}

static void put_escaped(struct output *out, u8 c)
{
	put(out, '%');
	put(out, "0123456789ABCDEF"[c >> 4]);
	put(out, "0123456789ABCDEF"[c & 15]);
}

/* It is never empty, or the path behind it would be taken for the host. */
static void put_host(struct output *out, struct tfw_str authority)
{
	struct tfw_str host = tfw_route_host(authority);
	bool ipv6 = host.len && host.data[0] == '[';
	u32 i;

	if (!host.len)
		put(out, '.');
	for (i = 0; i < host.len; i++) {
		u8 c = host.data[i];

		if ((c < 0x80 && isalnum(c)) || c == '.' || c == '-' || c == '_' ||
		    (ipv6 && (c == '[' || c == ':' || c == ']')))
			put(out, c);
		else
			put_escaped(out, c);
	}
}

/* To a browser "//x" names the site x, and so does "/\x". */
static void put_target(struct output *out, struct tfw_str target, bool has_slash)
{
	u32 i = 0;

	if (!has_slash)
		put(out, '/');
	if (target.data[0] != '/')
		return;
	while (i < target.len && target.data[i] == '/')
		i++;
	for (; i < target.len; i++) {
		u8 c = target.data[i];

		if (c <= ' ' || c >= 0x7f || c == '\\' || c == '"' || c == '<' ||
		    c == '>' || c == '#')
			put_escaped(out, c);
		else
			put(out, c);
	}
}

static void expand(struct output *out, struct tfw_str url,
		   const struct tfw_msg *request)
{
	bool after_target = false;

	while (url.len) {
		char c = url.data[0];

		/* One byte of output can only be the '/' that starts a path. */
		if (c == '$' && skip(&url, HOST)) {
			put_host(out, request->authority);
		} else if (c == '$' && skip(&url, REQUEST_URI)) {
			put_target(out, request->target, out->len == 1);
			after_target = true;
		} else {
			if (c != '/' || out->len != 1 || !after_target)
				put(out, c);
			url = tfw_str(url.data + 1, url.len - 1);
		}
	}
}

int tfw_redirect_expand(struct tfw_str *location, struct tfw_str url,
			const struct tfw_msg *request, struct tfw_arena *arena)
{
	struct output out = {};

	expand(&out, url, request);
	if (out.len > TFW_REDIRECT_MAX)
		return -E2BIG;
	out = (struct output){ .data = tfw_arena_alloc(arena, out.len) };
	if (!out.data)
		return -ENOMEM;
	expand(&out, url, request);
	*location = tfw_str(out.data, out.len);
	return 0;
}
