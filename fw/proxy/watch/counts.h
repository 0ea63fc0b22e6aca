/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What is counted only for metrics. A generation with metrics_listen shares the counts
 * with the one before it, a vhost's by its name. Each core writes its own part.
 */
#ifndef TFW_WATCH_COUNTS_H
#define TFW_WATCH_COUNTS_H

#include "fw/proxy/watch/record.h"
#include "lib/dict.h"
#include "lib/shared.h"

#define TFW_NR_CLASSES		5
#define TFW_NR_BOUNDS		18

struct tfw_generation;

/* The upper bounds of the buckets, in microseconds. */
extern const u32 tfw_latency_bounds[TFW_NR_BOUNDS];

struct tfw_latencies {
	u64 sum_us;
	u64 buckets[TFW_NR_BOUNDS + 1];
};

struct tfw_vhost_counts {
	refcount_t refs;
	struct tfw_core_vhost_counts {
		u64 classes[TFW_NR_CLASSES];	/* of status, from 1xx on */
		u64 body_bytes;
	} ____cacheline_aligned cores[];
};

struct tfw_common_counts {
	refcount_t refs;
	struct tfw_core_counts {
		struct tfw_latencies requests, origins;
		u64 outcomes[TFW_NR_OUTCOMES];
	} ____cacheline_aligned cores[];
};

/* A generation's. The first vhost has no name, and stands for requests that reached none. */
struct tfw_counts {
	struct tfw_common_counts *common;	/* NULL without metrics */
	struct tfw_counted_vhost {
		struct tfw_str name;
		struct tfw_vhost_counts *counts;
	} *vhosts;
	u32 nr_vhosts;
	struct tfw_dict by_name;
};

/* These run off the cores, and may sleep. @old is the running generation, or NULL. */
int tfw_counts_create(struct tfw_generation *gen, const struct tfw_generation *old);
void tfw_counts_free(struct tfw_counts *counts);

static inline void tfw_latencies_add(struct tfw_latencies *latencies, u64 ns)
{
	u64 us = ns / 1000;
	u32 i = 0;

	while (i < TFW_NR_BOUNDS && us > tfw_latency_bounds[i])
		i++;
	latencies->buckets[i]++;
	latencies->sum_us += us;
}

#endif /* TFW_WATCH_COUNTS_H */
