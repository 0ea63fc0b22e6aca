/* SPDX-License-Identifier: GPL-2.0 */
/* The tokens of SQL, and the bytes and words that they are made of. */
#ifndef TFW_WAF_SQL_WORDS_H
#define TFW_WAF_SQL_WORDS_H

#include "fw/proxy/waf/lexicon.h"

enum tfw_sql_token {
	SQL_NAME,		/* any word that the lexicon lacks */
	SQL_INVALID,
	SQL_NUMBER,
	SQL_STRING,
	SQL_BRACKETED,		/* a name, or a subscript */
	SQL_VARIABLE,
	SQL_SETTING,		/* @@version */
	SQL_OPEN,
	SQL_CLOSE,
	SQL_BRACE,
	SQL_COMMA,
	SQL_SEMICOLON,
	SQL_DOT,
	SQL_STAR,
	SQL_SIGN,
	SQL_OPERATOR,
	SQL_COMPARISON,
	SQL_VERSIONED,		/* opens a comment that MySQL runs */

	SQL_LOGIC,
	SQL_NOT,
	SQL_LIKE,
	SQL_IN,
	SQL_IS,
	SQL_TRUTH,
	SQL_NULL,
	SQL_TYPE,
	SQL_ALL,
	SQL_SUFFIX,
	SQL_INFIX,
	SQL_AS,
	SQL_CASE,
	SQL_WHEN,
	SQL_IF,
	SQL_FUNCTION,
	SQL_INQUIRY,		/* a function that tells of the server */
	SQL_HARMFUL,
	SQL_CATALOG,
	SQL_UNION,
	SQL_SELECT,
	SQL_TOP,
	SQL_FROM,
	SQL_JOIN,
	SQL_WHERE,
	SQL_ORDER,
	SQL_BY,
	SQL_LIMIT,
	SQL_INTO,
	SQL_FILE,
	SQL_VALUES,
	SQL_WAITFOR,
	SQL_INSERT,
	SQL_UPDATE,
	SQL_SET,
	SQL_DELETE,
	SQL_DEFINE,
	SQL_OBJECT,
	SQL_EXECUTE,
	SQL_SHUTDOWN,
	SQL_VERB,

	/* Each of these is a value's last. */
	SQL_END,
	SQL_LAST_COMMENT,	/* swallows the rest of the query */
	SQL_LAST_STRING,	/* the query's own quote will close it */
	SQL_UNCLOSED,		/* nothing will */
	SQL_NR_TOKENS,

	/* The grammar sees none of the rest. */
	SQL_BLANK = SQL_NR_TOKENS,
	SQL_AMBIGUOUS,		/* the dialects differ on it */
	/* Bytes that start more than one token, or a long one. */
	SQL_LETTER,
	SQL_QUOTE,
	SQL_SPACE,
	SQL_PLUS,
	SQL_DASH,
	SQL_SLASH,
	SQL_HASH,
	SQL_ASTERISK,
	SQL_POINT,
	SQL_DIGIT,
	SQL_RELATION,
	SQL_DOUBLED,
	SQL_COLON,
	SQL_AT,
	SQL_DOLLAR,
	SQL_BRACKET,
	SQL_BACKSLASH,
	SQL_NUL,
};

struct tfw_sql_words {
	u8 starts[256];		/* the token that a byte starts */
	bool in_word[256];
	struct tfw_lexicon lexicon;
};

extern struct tfw_sql_words tfw_sql_words;

void tfw_sql_words_init(void);

#endif /* TFW_WAF_SQL_WORDS_H */
