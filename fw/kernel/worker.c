// SPDX-License-Identifier: GPL-2.0
#include <linux/completion.h>
#include <linux/cpu.h>
#include <linux/mutex.h>
#include <linux/smpboot.h>
#include <linux/timer.h>

#include "fw/kernel/busy_poll.h"
#include "fw/kernel/compat.h"
#include "fw/kernel/worker.h"
#include "fw/shed.h"

/* A kernel timer is the less exact, the further off it is. */
#define MAX_SLEEP_MS	1000LL

struct worker {
	struct tfw_core core;
	/* Contended only while the core changes hosts. */
	struct mutex running;
	unsigned int host;	/* the CPU whose thread runs the core */
	bool guest_work;	/* another core that this CPU hosts has some */
	bool timer_fired;
	u64 timer_tick;
	struct timer_list timer;
	struct tfw_shedder shedder;
};

int tfw_batch __read_mostly = 64;

static DEFINE_PER_CPU(struct worker *, workers);
static DEFINE_PER_CPU(struct task_struct *, threads);
static int hotplug_state;

struct tfw_core *tfw_core_of(unsigned int cpu)
{
	return &per_cpu(workers, cpu)->core;
}

u64 tfw_stat_sum(enum tfw_stat stat)
{
	unsigned int cpu;
	u64 sum = 0;

	for_each_possible_cpu(cpu)
		sum += READ_ONCE(tfw_core_of(cpu)->stats[stat]);
	return sum;
}

u64 tfw_refusal_sum(enum tfw_reason reason)
{
	unsigned int cpu;
	u64 sum = 0;

	for_each_possible_cpu(cpu)
		sum += READ_ONCE(tfw_core_of(cpu)->refusals[reason]);
	return sum;
}

void tfw_core_kick(struct tfw_core *core)
{
	struct worker *w = container_of(core, struct worker, core);
	unsigned int host = READ_ONCE(w->host);

	if (unlikely(host != core->id))
		WRITE_ONCE(per_cpu(workers, host)->guest_work, true);
	wake_up_process(per_cpu(threads, host));
}

void tfw_cores_shed(void)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu) {
		struct tfw_shedder *shedder = &per_cpu(workers, cpu)->shedder;

		/* One that is at work comes back by itself. */
		if (!READ_ONCE(shedder->at_work))
			tfw_task_post(&shedder->task);
	}
}

static void timer_fired(struct timer_list *timer)
{
	struct worker *w = container_of(timer, struct worker, timer);

	/* Pairs with rehost(): one of the two kicks finds the new host. */
	smp_store_mb(w->timer_fired, true);
	tfw_core_kick(&w->core);
}

static bool has_work(const struct worker *w)
{
	return tfw_tasks_pending(&w->core) || READ_ONCE(w->timer_fired);
}

static void run_core(struct worker *w, unsigned int cpu)
{
	struct tfw_core *core = &w->core;

	mutex_lock(&w->running);
	if (unlikely(READ_ONCE(w->host) != cpu))
		goto out;
	if (READ_ONCE(w->timer_fired)) {
		WRITE_ONCE(w->timer_fired, false);
		w->timer_tick = TFW_NEVER;
	}
	this_cpu_write(tfw_current_core, core);
	tfw_tasks_run(core, tfw_now(), READ_ONCE(tfw_batch));

	if (core->next_tick < w->timer_tick) {
		s64 delay = core->next_tick * TFW_TICK_MS - tfw_now();

		w->timer_tick = core->next_tick;
		delay = clamp(delay, 1LL, MAX_SLEEP_MS);
		mod_timer(&w->timer, jiffies + msecs_to_jiffies(delay));
	}
	if (likely(cpu == core->id))
		tfw_busy_poll(core);
out:
	mutex_unlock(&w->running);
}

static noinline void run_guests(struct worker *host)
{
	unsigned int cpu;

	/* Work that is posted after the look below sets the flag again. */
	smp_store_mb(host->guest_work, false);
	for_each_possible_cpu(cpu) {
		struct worker *w = per_cpu(workers, cpu);

		if (w == host || READ_ONCE(w->host) != host->core.id)
			continue;
		run_core(w, host->core.id);
		if (has_work(w))
			tfw_core_kick(&w->core);
	}
}

static int should_run(unsigned int cpu)
{
	const struct worker *w = per_cpu(workers, cpu);

	return (has_work(w) && READ_ONCE(w->host) == cpu) ||
	       READ_ONCE(w->guest_work);
}

static void thread_fn(unsigned int cpu)
{
	struct worker *w = per_cpu(workers, cpu);

	run_core(w, cpu);
	if (unlikely(READ_ONCE(w->guest_work)))
		run_guests(w);
	cond_resched();
}

