/* SPDX-License-Identifier: GPL-2.0 */
/* Responses that the proxy makes itself, and the last touch to all others. */
#ifndef TFW_REPLY_H
#define TFW_REPLY_H

#include "fw/proxy/request.h"

/* The reason phrase of a status, or nothing. */
struct tfw_str tfw_reason(u16 status);

struct tfw_reply {
	u16 status;
	struct tfw_str location, content_type;	/* each is left out if empty */
	struct tfw_str body;	/* if its data is NULL, that of response_body */
	struct tfw_str id;	/* of the request, for its sender to quote; or empty */
	u32 retry_after;	/* seconds, or 0 */
	bool no_store;
};

/* Sends a whole response, or an interim one. Its strings are copied. */
void tfw_send_reply(struct tfw_request *request, const struct tfw_reply *reply);

static inline void tfw_reply(struct tfw_request *request, u16 status)
{
	tfw_send_reply(request, &(struct tfw_reply){ .status = status });
}

/* Has a client that waits for "100 Continue" send its body, for the proxy to hold. */
void tfw_ask_for_body(struct tfw_request *request);

/*
 * Every final head passes through this just before it is sent. It never sleeps
 * while the core is atomic. Returns 0 or -ENOMEM.
 */
int tfw_finish_head(struct tfw_request *request, struct tfw_msg *head);

#endif /* TFW_REPLY_H */
