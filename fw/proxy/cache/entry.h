/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Making entries, on a core and outside any lock. Each is one allocation that is
 * charged to its store. Its maker holds one reference, and gets NULL for no room.
 */
#ifndef TFW_CACHE_ENTRY_H
#define TFW_CACHE_ENTRY_H

#include "fw/proxy/cache/store.h"

/* A body below this lies in its entry, and is copied to each client. */
#define TFW_SMALL_BODY		TFW_REFERENCE_MIN
#define TFW_STORED_HEAD_MAX	SZ_64K

/* Copies @model and all its strings, and takes a reference to its pages. */
struct tfw_entry *tfw_entry_copy(const struct tfw_entry *model);

/*
 * The same for a @model that lacks a head, which is made of @response. A small
 * body may be given in @small.
 */
struct tfw_entry *tfw_entry_make(struct tfw_entry *model,
				 const struct tfw_msg *response,
				 const struct tfw_buf *small);

/* Under RCU, for an entry that was found in the table. */
static inline bool tfw_entry_get(struct tfw_entry *entry)
{
	return refcount_inc_not_zero(&entry->refs);
}

/* Takes NULL. Any process context. */
void tfw_entry_put(struct tfw_entry *entry);

static inline struct tfw_str tfw_opaque_tag(struct tfw_str etag)
{
	if (etag.len > 2 && !memcmp(etag.data, "W/", 2))
		return tfw_str(etag.data + 2, etag.len - 2);
	return etag;
}

/* Whether the 304 @update is not about some other version of the resource. */
bool tfw_entry_is_meant(const struct tfw_entry *entry, const struct tfw_msg *update);

/*
 * Gives the head of a 304, in @arena, the stored fields that it does not replace,
 * so that it reads as the whole response. Returns 0 or -ENOMEM.
 */
int tfw_entry_merge(const struct tfw_entry *entry, struct tfw_msg *update,
		    struct tfw_arena *arena);

#endif /* TFW_CACHE_ENTRY_H */
