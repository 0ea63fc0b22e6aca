/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel's allocators, on top of malloc(), with failures to order. */
#ifndef TFW_SHIM_MEMORY_H
#define TFW_SHIM_MEMORY_H

typedef unsigned int gfp_t;

#define GFP_KERNEL		0
#define GFP_ATOMIC		0
#define GFP_NOWAIT		0
#define __GFP_NORETRY		0
#define __GFP_NOWARN		0
#define __GFP_NOMEMALLOC	0
#define __GFP_COMP		0
#define __GFP_ZERO		1
#define SLAB_HWCACHE_ALIGN	0
#define PAGE_SIZE		4096UL

/* When above 0, counts allocations down; the one that reaches 0 fails. */
extern long shim_fail_countdown;
/* Allocations that have not been freed. */
extern long shim_live_allocations;

void *kmalloc(size_t size, gfp_t gfp);
void kfree(const void *p);

#define kzalloc(size, gfp)	kmalloc(size, __GFP_ZERO)
#define kcalloc(n, size, gfp)	kzalloc((n) * (size), gfp)
#define kvmalloc		kmalloc
#define kvzalloc		kzalloc
#define kvcalloc		kcalloc
#define kvfree			kfree

/* The kernel has sizes of 96 and 192 too. */
static inline size_t kmalloc_size_roundup(size_t size)
{
	return size <= 8 ? 8 : 1UL << (64 - __builtin_clzl(size - 1));
}

struct kmem_cache {
	size_t size;
};

struct kmem_cache *kmem_cache_create(const char *name, unsigned int size,
				     unsigned int align, unsigned int flags,
				     void (*ctor)(void *));

#define kmem_cache_destroy(cache)	kfree(cache)
#define kmem_cache_alloc(cache, gfp)	kmalloc((cache)->size, gfp)
#define kmem_cache_free(cache, p)	kfree(p)

struct page {
	int refs;
	size_t size;
	char *data;
};

/* A page of any size, so that a sanitizer sees the end of a fragment. */
struct page *shim_alloc_page(size_t size);
void put_page(struct page *page);

#define alloc_pages(gfp, order)	shim_alloc_page(PAGE_SIZE << (order))
#define alloc_page(gfp)		alloc_pages(gfp, 0)
#define get_page(page)		((void)(page)->refs++)
#define page_ref_count(page)	((page)->refs)
#define page_address(page)	((void *)(page)->data)
#define page_size(page)		((page)->size)

#endif /* TFW_SHIM_MEMORY_H */
