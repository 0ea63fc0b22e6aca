/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The module's memory limit, and named slab caches behind per-core free lists.
 * Objects, pinned pages and bytes that wait in sockets all count against the
 * limit. Everything here runs on a core, inside an FPU section too, except
 * that caches are created and destroyed while no core runs.
 */
#ifndef TFW_SLAB_H
#define TFW_SLAB_H

#include "fw/core.h"

/* A core draws on the limit in steps, so it rarely writes the shared sum. */
#define TFW_CREDIT_STEP		SZ_128K

/* What the cache, which keeps its own count, leaves of the module's limit. */
extern unsigned long tfw_mem_limit;
extern atomic_long_t tfw_mem_used;

bool tfw_mem_draw(size_t size, bool force);
void tfw_mem_repay(long keep);

static inline bool __must_check tfw_mem_charge(size_t size)
{
	struct tfw_core *core = tfw_core();

	if (unlikely(core->credit < (long)size) && !tfw_mem_draw(size, false))
		return false;
	core->credit -= size;
	return true;
}

/* For memory that is already spent. */
static inline void tfw_mem_force_charge(size_t size)
{
	if (tfw_core()->credit < (long)size)
		tfw_mem_draw(size, true);
	tfw_core()->credit -= size;
}

static inline void tfw_mem_uncharge(size_t size)
{
	struct tfw_core *core = tfw_core();

	core->credit += size;
	if (unlikely(core->credit > 2 * TFW_CREDIT_STEP))
		tfw_mem_repay(TFW_CREDIT_STEP);
}

/* In sixteenths of the limit: connections are closed from the first down to the second. */
#define TFW_SHED_FROM		13
#define TFW_SHED_UNTIL		12

static inline bool tfw_mem_over(unsigned int sixteenths)
{
	return atomic_long_read(&tfw_mem_used) > READ_ONCE(tfw_mem_limit) / 16 * sixteenths;
}

/* Past half of the limit, nothing is held that is only a convenience. */
static inline bool tfw_mem_tight(void)
{
	return tfw_mem_over(8);
}

/* The last eighth is for finishing what has begun. A caller that refuses gets help. */
static inline bool tfw_mem_scarce(void)
{
	if (likely(!tfw_mem_over(14)))
		return false;
	tfw_cores_shed();
	return true;
}

/* Flags that never wait long, and never call the OOM killer. */
static inline gfp_t tfw_gfp(void)
{
	if (tfw_core()->in_simd || tfw_core()->atomic)
		return GFP_ATOMIC | __GFP_NOMEMALLOC | __GFP_NOWARN;
	return GFP_KERNEL | __GFP_NORETRY | __GFP_NOWARN;
}

/* Charged memory of any size. */
void *tfw_mem_alloc(size_t size);
void tfw_mem_free(void *p, size_t size);

struct tfw_slab {
	const char *name;
	unsigned int size;
	unsigned int quota;		/* objects on each core's list */
	unsigned int full_quota;	/* while the lists are in use */
	unsigned int index;
	struct kmem_cache *cache;
};

#define TFW_SLAB(slab_name, type, nr) \
	{ .name = "tempesta_" slab_name, .size = sizeof(type), .full_quota = nr }

/* Off under a sanitizer, from which the lists would hide stale pointers. */
extern int tfw_slab_recycle;
/* Follows a change of that. Any context. Lists that are off drain as they are used. */
void tfw_slabs_set_quotas(void);

/* Takes an array that ends in NULL. Returns 0 or -ENOMEM. */
int tfw_slabs_create(struct tfw_slab *const *slabs);
void tfw_slabs_destroy(void);
void tfw_slab_trim(void);

void *tfw_slab_alloc_new(const struct tfw_slab *slab);
void tfw_slab_release(const struct tfw_slab *slab, void *object);

/* Returns an uninitialised object, or NULL. */
static inline void *tfw_slab_alloc(const struct tfw_slab *slab)
{
	struct tfw_free_list *list = &tfw_core()->free[slab->index];
	void **object = list->first;

	if (unlikely(!object))
		return tfw_slab_alloc_new(slab);
	list->first = *object;
	list->nr--;
	return object;
}

static inline void tfw_slab_free(const struct tfw_slab *slab, void *object)
{
	struct tfw_free_list *list = &tfw_core()->free[slab->index];

	if (unlikely(list->nr >= READ_ONCE(slab->quota))) {
		tfw_slab_release(slab, object);
		return;
	}
	*(void **)object = list->first;
	list->first = object;
	list->nr++;
}

extern struct tfw_slab tfw_arena_slab;

#endif /* TFW_SLAB_H */
