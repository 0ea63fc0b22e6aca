// SPDX-License-Identifier: GPL-2.0
#include "fw/slab.h"

unsigned long tfw_mem_limit __read_mostly = SZ_256M;
int tfw_slab_recycle;
atomic_long_t tfw_mem_used ____cacheline_aligned;

static struct tfw_slab *all_slabs[TFW_MAX_SLABS];
static unsigned int nr_slabs;

/* Raises this core's credit to at least @size. */
bool tfw_mem_draw(size_t size, bool force)
{
	struct tfw_core *core = tfw_core();
	long amount = size - core->credit + TFW_CREDIT_STEP;
	unsigned long used = atomic_long_add_return(amount, &tfw_mem_used);

	if (unlikely(tfw_mem_over(TFW_SHED_FROM)))
		tfw_cores_shed();
	if (used > READ_ONCE(tfw_mem_limit) && !force) {
		atomic_long_sub(amount, &tfw_mem_used);
		return false;
	}
	core->credit += amount;
	return true;
}

void tfw_mem_repay(long keep)
{
	struct tfw_core *core = tfw_core();

	atomic_long_sub(core->credit - keep, &tfw_mem_used);
	core->credit = keep;
}

void *tfw_mem_alloc(size_t size)
{
	size_t cost = kmalloc_size_roundup(size);
	void *p;

	if (!tfw_mem_charge(cost))
		return NULL;
	p = kmalloc(size, tfw_gfp());
	if (!p)
		tfw_mem_uncharge(cost);
	return p;
}

void tfw_mem_free(void *p, size_t size)
{
	if (!p)
		return;
	kfree(p);
	tfw_mem_uncharge(kmalloc_size_roundup(size));
}

void *tfw_slab_alloc_new(const struct tfw_slab *slab)
{
	void *object;

	if (!tfw_mem_charge(slab->size))
		return NULL;
	object = kmem_cache_alloc(slab->cache, tfw_gfp());
	if (!object)
		tfw_mem_uncharge(slab->size);
	return object;
}

void tfw_slab_release(const struct tfw_slab *slab, void *object)
{
	kmem_cache_free(slab->cache, object);
	tfw_mem_uncharge(slab->size);
}

void tfw_slab_trim(void)
{
	unsigned int i;

	for (i = 0; i < nr_slabs; i++)
		while (tfw_core()->free[i].first)
			tfw_slab_release(all_slabs[i],
					 tfw_slab_alloc(all_slabs[i]));
	tfw_mem_repay(0);
}

/* A cache with a constructor is never merged, so it keeps its name and leaks. */
static void keep_apart(void *object)
{
}

void tfw_slabs_set_quotas(void)
{
	bool on = READ_ONCE(tfw_slab_recycle);
	unsigned int i;

	for (i = 0; i < nr_slabs; i++)
		WRITE_ONCE(all_slabs[i]->quota, on ? all_slabs[i]->full_quota : 0);
}

int tfw_slabs_create(struct tfw_slab *const *slabs)
{
	for (; *slabs; slabs++) {
		struct tfw_slab *slab = *slabs;

		if (WARN_ON_ONCE(nr_slabs == TFW_MAX_SLABS))
			return -ENOMEM;
		slab->cache = kmem_cache_create(slab->name, slab->size, 0, 0,
						keep_apart);
		if (!slab->cache)
			return -ENOMEM;
		slab->index = nr_slabs;
		all_slabs[nr_slabs++] = slab;
	}
	tfw_slabs_set_quotas();
	return 0;
}

void tfw_slabs_destroy(void)
{
	while (nr_slabs)
		kmem_cache_destroy(all_slabs[--nr_slabs]->cache);
}
