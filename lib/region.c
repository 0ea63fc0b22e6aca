// SPDX-License-Identifier: GPL-2.0
#include "lib/region.h"

/* Each is an allocation of its own, so that sanitizers see its bounds. */
struct tfw_region_piece {
	struct tfw_region_piece *next;
	char data[];
};

void *tfw_region_zalloc(struct tfw_region *region, size_t size)
{
	struct tfw_region_piece *piece;

	if (size > SZ_1G)
		return NULL;
	piece = kvzalloc(sizeof(*piece) + size, GFP_KERNEL | __GFP_NOWARN);
	if (!piece)
		return NULL;
	piece->next = region->pieces;
	region->pieces = piece;
	return piece->data;
}

void *tfw_region_dup(struct tfw_region *region, const void *data, size_t size)
{
	void *copy = tfw_region_zalloc(region, size);

	return copy ? memcpy(copy, data, size) : NULL;
}

char *tfw_region_strdup(struct tfw_region *region, struct tfw_str text)
{
	char *copy = tfw_region_zalloc(region, (size_t)text.len + 1);

	return copy ? memcpy(copy, text.data, text.len) : NULL;
}

void *tfw_region_extend(struct tfw_region *region, void *array, u32 nr,
			size_t size)
{
	void *larger;

	/* It doubles, so it is full just when @nr is a power of two. */
	if (nr & (nr - 1))
		return array;
	if (!nr)
		return tfw_region_zalloc(region, size);
	larger = tfw_region_zalloc(region, 2 * size * nr);
	return larger ? memcpy(larger, array, size * nr) : NULL;
}

void tfw_region_free(struct tfw_region *region)
{
	while (region->pieces) {
		struct tfw_region_piece *piece = region->pieces;

		region->pieces = piece->next;
		kvfree(piece);
		cond_resched();
	}
}
