/* SPDX-License-Identifier: GPL-2.0 */
/* The tokeniser of SQL, all inline. A read_*() starts past the first byte of its token. */
#ifndef TFW_WAF_SQL_TOKENS_H
#define TFW_WAF_SQL_TOKENS_H

#include "fw/proxy/waf/sql_words.h"

/* A reading has no dialect until it meets a token on which they differ. */
enum { SQL_UNDECIDED, SQL_STANDARD, SQL_MYSQL };

struct sql_cursor {
	const u8 *p, *end;
	s32 fuel;
	u8 dialect, quote;
};

static __always_inline u8 peek(const struct sql_cursor *c, u32 ahead)
{
	return c->p + ahead < c->end ? c->p[ahead] : 0;
}

static __always_inline bool take(struct sql_cursor *c, u8 byte)
{
	if (c->p == c->end || *c->p != byte)
		return false;
	c->p++;
	return true;
}

/* The lowest bit that is set is in the first byte of @word that equals @byte. */
static __always_inline u64 match_byte(u64 word, u8 byte)
{
	const u64 each = 0x0101010101010101ULL;

	word ^= byte * each;
	return (word - each) & ~word & 0x80 * each;
}

/* The first @a or @b from @p on, or @end. */
static __always_inline const u8 *find_either(const u8 *p, const u8 *end, u8 a, u8 b)
{
	for (; end - p >= 8; p += 8) {
		u64 word = get_unaligned_le64(p);
		u64 found = match_byte(word, a) | match_byte(word, b);

		if (found)
			return p + __builtin_ctzll(found) / 8;
	}
	while (p < end && *p != a && *p != b)
		p++;
	return p;
}

static __always_inline const u8 *find(const u8 *p, const u8 *end, u8 byte)
{
	return find_either(p, end, byte, byte);
}

/* Going over many bytes one by one burns fuel too. */
static __always_inline void advance(struct sql_cursor *c, const u8 *to)
{
	c->fuel -= (to - c->p) >> 2;
	c->p = to;
}

static __always_inline void skip_word(struct sql_cursor *c)
{
	const u8 *p = c->p;

	while (p < c->end && tfw_sql_words.in_word[*p])
		p++;
	advance(c, p);
}

static __always_inline void skip_digits(struct sql_cursor *c)
{
	const u8 *p = c->p;

	while (p < c->end && tfw_is_digit(*p))
		p++;
	advance(c, p);
}

static __always_inline void skip_run(struct sql_cursor *c, u8 byte)
{
	const u8 *p = c->p;

	while (p < c->end && *p == byte)
		p++;
	advance(c, p);
}

/* As in N'text'. */
static __always_inline bool is_string_prefix(u8 letter)
{
	letter |= 0x20;
	return letter == 'b' || letter == 'e' || letter == 'n' || letter == 'q' || letter == 'x';
}

static __always_inline u8 read_word(struct sql_cursor *c)
{
	const u8 *word = c->p - 1;

	skip_word(c);
	if (c->p - word == 1)
		return peek(c, 0) == '\'' && is_string_prefix(*word) ? SQL_TYPE : SQL_NAME;
	c->fuel--;
	return tfw_lexicon_find(&tfw_sql_words.lexicon, word, c->p - word);
}

static __always_inline u8 read_hex(struct sql_cursor *c)
{
	const u8 *p = c->p + 1;

	while (p < c->end && (tfw_is_digit(*p) || (u8)((*p | 0x20) - 'a') < 6))
		p++;
	c->fuel -= (p - c->p) >> 2;
	advance(c, p);
	return SQL_NUMBER;
}

/* A word may follow with no space, as in 1e0union. */
static __always_inline u8 read_number(struct sql_cursor *c)
{
	if (c->p[-1] == '0' && ((peek(c, 0) | 0x20) == 'x' || peek(c, 0) == 'b'))
		return read_hex(c);
	skip_digits(c);
	if (take(c, '.')) {
		c->fuel--;
		skip_digits(c);
	}
	if ((peek(c, 0) | 0x20) == 'e') {
		u32 sign = peek(c, 1) == '-' || peek(c, 1) == '+';

		if (tfw_is_digit(peek(c, 1 + sign))) {
			c->fuel--;
			c->p += 1 + sign;
			skip_digits(c);
		}
	}
	return SQL_NUMBER;
}

