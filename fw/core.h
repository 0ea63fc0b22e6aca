/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A core is all that one CPU owns: its tasks and timers, connections, free
 * lists and counters. One thread at a time runs it, in process context, and
 * nothing in it is locked. Other CPUs may touch only its mailbox, and read its
 * counters.
 */
#ifndef TFW_CORE_H
#define TFW_CORE_H

#include "fw/reasons.h"
#include "fw/stats.h"
#include "lib/histogram.h"

#define TFW_NEVER		U64_MAX
#define TFW_MAX_SLABS		16
#define TFW_WHEEL_SLOTS		1024
#define TFW_DATE_LEN		29
#define TFW_AGENT_BITS		6

struct tfw_free_list {
	void *first;
	unsigned int nr;
};

/* In which inspection has found none of @classes. */
struct tfw_clean_text {
	u8 classes, len;
	char text[190];
};

struct tfw_core {
	u64 now;			/* ms, monotonic, never 0 */
	struct tfw_generation *generation;
	const struct tfw_settings *settings;
	unsigned int id;
	bool stopping;			/* no connection may be opened */
	bool in_simd;
	u8 atomic;			/* held locks and RCU sections that allocate */

	/* slab.c, buf.c */
	long credit;			/* charged, and not yet spent */
	struct tfw_free_list free[TFW_MAX_SLABS];
	struct tfw_pin *last_pin;
	struct tfw_pin *spares;
	unsigned int nr_spares;

	/* task.c */
	struct list_head next;		/* woken by the task that just ran */
	struct list_head ready;		/* woken from outside, or yielded */
	u64 tick;			/* the first that has not fired */
	u64 next_tick;			/* no timer fires before it */

	struct list_head conns;
	unsigned int nr_abandoned;	/* fetches for the cache, by their clients */
	u64 stats[TFW_NR_STATS];
	u64 refusals[TFW_NR_REASONS];
	u64 statuses[TFW_NR_STATUSES];	/* of responses to clients */
	s64 date_time;
	char date[TFW_DATE_LEN + 1];
	struct tfw_histogram response_time;
	struct tfw_clean_text agents[BIT(TFW_AGENT_BITS)];	/* waf/agents.h */

	DECLARE_BITMAP(busy_slots, TFW_WHEEL_SLOTS);
	struct list_head wheel[TFW_WHEEL_SLOTS];

	struct llist_head mailbox ____cacheline_aligned;
};

DECLARE_PER_CPU(struct tfw_core *, tfw_current_core);
/* Core ids lie below the first; the second counts those that have a CPU. */
extern unsigned int tfw_nr_cores, tfw_nr_online_cores;

/* The threads that run cores are bound to their CPUs. */
static inline struct tfw_core *tfw_core(void)
{
	return raw_cpu_read(tfw_current_core);
}

/* @core is zeroed. */
void tfw_core_init(struct tfw_core *core, unsigned int id, u64 now);
/* Gives back what the current core keeps for reuse. */
void tfw_core_trim(void);

/* The time at which @timeout, counted from @since, ends. 0 is no timeout. */
static inline u64 tfw_deadline(u64 since, u32 timeout)
{
	return timeout ? since + timeout : TFW_NEVER;
}

/* The platform supplies the rest: fw/kernel/, or tools/shim/. */

/* Has @core look at its mailbox. Any context. */
void tfw_core_kick(struct tfw_core *core);
/* Posts each core's shedder that is not at work: see shed.h. */
void tfw_cores_shed(void);

/*
 * Opens an FPU section and returns true, if the vector routines are in use.
 * Nothing may sleep until tfw_simd_end(), which is called either way.
 */
bool tfw_simd_begin(void);
void tfw_simd_end(void);

#endif /* TFW_CORE_H */
