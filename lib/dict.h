/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A growing map from byte strings to pointers, whose memory belongs to a
 * region. A zeroed one is empty. The hash has no secret: keys that are added
 * must come from the operator. Adding may sleep; finding runs in any context.
 */
#ifndef TFW_DICT_H
#define TFW_DICT_H

#include "lib/region.h"

struct tfw_dict {
	struct tfw_dict_item **buckets;
	u32 nr_buckets;
	u32 nr_items;
};

void *tfw_dict_find(const struct tfw_dict *dict, struct tfw_str key);
/* Copies @key, which must be new. Returns 0 or -ENOMEM. */
int tfw_dict_add(struct tfw_dict *dict, struct tfw_region *region,
		 struct tfw_str key, void *value);

#endif /* TFW_DICT_H */
