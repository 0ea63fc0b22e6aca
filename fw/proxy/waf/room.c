// SPDX-License-Identifier: GPL-2.0
#include "fw/proxy/waf/room.h"
#include "fw/slab.h"

static u8 *allocate(u32 size)
{
	u8 *data;

	if (!tfw_mem_charge(size))
		return NULL;
	data = kvmalloc(size, tfw_gfp());
	if (!data)
		tfw_mem_uncharge(size);
	return data;
}

int tfw_waf_room_grow(struct tfw_waf_room *room, u32 size, u32 keep)
{
	bool in_simd = tfw_core()->in_simd;
	u8 *data;

	size = max(size, 2 * room->size);
	tfw_simd_end();
	data = allocate(size);
	if (data) {
		memcpy(data, room->data, keep);
		tfw_waf_room_free(room);
		room->data = data;
		room->size = size;
	}
	if (in_simd)
		tfw_simd_begin();
	return data ? 0 : -ENOMEM;
}

void tfw_waf_room_free(struct tfw_waf_room *room)
{
	if (room->data == room->small)
		return;
	kvfree(room->data);
	tfw_mem_uncharge(room->size);
}
