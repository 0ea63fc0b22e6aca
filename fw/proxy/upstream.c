// SPDX-License-Identifier: GPL-2.0
#include "fw/proxy/upstream.h"

#define SHUN_MS		1000

static struct tfw_server *server_create(const struct tfw_server_conf *conf)
{
	unsigned int i, n = READ_ONCE(tfw_nr_online_cores);
	struct tfw_server *server;

	server = kvzalloc(struct_size(server, cores, tfw_nr_cores), GFP_KERNEL);
	if (!server)
		return NULL;
	server->addr = conf->addr;
	for (i = 0; i < tfw_nr_cores; i++)
		tfw_pool_init(&server->cores[i].pool,
			      conf->conns_n / n + (i % n < conf->conns_n % n));
	return server;
}

static int group_create(struct tfw_group_conf *conf)
{
	struct tfw_group *group;
	unsigned int i;

	group = kvzalloc(struct_size(group, cores, tfw_nr_cores), GFP_KERNEL);
	if (!group)
		return -ENOMEM;
	group->conf = conf;
	conf->group = group;
	for (i = 0; i < tfw_nr_cores; i++)
		group->cores[i].next = i;
	for (i = 0; i < conf->nr_servers; i++) {
		conf->servers[i].server = server_create(&conf->servers[i]);
		if (!conf->servers[i].server)
			return -ENOMEM;
	}
	return 0;
}

int tfw_upstreams_create(struct tfw_config *config)
{
	struct tfw_group_conf *conf;

	list_for_each_entry(conf, &config->groups, link)
		if (group_create(conf))
			return -ENOMEM;
	return 0;
}

void tfw_upstreams_free(struct tfw_config *config)
{
	struct tfw_group_conf *conf;
	unsigned int i;

	list_for_each_entry(conf, &config->groups, link) {
		for (i = 0; i < conf->nr_servers; i++)
			kvfree(conf->servers[i].server);
		kvfree(conf->group);
	}
}

void tfw_upstreams_drain(const struct tfw_config *config)
{
	const struct tfw_group_conf *conf;
	unsigned int i;

	list_for_each_entry(conf, &config->groups, link)
		for (i = 0; i < conf->nr_servers; i++)
			tfw_pool_drain(tfw_server_pool(conf->servers[i].server));
}

struct tfw_server *tfw_group_pick(struct tfw_group *group,
				  const struct tfw_server *failed)
{
	const struct tfw_group_conf *conf = group->conf;
	u32 *next = &group->cores[tfw_core()->id].next;
	struct tfw_server *server, *best = NULL;
	u32 tries = conf->nr_servers;

	do {
		if (*next >= conf->nr_servers)
			*next %= conf->nr_servers;
		server = conf->servers[(*next)++].server;
		if (server == failed)
			continue;
		if (likely(READ_ONCE(server->shunned_until) <= tfw_core()->now))
			return server;
		if (!best || READ_ONCE(server->shunned_until) <
			     READ_ONCE(best->shunned_until))
			best = server;
	} while (--tries);

	/* With all of them shunned, the one that failed longest ago is tried. */
	return best ?: server;
}

bool tfw_group_is_down(const struct tfw_group *group)
{
	const struct tfw_group_conf *conf = group->conf;
	u32 i;

	for (i = 0; i < conf->nr_servers; i++)
		if (READ_ONCE(conf->servers[i].server->shunned_until) <= tfw_core()->now)
			return false;
	return true;
}

void tfw_server_shun(struct tfw_server *server)
{
	WRITE_ONCE(server->shunned_until, tfw_core()->now + SHUN_MS);
}
