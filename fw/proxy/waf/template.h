/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Expressions for a server's template engine, that compute or reach for its insides.
 * A mere placeholder, such as {{name}}, is none. See value.h.
 */
#ifndef TFW_WAF_TEMPLATE_H
#define TFW_WAF_TEMPLATE_H

#include "fw/proxy/waf/value.h"

struct tfw_waf_template {
	u32 at;
	u32 start;		/* of the open expression */
	u32 depth;		/* of its brackets; 0 outside one */
	u32 recent;		/* its last four tokens, the latest in the low byte */
	u8 opening, closing;
	u8 quote;
	bool lone;		/* one brace has opened it, which says little */
	bool runs;		/* once it is closed */
};

void tfw_waf_template_init(void);

static inline bool tfw_waf_may_be_template(const struct tfw_waf_value *value)
{
	const u64 directives = TFW_MARK('%') | TFW_MARK('#') | TFW_MARK('?') | TFW_MARK('=');
	const u64 calls = TFW_MARK('.') | TFW_MARK('#') | TFW_MARK('@');
	u64 marks = value->marks;

	return marks & TFW_MARK('{') || (marks & TFW_MARK('(') && marks & calls) ||
	       (marks & (TFW_MARK('<') | TFW_MARK('[')) && marks & directives) ||
	       value->data[0] == '@';
}

int tfw_waf_scan_template(struct tfw_waf_template *t, const struct tfw_waf_value *value,
			  u32 until);

#endif /* TFW_WAF_TEMPLATE_H */
