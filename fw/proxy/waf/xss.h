/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Cross-site scripting: a value that makes a browser run something if a page repeats it
 * in its text, in an attribute, as a URL or in a script. value.h has the contract.
 */
#ifndef TFW_WAF_XSS_H
#define TFW_WAF_XSS_H

#include "fw/proxy/waf/value.h"

/* Every reading of the value as a script that has met no syntax error yet. */
struct tfw_xss_script {
	u32 at;
	u32 start;		/* of the oldest reading */
	u32 nr_looks;		/* at calls, assignments and keywords, in all readings */
	u16 states;
	u16 reopened;		/* the states of the strings that the value has left */
	u8 origins;
	bool refused;		/* for the byte at @at */
	bool acts;		/* has called or assigned */
	bool has_clause;	/* a statement may follow a bracket, as in "if (a) b" */
};

/* Every reading of it as HTML. They lag behind until someone asks where they are. */
struct tfw_xss_tags {
	u32 at;
	u16 own;		/* states in the tags that the value opens */
	u16 page;		/* states in the tag that it may stand in */
	u8 elements;		/* the kinds of its own tags that are open */
};

struct tfw_waf_xss {
	u32 at;
	u16 stops;		/* the kinds of bytes that are worth a look */
	u16 escaped;		/* the kinds of quotes seen after a backslash */
	bool started;
	bool has_script;
	u32 script_at;
	u32 nr_looks;		/* at active elements, their attributes, handlers and schemes */
	struct tfw_xss_tags tags;
	struct tfw_xss_script script;
	struct tfw_xss_script bare;	/* apart, lest it be judged as strictly */
};

#define TFW_XSS_QUOTES	(TFW_MARK('"') | TFW_MARK('\'') | TFW_MARK('`'))
#define TFW_XSS_CALLS	(TFW_MARK('(') | TFW_MARK('`'))
#define TFW_XSS_SPACES	(TFW_MARK(' ') | TFW_MARK('\r') | TFW_MARK('\n') | TFW_MARK_CONTROL)

void tfw_waf_xss_init(void);

#define TFW_XSS_BIT(letter)	BIT((letter) % 32)

/* Whether two bytes may start a scheme that runs, or the name of a global object. */
static inline bool tfw_xss_may_lead(const u8 *data)
{
	const u32 first = TFW_XSS_BIT('d') | TFW_XSS_BIT('j') | TFW_XSS_BIT('l') |
			  TFW_XSS_BIT('v') | TFW_XSS_BIT('w');
	const u32 second = TFW_XSS_BIT('a') | TFW_XSS_BIT('b') | TFW_XSS_BIT('i') |
			   TFW_XSS_BIT('o');

	return data[0] <= ' ' ||
	       (TFW_XSS_BIT(data[0]) & first && (data[1] < ' ' || TFW_XSS_BIT(data[1]) & second));
}

static inline bool tfw_waf_may_be_xss(const struct tfw_waf_value *value)
{
	u64 marks = value->marks;

	if (marks & (TFW_MARK('<') | TFW_XSS_CALLS))
		return true;
	if (marks & TFW_MARK('=') && marks & (TFW_XSS_QUOTES | TFW_XSS_SPACES))
		return true;
	/* What is left is a URL from the first byte on, or an assignment to "location". */
	return marks & (TFW_MARK(':') | TFW_MARK('=')) && tfw_xss_may_lead(value->data);
}

int tfw_waf_scan_xss(struct tfw_waf_xss *xss, const struct tfw_waf_value *value, u32 until);

#endif /* TFW_WAF_XSS_H */
