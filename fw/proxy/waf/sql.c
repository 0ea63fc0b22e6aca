// SPDX-License-Identifier: GPL-2.0
#include "fw/proxy/waf/sql.h"
#include "fw/proxy/waf/sql_grammar.h"
#include "fw/proxy/waf/sql_tokens.h"

/* Readings take turns at fixed offsets, so that a verdict is the same for any steps. */
#define TURN		512
/*
 * One reading burns at most a unit of fuel a byte, and a table of figures can be SQL in
 * both dialects. To run out, a value must be SQL in more ways still, so it is refused.
 */
#define SPARE_FUEL	8
/* From a reading to its twin in the dialect of MySQL. */
#define TWIN		4

enum outcome { GOES_ON, OVER, CONVICTED };

void tfw_waf_sql_init(void)
{
	static_assert(sizeof(struct tfw_waf_sql) <= 96);

	tfw_sql_words_init();
	tfw_sql_grammar_init();
}

/* Leaves the token at @start to be read again, once in each dialect. */
static __always_inline void split(struct tfw_waf_sql *sql, struct tfw_sql_reading *reading,
				  struct sql_cursor *c, u32 start, u8 state)
{
	struct tfw_sql_reading *twin = reading + TWIN;

	*twin = (struct tfw_sql_reading){ start, reading->evidence, state, SQL_MYSQL, c->quote };
	sql->alive |= BIT(twin - sql->readings);
	c->dialect = SQL_STANDARD;
}

static __always_inline enum outcome note(struct tfw_sql_reading *reading, u32 evidence)
{
	if (!(evidence & ~reading->evidence))
		return GOES_ON;
	reading->evidence |= evidence;
	/* Only a statement has a place for an alias. */
	if ((reading->evidence & (SAW_ALIAS | SAW_VERB)) == SAW_ALIAS)
		return OVER;
	return tfw_sql_convicts(reading->evidence) ? CONVICTED : GOES_ON;
}

static __always_inline enum outcome finish(const struct tfw_sql_reading *reading,
					   const struct tfw_waf_value *value, u8 state, u8 token,
					   const u8 *start)
{
	u32 step = tfw_sql_grammar.steps[state][token];
	u32 evidence = reading->evidence | step >> 8;

	if (!step)
		return OVER;
	if (token == SQL_LAST_STRING || token == SQL_LAST_COMMENT)
		evidence |= tfw_sql_weigh_ending(value, reading->quote, evidence, token, start);
	return tfw_sql_convicts(evidence | SAW_END) ? CONVICTED : OVER;
}

/* Finds the end of the query's string, when escapes leave it in doubt. */
static __always_inline bool leave_quote(struct tfw_waf_sql *sql, struct tfw_sql_reading *reading,
					struct sql_cursor *c)
{
	const u8 *data = c->p;
	u8 token;

	while ((token = read_string(c, c->quote)) == SQL_AMBIGUOUS) {
		split(sql, reading, c, 0, SQL_IN_QUOTE);
		c->p = data;
	}
	reading->state = SQL_AFTER_STRING;
	return token == SQL_STRING;
}

static __always_inline enum outcome read_on(struct tfw_waf_sql *sql,
					    struct tfw_sql_reading *reading,
					    const struct tfw_waf_value *value, struct sql_cursor *c)
{
	const u8 *stop = value->data + sql->done;
	u8 state = reading->state;

	while (c->p < stop) {
		const u8 *start = c->p++;
		enum outcome outcome;
		u32 step;
		u8 token;

		if (--c->fuel < 0)
			return CONVICTED;
		token = read_token(c, tfw_sql_words.starts[*start]);
		if (token == SQL_BLANK)
			continue;
		if (token == SQL_AMBIGUOUS) {
			split(sql, reading, c, start - value->data, state);
			c->p = start;
			continue;
		}
		if (token > SQL_END)
			return finish(reading, value, state, token, start);
		/* A statement that looks like prose does not excuse the next one. */
		if (token == SQL_SEMICOLON && reading->evidence & SAW_ALIAS)
			reading->evidence &= ~(SAW_ALIAS | SAW_STATEMENT);
		step = tfw_sql_grammar.steps[state][token];
		state = step;
		outcome = step ? note(reading, step >> 8) : OVER;
		if (outcome != GOES_ON)
			return outcome;
	}
	if (c->p == c->end)
		return finish(reading, value, state, SQL_END, c->end);
	reading->at = c->p - value->data;
	reading->state = state;
	reading->dialect = c->dialect;
	return GOES_ON;
}