static struct smp_hotplug_thread worker_threads = {
	.store			= &threads,
	.thread_should_run	= should_run,
	.thread_fn		= thread_fn,
	.thread_comm		= "tempesta/%u",
};

/* The old host may be in the middle of a turn, and leave work behind. */
static void rehost(struct worker *w, unsigned int host)
{
	WRITE_ONCE(w->host, host);
	/* Pairs with the barrier between posting work and tfw_core_kick(). */
	smp_store_mb(w->timer_fired, true);
	tfw_core_kick(&w->core);
}

static int cpu_came(unsigned int cpu)
{
	rehost(per_cpu(workers, cpu), cpu);
	WRITE_ONCE(tfw_nr_online_cores, num_online_cpus());
	return 0;
}

static int cpu_goes(unsigned int cpu)
{
	unsigned int heir = cpumask_any_but(cpu_online_mask, cpu), i;

	if (heir >= nr_cpu_ids)
		return -EBUSY;
	for_each_possible_cpu(i)
		if (per_cpu(workers, i)->host == cpu)
			rehost(per_cpu(workers, i), heir);
	WRITE_ONCE(tfw_nr_online_cores, num_online_cpus() - 1);
	return 0;
}

struct call {
	struct tfw_task task;
	void (*fn)(void *arg);
	void *arg;
	struct completion done;
};

static void run_call(struct tfw_task *task)
{
	struct call *call = container_of(task, struct call, task);

	call->fn(call->arg);
	complete(&call->done);
}

void tfw_workers_call(void (*fn)(void *arg), void *arg)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu) {
		struct call call = {
			.fn = fn, .arg = arg,
			.done = COMPLETION_INITIALIZER_ONSTACK(call.done),
		};

		tfw_task_init(&call.task, tfw_core_of(cpu), run_call);
		tfw_task_post(&call.task);
		wait_for_completion(&call.done);
	}
}

static void free_workers(void)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu)
		kvfree(per_cpu(workers, cpu));
}

static int alloc_workers(void)
{
	struct tfw_shedder *earlier = NULL;
	unsigned int cpu;

	tfw_nr_cores = nr_cpu_ids;
	for_each_possible_cpu(cpu) {
		struct worker *w = kvzalloc_node(sizeof(*w), GFP_KERNEL,
						 cpu_to_node(cpu));

		if (!w)
			return -ENOMEM;
		tfw_core_init(&w->core, cpu, tfw_now());
		tfw_shedder_init(&w->shedder, &w->core, earlier);
		earlier = &w->shedder;
		mutex_init(&w->running);
		w->host = cpu;
		w->timer_tick = TFW_NEVER;
		timer_setup(&w->timer, timer_fired, 0);
		per_cpu(workers, cpu) = w;
	}
	return 0;
}

static int follow_hotplug(void)
{
	unsigned int cpu;

	cpus_read_lock();
	hotplug_state = cpuhp_setup_state_cpuslocked(CPUHP_AP_ONLINE_DYN,
						     "net/tempesta:online",
						     cpu_came, cpu_goes);
	for_each_possible_cpu(cpu)
		if (!cpu_online(cpu))
			WRITE_ONCE(per_cpu(workers, cpu)->host,
				   cpumask_first(cpu_online_mask));
	cpus_read_unlock();
	return min(hotplug_state, 0);
}

int tfw_workers_start(void)
{
	int err = alloc_workers();

	if (err)
		goto err_workers;
	err = smpboot_register_percpu_thread(&worker_threads);
	if (err)
		goto err_workers;
	err = follow_hotplug();
	if (err)
		goto err_threads;
	return 0;

err_threads:
	smpboot_unregister_percpu_thread(&worker_threads);
err_workers:
	free_workers();
	return err;
}

static void trim(void *arg)
{
	tfw_core_trim();
}

void tfw_workers_trim(void)
{
	tfw_workers_call(trim, NULL);
}

void tfw_workers_stop(void)
{
	unsigned int cpu;

	tfw_workers_trim();
	cpuhp_remove_state_nocalls(hotplug_state);
	for_each_possible_cpu(cpu) {
		struct worker *w = per_cpu(workers, cpu);

		/* Nothing may wake a thread once they begin to stop. No tick comes before 0. */
		mutex_lock(&w->running);
		timer_delete_sync(&w->timer);
		w->timer_tick = 0;
		WRITE_ONCE(w->timer_fired, false);
		mutex_unlock(&w->running);
	}
	smpboot_unregister_percpu_thread(&worker_threads);
	free_workers();
}
