// SPDX-License-Identifier: GPL-2.0
#include "fw/proxy/filter/refusal.h"
#include "fw/proxy/reply.h"

enum tfw_verdict tfw_refuse_request(struct tfw_request *request,
				    const struct tfw_refusal *refusal)
{
	tfw_stat_inc(CLIENT_FILTERED);
	if (refusal->status)
		tfw_send_reply(request, &(struct tfw_reply){
			.status = refusal->status, .retry_after = refusal->retry_after });
	return TFW_ANSWERED;
}

bool tfw_refuse_connection(const struct tfw_config *config,
			   const struct tfw_peer *peer,
			   const struct tfw_refusal *refusal)
{
	return true;
}
