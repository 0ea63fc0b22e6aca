/* SPDX-License-Identifier: GPL-2.0 */
/* Which server gets a request. The caller owns the choice. On a core. */
#ifndef TFW_SCHED_H
#define TFW_SCHED_H

#include "fw/proxy/route.h"
#include "fw/proxy/upstream.h"

struct tfw_choice {
	struct tfw_group *groups[2];	/* the second is the backup, or NULL */
	u64 tried[2];			/* a bit for each member, modulo 64 */
	struct tfw_member *home;	/* of the session, or NULL */
	u32 session_key, target_key;	/* or 0 */
	bool strict;			/* nothing but its home will do */
	bool repeatable;		/* so it can be risked on a silent server */
	bool full;			/* a server was passed over for its queue */
};

/* Never 0. It has no secret, so that hosts agree. Any context. */
static inline u32 tfw_common_hash(const void *data, size_t len)
{
	static const hsiphash_key_t no_key;

	return hsiphash(data, len, &no_key) ?: 1;
}

/* How many requests may wait for a member that has max_conns. */
static inline u64 tfw_queue_limit(const struct tfw_member *member)
{
	u64 each = member->group->conf->queue_size;

	return each ? each * member->conf.max_conns : S64_MAX;
}

/* For a group that has its configured members. Off the cores. */
void tfw_sched_init(struct tfw_group *group);

void tfw_choice_init(struct tfw_choice *choice, const struct tfw_route *route,
		     const struct tfw_msg *request);
/* The best that has not been tried, or NULL. */
struct tfw_member *tfw_choose(struct tfw_choice *choice);
void tfw_choice_exclude(struct tfw_choice *choice, const struct tfw_member *member);

/* Whether a session that @member has served is to stay with that from now on. */
bool tfw_session_moves(const struct tfw_choice *choice, u32 tag,
		       const struct tfw_member *member);

#endif /* TFW_SCHED_H */
