/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The sticky cookie: who must show one, and what becomes of those who don't. No
 * session is stored, unless it is learned. All of it runs on a core, outside FPU sections.
 *
 *   sticky.c         a request into a verdict
 *   sticky_cookie.c  finding, checking and making a cookie
 *   sticky_issue.c   the response that carries one
 *   challenge.c      the page whose script sets one
 */
#ifndef TFW_STICKY_H
#define TFW_STICKY_H

#include "fw/proxy/request.h"

struct tfw_fetch;

enum tfw_verdict __tfw_check_cookie(struct tfw_request *request);
int __tfw_follow_server(struct tfw_request *request, const struct tfw_fetch *fetch);
int __tfw_issue_cookie(struct tfw_request *request, struct tfw_msg *head);

static inline enum tfw_verdict tfw_check_cookie(struct tfw_request *request)
{
	return request->route.location->vhost->sticky ? __tfw_check_cookie(request) :
							TFW_PASS;
}

/* Gives a session that has had to change servers a new cookie. Returns 0 or -ENOMEM. */
static inline int tfw_follow_server(struct tfw_request *request, const struct tfw_fetch *fetch)
{
	return unlikely(request->session) ? __tfw_follow_server(request, fetch) : 0;
}

/* Adds request->set_cookie, if any, and makes @head private. Returns 0 or -ENOMEM. */
static inline int tfw_issue_cookie(struct tfw_request *request, struct tfw_msg *head)
{
	return request->set_cookie.len ? __tfw_issue_cookie(request, head) : 0;
}

#endif /* TFW_STICKY_H */
