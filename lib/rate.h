/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Counts events in a sliding window, which moves in eighths: an event counts
 * for the whole window and for up to an eighth more. A zeroed rate is empty.
 * Its owner serialises the calls. Times are in milliseconds. Any context.
 */
#ifndef TFW_RATE_H
#define TFW_RATE_H

#include "lib/base.h"

#define TFW_RATE_STEPS	8

struct tfw_rate {
	u64 start;			/* of the newest step */
	u32 total;
	u32 steps[TFW_RATE_STEPS + 1];	/* the newest first */
};

/* The longest that an event counts. */
static inline u32 tfw_rate_span(u32 window)
{
	return DIV_ROUND_UP(window, TFW_RATE_STEPS) * (TFW_RATE_STEPS + 1);
}

/* Moves the window to @now, which may lag a little behind an earlier call's. */
void tfw_rate_slide(struct tfw_rate *rate, u32 window, u64 now);

/* These two follow a slide. */
static inline void tfw_rate_add(struct tfw_rate *rate)
{
	rate->steps[0]++;
	rate->total++;
}

/* How long until fewer than @limit events count, or 0. @limit is not 0. */
u32 tfw_rate_wait(const struct tfw_rate *rate, u32 window, u64 now, u32 limit);

#endif /* TFW_RATE_H */
