// SPDX-License-Identifier: GPL-2.0
#include "fw/proxy/waf/sql.h"
#include "fw/proxy/waf/sql_grammar.h"
#include "fw/proxy/waf/sql_tokens.h"

/* Readings take turns at fixed offsets, so that a verdict is the same for any steps. */
#define TURN		512
/*
 * One reading burns at most a unit of fuel a byte. To run out, a value must be SQL in
 * several ways at once, which no honest one is, so it is refused.
 */
#define SPARE_FUEL	8
/* From a reading to its twin in the dialect of MySQL. */
#define TWIN		4

enum outcome { GOES_ON, ENDED, CONVICTED };

void tfw_waf_sql_init(void)
{
	static_assert(sizeof(struct tfw_waf_sql) <= 96);

	tfw_sql_words_init();
	tfw_sql_grammar_init();
}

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
	for (end = p + min(end - p, 16L); p < end; p++)
		if (*p > ' ' && *p != '-' && *p != '+')
			return false;
	return true;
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

	/* Not a key on a telephone, a round price or a heading's underline. */
	if (evidence == SAW_BREAKOUT)
		return *comment == '-' && comment[-1] != '.' && comment[-1] != ',' &&
		       end - text <= 2 && is_mute(text, end) && !(value->marks & TFW_MARK('\n'));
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
	if (quote == data && empty && *quote == '\'' && !(evidence & SAW_NAME) &&
	    strchr("=-+*^&|", quote[1]))
		return SAW_PROOF;
	/* To MySQL a string that starts with a digit is true. */
	if (opens_quotation(data, quote) && (empty || !tfw_is_digit(string[1])))
		return evidence & (SAW_CALL | SAW_UNION | SAW_SUBQUERY) ? SAW_SEAL : 0;
	return SAW_SEAL | (*quote != '`' && is_plain(data, quote, ' ') ? SAW_INTENT : 0);
}

/*
 * The evidence in how a value ends, with the token at @last. Passwords and prose can be
 * short SQL by chance, and only their looks tell them from admin'#.
 */
static noinline u32 weigh_end(const struct tfw_waf_value *value, const u8 *quote, u32 evidence,
			      u8 token, const u8 *last)
{
	bool cuts;

	if (token == SQL_LAST_STRING)
		return weigh_last_string(value, quote, last, evidence);
	cuts = quote ? cuts_quoted(value, quote, last) : cuts_bare(value, last, evidence);
	return SAW_SEAL | SAW_COMMENT | (cuts ? SAW_INTENT : 0);
}

static const u8 *first_quote(const struct tfw_waf_value *value, u8 quote)
{
	return quote ? find(value->data, value->data + value->len, quote) : NULL;
}

/* Leaves the token at @at to be read again, once in each dialect. */
static __always_inline void split(struct tfw_waf_sql *sql, struct tfw_sql_reading *reading,
				  u32 at, u8 state)
{
	reading[TWIN] = (struct tfw_sql_reading){ at, reading->evidence, state, SQL_MYSQL,
						  reading->quote };
	sql->alive |= BIT(reading + TWIN - sql->readings);
}

static __always_inline enum outcome read_on(struct tfw_waf_sql *sql,
					    struct tfw_sql_reading *reading,
					    const struct tfw_waf_value *value,
					    struct sql_cursor *c, const u8 *stop)
{
	u32 state = reading->state, step;
	const u8 *start;
	u8 token;

	while (state == SQL_IN_QUOTE) {
		token = read_string(c, c->quote);
		if (token == SQL_STRING) {
			state = SQL_AFTER_STRING;
		} else if (token == SQL_AMBIGUOUS) {
			split(sql, reading, 0, state);
			c->dialect = SQL_STANDARD;
			c->p = value->data;
		} else {
			return ENDED;
		}
	}

	for (;;) {
		start = c->p;
		if (likely(start < stop)) {
			token = tfw_sql_words.starts[*c->p++];
			if (--c->fuel < 0)
				return CONVICTED;
			token = read_token(c, token);
		} else if (start == c->end) {
			token = SQL_END;
		} else {
			break;
		}
		if (token >= SQL_END) {
			if (token == SQL_BLANK)
				continue;
			if (token != SQL_AMBIGUOUS)
				goto last_token;
			split(sql, reading, start - value->data, state);
			c->dialect = SQL_STANDARD;
			c->p = start;
			continue;
		}

		step = tfw_sql_grammar.steps[state][token];
		state = (u8)step;
		if (state == SQL_ERROR)
			return ENDED;
		if (step >> 8 & ~reading->evidence) {
			reading->evidence |= step >> 8;
			/* Only a statement has a place for an alias. */
			if ((reading->evidence & (SAW_ALIAS | SAW_VERB)) == SAW_ALIAS)
				return ENDED;
			if (tfw_sql_convicts(reading->evidence))
				return CONVICTED;
		}
	}
	reading->at = c->p - value->data;
	reading->state = state;
	reading->dialect = c->dialect;
	return GOES_ON;

last_token:
	step = tfw_sql_grammar.steps[state][token];
	if (!step)
		return ENDED;
	step = reading->evidence | step >> 8;
	if (token == SQL_LAST_STRING || token == SQL_LAST_COMMENT)
		step |= weigh_end(value, first_quote(value, c->quote), step, token, start);
	return tfw_sql_convicts(step | SAW_END) ? CONVICTED : ENDED;
}

static __always_inline void start_in_quote(struct tfw_waf_sql *sql, u64 marks, u32 i, u8 quote)
{
	if (!(marks & TFW_MARK(quote)))
		return;
	sql->readings[i].state = SQL_IN_QUOTE;
	sql->readings[i].evidence = SAW_BREAKOUT | SAW_QUOTE;
	sql->readings[i].quote = quote;
	sql->readings[i].dialect = quote == '`' ? SQL_MYSQL : SQL_UNDECIDED;
	sql->alive |= BIT(i);
}

static __always_inline void start_readings(struct tfw_waf_sql *sql,
					   const struct tfw_waf_value *value)
{
	sql->fuel = value->len + SPARE_FUEL;
	sql->readings[0].state = SQL_AT_START;
	sql->alive = BIT(0);
	start_in_quote(sql, value->marks, 1, '\'');
	start_in_quote(sql, value->marks, 2, '"');
	start_in_quote(sql, value->marks, 3, '`');
}

static noinline int take_turn(struct tfw_waf_sql *sql, const struct tfw_waf_value *value, u32 i)
{
	struct tfw_sql_reading *reading = &sql->readings[i];
	struct sql_cursor c = { value->data + reading->at, value->data + value->len, sql->fuel,
				reading->dialect, reading->quote };
	enum outcome outcome = read_on(sql, reading, value, &c, value->data + sql->done);

	sql->fuel = c.fuel;
	if (outcome == CONVICTED || c.fuel < 0)
		return c.quote ? find(value->data, c.end, c.quote) - value->data : 0;
	if (outcome == ENDED)
		sql->alive &= ~BIT(i);
	return TFW_WAF_CLEAN;
}

int tfw_waf_scan_sql(struct tfw_waf_sql *sql, const struct tfw_waf_value *value, u32 until)
{
	u32 i;

	if (!sql->done)
		start_readings(sql, value);
	while (sql->alive && sql->done < until) {
		sql->done = min(sql->done + TURN, value->len);
		for (i = 0; sql->alive >> i; i++) {
			int at;

			i += __builtin_ctz(sql->alive >> i);
			at = take_turn(sql, value, i);
			if (at != TFW_WAF_CLEAN)
				return at;
		}
	}
	return TFW_WAF_CLEAN;
}
