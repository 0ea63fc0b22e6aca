/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A client's request, as the filter's parts see it. The transaction owns it, and
 * calls them from its task, on its core and outside FPU sections.
 */
#ifndef TFW_REQUEST_H
#define TFW_REQUEST_H

#include "fw/proxy/route.h"
#include "fw/stream.h"

struct tfw_request {
	struct tfw_stream *client;
	const struct tfw_config *config;
	struct tfw_route route;		/* with no location until it is routed */
	struct tfw_str id;		/* empty until it is asked for */
	struct tfw_str set_cookie;	/* the sticky cookie to issue, or empty */
	struct tfw_session *session;	/* if that pins it to a server */
	bool responding;		/* the final head has gone out */
	u8 limits_judged;		/* limits.c: what is not to be reported twice */
};

/* What a part of the filter makes of a request. */
enum tfw_verdict {
	TFW_PASS,
	TFW_ANSWERED,		/* or dropped: the transaction only has to end */
	TFW_NO_MEMORY,
};

#endif /* TFW_REQUEST_H */
