// SPDX-License-Identifier: GPL-2.0
#include "lib/histogram.h"

/* Values below 16 have a bucket each; above, each power of two has 8. */
static unsigned int bucket_of(u32 value)
{
	unsigned int shift = 28 - __builtin_clz(value | 8);

	return shift * 8 + (value >> shift);
}

static u32 bucket_top(unsigned int bucket)
{
	if (bucket < 16)
		return bucket;
	return ((9ULL + bucket % 8) << (bucket / 8 - 1)) - 1;
}

void tfw_histogram_add(struct tfw_histogram *h, u32 value)
{
	if (!h->count++ || value < h->min)
		h->min = value;
	h->max = max(h->max, value);
	h->sum += value;
	h->buckets[bucket_of(value)]++;
}

void tfw_histogram_merge(struct tfw_histogram *into,
			 const struct tfw_histogram *h)
{
	unsigned int i;

	if (!h->count)
		return;
	if (!into->count || h->min < into->min)
		into->min = h->min;
	into->max = max(into->max, h->max);
	into->count += h->count;
	into->sum += h->sum;
	for (i = 0; i < TFW_HISTOGRAM_BUCKETS; i++)
		into->buckets[i] += h->buckets[i];
}

u32 tfw_histogram_percentile(const struct tfw_histogram *h,
			     unsigned int percent)
{
	u64 rank = DIV_ROUND_UP(h->count * percent, 100), seen = 0;
	unsigned int i;

	for (i = 0; i < TFW_HISTOGRAM_BUCKETS; i++) {
		seen += h->buckets[i];
		if (seen >= rank)
			return min(bucket_top(i), h->max);
	}
	return h->max;
}