/* Whether an odd number of backslashes, none before @from, leads up to @quote. */
static __always_inline bool is_escaped(struct sql_cursor *c, const u8 *from, const u8 *quote)
{
	const u8 *p = quote;

	while (p > from && p[-1] == '\\')
		p--;
	c->fuel -= (quote - p) >> 2;
	return (quote - p) & 1;
}

static __always_inline u8 read_string(struct sql_cursor *c, u8 quote)
{
	for (;; c->fuel--) {
		const u8 *from = c->p, *close = find(from, c->end, quote);

		if (close == c->end || c->fuel < 0) {
			c->p = c->end;
			return quote == c->quote ? SQL_LAST_STRING : SQL_UNCLOSED;
		}
		c->p = close + 1;
		if (c->dialect != SQL_STANDARD && quote != '`' && is_escaped(c, from, close)) {
			if (c->dialect == SQL_UNDECIDED)
				return SQL_AMBIGUOUS;
		} else if (!take(c, quote)) {
			return SQL_STRING;
		}
	}
}

/* PostgreSQL's $tag$text$tag$. */
static __always_inline u8 read_dollar_string(struct sql_cursor *c)
{
	int dollars;

	for (dollars = 1; dollars < 4; dollars++, c->fuel--) {
		c->p = find(c->p, c->end, '$');
		if (!take(c, '$'))
			return SQL_INVALID;
	}
	return SQL_STRING;
}

static __always_inline u8 read_bracketed(struct sql_cursor *c)
{
	c->p = find(c->p, c->end, ']');
	return take(c, ']') ? SQL_BRACKETED : SQL_INVALID;
}

static __always_inline u8 read_line_comment(struct sql_cursor *c)
{
	const u8 *from = c->p;

	if (c->dialect == SQL_MYSQL)
		c->p = find(from, c->end, '\n');
	else
		c->p = find_either(from, c->end, '\n', '\r');
	c->fuel -= 1 + ((c->p - from) >> 4);
	if (c->end - c->p <= 1)
		return SQL_LAST_COMMENT;
	if (c->dialect == SQL_UNDECIDED && *c->p == '\r' && c->p[1] != '\n')
		return SQL_AMBIGUOUS;
	return SQL_BLANK;
}

/* PostgreSQL and SQL Server let comments nest. */
static __always_inline u8 read_block_comment(struct sql_cursor *c)
{
	const u8 *first_close = NULL;
	u32 depth = 1;

	while (depth) {
		const u8 *from = c->p, *slash = find(from, c->end, '/');

		c->fuel -= 1 + ((slash - from) >> 4);
		if (slash == c->end || c->fuel < 0) {
			/* Oracle and SQLite don't. */
			c->p = first_close ?: c->end;
			c->fuel -= (slash - c->p) >> 4;
			return first_close ? SQL_BLANK : SQL_LAST_COMMENT;
		}
		c->p = slash + 1;
		if (slash > from && slash[-1] == '*') {
			first_close = first_close ?: c->p;
			depth--;
		} else if (c->dialect != SQL_MYSQL && peek(c, 0) == '*') {
			if (c->dialect == SQL_UNDECIDED)
				return SQL_AMBIGUOUS;
			c->p += peek(c, 1) != '/';
			depth += c->p > slash + 1;
		}
	}
	return SQL_BLANK;
}

static __always_inline u8 read_slash(struct sql_cursor *c)
{
	u32 mariadb;

	if (!take(c, '*'))
		return SQL_OPERATOR;
	mariadb = peek(c, 0) == 'M';
	if (peek(c, mariadb) != '!' || c->dialect == SQL_STANDARD)
		return read_block_comment(c);
	if (c->dialect == SQL_UNDECIDED)
		return SQL_AMBIGUOUS;
	c->p += mariadb + 1;
	skip_digits(c);
	return SQL_VERSIONED;
}

