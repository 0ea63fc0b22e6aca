// SPDX-License-Identifier: GPL-2.0
/* Finds the bytes at which a value could turn into markup, a URL or a script. */
#include "fw/proxy/waf/xss_parts.h"

u16 tfw_xss_bytes[256] __read_mostly = {
	[0 ... ' ']	= TFW_XSS_SPACE,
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

static u16 stops_for(u64 marks)
{
	u16 stops = 0;

	if (marks & TFW_MARK('<'))
		stops |= TFW_XSS_LESS | TFW_XSS_COLON;
	if (marks & TFW_MARK('=') &&
	    marks & (TFW_MARK('<') | TFW_XSS_CALLS | TFW_XSS_QUOTES | TFW_XSS_SPACES))
		stops |= TFW_XSS_EQUALS | TFW_XSS_COLON;
	if (marks & TFW_XSS_QUOTES && marks & (TFW_XSS_CALLS | TFW_MARK('=')))
		stops |= TFW_XSS_ANY_QUOTE | TFW_XSS_COLON;
	if (marks & TFW_XSS_CALLS && marks & (TFW_MARK(']') | TFW_MARK('{')))
		stops |= TFW_XSS_DOLLAR | TFW_XSS_COLON;
	return stops;
}

/* Judges the value as a whole, which its first word mostly settles. */
static void start(struct tfw_waf_xss *xss, const struct tfw_waf_value *value)
{
	u32 end = tfw_xss_skip(value, 0, TFW_XSS_LETTER);

	xss->started = true;
	xss->stops = stops_for(value->marks);
	if (tfw_xss_peek(value, end) == ':' || value->data[0] == ' ' ||
	    (value->marks & TFW_MARK(':') && tfw_xss_peek(value, end) < ' '))
		xss->stops |= TFW_XSS_COLON;
	tfw_xss_script_open(&xss->bare, value, end);
}

/*
 * A string ends at its first quote. One after a backslash may or may not be that: a page
 * that escapes quotes and forgets backslashes undoes it.
 */
static int quote(struct tfw_waf_xss *xss, const struct tfw_waf_value *value, u32 at)
{
	if (tfw_xss_peek(value, at - 1) != '\\')
		xss->stops &= ~tfw_xss_bytes[value->data[at]];
	if (tfw_xss_is(tfw_xss_peek(value, at + 1), TFW_XSS_ANY_QUOTE))
		return TFW_WAF_CLEAN;
	return tfw_xss_script_unquote(&xss->script, value, at);
}

static __always_inline int judge(struct tfw_waf_xss *xss, const struct tfw_waf_value *value,
				 u32 at)
{
	u8 c = value->data[at], before = tfw_xss_peek(value, at - 1);

	if (c == '=')
		return before == c ? TFW_WAF_CLEAN : tfw_xss_attribute(xss, value, at);
	if (c == ':')
		return before == c ? TFW_WAF_CLEAN : tfw_xss_colon(xss, value, at);
	if (c == '<')
		return tfw_xss_peek(value, at + 1) == c ? TFW_WAF_CLEAN :
		       tfw_xss_tag_start(xss, value, at);
	if (c == '>')
		return tfw_xss_tag_end(xss, value, at);
	if (c == '@')
		return tfw_xss_has(value, at, TFW_STR("@im")) ? at : TFW_WAF_CLEAN;
	if (c == '$')
		return tfw_xss_peek(value, at + 1) != '{' ? TFW_WAF_CLEAN :
		       tfw_xss_script_enter(&xss->bare, value, at + 2, TFW_XSS_HOLE);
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

static int scan_stops(struct tfw_waf_xss *xss, const struct tfw_waf_value *value, u32 until)
{
	int found = TFW_WAF_CLEAN;
	size_t at;

	for (at = xss->at; (at = next_stop(value->data, at, until, xss->stops)) < until; at++) {
		found = judge(xss, value, at);
		if (found != TFW_WAF_CLEAN)
			break;
	}
	xss->at = at;
	return found;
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
	return xss->script.states | xss->bare.states ? read_scripts(xss, value, found) : found;
}
