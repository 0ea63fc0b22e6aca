/* SPDX-License-Identifier: GPL-2.0 */
/*
 * frang_limits: limits.c judges a request by itself, and limits_rates.c by what
 * its client has done before. All of it runs on a core, outside FPU sections.
 */
#ifndef TFW_LIMITS_H
#define TFW_LIMITS_H

#include "fw/proxy/filter/refusal.h"

extern const struct tfw_local_limits tfw_default_limits;

bool __tfw_is_whitelisted(const struct tfw_limits_conf *conf, u32 mark);
enum tfw_verdict __tfw_limit_client(struct tfw_request *request);
enum tfw_verdict __tfw_limit_head(struct tfw_request *request);
enum tfw_verdict tfw_limit_banned(struct tfw_request *request);
void __tfw_limit_response(struct tfw_request *request, u16 status);

/* Whether whitelist_mark names the mark of @request. */
static inline bool tfw_is_whitelisted(const struct tfw_request *request)
{
	const struct tfw_limits_conf *conf = &request->config->limits;

	return conf->nr_marks &&
	       __tfw_is_whitelisted(conf, request->client->peer.mark);
}

/*
 * Counts a client's new connection, before it starts, and returns whether it may.
 * If so, the transport closes conn->client with it, unless that is NULL.
 */
bool tfw_admit_connection(struct tfw_conn *conn);

/* Whether a client may begin a TLS handshake, and whether that may be a full one. */
bool tfw_admit_handshake(const struct tfw_conn *conn);
bool tfw_admit_full_handshake(const struct tfw_conn *conn);
/* Whether the second may say no. */
bool tfw_meters_handshakes(const struct tfw_conn *conn);
void tfw_count_unfinished_handshake(const struct tfw_conn *conn);

/* While the head comes. */
enum tfw_verdict tfw_limit_pieces(struct tfw_request *request);

/* Only what counts every request, for one that is refused before routing. */
enum tfw_verdict tfw_limit_asking(struct tfw_request *request);

/* Before routing. */
static inline enum tfw_verdict tfw_limit_client(struct tfw_request *request)
{
	return request->config->limits.before_routing ?
	       __tfw_limit_client(request) : TFW_PASS;
}

/* After routing. */
static inline enum tfw_verdict tfw_limit_head(struct tfw_request *request)
{
	if (!request->route.location->limits.own &&
	    likely(request->client->head.method != TFW_METHOD_TRACE))
		return TFW_PASS;
	return __tfw_limit_head(request);
}

/* At each wake-up while a body comes, and before any of it is sent on. */
enum tfw_verdict tfw_limit_body(struct tfw_request *request);
/* The part of that which needs no route. */
enum tfw_verdict tfw_limit_body_pieces(struct tfw_request *request);

/* Before the final head of a routed request's response. Never sleeps. */
static inline void tfw_limit_response(struct tfw_request *request, u16 status)
{
	request->responding = true;
	if (request->route.location->limits.own)
		__tfw_limit_response(request, status);
}

/* A ban that came after a request was let in keeps it from learning its outcome. */
static inline enum tfw_verdict tfw_limit_lately(struct tfw_request *request)
{
	const struct tfw_local_limits *own = request->route.location->limits.own;

	if (!own || !own->statuses || request->config->blocking.only_logs ||
	    tfw_is_whitelisted(request))
		return TFW_PASS;
	return tfw_limit_banned(request);
}

/* For the Allow field of a 405. */
struct tfw_str tfw_allowed_methods(const struct tfw_request *request);

/* For limits.c. */
enum tfw_verdict tfw_limit_rate(struct tfw_request *request,
				const struct tfw_rate_limit *limit);

#endif /* TFW_LIMITS_H */
