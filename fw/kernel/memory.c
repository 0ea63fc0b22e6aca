// SPDX-License-Identifier: GPL-2.0
#include <linux/mm.h>
#include <linux/rwsem.h>
#include <linux/shrinker.h>

#include "fw/kernel/compat.h"
#include "fw/kernel/memory.h"
#include "fw/proxy/cache/store.h"
#include "lib/log.h"

/* The default limit is this part of RAM. */
#define RAM_SHARE	4

unsigned long tfw_memory_limit;

/* Guards the three that follow. Reclaim only tries it. */
static DECLARE_RWSEM(cache_lock);
static struct tfw_store *store;
static u64 wanted_size, earlier_evictions;

static struct shrinker *shrinker;

u64 tfw_memory_cache_budget(u64 size)
{
	return min_t(u64, size, READ_ONCE(tfw_memory_limit) / 4 * 3);
}

static void divide(void)
{
	u64 budget = store ? tfw_memory_cache_budget(wanted_size) : 0;

	lockdep_assert_held_write(&cache_lock);
	WRITE_ONCE(tfw_mem_limit, max_t(s64, READ_ONCE(tfw_memory_limit) - budget, 0));
	if (!store)
		return;
	if (budget < wanted_size)
		tfw_notice("cache_size is cut to %llu MiB, three quarters of net.tempesta.memory_limit",
			   budget / SZ_1M);
	tfw_store_resize(store, budget);
}

void tfw_memory_divide(void)
{
	down_write(&cache_lock);
	divide();
	up_write(&cache_lock);
}

void tfw_memory_commit(const struct tfw_generation *gen)
{
	struct tfw_store *old;

	down_write(&cache_lock);
	old = store;
	store = gen ? gen->store : NULL;
	if (store) {
		refcount_inc(&store->refs);
		wanted_size = gen->config->cache.size;
	}
	/* Requests that are under way may hold the old one for long. */
	if (old && old != store) {
		earlier_evictions += READ_ONCE(old->nr_evictions);
		tfw_store_resize(old, 0);
	}
	tfw_store_put(old);
	divide();
	up_write(&cache_lock);
}

struct tfw_cache_usage tfw_memory_cache_usage(void)
{
	struct tfw_cache_usage usage = {};

	down_read(&cache_lock);
	usage.evictions = earlier_evictions;
	if (store) {
		usage.objects = READ_ONCE(store->nr_objects);
		usage.bytes = atomic_long_read(&store->bytes);
		usage.evictions += READ_ONCE(store->nr_evictions);
	}
	up_read(&cache_lock);
	return usage;
}

static unsigned long count_pages(struct shrinker *s, struct shrink_control *sc)
{
	u64 bytes;

	if (!down_read_trylock(&cache_lock))
		return 0;
	bytes = store ? tfw_store_evictable(store) : 0;
	up_read(&cache_lock);
	return DIV_ROUND_UP(bytes, PAGE_SIZE);
}

static unsigned long free_some(struct shrinker *s, struct shrink_control *sc)
{
	u64 bytes;

	if (!down_read_trylock(&cache_lock))
		return SHRINK_STOP;
	bytes = store ? tfw_store_shrink(store, sc->nr_to_scan * PAGE_SIZE) : 0;
	up_read(&cache_lock);
	return DIV_ROUND_UP(bytes, PAGE_SIZE) ?: SHRINK_STOP;
}

int tfw_memory_init(void)
{
	tfw_memory_limit = totalram_pages() / RAM_SHARE * PAGE_SIZE;
	tfw_memory_divide();
	shrinker = shrinker_alloc(0, "tempesta-cache");
	if (!shrinker)
		return -ENOMEM;
	shrinker->count_objects = count_pages;
	shrinker->scan_objects = free_some;
	/* An origin is dearer to go back to than a disk. */
	shrinker->seeks = 4 * DEFAULT_SEEKS;
	return tfw_shrinker_register(shrinker, "tempesta-cache");
}

void tfw_memory_exit(void)
{
	shrinker_free(shrinker);
}
