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
	['/']		= TFW_XSS_SLASH,
};

void tfw_waf_xss_init(void)
{
	tfw_xss_html_init();
	tfw_xss_script_init();
}

static u8 stops_for(u64 marks)
{
	u8 stops = 0;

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
static int start(struct tfw_waf_xss *xss, const struct tfw_waf_value *value)
{
	u32 end = tfw_xss_skip(value, 0, TFW_XSS_LETTER);

	xss->started = true;
	xss->stops = stops_for(value->marks);
	if (tfw_xss_peek(value, end) == ':' || value->data[0] == ' ' ||
	    (value->marks & TFW_MARK(':') && tfw_xss_peek(value, end) < ' '))
		xss->stops |= TFW_XSS_COLON;
	if (!tfw_xss_script_may_open(value, end))
		return TFW_WAF_CLEAN;
	return tfw_xss_script_enter(&xss->script, value, 0, TFW_XSS_BARE);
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

/* Shells and templates have "${" too, so it is no reason to expect a script. */
static int dollar(struct tfw_waf_xss *xss, const struct tfw_waf_value *value, u32 at)
{
	return tfw_xss_script_enter(&xss->script, value, at + 2, TFW_XSS_BARE);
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
	if (c == '$')
		return tfw_xss_peek(value, at + 1) != '{' ? TFW_WAF_CLEAN : dollar(xss, value, at);
	return quote(xss, value, at);
}

static __always_inline size_t next_stop(const u8 *data, size_t at, size_t until, u8 stops)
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
	size_t at = xss->at;

	for (; (at = next_stop(value->data, at, until, xss->stops)) < until; at++) {
		int found = judge(xss, value, at), earlier;

		if (found == TFW_WAF_CLEAN)
			continue;
		/* With smaller steps, the script would have been read this far. */
		earlier = tfw_xss_script_read(&xss->script, value, at);
		return earlier == TFW_WAF_CLEAN ? found : earlier;
	}
	xss->at = at;
	return TFW_WAF_CLEAN;
}

int tfw_waf_scan_xss(struct tfw_waf_xss *xss, const struct tfw_waf_value *value, u32 until)
{
	int found = xss->started ? TFW_WAF_CLEAN : start(xss, value);

	if (found == TFW_WAF_CLEAN && xss->stops)
		found = scan_stops(xss, value, until);
	if (found != TFW_WAF_CLEAN || !xss->script.states)
		return found;
	found = tfw_xss_script_read(&xss->script, value, until);
	if (found != TFW_WAF_CLEAN || until < value->len)
		return found;
	return tfw_xss_script_end(&xss->script, value);
}
