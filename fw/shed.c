// SPDX-License-Identifier: GPL-2.0
#include "fw/shed.h"
#include "fw/transport.h"

/* A new client has this long to show what it is. */
#define GRACE_MS	2000
/* Closing an idle connection loses no request, so the others count this much more. */
#define BUSY_FACTOR	16
/* A busy connection that moves 64 KiB a second is never closed. */
#define TOP_BAR		20
/* A turn closes this part of the connections at most, and then sees what that freed. */
#define TURN_SHARE	32

static bool is_idle(const struct tfw_conn *conn)
{
	if (conn->in.len || tfw_conn_backlogged(conn))
		return false;
	return !conn->codec || (conn->codec->is_idle && conn->codec->is_idle(conn));
}

/* In bytes a second. */
static u64 worth(const struct tfw_conn *conn)
{
	u64 age = tfw_core()->now - conn->born;

	if (age < GRACE_MS || conn->flags & (TFW_CONN_ORIGIN | TFW_CONN_BROKEN))
		return U64_MAX;
	return tfw_transport_moved(conn) * 1000 / age * (is_idle(conn) ? 1 : BUSY_FACTOR);
}

/* Takes the oldest first. Returns whether any may be left below @bar. */
static bool shed_below(unsigned int bar)
{
	u64 quota = tfw_core()->stats[TFW_STAT_CLIENT_ACTIVE] / TURN_SHARE + 1;
	struct tfw_conn *conn;

	list_for_each_entry_reverse(conn, &tfw_core()->conns, link) {
		cond_resched();
		if (worth(conn) >> bar)
			continue;
		tfw_stat_inc(CLIENT_SHED);
		tfw_conn_break(conn);
		if (!--quota)
			return true;
	}
	return false;
}

/*
 * The bar rises with the clock. So cores that were woken together agree on it, and one
 * with only good clients closes none while another still has worse.
 */
static void run(struct tfw_task *task)
{
	struct tfw_shedder *shedder = container_of(task, struct tfw_shedder, task);
	u64 now = tfw_core()->now;

	if (!tfw_mem_over(TFW_SHED_UNTIL)) {
		shedder->bar = 0;
		tfw_task_set_deadline(task, TFW_NEVER);
		return;
	}
	if (shedder->bar && now < task->deadline)
		return;
	if (shed_below(shedder->bar)) {
		task->deadline = now;
		tfw_task_yield(task);
	} else if (shedder->bar < TOP_BAR) {
		shedder->bar++;
		tfw_task_set_deadline(task, now + TFW_TICK_MS);
	} else {
		tfw_task_set_deadline(task, now + GRACE_MS / 8);
	}
}

void tfw_shedder_init(struct tfw_shedder *shedder, struct tfw_core *core)
{
	tfw_task_init(&shedder->task, core, run);
	shedder->bar = 0;
}
