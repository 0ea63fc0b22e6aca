// SPDX-License-Identifier: GPL-2.0
#include "lib/base.h"

long shim_fail_countdown;
long shim_live_allocations;

void *kmalloc(size_t size, gfp_t gfp)
{
	void *p;

	if (shim_fail_countdown > 0 && !--shim_fail_countdown)
		return NULL;
	if (posix_memalign(&p, 64, size))
		return NULL;
	shim_live_allocations++;
	return gfp & __GFP_ZERO ? memset(p, 0, size) : p;
}

void kfree(const void *p)
{
	if (p)
		shim_live_allocations--;
	free((void *)p);
}

struct kmem_cache *kmem_cache_create(const char *name, unsigned int size,
				     unsigned int align, unsigned int flags,
				     void (*ctor)(void *))
{
	struct kmem_cache *cache = kmalloc(sizeof(*cache), GFP_KERNEL);

	if (cache)
		cache->size = size;
	return cache;
}

struct page *shim_alloc_page(size_t size)
{
	struct page *page = kmalloc(sizeof(*page) + size, GFP_KERNEL);

	if (!page)
		return NULL;
	page->refs = 1;
	page->size = size;
	page->data = (char *)(page + 1);
	return page;
}

void put_page(struct page *page)
{
	if (!--page->refs)
		kfree(page);
}
