// SPDX-License-Identifier: GPL-2.0
#include "fw/proxy/generation.h"
#include "fw/proxy/upstream/checkup.h"
#include "fw/proxy/upstream/health.h"
#include "fw/proxy/upstream/learned.h"
#include "fw/proxy/upstream/sched.h"
#include "lib/text.h"

#define DEFAULT_WEIGHT	50

struct member_key {
	const struct tfw_group *group;
	struct tfw_addr addr;
} __packed;

#define key_of(object)	tfw_str((const char *)&(object), sizeof(object))

struct tfw_group *tfw_find_group(const struct tfw_generation *gen, const char *name)
{
	return gen ? tfw_dict_find(&gen->upstreams.groups, tfw_text(name)) : NULL;
}

static struct tfw_member *find_member(const struct tfw_group *group,
				      const struct tfw_addr *addr)
{
	const struct member_key key = { group, *addr };

	return group ? tfw_dict_find(&group->gen->upstreams.members, key_of(key)) : NULL;
}

/* With the server of @old, if there is such a member. */
static int add_member(struct tfw_group *group, const struct tfw_server_conf *conf,
		      const struct tfw_member *old)
{
	struct tfw_member *member = &group->members[group->nr_members];
	struct tfw_upstreams *upstreams = &group->gen->upstreams;
	struct tfw_region *memory = &group->gen->config->memory;
	const struct member_key key = { group, conf->addr };

	cond_resched();
	member->server = old ? old->server : tfw_server_new(&conf->addr);
	if (!member->server)
		return -ENOMEM;
	if (old)
		refcount_inc(&old->server->refs);
	group->nr_members++;
	member->group = group;
	member->conf = *conf;
	member->conf.place = (struct tfw_place){};
	member->conf.weight = conf->weight ?: DEFAULT_WEIGHT;

	if (!tfw_dict_find(&upstreams->tags, key_of(member->server->tag)) &&
	    tfw_dict_add(&upstreams->tags, memory, key_of(member->server->tag), member))
		return -ENOMEM;
	return tfw_dict_add(&upstreams->members, memory, key_of(key), member);
}

static bool keeps_sessions(const struct tfw_server *server, u32 grace, u64 now)
{
	if (!server->removed)
		return grace;
	return server->closes_at != TFW_NEVER && server->closes_at > now;
}

static int add_leavers(struct tfw_group *group, const struct tfw_group *old, u64 now)
{
	u32 grace = group->gen->config->upstream.grace;
	const struct tfw_member *member;

	tfw_for_each_member(member, old)
		if (keeps_sessions(member->server, grace, now) &&
		    !find_member(group, &member->conf.addr) &&
		    add_member(group, &member->conf, member))
			return -ENOMEM;
	return 0;
}

static int create_group(struct tfw_generation *gen, struct tfw_group_conf *conf,
			const struct tfw_group *old, u64 now)
{
	u32 i, room = conf->nr_servers + (old ? old->nr_members : 0);
	struct tfw_region *memory = &gen->config->memory;
	struct tfw_group *group;

	group = kvzalloc(struct_size(group, cores, tfw_nr_cores), GFP_KERNEL);
	if (!group)
		return -ENOMEM;
	conf->group = group;
	group->conf = conf;
	group->gen = gen;
	group->members = tfw_region_zalloc(memory, room * sizeof(*group->members));
	group->ends = tfw_region_zalloc(memory, conf->nr_servers * sizeof(*group->ends));
	if (!group->members || !group->ends)
		return -ENOMEM;
	for (i = 0; i < conf->nr_servers; i++)
		if (add_member(group, &conf->servers[i],
			       find_member(old, &conf->servers[i].addr)))
			return -ENOMEM;
	tfw_sched_init(group);
	if (old && add_leavers(group, old, now))
		return -ENOMEM;
	return tfw_dict_add(&gen->upstreams.groups, memory, tfw_text(conf->name), group);
}

