// SPDX-License-Identifier: GPL-2.0
/*
 * Frames that make the server work and get the client no response are drawn
 * from allowances, which refill with time and with the responses sent.
 */
#include "fw/http2/internal.h"

/* A block may expand to this, and to so many times its own size. */
#define EXPANSION_BASE		SZ_16K
#define EXPANSION_RATIO		64
/* Up to so many times the limit on a head, a block is read and gets 431. */
#define OVERSIZE_RATIO		4

static const struct allowance {
	u16 burst, per_stream;
	u16 per_second, per_work;
	enum tfw_stat stat;
} allowances[] = {
	[TFW_H2_WASTE_PING]	     = {  500, 0, 100, 2, TFW_STAT_H2_PING },
	[TFW_H2_WASTE_SETTINGS]	     = {  100, 0,  10, 0, TFW_STAT_H2_SETTINGS },
	[TFW_H2_WASTE_PRIORITY]	     = {  300, 4, 100, 2, TFW_STAT_H2_PRIORITY },
	[TFW_H2_WASTE_RESET]	     = {  300, 2, 100, 0, TFW_STAT_H2_RESET },
	[TFW_H2_WASTE_EMPTY]	     = {  500, 0,  50, 1, TFW_STAT_H2_EMPTY },
	[TFW_H2_WASTE_WINDOW_UPDATE] = {  500, 4, 100, 6, TFW_STAT_H2_WINDOW_UPDATE },
	[TFW_H2_WASTE_DRIBBLE]	     = {  500, 0,   0, 4, TFW_STAT_H2_DRIBBLE },
};

static void exceed(struct tfw_h2 *h2, enum tfw_stat stat)
{
	if (!h2->ending)
		tfw_core()->stats[stat]++;
	tfw_h2_end(h2, TFW_H2_ENHANCE_YOUR_CALM);
}

void tfw_h2_waste(struct tfw_h2 *h2, enum tfw_h2_waste kind, u32 amount)
{
	const struct tfw_settings *settings = tfw_core()->settings;
	const struct allowance *a = &allowances[kind];
	u32 tenths = tfw_core()->now / 100;
	typeof(*h2->waste) *w = &h2->waste[kind];
	u64 scale, refill;

	scale = kind >= TFW_H2_WASTE_WINDOW_UPDATE ?
		settings->window_update_multiplier : settings->ctrl_multiplier;
	refill = (u64)(tenths - w->time) * a->per_second / 10 +
		 (u64)(h2->work - w->work) * a->per_work;
	w->time = tenths;
	w->work = h2->work;
	w->spent -= min_t(u64, w->spent, min_t(u64, refill, U32_MAX) * scale);
	w->spent += amount;
	if (w->spent > (a->burst + a->per_stream * h2->max_streams) * scale)
		exceed(h2, a->stat);
}

void tfw_h2_bound_block(struct tfw_h2 *h2)
{
	u32 max_head = max_t(u32, tfw_core()->settings->request.max_head, SZ_16K);

	if (h2->block_bytes > OVERSIZE_RATIO * max_head)
		exceed(h2, TFW_STAT_H2_CONTINUATION);
	else if (h2->decoder.list_size >
		 EXPANSION_BASE + EXPANSION_RATIO * h2->block_bytes)
		exceed(h2, TFW_STAT_H2_EXPANSION);
}
