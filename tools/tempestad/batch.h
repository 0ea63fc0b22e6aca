/* SPDX-License-Identifier: GPL-2.0 */
/* The records of one read, which come core by core, in the order of their times. */
#ifndef TFW_TEMPESTAD_BATCH_H
#define TFW_TEMPESTAD_BATCH_H

#include "fw/proxy/watch/line.h"

#define TFW_RUNS_MAX	1024

/* A heap of runs, each in order, whose first has the earliest record. */
struct tfw_batch {
	unsigned int nr_runs;
	struct tfw_run {
		const char *p, *end;
	} runs[TFW_RUNS_MAX];
};

/* @records are aligned, and stay. Returns whether all of them are sound. */
bool tfw_batch_open(struct tfw_batch *batch, const char *records, size_t len);
/* NULL after the last. */
const struct tfw_record *tfw_batch_next(struct tfw_batch *batch);

#endif /* TFW_TEMPESTAD_BATCH_H */
