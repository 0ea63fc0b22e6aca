/* SPDX-License-Identifier: GPL-2.0 */
/* The operator's purge, which comes with no request and so holds for every vhost. */
#ifndef TFW_CACHE_RECALL_H
#define TFW_CACHE_RECALL_H

#include "fw/proxy/cache/key.h"
#include "fw/proxy/generation.h"

/* Bytes of tags in one purge: each is compared with all that are stored. */
#define TFW_PURGE_TAGS_MAX	SZ_1K

struct tfw_recall {
	enum { TFW_RECALL_URL, TFW_RECALL_PREFIX, TFW_RECALL_TAG, TFW_RECALL_ALL } scope;
	struct tfw_str host;
	struct tfw_str text;	/* the target, its beginning, or the tag */
};

/*
 * Removes responses from the cache of @gen, if it has one. Returns how many, or
 * -ENOMEM. May sleep, and needs no core.
 */
long tfw_recall(const struct tfw_generation *gen, const struct tfw_recall *what);

#endif /* TFW_CACHE_RECALL_H */
