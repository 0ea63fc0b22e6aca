/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What a proxy changes in a head that it passes on (RFC 9110, section 7.6).
 * Each edits the head that @stream received, and returns 0 or -ENOMEM.
 */
#ifndef TFW_FORWARD_H
#define TFW_FORWARD_H

#include "fw/proxy/filter/edits_conf.h"
#include "fw/stream.h"

/* Leaves a request as an origin would see it, less what the proxy adds. */
int tfw_forward_scrub(struct tfw_stream *client);
/*
 * Adds X-Forwarded-For, as one field that ends in @hop, to a relayed request:
 * tfw_forward_request() will not. With @trusted, what @hop sent goes before it.
 */
int tfw_forward_chain(struct tfw_stream *client, const struct tfw_addr *hop,
		      bool trusted);
int tfw_forward_request(struct tfw_stream *client,
			const struct tfw_location_edits *edits);
int tfw_forward_response(struct tfw_stream *origin,
			 const struct tfw_location_edits *edits);

#endif /* TFW_FORWARD_H */
