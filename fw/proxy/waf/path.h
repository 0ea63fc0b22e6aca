/* SPDX-License-Identifier: GPL-2.0 */
#ifndef TFW_WAF_PATH_H
#define TFW_WAF_PATH_H

#include "fw/proxy/waf/value.h"

struct tfw_waf_path {
	u32 at;
};

static inline void tfw_waf_path_init(void) {}
static inline bool tfw_waf_may_be_path(const struct tfw_waf_value *value) { return false; }
static inline int tfw_waf_scan_path(struct tfw_waf_path *s, const struct tfw_waf_value *value, u32 until) { return TFW_WAF_CLEAN; }

#endif
