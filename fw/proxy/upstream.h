/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Origin servers and their groups: which one gets the next request. They belong
 * to a generation, and are created and freed with it, while no core uses them.
 */
#ifndef TFW_UPSTREAM_H
#define TFW_UPSTREAM_H

#include "fw/http1.h"
#include "fw/proxy/config.h"

struct tfw_server {
	struct tfw_addr addr;
	u64 shunned_until;		/* written by any core */
	struct {
		struct tfw_pool pool;
	} ____cacheline_aligned cores[];
};

struct tfw_group {
	const struct tfw_group_conf *conf;
	struct {
		u32 next;
	} ____cacheline_aligned cores[];
};

int tfw_upstreams_create(struct tfw_config *config);
void tfw_upstreams_free(struct tfw_config *config);
/* Closes this core's idle connections. */
void tfw_upstreams_drain(const struct tfw_config *config);

/* The next server in turn, and not @failed if there is another. */
struct tfw_server *tfw_group_pick(struct tfw_group *group,
				  const struct tfw_server *failed);

/* Whether all of its servers are shunned. */
bool tfw_group_is_down(const struct tfw_group *group);

/* Others take its turns for a while, since it refused or ignored a connection. */
void tfw_server_shun(struct tfw_server *server);

static inline struct tfw_pool *tfw_server_pool(struct tfw_server *server)
{
	return &server->cores[tfw_core()->id].pool;
}

#endif /* TFW_UPSTREAM_H */
