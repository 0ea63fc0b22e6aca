// SPDX-License-Identifier: GPL-2.0
#include "fw/shed.h"
#include "fw/transport.h"

/* For this long a new client counts as moving at least so many bytes a second. */
#define NEWCOMER_MS	2000
#define NEWCOMER_RATE	SZ_1K
/* So new a client is not idle: its first request may be on the way, or unread. */
#define ARRIVING_MS	250
/* A busy connection that moves this many is never closed. */
#define SAFE_RATE	SZ_64K
/* Closing an idle connection loses no request, so the others count this much more. */
#define BUSY_FACTOR	16
/* A rank is the number of bits in a worth. From this one on, none is closed. */
#define SAFE_RANK	21
/* A turn closes this part of the connections at most, and then sees what that freed. */
#define TURN_SHARE	32
/* A core that found nobody to close rests so long, and one that is late is awaited so long. */
#define PAUSE_MS	100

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
	if (age >= ARRIVING_MS && is_idle(conn))
		return rate;
	return rate >= SAFE_RATE ? U64_MAX : rate * BUSY_FACTOR / (1 + held / SZ_16K);
}

/*
 * Closes some of those whose rank is at most @bar, the oldest first. Returns the lowest
 * rank that is left, or @bar if it has not seen them all.
 */
static u8 shed_up_to(u8 bar, u64 nr_clients)
{
	u64 quota = nr_clients / TURN_SHARE + 1;
	u8 lowest = SAFE_RANK;
	struct tfw_conn *conn;

	list_for_each_entry_reverse(conn, &tfw_core()->conns, link) {
		u8 rank = fls64(worth(conn));

		cond_resched();
		if (rank > bar) {
			lowest = min(lowest, rank);
			continue;
		}
		tfw_stat_inc(CLIENT_SHED);
		tfw_conn_break(conn);
		if (!--quota)
			return bar;
	}
	return lowest;
}

/* So a core with only good clients closes none while another still has worse. */
static u8 common_bar(const struct tfw_shedder *shedder)
{
	u8 bar = min_t(u8, shedder->lowest, SAFE_RANK - 1);
	const struct tfw_shedder *peer;

	list_for_each_entry(peer, &shedder->peers, peers)
		if (tfw_core()->now < max_t(u64, READ_ONCE(peer->due), shedder->patient_until))
			bar = min_t(u8, bar, READ_ONCE(peer->lowest));
	return bar;
}

static void publish(struct tfw_shedder *shedder, u8 lowest)
{
	bool rises = lowest > shedder->lowest;
	struct tfw_shedder *peer;

	WRITE_ONCE(shedder->lowest, lowest);
	WRITE_ONCE(shedder->due, shedder->task.deadline + PAUSE_MS);
	list_for_each_entry(peer, &shedder->peers, peers)
		if (rises || !READ_ONCE(peer->at_work))
			tfw_task_post(&peer->task);
}

static void run(struct tfw_task *task)
{
	struct tfw_shedder *shedder = container_of(task, struct tfw_shedder, task);
	u64 now = tfw_core()->now, nr_clients = tfw_core()->stats[TFW_STAT_CLIENT_ACTIVE];
	u8 bar;

	tfw_core_trim();
	if (!shedder->at_work)
		shedder->patient_until = now + PAUSE_MS;
	WRITE_ONCE(shedder->at_work, tfw_mem_over(TFW_SHED_UNTIL));
	if (!shedder->at_work) {
		WRITE_ONCE(shedder->lowest, 0);
		tfw_task_set_deadline(task, TFW_NEVER);
		return;
	}
	bar = common_bar(shedder);
	if (shedder->lowest > bar && now < task->deadline)
		return;
	tfw_task_set_deadline(task, now + PAUSE_MS + nr_clients / TFW_CONNS_WALKED_A_MS);
	publish(shedder, shed_up_to(bar, nr_clients));
	/* As mail it comes after the sockets' events, and after those that it has closed. */
	if (shedder->lowest <= common_bar(shedder))
		tfw_task_post(task);
}

void tfw_shedder_init(struct tfw_shedder *shedder, struct tfw_core *core,
		      struct tfw_shedder *peer)
{
	*shedder = (struct tfw_shedder){};
	tfw_task_init(&shedder->task, core, run);
	INIT_LIST_HEAD(&shedder->peers);
	if (peer)
		list_add(&shedder->peers, &peer->peers);
}