int tfw_upstreams_create(struct tfw_generation *gen, const struct tfw_generation *old,
			 u64 now)
{
	struct tfw_group_conf *conf;

	list_for_each_entry(conf, &gen->config->groups, link)
		if (create_group(gen, conf, tfw_find_group(old, conf->name), now))
			return -ENOMEM;
	if (!gen->config->upstream.learns)
		return 0;
	gen->upstreams.learned = tfw_learned_get(old ? old->upstreams.learned : NULL);
	return gen->upstreams.learned ? 0 : -ENOMEM;
}

static void each_member(const struct tfw_generation *gen,
			void (*fn)(struct tfw_member *member, void *arg), void *arg)
{
	const struct tfw_group_conf *conf;
	struct tfw_member *member;

	if (!gen)
		return;
	list_for_each_entry(conf, &gen->config->groups, link) {
		if (!conf->group)
			return;
		tfw_for_each_member(member, conf->group) {
			fn(member, arg);
			cond_resched();
		}
	}
}

static void put_server(struct tfw_member *member, void *arg)
{
	tfw_server_put(member->server);
}

void tfw_upstreams_free(struct tfw_generation *gen)
{
	const struct tfw_group_conf *conf;

	each_member(gen, put_server, NULL);
	list_for_each_entry(conf, &gen->config->groups, link)
		kvfree(conf->group);
	tfw_learned_put(gen->upstreams.learned);
}

static void take_over(struct tfw_member *member, void *arg)
{
	struct tfw_server *server = member->server;

	spin_lock(&server->lock);
	server->member = member;
	if (!tfw_member_is_leaving(member)) {
		WRITE_ONCE(server->removed, false);
		WRITE_ONCE(server->closes_at, TFW_NEVER);
		WRITE_ONCE(server->conns_n, member->conf.conns_n);
		tfw_health_reconfigure(server);
	}
	spin_unlock(&server->lock);
	tfw_gate_resize(&server->gate, member->conf.max_conns ?: U32_MAX);
}

struct removal {
	u64 closes_at;
	bool any;
};

static void remove_if_gone(struct tfw_member *old, void *arg)
{
	struct tfw_server *server = old->server;
	struct removal *removal = arg;

	spin_lock(&server->lock);
	if (server->member == old)
		server->member = NULL;
	if (!server->removed && (!server->member || tfw_member_is_leaving(server->member))) {
		WRITE_ONCE(server->removed, true);
		WRITE_ONCE(server->closes_at, removal->closes_at);
		WRITE_ONCE(server->conns_n, 0);
		removal->any = true;
	}
	spin_unlock(&server->lock);
}

void tfw_upstreams_commit(struct tfw_generation *gen, const struct tfw_generation *old,
			  u64 now)
{
	struct removal removal = {
		.closes_at = tfw_deadline(now, gen ? gen->config->upstream.grace : 0),
	};

	each_member(gen, take_over, NULL);
	each_member(old, remove_if_gone, &removal);
	if (gen)
		gen->upstreams.removes = removal.any;
}

/* The cores take the members in turn. */
static bool is_mine(unsigned int *turn)
{
	return (*turn)++ % tfw_nr_cores == tfw_core()->id;
}

static void let_go(struct tfw_member *member, void *turn)
{
	if (is_mine(turn))
		tfw_monitor_stop(member);
	tfw_server_settle(member->server);
}

static void take_on(struct tfw_member *member, void *turn)
{
	tfw_server_enter(member->server);
	tfw_server_settle(member->server);
	if (is_mine(turn))
		tfw_monitor_start(member);
}

void tfw_upstreams_adopt(const struct tfw_generation *gen,
			 const struct tfw_generation *old)
{
	each_member(old, let_go, &(unsigned int){ 0 });
	each_member(gen, take_on, &(unsigned int){ 0 });
	/* Each finds out for itself when its server's grace ends. */
	if (gen && gen->upstreams.removes)
		tfw_conn_wake_origins();
}

static void leave_server(struct tfw_member *member, void *arg)
{
	tfw_server_leave(member->server);
}

void tfw_upstreams_leave(const struct tfw_generation *gen)
{
	each_member(gen, leave_server, NULL);
}
