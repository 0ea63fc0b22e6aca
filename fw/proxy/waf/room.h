/* SPDX-License-Identifier: GPL-2.0 */
/* Space for one value at a time, which counts against the memory limit. On a core. */
#ifndef TFW_WAF_ROOM_H
#define TFW_WAF_ROOM_H

#include "lib/base.h"

struct tfw_waf_room {
	u8 *data;
	u32 size;
	u8 small[512];
};

static inline void tfw_waf_room_init(struct tfw_waf_room *room)
{
	room->data = room->small;
	room->size = sizeof(room->small);
}

int tfw_waf_room_grow(struct tfw_waf_room *room, u32 size, u32 keep);

/*
 * Makes it hold @size bytes, of which the first @keep stay. Returns 0 or -ENOMEM.
 * It may sleep, having left the caller's FPU section for that long.
 */
static inline int tfw_waf_room_need(struct tfw_waf_room *room, u32 size, u32 keep)
{
	return likely(size <= room->size) ? 0 : tfw_waf_room_grow(room, size, keep);
}

/* Outside FPU sections. */
void tfw_waf_room_free(struct tfw_waf_room *room);

#endif /* TFW_WAF_ROOM_H */
