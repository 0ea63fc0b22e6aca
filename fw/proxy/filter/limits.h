/* SPDX-License-Identifier: GPL-2.0 */
/* frang_limits. */
#ifndef TFW_LIMITS_H
#define TFW_LIMITS_H

#include "fw/proxy/request.h"

/* Whether whitelist_mark names the mark of the packet that began @request. */
static inline bool tfw_is_whitelisted(const struct tfw_request *request)
{
	return false;
}

/* Before routing; after it; at each wake-up while a body comes, and at its end. */
static inline enum tfw_verdict tfw_limit_client(struct tfw_request *request)
{
	return TFW_PASS;
}

static inline enum tfw_verdict tfw_limit_head(struct tfw_request *request)
{
	return TFW_PASS;
}

static inline enum tfw_verdict tfw_limit_body(struct tfw_request *request)
{
	return TFW_PASS;
}

static inline void tfw_limit_response(struct tfw_request *request, u16 status)
{
}

#endif /* TFW_LIMITS_H */
