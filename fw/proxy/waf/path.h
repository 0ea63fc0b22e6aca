/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Path traversal, and reads of system files and secrets, in a value that is itself a
 * path or a URL. value.h has the contract.
 */
#ifndef TFW_WAF_PATH_H
#define TFW_WAF_PATH_H

#include "fw/proxy/waf/value.h"

struct tfw_waf_path {
	u32 pos;
	u32 climbs;
	u32 first_climb;
	u32 last_climb;		/* where it ends */
	bool is_disguised;
};

#define TFW_PATH_SLASHES	(TFW_MARK('/') | TFW_MARK('\\'))

void tfw_waf_path_init(void);
int tfw_waf_scan_path(struct tfw_waf_path *path, const struct tfw_waf_value *value, u32 until);

static inline bool tfw_waf_may_be_path(const struct tfw_waf_value *value)
{
	return value->marks & (TFW_PATH_SLASHES | TFW_MARK(0));
}

#endif /* TFW_WAF_PATH_H */
