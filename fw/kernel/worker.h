/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The threads that run the cores: one of each a CPU. While its CPU is offline a
 * core is run by another CPU's thread, so nothing that it owns has to move.
 */
#ifndef TFW_WORKER_H
#define TFW_WORKER_H

#include <linux/jiffies.h>

#include "fw/task.h"

/* Tasks that a worker runs between two looks at its mailbox and its clock. */
extern int tfw_batch;

/* The cores' clock, in ms. Any context. */
static inline u64 tfw_now(void)
{
	return jiffies64_to_msecs(get_jiffies_64());
}

int tfw_workers_start(void);
/* No core has a task left. */
void tfw_workers_stop(void);

struct tfw_core *tfw_core_of(unsigned int cpu);

/* A counter, over all cores. */
u64 tfw_stat_sum(enum tfw_stat stat);
u64 tfw_refusal_sum(enum tfw_reason reason);

/* Has each core in turn call @fn, after the tasks that are already posted. */
void tfw_workers_call(void (*fn)(void *arg), void *arg);
/* Has each give back what it keeps for reuse. */
void tfw_workers_trim(void);

#endif /* TFW_WORKER_H */
