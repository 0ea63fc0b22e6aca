/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Inspection for injections. Its transaction calls it from its task, outside FPU
 * sections, and again at each event while it returns TFW_PENDING.
 *
 *   waf/guard.c    policy: exceptions, holding the body, refusals
 *   waf/params.c   a body's parameters, for rules
 *   waf/scan.c     which values a request has
 *   waf/body.c     a body's format, and its bytes into a splitter
 *   waf/split*.c   a text into names and values
 *   waf/sift.c     the pass that dismisses most values
 *   waf/judge.c    a value through decode.c and the detectors (see waf/value.h)
 */
#ifndef TFW_WAF_H
#define TFW_WAF_H

#include "fw/proxy/request.h"
#include "fw/proxy/waf/scan.h"

static inline bool tfw_waf_is_on(const struct tfw_request *request)
{
	return request->route.location->waf.mode != TFW_WAF_OFF;
}

/* For a request that is routed, where inspection is on. */
enum tfw_verdict tfw_waf_inspect(struct tfw_request *request);

/* Sets request->params, under the policy of the location that the request is bound for. */
enum tfw_verdict tfw_waf_read_params(struct tfw_request *request,
				     const struct tfw_waf_policy *policy);

static inline void tfw_waf_leave(struct tfw_request *request)
{
	if (request->scan)
		tfw_waf_scan_free(request->scan);
	request->scan = NULL;
}

/* For params.c: what follows from an event other than an item or a finding. */
enum tfw_verdict tfw_waf_react(struct tfw_request *request, const struct tfw_waf_policy *policy,
			       enum tfw_waf_event event);

#endif /* TFW_WAF_H */
