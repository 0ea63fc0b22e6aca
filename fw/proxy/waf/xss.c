// SPDX-License-Identifier: GPL-2.0
/* Finds the bytes at which a value could turn into markup, a URL or a script. */
#include "fw/proxy/waf/xss_parts.h"

u16 tfw_xss_bytes[256] __read_mostly = {
	[0 ... ' ' - 1]	= TFW_XSS_SPACE | TFW_XSS_CONTROL,
	[' ']		= TFW_XSS_SPACE,
	['0' ... '9']	= TFW_XSS_WORD,
	['A' ... 'Z']	= TFW_XSS_WORD | TFW_XSS_LETTER,
	['a' ... 'z']	= TFW_XSS_WORD | TFW_XSS_LETTER,
	['_']		= TFW_XSS_WORD,
	['$']		= TFW_XSS_WORD | TFW_XSS_DOLLAR,
	['<']		= TFW_XSS_LESS,
	['=']		= TFW_XSS_EQUALS,
	['>']		= TFW_XSS_GREATER,
	[':']		= TFW_XSS_COLON,
	['\'']		= TFW_XSS_APOSTROPHE,
	['"']		= TFW_XSS_QUOTE,
	['`']		= TFW_XSS_BACKTICK,
	['@']		= TFW_XSS_AT,
	['/']		= TFW_XSS_SLASH,
};

void tfw_waf_xss_init(void)
{
	tfw_xss_html_init();
	tfw_xss_script_init();
}

static u16 quotes_in(u64 marks)
{
	return (marks & TFW_MARK('\'') ? TFW_XSS_APOSTROPHE : 0) |
	       (marks & TFW_MARK('"') ? TFW_XSS_QUOTE : 0) |
	       (marks & TFW_MARK('`') ? TFW_XSS_BACKTICK : 0);
}

static u16 stops_for(u64 marks)
{
	u16 stops = 0;

	if (marks & TFW_MARK('<'))
		stops |= TFW_XSS_LESS;
	if (marks & TFW_MARK('=') &&
	    marks & (TFW_MARK('<') | TFW_XSS_CALLS | TFW_XSS_QUOTES | TFW_XSS_SPACES))
		stops |= TFW_XSS_EQUALS;
	if (marks & TFW_XSS_QUOTES && marks & (TFW_XSS_CALLS | TFW_MARK('=')))
		stops |= quotes_in(marks);
	if (marks & TFW_MARK('$') && marks & TFW_XSS_CALLS)
		stops |= TFW_XSS_DOLLAR;
	return stops;
}

static void start(struct tfw_waf_xss *xss, const struct tfw_waf_value *value)
{
	u32 end = tfw_xss_skip(value, 0, TFW_XSS_LETTER);

	xss->started = true;
	xss->stops = stops_for(value->marks);
	if (value->marks & TFW_MARK(':') &&
	    (xss->stops || value->marks & TFW_MARK(']') || !end ||
	     tfw_xss_is(tfw_xss_peek(value, end), TFW_XSS_COLON | TFW_XSS_CONTROL)))
		xss->stops |= TFW_XSS_COLON;
	if (tfw_xss_peek(value, end) != ' ' || end <= sizeof("new") - 1)
		tfw_xss_script_open(&xss->bare, value, end);
}

/*
 * A string ends at its first quote. If that has a backslash it still may, in a page that
 * escapes quotes and forgets backslashes; or else the first that has none does.
 */
static noinline int quote(struct tfw_waf_xss *xss, const struct tfw_waf_value *value, u32 at)
{
	u16 kind = tfw_xss_bytes[value->data[at]];
	u8 next = tfw_xss_peek(value, at + 1);

	if (tfw_xss_peek(value, at - 1) == '\\')
		xss->escaped |= kind;
	else
		xss->stops &= ~kind;
	/* The only words that may follow are "in" and "instanceof". */
	if (next != 'i' && tfw_xss_is(next, TFW_XSS_ANY_QUOTE | TFW_XSS_WORD))
		return TFW_WAF_CLEAN;
	return tfw_xss_script_unquote(&xss->script, value, at);
}

static noinline int hole(struct tfw_waf_xss *xss, const struct tfw_waf_value *value, u32 at)
{
	u32 name = tfw_xss_skip(value, at + 2, TFW_XSS_SPACE);
	u32 end = tfw_xss_skip(value, name, TFW_XSS_LETTER);
	u8 next = tfw_xss_peek(value, end);

	if (end - name < sizeof("top") - 1 ||
	    (next != '(' && next != '`' && next != '.' && next != '['))
		return TFW_WAF_CLEAN;
	return tfw_xss_script_enter(&xss->bare, value, at + 2, TFW_XSS_HOLE);
}

