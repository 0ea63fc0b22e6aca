/* SPDX-License-Identifier: GPL-2.0 */
/* Rules. */
#ifndef TFW_RULES_H
#define TFW_RULES_H

#include "fw/proxy/filter/refusal.h"

/* Sets request->route, or answers. */
static inline enum tfw_verdict tfw_apply_rules(struct tfw_request *request)
{
	int err = tfw_route(&request->route, request->config, &request->client->head,
			    &request->client->arena);

	if (err == -ENOENT)
		return tfw_refuse_request(request, &(struct tfw_refusal){
			.reason = TFW_REASON_NO_VHOST, .status = 404 });
	return err ? TFW_NO_MEMORY : TFW_PASS;
}

#endif /* TFW_RULES_H */
