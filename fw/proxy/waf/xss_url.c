// SPDX-License-Identifier: GPL-2.0
/* What a colon may start: a URL that runs, or the value of a style that does. */
#include "fw/proxy/waf/xss_parts.h"

#define NOWHERE		U32_MAX

/* Where a URL stands. */
enum site { IN_PROSE, ALONE, AFTER_EQUALS, IN_STYLE, IN_LINK };

/* Where @word starts if it ends at @at. Browsers drop control characters from a URL. */
static __always_inline u32 spelled_before(const struct tfw_waf_value *value, u32 at,
					  struct tfw_str word)
{
	while (word.len) {
		u8 c;

		if (!at)
			return NOWHERE;
		c = value->data[--at];
		if (c >= ' ' && (c | 0x20) != word.data[--word.len])
			return NOWHERE;
	}
	return at;
}

static noinline u32 script_scheme(const struct tfw_waf_value *value, u32 colon)
{
	u32 at = spelled_before(value, colon, TFW_STR("script")), start;

	if (at == NOWHERE)
		return at;
	start = spelled_before(value, at, TFW_STR("java"));
	if (start == NOWHERE)
		start = spelled_before(value, at, TFW_STR("vb"));
	if (start == NOWHERE)
		start = spelled_before(value, at, TFW_STR("live"));
	return start;
}

static enum site site_of(const struct tfw_waf_value *value, u32 url)
{
	u32 at = tfw_xss_back(value, url, TFW_XSS_SPACE | TFW_XSS_ANY_QUOTE);

	if (!at)
		return ALONE;
	switch (value->data[at - 1]) {
	case '=':
	case ';':
		return AFTER_EQUALS;
	case '(':
		if (tfw_xss_has(value, at - 4, TFW_STR("url")))
			return IN_STYLE;
		fallthrough;
	case ':':
		return tfw_xss_peek(value, at - 2) == ']' ? IN_LINK : IN_PROSE;
	case '<':
		return at == url ? IN_LINK : IN_PROSE;
	}
	return IN_PROSE;
}

static __always_inline bool is_value_of(const struct tfw_waf_value *value, u32 url,
					struct tfw_str name)
{
	u32 at = tfw_xss_back(value, url, TFW_XSS_SPACE | TFW_XSS_ANY_QUOTE);

	return tfw_xss_has(value, at - name.len, name);
}

/* Pages use these for links that go nowhere, and analytics report them. */
static bool is_idle(const struct tfw_waf_value *value, u32 code)
{
	u32 len = value->len - code - (value->data[value->len - 1] == ';');

	return len == sizeof("void(0)") - 1 && tfw_xss_has(value, code, TFW_STR("void(0)"));
}

static noinline int script_url(struct tfw_waf_xss *xss, const struct tfw_waf_value *value, u32 url,
		      u32 code)
{
	enum site site = site_of(value, url);
	bool spaced = tfw_xss_is(tfw_xss_peek(value, code), TFW_XSS_SPACE);

	if (is_idle(value, code))
		return TFW_WAF_CLEAN;
	if (tfw_xss_crowded(&xss->nr_looks, url))
		return url;
	if (site == IN_PROSE)
		return spaced ? TFW_WAF_CLEAN :
		       tfw_xss_script_enter(&xss->script, value, code, TFW_XSS_STRING);
	if (!spaced && (site >= IN_STYLE || value->marks & (TFW_XSS_CALLS | TFW_MARK('=')) ||
			tfw_xss_in_tag(xss, value, url)))
		return url;
	if (is_value_of(value, url, TFW_STR("href=")) || is_value_of(value, url, TFW_STR("src=")))
		return url;
	/* VBScript calls without brackets. */
	if (!spaced && tfw_lower(value->data[url]) == 'v')
		return url;
	/* "JavaScript: the good parts" is a URL too, but not a program. */
	return tfw_xss_script_enter(&xss->script, value, code, TFW_XSS_CODE);
}

