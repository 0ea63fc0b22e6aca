/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The detector of SQL injection. It reads a value as a database would if it stood bare
 * in a query, or within each kind of quote. A reading ends at its first syntax error,
 * which for ordinary text is a token or two away.
 */
#ifndef TFW_WAF_SQL_H
#define TFW_WAF_SQL_H

#include "fw/proxy/waf/value.h"

/* Bare and in three kinds of quote, and the first three again as MySQL differs. */
#define TFW_SQL_READINGS	7

struct tfw_sql_reading {
	u32 at;
	u32 evidence;
	u8 state;
	u8 dialect;
	u8 quote;	/* that the query has around the value, or 0 */
};

struct tfw_waf_sql {
	struct tfw_sql_reading readings[TFW_SQL_READINGS];
	u32 done;	/* every reading has come this far */
	s32 fuel;	/* steps that are left to all of them */
	u8 alive;	/* a bit for each */
};

void tfw_waf_sql_init(void);
int tfw_waf_scan_sql(struct tfw_waf_sql *sql, const struct tfw_waf_value *value, u32 until);
/* A glance at its first words: whether a value could be SQL outside any quote. */
bool tfw_sql_may_be_bare(const u8 *data, const u8 *end);

#define TFW_SQL_QUOTES		(TFW_MARK('\'') | TFW_MARK('"') | TFW_MARK('`'))
#define TFW_SQL_SEPARATORS						\
	(TFW_MARK(' ') | TFW_MARK('\r') | TFW_MARK('\n') | TFW_MARK(0) | TFW_MARK_CONTROL | \
	 TFW_MARK('(') | TFW_MARK(')') | TFW_MARK('*') | TFW_MARK(';') | TFW_MARK('|'))

static inline bool tfw_waf_may_be_sql(const struct tfw_waf_value *value)
{
	const u64 lists = TFW_MARK('=') | TFW_MARK(',');

	if (value->marks & (TFW_SQL_QUOTES | TFW_SQL_SEPARATORS))
		return true;
	if (!(value->marks & (lists | TFW_MARK('-') | TFW_MARK('@'))))
		return false;
	/* What is left: @@version, 1&&1=1, 1--, and no-break spaces, which have no mark. */
	if (!tfw_is_digit(value->data[value->data[0] == '-']))
		return value->data[0] == '@';
	return value->marks & lists || value->data[value->len - 1] == '-';
}

#endif /* TFW_WAF_SQL_H */
