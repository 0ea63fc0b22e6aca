// SPDX-License-Identifier: GPL-2.0
#include "tools/tempestad/batch.h"

static u64 next_time(const struct tfw_run *run)
{
	return ((const struct tfw_record *)run->p)->ended_ns;
}

static void sink(struct tfw_batch *batch, unsigned int at)
{
	struct tfw_run *runs = batch->runs, run = runs[at];
	unsigned int child;

	for (; (child = 2 * at + 1) < batch->nr_runs; at = child) {
		if (child + 1 < batch->nr_runs && next_time(&runs[child + 1]) < next_time(&runs[child]))
			child++;
		if (next_time(&run) <= next_time(&runs[child]))
			break;
		runs[at] = runs[child];
	}
	runs[at] = run;
}

bool tfw_batch_open(struct tfw_batch *batch, const char *p, size_t len)
{
	const char *end = p + len;
	u64 last = 0;

	batch->nr_runs = 0;
	while (p < end) {
		const struct tfw_record *record = (const void *)p;

		if (!tfw_record_is_sound(record, end - p))
			return false;
		if (!batch->nr_runs || (record->ended_ns < last && batch->nr_runs < TFW_RUNS_MAX))
			batch->runs[batch->nr_runs++].p = p;
		last = record->ended_ns;
		p += record->size;
		batch->runs[batch->nr_runs - 1].end = p;
	}
	for (unsigned int i = batch->nr_runs / 2; i--;)
		sink(batch, i);
	return true;
}

const struct tfw_record *tfw_batch_next(struct tfw_batch *batch)
{
	struct tfw_run *first = batch->runs;
	const struct tfw_record *record = (const void *)first->p;

	if (!batch->nr_runs)
		return NULL;
	first->p += record->size;
	if (first->p == first->end)
		*first = batch->runs[--batch->nr_runs];
	if (batch->nr_runs > 1)
		sink(batch, 0);
	return record;
}
