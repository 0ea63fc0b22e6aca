/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Upgrade (RFC 9110, section 7.8): passing the offer on, and after a 101 the bytes.
 * The transaction owns the tunnel, and calls these from its task.
 */
#ifndef TFW_TUNNEL_H
#define TFW_TUNNEL_H

#include "fw/proxy/request.h"

struct tfw_tunnel {
	u32 timeout;
	bool client_ended, origin_ended;	/* and the other has been told */
};

/* Gives a scrubbed request its Upgrade back, if that is safe. Returns 0 or -ENOMEM. */
int tfw_offer_upgrade(struct tfw_stream *client);
bool tfw_upgrade_was_offered(const struct tfw_msg *request, const struct tfw_msg *response);

/* Sends the client the 101 that @origin has. Returns 0 or -ENOMEM. */
int tfw_tunnel_open(struct tfw_tunnel *tunnel, struct tfw_request *request,
		    struct tfw_stream *origin);
/* Returns false once it has ended. */
bool tfw_tunnel_run(struct tfw_tunnel *tunnel, struct tfw_stream *client,
		    struct tfw_stream *origin);

#endif /* TFW_TUNNEL_H */
