/* SPDX-License-Identifier: GPL-2.0 */
/* What a value's marks, and a glance at it, say. Any context. */
#ifndef TFW_WAF_GATE_H
#define TFW_WAF_GATE_H

#include "fw/proxy/waf/header.h"
#include "fw/proxy/waf/item.h"
#include "fw/proxy/waf/jndi.h"
#include "fw/proxy/waf/path.h"
#include "fw/proxy/waf/shell.h"
#include "fw/proxy/waf/sql.h"
#include "fw/proxy/waf/template.h"
#include "fw/proxy/waf/xss.h"

/* Of all injections, only those into SQL can do with no other marks than these. */
#define TFW_WAF_MILD							\
	(TFW_MARK(' ') | TFW_MARK('.') | TFW_MARK(',') | TFW_MARK('-') | TFW_MARK('!') | \
	 TFW_MARK('?') | TFW_MARK('+') | TFW_MARK('@'))

/* The classes whose detectors have to see @value. */
static __always_inline u32 tfw_waf_suspects(const struct tfw_waf_value *value)
{
	if (value->len < TFW_WAF_SHORTEST)
		return 0;
	if (!(value->marks & ~TFW_WAF_MILD) && value->data[0] != '@')
		return (tfw_waf_may_be_sql(value) &&
			tfw_sql_may_be_bare(value->data, value->data + value->len)) << TFW_WAF_SQL;
#define X(id, name) tfw_waf_may_be_##name(value) << TFW_WAF_##id |
	return TFW_WAF_CLASSES(X) 0;
#undef X
}

/* A text that has spaces of its own has not had '+' put for them. */
static __always_inline bool tfw_waf_may_be_disguised(const struct tfw_waf_value *value)
{
	u64 escapes = value->marks & tfw_waf_escapes(TFW_WAF_DISGUISE);

	return unlikely(escapes) && value->len > TFW_WAF_SHORTEST &&
	       (escapes != TFW_MARK('+') || !(value->marks & TFW_MARK(' ')));
}

#endif /* TFW_WAF_GATE_H */
