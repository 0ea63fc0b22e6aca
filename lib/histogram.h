/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A distribution of values, to within an eighth. One writer; a reader on
 * another CPU sees a slightly stale picture. All zeroes is empty.
 */
#ifndef TFW_HISTOGRAM_H
#define TFW_HISTOGRAM_H

#include "lib/base.h"

#define TFW_HISTOGRAM_BUCKETS	240

struct tfw_histogram {
	u64 count, sum;
	u32 min, max;
	u64 buckets[TFW_HISTOGRAM_BUCKETS];
};

void tfw_histogram_add(struct tfw_histogram *h, u32 value);
void tfw_histogram_merge(struct tfw_histogram *into,
			 const struct tfw_histogram *h);
u32 tfw_histogram_percentile(const struct tfw_histogram *h,
			     unsigned int percent);

#endif /* TFW_HISTOGRAM_H */
