/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Origin servers and their groups. A server outlives the generations that name
 * it, with its connections and its health. A generation has its own groups, whose
 * members give each server that generation's settings.
 *
 *   upstream/group.c    a generation's groups, and what a reload carries over
 *   upstream/server.c   a server, and a request's claim on its connections
 *   upstream/gate.c     max_conns, and the queue behind it
 *   upstream/sched.c    which server gets a request
 *   upstream/health.c   whether a server is to get any
 *   upstream/checkup.c  asking it, with no client
 *   upstream/tally.c    its response times and statuses
 *   upstream/learned.c  sessions, by the origins' own cookies
 */
#ifndef TFW_UPSTREAM_H
#define TFW_UPSTREAM_H

#include "fw/proxy/upstream/server.h"
#include "lib/dict.h"

struct tfw_generation;

struct tfw_member {
	struct tfw_server *server;
	struct tfw_group *group;
	struct tfw_server_conf conf;
	/* For the core that checks its health. */
	struct tfw_task monitor;
	bool monitored;
	bool has_crc;
	u32 crc;
};

struct tfw_group {
	const struct tfw_group_conf *conf;
	struct tfw_generation *gen;
	/* The configured ones, then removed ones that still serve their sessions. */
	struct tfw_member *members;
	u32 nr_members;
	bool weighted;			/* the configured weights differ */
	/* Each member has the turns below its end, of @total. */
	u32 *ends;
	u32 total, stride;
	u64 weigh_at;
	void *listing;			/* the platform's */
	struct {
		u32 turn;
	} ____cacheline_aligned cores[];
};

struct tfw_upstreams {
	struct tfw_dict groups;		/* by name */
	struct tfw_dict members;	/* by group and address */
	struct tfw_dict tags;		/* some member, by its server's tag */
	struct tfw_learned *learned;	/* or NULL */
	bool removes;			/* its commit has removed a server */
};

#define tfw_for_each_member(member, group) \
	for (member = (group)->members; member < (group)->members + (group)->nr_members; member++)

static inline bool tfw_member_is_leaving(const struct tfw_member *member)
{
	return member - member->group->members >= member->group->conf->nr_servers;
}

/*
 * These three run off the cores, and may sleep. @old is the generation that is
 * running, or NULL, as @gen is for a stop. Only a commit changes anything of it.
 */
int tfw_upstreams_create(struct tfw_generation *gen, const struct tfw_generation *old,
			 u64 now);
void tfw_upstreams_commit(struct tfw_generation *gen, const struct tfw_generation *old,
			  u64 now);
void tfw_upstreams_free(struct tfw_generation *gen);

/* This core goes over from @old to @gen; and later has no more use for one. */
void tfw_upstreams_adopt(const struct tfw_generation *gen,
			 const struct tfw_generation *old);
void tfw_upstreams_leave(const struct tfw_generation *gen);

struct tfw_group *tfw_find_group(const struct tfw_generation *gen, const char *name);

#endif /* TFW_UPSTREAM_H */
