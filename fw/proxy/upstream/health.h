/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Whether a server is to get requests, from how it has dealt with the last ones
 * and with its checks. These run on a core, and take the server's lock only when
 * something is amiss.
 */
#ifndef TFW_HEALTH_H
#define TFW_HEALTH_H

#include "fw/proxy/upstream.h"

extern const char *const tfw_health_names[];

/* For a server that is not up: whether a request may try it. May start a checkup. */
bool tfw_health_is_due(struct tfw_member *member, bool repeatable);

void __tfw_health_chosen(struct tfw_server *server);
void __tfw_health_connected(struct tfw_server *server);

static inline void tfw_health_chosen(struct tfw_server *server)
{
	if (unlikely(READ_ONCE(server->health) != TFW_HEALTH_UP))
		__tfw_health_chosen(server);
}

static inline void tfw_health_connected(struct tfw_server *server)
{
	if (unlikely(READ_ONCE(server->health) == TFW_HEALTH_UNREACHABLE))
		__tfw_health_connected(server);
}

void tfw_health_unreachable(struct tfw_server *server, const char *why);
/* It has not answered a request that was sent at @sent_at. */
void tfw_health_unanswered(struct tfw_server *server, u64 sent_at, const char *why);
void tfw_health_answered(const struct tfw_member *member, const struct tfw_msg *request,
			 u16 status);

/* The outcome of its check: NULL, or what was wrong. Returns the failures in a row. */
u32 tfw_health_checked(struct tfw_server *server, const char *fault);
bool tfw_check_accepts(const struct tfw_check_conf *check, u16 status);

/* Follows a change of server->member, under the lock. Off the cores. */
void tfw_health_reconfigure(struct tfw_server *server);

#endif /* TFW_HEALTH_H */
