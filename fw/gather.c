// SPDX-License-Identifier: GPL-2.0
#include "fw/gather.h"

static __always_inline void open_room(struct tfw_gather *g, u32 min)
{
	u32 room;

	g->start = g->err ? NULL : tfw_buf_reserve(g->buf, min, &room);
	g->pos = g->start;
	g->end = g->start ? g->start + room : NULL;
	if (!g->start)
		g->err = -ENOMEM;
}

void tfw_gather_begin(struct tfw_gather *g, struct tfw_buf *buf)
{
	g->buf = buf;
	g->err = 0;
	open_room(g, 1);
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
	open_room(g, 1);
}

bool tfw_gather_widen(struct tfw_gather *g, u32 len)
{
	tfw_gather_end(g);
	open_room(g, len + 1);
	return g->start;
}

void __tfw_gather_number(struct tfw_gather *g, u64 n, unsigned int base)
{
	char text[TFW_NUMBER_MAX];

	tfw_gather_str(g, tfw_str_number(text + sizeof(text), n, base));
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
	open_room(g, 1);
}
