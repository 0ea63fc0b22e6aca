// SPDX-License-Identifier: GPL-2.0
/*
 * Passwords and prose can be short SQL by chance, and then only their looks tell them
 * from admin'#. Longer injections are convicted whatever is decided here.
 */
#include "fw/proxy/waf/sql_grammar.h"
#include "fw/proxy/waf/sql_tokens.h"

/* Whether the text could be a login, an address or a search term. */
static bool is_plain(const u8 *p, const u8 *end, u8 or_else)
{
	/* No password is longer, so there is no need to see the rest. */
	for (end = p + min(end - p, 32L); p < end; p++)
		if (!tfw_sql_words.in_word[*p] && *p != or_else && *p != '.' && *p != '@' &&
		    *p != '-' && *p != '%')
			return false;
	return true;
}

/* Whether a comment says nothing, as in "-- -". */
static bool is_mute(const u8 *p, const u8 *end)
{
	if (end - p > 4)
		return !memcmp(p, "    ", 4);
	while (p < end && (*p <= ' ' || *p == '-' || *p == '+'))
		p++;
	return p == end;
}

/* Whether a writer would have meant @quote to open a quotation, like that of "or". */
static bool opens_quotation(const u8 *data, const u8 *quote)
{
	if (quote == data)
		return quote[1] != ' ';
	return !tfw_sql_words.in_word[quote[-1]] && quote[-1] != '%' && quote[-1] != '\\';
}

static const u8 *comment_text(const u8 *comment)
{
	return comment + 1 + (*comment == '/' || *comment == '-');
}

static bool cuts_bare(const struct tfw_waf_value *value, const u8 *comment, u32 evidence)
{
	const u8 *text = comment_text(comment), *end = value->data + value->len;

	/* Not a key on a telephone, a round price, a heading's underline or flags like 1---. */
	if (evidence == SAW_BREAKOUT)
		return *comment == '-' && comment[-1] != '.' && comment[-1] != ',' &&
		       is_mute(text, end) && (text == end || *text != '-') &&
		       !(value->marks & TFW_MARK('\n'));
	if (is_mute(text, end))
		return true;
	if (evidence & SAW_NAME)
		return false;
	return evidence & (SAW_CLAUSE | SAW_STATEMENT) ||
	       (evidence & SAW_LOGIC && comment[-1] != ' ' && *text == ' ');
}

static bool cuts_quoted(const struct tfw_waf_value *value, const u8 *quote, const u8 *comment)
{
	const u8 *data = value->data, *end = data + value->len, *text = comment_text(comment);
	bool mute = is_mute(text, end), dashes = *comment == '-', tight = comment[-1] != ' ';

	if (opens_quotation(data, quote)) {
		if (*quote == '`' || find(text, end, *quote) != end)
			return false;
		return quote == data ? mute || *text == ' ' : mute && dashes;
	}
	if (mute)
		return dashes || is_plain(data, quote, ' ');
	if (*quote == '`' || find(text, end, *quote) < end - 1)
		return false;
	if (!is_plain(data, quote, '+'))
		return dashes && tight && *text == ' ';
	return dashes || *text == ' ' || (tight && *quote == '\'' && is_plain(text, end, '_'));
}

static u32 weigh_last_string(const struct tfw_waf_value *value, const u8 *quote,
			     const u8 *string, u32 evidence)
{
	const u8 *data = value->data, *end = data + value->len;
	bool empty = string + 1 == end;

	/* '='  and  '-'  make a comparison with a column true. */
	if (value->len <= 5 && quote == data && *quote == '\'' && empty &&
	    !(evidence & SAW_NAME) && strchr("=-+*^&|", quote[1]))
		return SAW_PROOF;
	/* To MySQL a string that starts with a digit is true. */
	if (!empty && tfw_is_digit(string[1]) && evidence & SAW_LOGIC)
		return SAW_SEAL;
	if (quote == data && *quote == '\'' && tfw_is_digit(end[-1]) && string + 2 == end)
		return SAW_SEAL | SAW_INTENT;
	if (opens_quotation(data, quote) || !is_plain(string + 1, end, '_'))
		return evidence & (SAW_CALL | SAW_UNION | SAW_SUBQUERY) ? SAW_SEAL : 0;
	return SAW_SEAL | (*quote != '`' && is_plain(data, quote, ' ') ? SAW_INTENT : 0);
}

u32 tfw_sql_weigh_ending(const struct tfw_waf_value *value, u8 quote_byte, u32 evidence,
			 u8 token, const u8 *last)
{
	const u8 *data = value->data;
	const u8 *quote = quote_byte ? find(data, data + value->len, quote_byte) : NULL;
	bool cuts;

	if (token == SQL_LAST_STRING)
		return weigh_last_string(value, quote, last, evidence);
	cuts = quote ? cuts_quoted(value, quote, last) : cuts_bare(value, last, evidence);
	return SAW_SEAL | SAW_COMMENT | (cuts ? SAW_INTENT : 0);
}
