/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Tasks are what a core runs: connections, transactions, listeners. A task is
 * woken, looks at the state of its world, does a bounded amount of work and
 * returns. Tasks never call each other, so none runs inside another, and one
 * may free itself. Only tfw_task_post() may be used from another core.
 */
#ifndef TFW_TASK_H
#define TFW_TASK_H

#include "fw/core.h"

#define TFW_TICK_MS		16

struct tfw_task {
	void (*run)(struct tfw_task *task);
	struct tfw_core *core;
	struct list_head link;		/* next is NULL unless it is queued */
	struct list_head timer;		/* valid unless armed is TFW_NEVER */
	u64 deadline;
	u64 armed;			/* when the wheel looks at it next */
	struct llist_node mail;
	unsigned long posted;
	bool mailed;			/* was posted; for the task to clear */
};

static inline void tfw_task_init(struct tfw_task *task, struct tfw_core *core,
				 void (*run)(struct tfw_task *task))
{
	task->run = run;
	task->core = core;
	task->link.next = NULL;
	task->deadline = TFW_NEVER;
	task->armed = TFW_NEVER;
	task->posted = 0;
	task->mailed = false;
}

/* A request passes here five times: too often for the lists' debugging calls. */
static inline void __tfw_task_queue(struct tfw_task *task, struct list_head *after)
{
	struct list_head *link = &task->link, *before = after->next;

	link->next = before;
	link->prev = after;
	before->prev = link;
	WRITE_ONCE(after->next, link);
}

/* Runs @task soon, while what its waker touched is still in the CPU's cache. */
static inline void tfw_task_wake(struct tfw_task *task)
{
	if (!task->link.next)
		__tfw_task_queue(task, task->core->next.prev);
}

/* Runs @task again once the others have had their turn. */
static inline void tfw_task_yield(struct tfw_task *task)
{
	if (!task->link.next)
		__tfw_task_queue(task, task->core->ready.prev);
}

/* Wakes @task from any CPU and context. The caller keeps it alive meanwhile. */
static inline void tfw_task_post(struct tfw_task *task)
{
	struct tfw_core *core = task->core;

	if (!test_and_set_bit(0, &task->posted) &&
	    llist_add(&task->mail, &core->mailbox))
		tfw_core_kick(core);
}

void tfw_task_arm(struct tfw_task *task);

/*
 * Wakes @task once, at @deadline or a tick later. Moving a deadline away
 * costs one store: the wheel finds out when the old one comes.
 */
static inline void tfw_task_set_deadline(struct tfw_task *task, u64 deadline)
{
	task->deadline = deadline;
	if (deadline < task->armed)
		tfw_task_arm(task);
}

void tfw_tasks_init(struct tfw_core *core);
void tfw_tasks_collect_mail(struct tfw_core *core);

/* Comes before @task is freed, and after the last tfw_task_post() returned. */
static inline void tfw_task_cancel(struct tfw_task *task)
{
	if (unlikely(READ_ONCE(task->posted)))
		tfw_tasks_collect_mail(task->core);
	if (task->link.next)
		list_del(&task->link);
	if (task->armed != TFW_NEVER)
		list_del(&task->timer);
}

/* Moves the clock to @now and runs up to @batch tasks, with those they wake. */
void tfw_tasks_run(struct tfw_core *core, u64 now, unsigned int batch);

static inline bool tfw_tasks_pending(const struct tfw_core *core)
{
	return !llist_empty(&core->mailbox) || !list_empty(&core->ready);
}

#endif /* TFW_TASK_H */
