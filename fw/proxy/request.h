/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A client's request, as the filter's parts see it. The transaction owns it, and
 * calls them from its task, on its core and outside FPU sections.
 */
#ifndef TFW_REQUEST_H
#define TFW_REQUEST_H

#include "fw/proxy/route.h"
#include "fw/stream.h"

#define TFW_REQUEST_ID_LEN	32

enum tfw_objection { TFW_NO_OBJECTION, TFW_LET_PASS, TFW_REFUSED };

/* The request as the client wrote it, before any edit. */
struct tfw_asked {
	struct tfw_str method, target, host, referer, agent;
};

/* For logs and metrics: see watch.h. Its times stay 0 unless something shows them. */
struct tfw_account {
	u64 began_ns, asked_ns, answered_ns;
	struct tfw_addr origin;		/* the last that was tried for it */
	u16 status;
	u8 version;			/* 0 until the request's @asked is set */
	u8 cache;			/* its outcome */
	u8 objection, reason;		/* the first of the gravest kind */
};

struct tfw_request {
	struct tfw_stream *client;
	const struct tfw_config *config;
	struct tfw_route route;		/* with no location until it is routed */
	struct tfw_str id;		/* empty until it is asked for */
	struct tfw_str set_cookie;	/* the sticky cookie to issue, or empty */
	struct tfw_session *session;	/* if that pins it to a server */
	struct tfw_waf_scan *scan;	/* while it is being inspected */
	const struct tfw_param **params; /* of its body, once rules need them */
	bool responding;		/* the final head has gone out */
	u8 limits_judged;		/* limits.c: what is not to be reported twice */
	struct tfw_account account;
	struct tfw_asked asked;		/* the last: it is not zeroed */
};

/* What a part of the filter makes of a request. */
enum tfw_verdict {
	TFW_PASS,
	TFW_ANSWERED,		/* or dropped: the transaction only has to end */
	TFW_NO_MEMORY,
	TFW_PENDING,		/* only inspection takes more than one turn */
};

/* Sets request->id, unless it is set. Returns 0 or -ENOMEM. */
int tfw_need_request_id(struct tfw_request *request);

#endif /* TFW_REQUEST_H */
