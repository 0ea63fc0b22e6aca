/* SPDX-License-Identifier: GPL-2.0 */
/* The look-ups of Log4j and Commons Text: ${jndi:...} and its kin. See value.h. */
#ifndef TFW_WAF_JNDI_H
#define TFW_WAF_JNDI_H

#include "fw/proxy/waf/value.h"

struct tfw_waf_jndi {
	u32 at;
	u32 outer;	/* past the start of a look-up whose prefix runs into the next; or 0 */
};

void tfw_waf_jndi_init(void);

static inline bool tfw_waf_may_be_jndi(const struct tfw_waf_value *value)
{
	return !(~value->marks & (TFW_MARK('$') | TFW_MARK('{') | TFW_MARK(':')));
}

int tfw_waf_scan_jndi(struct tfw_waf_jndi *jndi, const struct tfw_waf_value *value, u32 until);

#endif /* TFW_WAF_JNDI_H */