static bool is_active_type(const struct tfw_waf_value *value, u32 subtype, bool as_image)
{
	if (tfw_xss_has(value, subtype, TFW_STR("x-")))
		subtype += 2;
	return tfw_xss_has(value, subtype, TFW_STR("html")) ||
	       tfw_xss_has(value, subtype, TFW_STR("xhtml")) ||
	       tfw_xss_has(value, subtype, TFW_STR("xml")) ||
	       tfw_xss_has(value, subtype, TFW_STR("javascript")) ||
	       tfw_xss_has(value, subtype, TFW_STR("ecmascript")) ||
	       (!as_image && tfw_xss_has(value, subtype, TFW_STR("svg")));
}

static noinline int data_url(const struct tfw_waf_value *value, u32 url, u32 type)
{
	u32 slash = tfw_xss_skip(value, type, TFW_XSS_SPACE | TFW_XSS_LETTER);
	enum site site;
	bool as_image;

	if (tfw_xss_peek(value, slash) != '/' || !(value->marks & TFW_MARK(',')))
		return TFW_WAF_CLEAN;
	site = site_of(value, url);
	/* No script runs in an image, and the "src" of other elements is refused anyway. */
	as_image = site == IN_STYLE || is_value_of(value, url, TFW_STR("src="));
	if (site != IN_PROSE && is_active_type(value, slash + 1, as_image))
		return url;
	return TFW_WAF_CLEAN;
}

/* Past the comment at @at. It gives up at a colon, from which the scan looks again. */
static u32 skip_comment(const struct tfw_waf_value *value, u32 at)
{
	for (at += 3; at < value->len && value->data[at] != ':'; at++)
		if (value->data[at] == '/' && value->data[at - 1] == '*')
			return at + 1;
	return value->len;
}

/* Old browsers drop comments and backslashes even from the middle of a word. */
static noinline bool is_expression(const struct tfw_waf_value *value, u32 at)
{
	const char *word = "expression(";

	while (*word && at < value->len) {
		u8 c = value->data[at];

		if (tfw_lower(c) == *word)
			word++;
		else if (c == '/' && tfw_xss_peek(value, at + 1) == '*')
			at = skip_comment(value, at) - 1;
		else if (c > ' ' && c != '\\')
			return false;
		at++;
	}
	return !*word;
}

static noinline bool binds_script(const struct tfw_waf_value *value, u32 colon)
{
	return (tfw_xss_has(value, colon - 8, TFW_STR("behavior")) ||
		tfw_xss_has(value, colon - 7, TFW_STR("binding"))) &&
	       tfw_xss_has(value, tfw_xss_skip(value, colon + 1, TFW_XSS_SPACE), TFW_STR("url("));
}

static noinline int scheme(struct tfw_waf_xss *xss, const struct tfw_waf_value *value, u32 at)
{
	u32 url = spelled_before(value, at, TFW_STR("data"));

	if (url != NOWHERE)
		return data_url(value, url, at + 1);
	url = script_scheme(value, at);
	return url == NOWHERE ? TFW_WAF_CLEAN : script_url(xss, value, url, at + 1);
}

static bool ends_like_scheme(const struct tfw_waf_value *value, u32 colon)
{
	u32 last;

	if (colon < sizeof(last))
		return false;
	last = get_unaligned_le32(value->data + colon - sizeof(last));
	/* A control character, which may stand anywhere in it, has neither of these bits. */
	if (~(last | last << 1) & 0x40404040)
		return true;
	last |= 0x20202020;
	return last == get_unaligned_le32("ript") || last == get_unaligned_le32("data");
}

int tfw_xss_colon(struct tfw_waf_xss *xss, const struct tfw_waf_value *value, u32 at)
{
	u32 next;
	u8 first;

	if (ends_like_scheme(value, at))
		return scheme(xss, value, at);
	if (!(value->marks & TFW_MARK('(')))
		return TFW_WAF_CLEAN;
	next = tfw_xss_skip(value, at + 1, TFW_XSS_SPACE);
	first = tfw_xss_peek(value, next) | 0x20;
	if (first == 'u' ? binds_script(value, at) :
	    (first == 'e' || first == '/') && is_expression(value, next))
		return at;
	return TFW_WAF_CLEAN;
}
