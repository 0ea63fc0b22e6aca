/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Divides the memory limit between the cache and the connections, and gives the
 * cache's pages back when the kernel is short. These may sleep.
 */
#ifndef TFW_MEMORY_H
#define TFW_MEMORY_H

#include "fw/proxy/generation.h"

/* The whole module's. tfw_memory_divide() follows a change. */
extern unsigned long tfw_memory_limit;

int tfw_memory_init(void);
void tfw_memory_exit(void);
void tfw_memory_divide(void);

/* What a cache gets, if it wants @size. */
u64 tfw_memory_cache_budget(u64 size);
/* Makes the cache of @gen, or with NULL none, the one that is in use. */
void tfw_memory_commit(const struct tfw_generation *gen);

struct tfw_cache_usage {
	u64 objects, bytes, evictions;
};

struct tfw_cache_usage tfw_memory_cache_usage(void);

#endif /* TFW_MEMORY_H */
