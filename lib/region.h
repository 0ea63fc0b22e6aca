/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Memory that is allocated piece by piece and freed whole, for what is built
 * off the hot path. A zeroed region is empty. Its owner serialises the calls,
 * which may sleep.
 */
#ifndef TFW_REGION_H
#define TFW_REGION_H

#include "lib/str.h"

struct tfw_region {
	struct tfw_region_piece *pieces;
};

/* These return memory aligned to 8 bytes, or NULL. */
void *tfw_region_zalloc(struct tfw_region *region, size_t size);
void *tfw_region_dup(struct tfw_region *region, const void *data, size_t size);
char *tfw_region_strdup(struct tfw_region *region, struct tfw_str text);

/*
 * Makes room for one more element in an array of @nr that only this function
 * has allocated. Returns the array, which may have moved, or NULL.
 */
void *tfw_region_extend(struct tfw_region *region, void *array, u32 nr,
			size_t size);

void tfw_region_free(struct tfw_region *region);

#endif /* TFW_REGION_H */