static __always_inline u8 read_dash(struct sql_cursor *c)
{
	if (take(c, '>')) {
		take(c, '>');
		return SQL_OPERATOR;
	}
	if (peek(c, 0) != '-')
		return SQL_SIGN;
	/* MySQL wants a space after the dashes. */
	if (peek(c, 1) <= ' ' || c->dialect == SQL_STANDARD)
		return read_line_comment(c);
	if (c->dialect == SQL_UNDECIDED)
		return SQL_AMBIGUOUS;
	if (c->p[1] == '-') {
		skip_run(c, '-');
		c->p -= 2;
	}
	return SQL_SIGN;
}

static __always_inline u8 read_hash(struct sql_cursor *c)
{
	/* To PostgreSQL it is an operator, given room for an operand and a use of it. */
	if (c->dialect == SQL_MYSQL || (c->dialect == SQL_UNDECIDED && c->end - c->p < 3))
		return read_line_comment(c);
	return c->dialect == SQL_STANDARD ? SQL_OPERATOR : SQL_AMBIGUOUS;
}

static __always_inline u8 read_relation(struct sql_cursor *c)
{
	switch (c->p[-1]) {
	case '!':
		return take(c, '=') || take(c, '<') || take(c, '>') ? SQL_COMPARISON : SQL_SIGN;
	case '~':
		return take(c, '*') ? SQL_COMPARISON : SQL_SIGN;
	case '<':
		if (take(c, '<') || take(c, '@'))
			return SQL_OPERATOR;
		take(c, '=');
		take(c, '>');
		return SQL_COMPARISON;
	case '>':
		if (take(c, '>'))
			return SQL_OPERATOR;
		fallthrough;
	default:
		take(c, '=');
		return SQL_COMPARISON;
	}
}

static __always_inline u8 read_variable(struct sql_cursor *c)
{
	if (take(c, '>'))
		return SQL_OPERATOR;
	if (take(c, '@') && tfw_sql_words.in_word[peek(c, 0)]) {
		c->p++;
		return read_word(c) == SQL_INQUIRY ? SQL_SETTING : SQL_VARIABLE;
	}
	skip_word(c);
	return SQL_VARIABLE;
}

/* Reads the token that a byte of the kind @first has started. */
static __always_inline u8 read_token(struct sql_cursor *c, u8 first)
{
	if (first == SQL_LETTER)
		return read_word(c);
	if (first < SQL_LETTER)
		return first;

	switch (first) {
	case SQL_SPACE:
		skip_run(c, ' ');
		return SQL_BLANK;
	case SQL_PLUS:
		skip_run(c, '+');
		return SQL_SIGN;
	case SQL_DIGIT:
		return read_number(c);
	case SQL_QUOTE:
		return read_string(c, c->p[-1]);
	case SQL_DASH:
		return read_dash(c);
	case SQL_SLASH:
		return read_slash(c);
	case SQL_HASH:
		return read_hash(c);
	case SQL_ASTERISK:
		return c->dialect == SQL_MYSQL && take(c, '/') ? SQL_BLANK : SQL_STAR;
	case SQL_POINT:
		return tfw_is_digit(peek(c, 0)) ? read_number(c) : SQL_DOT;
	case SQL_RELATION:
		return read_relation(c);
	case SQL_DOUBLED:
		return take(c, c->p[-1]) ? SQL_LOGIC : SQL_OPERATOR;
	case SQL_COLON:
		return take(c, ':') || take(c, '=') ? SQL_OPERATOR : SQL_INVALID;
	case SQL_AT:
		return read_variable(c);
	case SQL_DOLLAR:
		return tfw_is_digit(peek(c, 0)) ? SQL_SIGN : read_dollar_string(c);
	case SQL_BRACKET:
		return read_bracketed(c);
	case SQL_BACKSLASH:
		return take(c, 'N') ? SQL_NULL : SQL_INVALID;
	default:
		/* A driver in C stops at a NUL. */
		return c->p == c->end ? SQL_LAST_COMMENT : SQL_BLANK;
	}
}

#endif /* TFW_WAF_SQL_TOKENS_H */
