/* SPDX-License-Identifier: GPL-2.0 */
#ifndef TFW_WAF_SQL_H
#define TFW_WAF_SQL_H

#include "fw/proxy/waf/value.h"

struct tfw_waf_sql {
	u32 at;
};

static inline void tfw_waf_sql_init(void) {}
static inline bool tfw_waf_may_be_sql(const struct tfw_waf_value *value) { return false; }
static inline int tfw_waf_scan_sql(struct tfw_waf_sql *s, const struct tfw_waf_value *value, u32 until) { return TFW_WAF_CLEAN; }

#endif
