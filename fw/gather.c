// SPDX-License-Identifier: GPL-2.0
#include "fw/gather.h"

static void open_room(struct tfw_gather *g)
{
	u32 room;

	g->start = g->err ? NULL : tfw_buf_reserve(g->buf, 1, &room);
	g->pos = g->start;
	g->end = g->start ? g->start + room : NULL;
	if (!g->start)
		g->err = -ENOMEM;
}

void tfw_gather_begin(struct tfw_gather *g, struct tfw_buf *buf)
{
	g->buf = buf;
	g->err = 0;
	open_room(g);
}

int tfw_gather_end(struct tfw_gather *g)
{
	if (g->start)
		g->err = tfw_buf_commit(g->buf, g->pos - g->start);
	return g->err;
}

void tfw_gather_spill(struct tfw_gather *g, const char *data, u32 len)
{
	if (!tfw_gather_end(g))
		g->err = tfw_buf_add_copy(g->buf, data, len);
	open_room(g);
}

void tfw_gather_long(struct tfw_gather *g, const struct tfw_buf *backing,
		     const char *data, u32 len)
{
	const struct tfw_frag *frag = backing->head;

	while (frag && (data < frag->data ||
			data + len > frag->data + frag->len))
		frag = frag->next;
	if (!frag) {
		tfw_gather_copy(g, data, len);
		return;
	}
	if (!tfw_gather_end(g))
		g->err = tfw_buf_add_ref(g->buf, frag->pin, data, len);
	open_room(g);
}
