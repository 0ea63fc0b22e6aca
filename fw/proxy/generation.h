/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A configuration in use. Each core counts its own users of it, so taking a
 * reference writes nothing shared. It frees itself when the last core that
 * adopted it has let go.
 */
#ifndef TFW_GENERATION_H
#define TFW_GENERATION_H

#include "fw/proxy/config.h"
#include "fw/proxy/upstream.h"
#include "fw/proxy/watch/counts.h"

struct tfw_generation {
	struct tfw_config *config;
	struct tfw_store *store;	/* NULL without a cache */
	struct tfw_upstreams upstreams;
	struct tfw_counts counts;
	atomic_long_t holders;		/* cores, and its creator */
	struct {
		unsigned long users;
	} ____cacheline_aligned cores[];
};

/* How many there are. One that nobody adopts any more ends with its last request. */
extern atomic_long_t tfw_nr_generations;

/*
 * Takes over @config, even when it fails. It shares what it can with @old, the one
 * that is running or NULL. A cache gets @budget bytes. May sleep.
 */
struct tfw_generation *tfw_generation_create(struct tfw_config *config,
					     const struct tfw_generation *old,
					     u64 budget, u64 now);
/* Drops the creator's hold. */
void tfw_generation_release(struct tfw_generation *gen);

/* Makes @gen, or with NULL nothing, what this core starts new work under. */
void tfw_generation_adopt(struct tfw_generation *gen);
void tfw_generation_leave(struct tfw_generation *gen);

/* For one that this core already holds, as it does its current one. */
static inline struct tfw_generation *tfw_generation_hold(struct tfw_generation *gen)
{
	gen->cores[tfw_core()->id].users++;
	return gen;
}

static inline void tfw_generation_put(struct tfw_generation *gen)
{
	if (unlikely(!--gen->cores[tfw_core()->id].users))
		tfw_generation_leave(gen);
}

#endif /* TFW_GENERATION_H */
