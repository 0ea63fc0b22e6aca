/* SPDX-License-Identifier: GPL-2.0 */
#ifndef TFW_WAF_HEADER_H
#define TFW_WAF_HEADER_H

#include "fw/proxy/waf/value.h"

struct tfw_waf_header {
	u32 at;
};

static inline void tfw_waf_header_init(void) {}
static inline bool tfw_waf_may_be_header(const struct tfw_waf_value *value) { return false; }
static inline int tfw_waf_scan_header(struct tfw_waf_header *s, const struct tfw_waf_value *value, u32 until) { return TFW_WAF_CLEAN; }

#endif
