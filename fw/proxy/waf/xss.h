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
	u32 nr_steps;		/* calls, assignments and keywords, in all readings */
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
	bool started;
	bool has_script;
	u32 script_at;
	struct tfw_xss_tags tags;
	struct tfw_xss_script script;
	struct tfw_xss_script bare;	/* apart, lest it be judged as strictly */
};

#define TFW_XSS_QUOTES	(TFW_MARK('"') | TFW_MARK('\'') | TFW_MARK('`'))
#define TFW_XSS_CALLS	(TFW_MARK('(') | TFW_MARK('`'))
#define TFW_XSS_SPACES	(TFW_MARK(' ') | TFW_MARK('\r') | TFW_MARK('\n') | TFW_MARK_CONTROL)

void tfw_waf_xss_init(void);

static inline bool tfw_waf_may_be_xss(const struct tfw_waf_value *value)
{
	u64 marks = value->marks;

	if (marks & (TFW_MARK('<') | TFW_XSS_CALLS))
		return true;
	if (marks & TFW_MARK('=') && marks & (TFW_XSS_QUOTES | TFW_XSS_SPACES))
		return true;
	/* What is left is a URL from the first byte on, or an assignment to "location". */
	return marks & (TFW_MARK(':') | TFW_MARK('=')) &&
	       (value->data[0] <= ' ' ||
		BIT(value->data[0] % 32) & (BIT('d' % 32) | BIT('j' % 32) | BIT('l' % 32) |
					    BIT('v' % 32) | BIT('w' % 32)));
}

int tfw_waf_scan_xss(struct tfw_waf_xss *xss, const struct tfw_waf_value *value, u32 until);

#endif /* TFW_WAF_XSS_H */
