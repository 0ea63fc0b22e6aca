/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Who the client is, behind trusted_proxies. A PROXY header changes the peer of a
 * connection (proxies_accept.c), and X-Forwarded-For that of one request
 * (proxies.c). A peer that is still trusted after that is no client: nothing is
 * counted against it. All of it runs on a core, outside FPU sections.
 */
#ifndef TFW_PROXIES_H
#define TFW_PROXIES_H

#include "fw/proxy/request.h"

/* Moves @peer, which is trusted, to the client that the fields of @head name. */
void tfw_read_forwarded(struct tfw_peer *peer, const struct tfw_msg *head,
			const struct tfw_proxies_conf *conf);

enum tfw_verdict __tfw_identify_client(struct tfw_request *request);
enum tfw_verdict __tfw_pass_chain(struct tfw_request *request);

/* Once, before anything looks at the peer. Refuses a client that is blocked. */
static inline enum tfw_verdict tfw_identify_client(struct tfw_request *request)
{
	return unlikely(request->config->proxies.used) ?
	       __tfw_identify_client(request) : TFW_PASS;
}

/*
 * Gives a relayed request its X-Forwarded-For: after the filter, which judges
 * what was sent, and before the cache, whose fills know no connection.
 */
static inline enum tfw_verdict tfw_pass_chain(struct tfw_request *request)
{
	return unlikely(request->client->peer.relayed) ?
	       __tfw_pass_chain(request) : TFW_PASS;
}

/* Whether @request is a trusted proxy's own, or its client is unknown. */
static inline bool tfw_is_proxys_own(const struct tfw_request *request)
{
	return tfw_is_trusted(&request->config->proxies, &request->client->peer.remote);
}

/* Whether @request came on a connection that other clients may share. */
static inline bool tfw_shares_connection(const struct tfw_request *request)
{
	const struct tfw_proxies_conf *conf = &request->config->proxies;
	const struct tfw_conn *conn = conf->used ? tfw_stream_conn(request->client) : NULL;

	return conn && tfw_is_trusted(conf, &conn->peer.remote);
}

/* Follows tfw_clients_move(), since @config may trust other peers than the last. */
void tfw_proxies_recount(const struct tfw_config *config);

#endif /* TFW_PROXIES_H */
