// SPDX-License-Identifier: GPL-2.0
#include "fw/task.h"

/* Tasks that keep waking each other give way after this many runs. */
#define MAX_CHAIN	256

void tfw_tasks_init(struct tfw_core *core)
{
	unsigned int i;

	INIT_LIST_HEAD(&core->next);
	INIT_LIST_HEAD(&core->ready);
	init_llist_head(&core->mailbox);
	for (i = 0; i < TFW_WHEEL_SLOTS; i++)
		INIT_LIST_HEAD(&core->wheel[i]);
	core->tick = core->now / TFW_TICK_MS;
	core->next_tick = TFW_NEVER;
}

/* A deadline beyond the wheel's reach goes round again. */
void tfw_task_arm(struct tfw_task *task)
{
	struct tfw_core *core = task->core;
	u64 tick = DIV_ROUND_UP(task->deadline, TFW_TICK_MS);
	unsigned int slot;

	tick = min(max(tick, core->tick), core->tick + TFW_WHEEL_SLOTS - 1);
	slot = tick % TFW_WHEEL_SLOTS;
	if (task->armed != TFW_NEVER)
		list_del(&task->timer);
	task->armed = min(task->deadline, tick * TFW_TICK_MS);
	list_add_tail(&task->timer, &core->wheel[slot]);
	__set_bit(slot, core->busy_slots);
	core->next_tick = min(core->next_tick, tick);
}

static u64 first_busy_tick(const struct tfw_core *core)
{
	unsigned int from = core->tick % TFW_WHEEL_SLOTS;
	unsigned int slot;

	slot = find_next_bit(core->busy_slots, TFW_WHEEL_SLOTS, from);
	if (slot == TFW_WHEEL_SLOTS)
		slot = find_next_bit(core->busy_slots, TFW_WHEEL_SLOTS, 0);
	if (slot == TFW_WHEEL_SLOTS)
		return TFW_NEVER;
	return core->tick + (slot - from) % TFW_WHEEL_SLOTS;
}

static noinline void fire_timers(struct tfw_core *core, u64 last)
{
	struct tfw_task *task, *tmp;
	LIST_HEAD(due);

	while (core->next_tick <= last) {
		unsigned int slot = core->next_tick % TFW_WHEEL_SLOTS;

		list_splice_tail_init(&core->wheel[slot], &due);
		__clear_bit(slot, core->busy_slots);
		core->tick = core->next_tick + 1;
		core->next_tick = first_busy_tick(core);
	}
	core->tick = last + 1;

	list_for_each_entry_safe(task, tmp, &due, timer) {
		list_del(&task->timer);
		task->armed = TFW_NEVER;
		if (task->deadline <= core->now)
			tfw_task_yield(task);
		else if (task->deadline != TFW_NEVER)
			tfw_task_arm(task);
	}
}

void tfw_tasks_collect_mail(struct tfw_core *core)
{
	struct llist_node *node = llist_del_all(&core->mailbox);
	struct list_head *older = core->ready.prev;

	/* The newest comes first, so each goes in ahead of the one before. */
	while (node) {
		struct tfw_task *task = container_of(node, struct tfw_task, mail);

		node = node->next;
		/* Orders the read of next, and whatever the task will read. */
		(void)xchg(&task->posted, 0);
		task->mailed = true;
		if (!task->link.next)
			__tfw_task_queue(task, older);
	}
}

static void run_first(struct list_head *queue)
{
	struct tfw_task *task = list_first_entry(queue, struct tfw_task, link);

	task->link.next->prev = queue;
	WRITE_ONCE(queue->next, task->link.next);
	task->link.next = NULL;
	task->run(task);
}

void tfw_tasks_run(struct tfw_core *core, u64 now, unsigned int batch)
{
	u64 tick = now / TFW_TICK_MS;

	core->now = now;
	if (!llist_empty(&core->mailbox))
		tfw_tasks_collect_mail(core);
	if (unlikely(core->next_tick <= tick))
		fire_timers(core, tick);
	core->tick = tick + 1;

	while (batch-- && !list_empty(&core->ready)) {
		unsigned int chain = MAX_CHAIN;

		run_first(&core->ready);
		while (!list_empty(&core->next) && chain--)
			run_first(&core->next);
		list_splice_tail_init(&core->next, &core->ready);
		cond_resched();
	}
}
