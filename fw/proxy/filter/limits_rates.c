// SPDX-License-Identifier: GPL-2.0
#include "fw/proxy/filter/limits.h"
#include "fw/proxy/filter/proxies.h"
#include "fw/proxy/generation.h"

bool tfw_admit_connection(struct tfw_conn *conn)
{
	const struct tfw_config *config = tfw_core()->generation->config;
	const struct tfw_limits_conf *conf = &config->limits;
	struct tfw_refusal refusal = {};

	if (!conf->clients || tfw_is_trusted(&config->proxies, &conn->peer.remote))
		return true;
	conn->client = tfw_client_open(conf->clients, &conn->peer.remote);
	if (__tfw_is_whitelisted(conf, conn->peer.mark))
		return true;

	switch (tfw_client_admit(conn->client, &conf->connections.meter,
				 conf->open_connections.value)) {
	case TFW_EXCESS_NONE:
		return true;
	case TFW_EXCESS_RATE:
		refusal.reason = TFW_REASON_CONNECTION_RATE;
		refusal.place = &conf->connections.rate_place;
		break;
	case TFW_EXCESS_BURST:
		refusal.reason = TFW_REASON_CONNECTION_BURST;
		refusal.place = &conf->connections.burst_place;
		break;
	case TFW_EXCESS_OPEN:
		refusal.reason = TFW_REASON_CONNECTIONS;
		refusal.place = &conf->open_connections.place;
	}
	if (!tfw_refuse_connection(config, &conn->peer, &refusal))
		return true;
	tfw_client_close(conn->client);
	conn->client = NULL;
	return false;
}

enum tfw_verdict tfw_limit_rate(struct tfw_request *request,
				const struct tfw_rate_limit *limit)
{
	enum tfw_excess excess;
	bool burst;
	u32 wait;

	if ((!limit->meter.rate && !limit->meter.burst) || tfw_is_proxys_own(request))
		return TFW_PASS;
	excess = tfw_clients_count(request->config->limits.clients,
				   &request->client->peer.remote, &limit->meter,
				   &wait);
	if (likely(!excess))
		return TFW_PASS;
	burst = excess == TFW_EXCESS_BURST;
	return tfw_refuse_request(request, &(struct tfw_refusal){
		.reason = burst ? TFW_REASON_REQUEST_BURST : TFW_REASON_REQUEST_RATE,
		.place = burst ? &limit->burst_place : &limit->rate_place,
		.status = 429, .retry_after = DIV_ROUND_UP(wait, 1000),
	});
}

enum tfw_verdict tfw_limit_banned(struct tfw_request *request)
{
	const struct tfw_limits_conf *conf = &request->config->limits;
	const struct tfw_status_limit *limit;
	u64 id;

	if (!conf->status_limits.nr_items || tfw_is_proxys_own(request))
		return TFW_PASS;
	id = tfw_clients_banned(conf->clients, &request->client->peer.remote);
	if (likely(!id))
		return TFW_PASS;
	/* A reload that takes the directive away lifts its bans. */
	limit = tfw_dict_find(&conf->status_limits,
			      tfw_str((const char *)&id, sizeof(id)));
	if (!limit) {
		tfw_clients_lift_ban(conf->clients, &request->client->peer.remote);
		return TFW_PASS;
	}
	return tfw_refuse_request(request, &(struct tfw_refusal){
		.reason = TFW_REASON_RESP_CODE, .status = 403, .place = &limit->place,
	});
}

void __tfw_limit_response(struct tfw_request *request, u16 status)
{
	const struct tfw_status_limit *limit =
		request->route.location->limits.own->statuses;

	if (limit && status < TFW_STATUS_END && test_bit(status, limit->statuses) &&
	    !tfw_is_whitelisted(request) && !tfw_is_proxys_own(request))
		tfw_clients_strike(request->config->limits.clients,
				   &request->client->peer.remote, &limit->meter);
}
