// SPDX-License-Identifier: GPL-2.0
#include "fw/shed.h"
#include "fw/transport.h"

/* For this long a new client counts as moving at least so many bytes a second. */
#define NEWCOMER_MS	2000
#define NEWCOMER_RATE	SZ_1K
/* A busy connection that moves this many is never closed. */
#define SAFE_RATE	SZ_64K
/* Closing an idle connection loses no request, so the others count this much more. */
#define BUSY_FACTOR	16
#define TOP_BAR		20
/* A turn closes this part of the connections at most, and then sees what that freed. */
#define TURN_SHARE	32
/* The pause after a walk grows with the walk, and at the top is longer. */
#define CONNS_A_MS	128
#define TOP_PAUSE_MS	250

static bool is_idle(const struct tfw_conn *conn)
{
	if (conn->in.len || tfw_conn_backlogged(conn))
		return false;
	if (conn->codec && !(conn->codec->is_idle && conn->codec->is_idle(conn)))
		return false;
	return !tfw_transport_unacked(conn);
}

/* Bytes moved in a second, for each 16 KiB that it holds. */
static u64 worth(const struct tfw_conn *conn)
{
	u64 held = (u64)conn->in.weight + conn->out.weight + conn->unsent;
	u64 age = tfw_core()->now - conn->born, rate;

	if (conn->flags & (TFW_CONN_ORIGIN | TFW_CONN_BROKEN))
		return U64_MAX;
	rate = tfw_transport_moved(conn) * 1000 / max_t(u64, age, NEWCOMER_MS);
	if (age < NEWCOMER_MS)
		rate = max_t(u64, rate, NEWCOMER_RATE);
	if (is_idle(conn))
		return rate;
	return rate >= SAFE_RATE ? U64_MAX : rate * BUSY_FACTOR / (1 + held / SZ_16K);
}

/* Takes the oldest first. Returns whether any may be left below @bar. */
static bool shed_below(unsigned int bar, u64 nr_clients)
{
	u64 quota = nr_clients / TURN_SHARE + 1;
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
	u64 now = tfw_core()->now, nr_clients = tfw_core()->stats[TFW_STAT_CLIENT_ACTIVE];
	u64 rested = now + nr_clients / CONNS_A_MS;

	tfw_core_trim();
	if (!tfw_mem_over(TFW_SHED_UNTIL)) {
		shedder->bar = 0;
		tfw_task_set_deadline(task, TFW_NEVER);
		return;
	}
	if (shedder->bar && now < task->deadline)
		return;
	if (shed_below(shedder->bar, nr_clients)) {
		task->deadline = now;
		tfw_task_yield(task);
	} else if (shedder->bar < TOP_BAR) {
		shedder->bar++;
		tfw_task_set_deadline(task, rested + TFW_TICK_MS);
	} else {
		tfw_task_set_deadline(task, rested + TOP_PAUSE_MS);
	}
}

void tfw_shedder_init(struct tfw_shedder *shedder, struct tfw_core *core)
{
	tfw_task_init(&shedder->task, core, run);
	shedder->bar = 0;
}