/* No active attribute has a name of under three letters. */
static __always_inline bool may_end_attribute(const u8 *data, size_t at)
{
	const u16 ends = TFW_XSS_EQUALS | TFW_XSS_LESS | TFW_XSS_COLON;

	if (at < 3 || tfw_xss_is(data[at - 1], ends))
		return false;
	if (tfw_xss_is(data[at - 1], TFW_XSS_LETTER))
		return tfw_xss_is(data[at - 2], TFW_XSS_LETTER) &&
		       tfw_xss_is(data[at - 3], TFW_XSS_LETTER);
	return !tfw_xss_is(data[at - 2], ends) && !tfw_xss_is(data[at - 3], ends);
}

/* Nor has a scheme, or a property of a style, one of under four. */
static __always_inline bool may_end_scheme(const u8 *data, size_t at)
{
	const u16 inside = TFW_XSS_LETTER | TFW_XSS_CONTROL;

	return at > 2 && tfw_xss_is(data[at - 2], inside) &&
	       tfw_xss_is(data[at - 1], inside | TFW_XSS_SPACE) && tfw_xss_is(data[at - 3], inside);
}

static __always_inline bool may_start_tag(const u8 *data, size_t at, size_t len)
{
	const u16 ends = TFW_XSS_LESS | TFW_XSS_GREATER | TFW_XSS_EQUALS;

	return at + 3 < len && !tfw_xss_is(data[at + 2], ends) &&
	       !tfw_xss_is(data[at + 1], ends | TFW_XSS_COLON) && !tfw_xss_is(data[at + 3], ends);
}

static __always_inline bool may_start_hole(const u8 *data, size_t at, size_t len)
{
	return at + 3 < len && data[at + 1] == '{' && data[at + 2] != '$' && data[at + 3] != '$';
}

static __always_inline int judge(struct tfw_waf_xss *xss, const struct tfw_waf_value *value,
				 const u8 *data, size_t at)
{
	u8 c = data[at];

	if (c == '=')
		return may_end_attribute(data, at) ? tfw_xss_attribute(xss, value, at) :
						     TFW_WAF_CLEAN;
	if (c == ':')
		return may_end_scheme(data, at) ? tfw_xss_colon(xss, value, at) : TFW_WAF_CLEAN;
	if (c == '<')
		return may_start_tag(data, at, value->len) ? tfw_xss_tag_start(xss, value, at) :
							     TFW_WAF_CLEAN;
	if (c == '$')
		return may_start_hole(data, at, value->len) ? hole(xss, value, at) : TFW_WAF_CLEAN;
	if (c == '@')
		return tfw_xss_has(value, at, TFW_STR("@im")) ? at : TFW_WAF_CLEAN;
	if (c == '>')
		return tfw_xss_tag_end(xss, value, at);
	if (tfw_xss_is(c, xss->escaped) && data[at - 1] == '\\')
		return TFW_WAF_CLEAN;
	return quote(xss, value, at);
}

static __always_inline size_t next_stop(const u8 *data, size_t at, size_t until, u16 stops)
{
	for (; at + 4 <= until; at += 4) {
		if (tfw_xss_is(data[at], stops))
			return at;
		if (tfw_xss_is(data[at + 1], stops))
			return at + 1;
		if (tfw_xss_is(data[at + 2], stops))
			return at + 2;
		if (tfw_xss_is(data[at + 3], stops))
			return at + 3;
	}
	while (at < until && !tfw_xss_is(data[at], stops))
		at++;
	return at;
}

static noinline int scan_stops(struct tfw_waf_xss *xss, const struct tfw_waf_value *value,
			       u32 until)
{
	const u8 *data = value->data;
	size_t at;

	for (at = xss->at; xss->stops; at++) {
		int found;

		at = next_stop(data, at, until, xss->stops);
		if (at >= until)
			break;
		tfw_waf_spend(value, 70);
		found = judge(xss, value, data, at);
		if (found != TFW_WAF_CLEAN) {
			xss->at = at;
			return found;
		}
	}
	xss->at = until;
	return TFW_WAF_CLEAN;
}

/* Scripts are read late, so the verdict that counts is the one that fell at the first byte. */
static noinline int read_scripts(struct tfw_waf_xss *xss, const struct tfw_waf_value *value,
				 int found)
{
	tfw_xss_script_read(&xss->script, value, xss->at);
	tfw_xss_script_read(&xss->bare, value, xss->at);
	if (xss->script.refused && (!xss->bare.refused || xss->script.at <= xss->bare.at))
		return xss->script.start;
	if (xss->bare.refused)
		return xss->bare.start;
	if (found != TFW_WAF_CLEAN || xss->at < value->len)
		return found;
	found = tfw_xss_script_end(&xss->script, value);
	return found == TFW_WAF_CLEAN ? tfw_xss_script_end(&xss->bare, value) : found;
}

int tfw_waf_scan_xss(struct tfw_waf_xss *xss, const struct tfw_waf_value *value, u32 until)
{
	int found = TFW_WAF_CLEAN;

	if (!xss->started)
		start(xss, value);
	if (xss->stops)
		found = scan_stops(xss, value, until);
	else
		xss->at = until;
	if (xss->script.origins | xss->bare.origins)
		return read_scripts(xss, value, found);
	return found;
}
