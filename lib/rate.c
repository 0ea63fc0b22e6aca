// SPDX-License-Identifier: GPL-2.0
#include "lib/rate.h"

void tfw_rate_slide(struct tfw_rate *rate, u32 window, u64 now)
{
	u32 step = DIV_ROUND_UP(window, TFW_RATE_STEPS);

	while (rate->total && now >= rate->start + step) {
		rate->total -= rate->steps[TFW_RATE_STEPS];
		memmove(rate->steps + 1, rate->steps,
			TFW_RATE_STEPS * sizeof(*rate->steps));
		rate->steps[0] = 0;
		rate->start += step;
	}
	if (!rate->total)
		rate->start = now;
}

u32 tfw_rate_wait(const struct tfw_rate *rate, u32 window, u64 now, u32 limit)
{
	u32 step = DIV_ROUND_UP(window, TFW_RATE_STEPS);
	u32 left = rate->total, n = 0;

	while (left >= limit)
		left -= rate->steps[TFW_RATE_STEPS - n++];
	return n ? rate->start + n * step - now : 0;
}
