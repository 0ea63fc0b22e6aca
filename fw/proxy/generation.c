// SPDX-License-Identifier: GPL-2.0
#include "fw/proxy/cache/store.h"
#include "fw/proxy/filter/proxies.h"
#include "fw/proxy/generation.h"

atomic_long_t tfw_nr_generations;

struct tfw_generation *tfw_generation_create(struct tfw_config *config,
					     const struct tfw_generation *old,
					     u64 budget, u64 now)
{
	struct tfw_generation *gen;

	gen = kvzalloc(struct_size(gen, cores, tfw_nr_cores), GFP_KERNEL);
	if (!gen) {
		tfw_config_free(config);
		return NULL;
	}
	atomic_long_add(1, &tfw_nr_generations);
	gen->config = config;
	atomic_long_set(&gen->holders, 1);
	if (config->limits.counts_clients) {
		config->limits.clients = tfw_clients_get();
		if (!config->limits.clients) {
			tfw_generation_release(gen);
			return NULL;
		}
	}
	if (config->cache.used)
		gen->store = tfw_store_get(old ? old->store : NULL, budget);
	if ((config->cache.used && !gen->store) || tfw_upstreams_create(gen, old, now) ||
	    tfw_counts_create(gen, old)) {
		tfw_generation_release(gen);
		return NULL;
	}
	return gen;
}

void tfw_generation_release(struct tfw_generation *gen)
{
	if (atomic_long_sub_return(1, &gen->holders))
		return;
	tfw_store_put(gen->store);
	tfw_clients_put(gen->config->limits.clients);
	tfw_upstreams_free(gen);
	tfw_counts_free(&gen->counts);
	tfw_config_free(gen->config);
	kvfree(gen);
	atomic_long_sub(1, &tfw_nr_generations);
}

void tfw_generation_adopt(struct tfw_generation *gen)
{
	struct tfw_core *core = tfw_core();
	struct tfw_generation *old = core->generation;

	tfw_clients_move(old ? old->config->limits.clients : NULL,
			 gen ? gen->config->limits.clients : NULL);
	core->generation = gen;
	core->settings = gen ? &gen->config->settings : NULL;
	if (gen) {
		tfw_proxies_recount(gen->config);
		atomic_long_add(1, &gen->holders);
		tfw_generation_hold(gen);
	}
	tfw_upstreams_adopt(gen, old);
	if (old)
		tfw_generation_put(old);
}

void tfw_generation_leave(struct tfw_generation *gen)
{
	tfw_upstreams_leave(gen);
	tfw_generation_release(gen);
}
