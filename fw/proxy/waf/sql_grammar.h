/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The grammar of SQL as a finite automaton, that gathers evidence as it goes. It does not
 * count parentheses, since nobody knows how many the query has opened.
 */
#ifndef TFW_WAF_SQL_GRAMMAR_H
#define TFW_WAF_SQL_GRAMMAR_H

#include "fw/proxy/waf/sql_words.h"
#include "fw/proxy/waf/value.h"

/* What a reading has seen. */
enum {
	SAW_BREAKOUT	= BIT(0),	/* the end of a literal that the query expects */
	SAW_QUOTE	= BIT(1),	/* which was a string */
	SAW_NAME	= BIT(2),	/* a word that may as well be prose */
	SAW_ALIAS	= BIT(3),	/* two in a row */
	SAW_LOGIC	= BIT(4),	/* AND, OR, WHERE, WHEN */
	SAW_COMPARISON	= BIT(5),
	SAW_CALL	= BIT(6),	/* of a built-in function, or by a statement */
	SAW_HARM	= BIT(7),	/* a call that delays, leaks or reads files */
	SAW_CATALOG	= BIT(8),	/* a system table or procedure */
	SAW_CLAUSE	= BIT(9),	/* ORDER BY, LIMIT, another row of values */
	SAW_VERB	= BIT(10),	/* the first word of a statement */
	SAW_STATEMENT	= BIT(11),	/* and enough of the rest */
	SAW_UNION	= BIT(12),
	SAW_SUBQUERY	= BIT(13),	/* or a CASE */
	SAW_SEMICOLON	= BIT(14),
	SAW_STACKING	= BIT(15),	/* a statement after it */
	SAW_SUFFIX	= BIT(16),	/* as in "sleep (2).mp3" */
	SAW_PROOF	= BIT(17),	/* what needs no other evidence */
	SAW_END		= BIT(18),	/* with no syntax error */
	SAW_SEAL	= BIT(19),	/* and the query's closing quote is taken care of */
	SAW_COMMENT	= BIT(20),	/* by a comment */
	SAW_INTENT	= BIT(21),	/* in a way that is unlike prose or a password */
};

#define SQL_EVIDENCE_HALF	11

/* The states that are known outside the grammar. */
enum { SQL_ERROR, SQL_IN_QUOTE, SQL_AT_START, SQL_AFTER_STRING, SQL_MAX_STATES = 56 };

struct tfw_sql_grammar {
	/* Evidence << 8 | the next state. */
	u32 steps[SQL_MAX_STATES][64];
	/* A bit for each kind of injection that either half of the evidence agrees with. */
	u64 agrees[2][BIT(SQL_EVIDENCE_HALF)];
};

extern struct tfw_sql_grammar tfw_sql_grammar;

void tfw_sql_grammar_init(void);
/* The evidence in the comment or open string at @last, that a value ends with. */
u32 tfw_sql_weigh_ending(const struct tfw_waf_value *value, u8 quote_byte, u32 evidence,
			 u8 token, const u8 *last);

static __always_inline bool tfw_sql_convicts(u32 evidence)
{
	return tfw_sql_grammar.agrees[0][evidence % BIT(SQL_EVIDENCE_HALF)] &
	       tfw_sql_grammar.agrees[1][evidence >> SQL_EVIDENCE_HALF];
}

#endif /* TFW_WAF_SQL_GRAMMAR_H */