static __always_inline int take_turn(struct tfw_waf_sql *sql, const struct tfw_waf_value *value,
				     u32 i)
{
	struct tfw_sql_reading *reading = &sql->readings[i];
	struct sql_cursor c = { value->data + reading->at, value->data + value->len, sql->fuel,
				reading->dialect, reading->quote };
	enum outcome outcome = OVER;

	if (reading->state != SQL_IN_QUOTE || leave_quote(sql, reading, &c))
		outcome = read_on(sql, reading, value, &c);
	tfw_waf_spend(value, 250 + 70 * (sql->fuel - c.fuel));
	sql->fuel = c.fuel;
	if (outcome == CONVICTED || c.fuel < 0)
		return c.quote ? find(value->data, c.end, c.quote) - value->data : 0;
	if (outcome == OVER)
		sql->alive &= ~BIT(i);
	return TFW_WAF_CLEAN;
}

static noinline int take_turns(struct tfw_waf_sql *sql, const struct tfw_waf_value *value,
			       u32 until)
{
	u32 i;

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

/*
 * Most readings would end within a few words. What follows sees that at a glance, and
 * spares them the cost of a turn.
 */
static __always_inline bool may_follow_operand(struct sql_cursor *c)
{
	u8 first;

	take(c, ' ');
	if (c->p == c->end)
		return false;
	first = tfw_sql_words.starts[*c->p++];
	if (first == SQL_SEMICOLON && c->end - c->p > 1) {
		take(c, ' ');
		first = tfw_sql_words.starts[*c->p++];
	}
	if (first == SQL_LETTER)
		return read_word(c) != SQL_NAME;
	if (first == SQL_COLON)
		return peek(c, 0) == ':' || peek(c, 0) == '=';
	return first != SQL_DIGIT;
}

/* Names and numbers, with a sign or a comma between two, prove nothing. */
bool tfw_sql_may_be_bare(const u8 *data, const u8 *end)
{
	struct sql_cursor c = { data, end };
	int operands;

	take(&c, '+');
	for (operands = 0; operands < 4 && c.p < end; operands++) {
		u8 first = tfw_sql_words.starts[*c.p++];

		if (first == SQL_DIGIT) {
			read_number(&c);
			if (peek(&c, 0) == ' ' && peek(&c, 1) == '(')
				return false;
		} else if (first != SQL_LETTER) {
			return operands || first != SQL_BRACE;
		} else if (read_word(&c) != SQL_NAME) {
			return true;
		}
		if (take(&c, ','))
			take(&c, ' ');
		else if (!take(&c, '-') && !take(&c, '/'))
			return peek(&c, 0) != '\'' && may_follow_operand(&c);
	}
	return c.p < end;
}

static __always_inline void start_in_quote(struct tfw_waf_sql *sql,
					   const struct tfw_waf_value *value, u32 i, u8 quote)
{
	struct sql_cursor c = { .end = value->data + value->len };
	struct tfw_sql_reading *reading = &sql->readings[i];

	if (!(value->marks & TFW_MARK(quote)))
		return;
	tfw_waf_spend(value, 80);
	c.p = find(value->data, c.end, quote) + 1;
	/* A backtick that ends a name follows it closely, and Markdown's follow a space. */
	if (c.p >= c.end || (quote == '`' && c.p - value->data > 1 && c.p[-2] == ' '))
		return;
	if (*c.p == quote || (c.p - value->data > 1 && c.p[-2] == '\\')) {
		reading->state = SQL_IN_QUOTE;
	} else {
		reading->state = SQL_AFTER_STRING;
		reading->at = c.p - value->data;
		if (!may_follow_operand(&c))
			return;
	}
	reading->evidence = SAW_BREAKOUT | SAW_QUOTE;
	reading->quote = quote;
	reading->dialect = quote == '`' ? SQL_MYSQL : SQL_UNDECIDED;
	sql->alive |= BIT(i);
}

static noinline void start_in_quotes(struct tfw_waf_sql *sql, const struct tfw_waf_value *value)
{
	start_in_quote(sql, value, 1, '\'');
	start_in_quote(sql, value, 2, '"');
	start_in_quote(sql, value, 3, '`');
}

int tfw_waf_scan_sql(struct tfw_waf_sql *sql, const struct tfw_waf_value *value, u32 until)
{
	if (!sql->readings[0].state) {
		sql->readings[0].state = SQL_AT_START;
		sql->fuel = 2 * value->len + SPARE_FUEL;
		sql->alive = tfw_sql_may_be_bare(value->data, value->data + value->len);
		if (value->marks & TFW_SQL_QUOTES)
			start_in_quotes(sql, value);
	}
	return sql->alive ? take_turns(sql, value, until) : TFW_WAF_CLEAN;
}
