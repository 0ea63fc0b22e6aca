// SPDX-License-Identifier: GPL-2.0
/* The limits on a client's TLS handshakes. */
#include "fw/proxy/filter/limits.h"
#include "fw/proxy/generation.h"

static const struct tfw_config *running(void)
{
	return tfw_core()->generation->config;
}

static bool applies(const struct tfw_rate_limit *limit, const struct tfw_conn *conn)
{
	return (limit->meter.rate || limit->meter.burst) &&
	       !tfw_is_trusted(&running()->proxies, &conn->peer.remote) &&
	       !__tfw_is_whitelisted(&running()->limits, conn->peer.mark);
}

static bool refuse(const struct tfw_conn *conn, enum tfw_reason reason,
		   const struct tfw_place *place)
{
	return tfw_refuse_connection(running(), &conn->peer,
				     &(struct tfw_refusal){ .reason = reason, .place = place });
}

static enum tfw_excess count(const struct tfw_rate_limit *limit, const struct tfw_conn *conn)
{
	u32 wait;

	if (!applies(limit, conn))
		return TFW_EXCESS_NONE;
	return tfw_clients_count(running()->limits.clients, &conn->peer.remote, &limit->meter,
				 &wait);
}

bool tfw_admit_handshake(const struct tfw_conn *conn)
{
	const struct tfw_limits_conf *conf = &running()->limits;

	return !applies(&conf->unfinished, conn) ||
	       !tfw_clients_at_limit(conf->clients, &conn->peer.remote, &conf->unfinished.meter) ||
	       !refuse(conn, TFW_REASON_TLS_INCOMPLETE, &conf->unfinished.rate_place);
}

bool tfw_meters_handshakes(const struct tfw_conn *conn)
{
	return applies(&running()->limits.handshakes, conn);
}

bool tfw_admit_full_handshake(const struct tfw_conn *conn)
{
	const struct tfw_rate_limit *limit = &running()->limits.handshakes;

	switch (count(limit, conn)) {
	case TFW_EXCESS_RATE:
		return !refuse(conn, TFW_REASON_TLS_RATE, &limit->rate_place);
	case TFW_EXCESS_BURST:
		return !refuse(conn, TFW_REASON_TLS_BURST, &limit->burst_place);
	default:
		return true;
	}
}

void tfw_count_unfinished_handshake(const struct tfw_conn *conn)
{
	count(&running()->limits.unfinished, conn);
}
