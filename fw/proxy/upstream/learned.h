/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Sessions that origins start with cookies of their own: which server set which
 * value. All cores share one table of a fixed size, which the generations that
 * learn own. A full one forgets first those who have never come back.
 */
#ifndef TFW_LEARNED_H
#define TFW_LEARNED_H

#include "fw/proxy/upstream/sched.h"

struct tfw_learned;

/* Returns @table, or without one a new one or NULL. Both may sleep. */
struct tfw_learned *tfw_learned_get(struct tfw_learned *table);
void tfw_learned_put(struct tfw_learned *table);

/* These two are for a vhost that learns, on a core. */
void tfw_recall_session(struct tfw_route *route, const struct tfw_msg *request);
void tfw_learn_session(const struct tfw_vhost *vhost, const struct tfw_choice *choice,
		       const struct tfw_member *member, const struct tfw_msg *request,
		       const struct tfw_msg *response);

#endif /* TFW_LEARNED_H */
