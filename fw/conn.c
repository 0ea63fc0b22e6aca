// SPDX-License-Identifier: GPL-2.0
#include "fw/transport.h"

/* No event tells that a peer took a few more bytes, so a backlog is polled. */
#define POLL_MS			1000
/* How long a peer that has all of its output may be silent, and may talk. */
#define LINGER_SILENCE_MS	5000
#define LINGER_TOTAL_MS		30000
/* What the transport may queue ahead of the peer's window. */
#define MAX_UNSENT		SZ_128K

static void linger(struct tfw_conn *conn);

static void conn_run(struct tfw_task *task)
{
	struct tfw_conn *conn = container_of(task, struct tfw_conn, task);

	if (task->mailed) {
		task->mailed = false;
		conn->flags |= TFW_CONN_READABLE | TFW_CONN_WRITABLE;
		tfw_transport_poll(conn);
	}
	/* No event ends a shortage of the transport's own memory. */
	if (unlikely(conn->send_after)) {
		conn->flags &= ~TFW_CONN_WRITABLE;
		if (tfw_core()->now >= conn->send_after) {
			conn->flags |= TFW_CONN_WRITABLE;
			conn->send_after = 0;
		}
	}
	if (likely(conn->codec))
		conn->codec->run(conn);
	else
		linger(conn);
}

void tfw_conn_start(struct tfw_conn *conn, u32 flags)
{
	tfw_task_init(&conn->task, tfw_core(), conn_run);
	conn->flags = flags;
	conn->born = tfw_core()->now;
	conn->progress = TFW_NEVER;
	conn->max_unsent = MAX_UNSENT;
	list_add(&conn->link, &tfw_core()->conns);
	if (flags & TFW_CONN_ORIGIN) {
		tfw_stat_inc(SERVER_ACTIVE);
	} else {
		tfw_stat_inc(CLIENT_ESTABLISHED);
		tfw_stat_inc(CLIENT_ACTIVE);
	}
}

bool tfw_conn_recv(struct tfw_conn *conn, u32 budget)
{
	u32 len = conn->in.len;

	if (!tfw_conn_readable(conn))
		return false;
	tfw_transport_recv(conn, budget);
	len = conn->in.len - len;
	if (conn->flags & TFW_CONN_ORIGIN)
		tfw_stat_add(SERVER_RX_BYTES, len);
	else
		tfw_stat_add(CLIENT_RX_BYTES, len);
	return len;
}

static void charge_unsent(struct tfw_conn *conn, u32 unsent)
{
	if (unsent > conn->unsent)
		tfw_mem_force_charge(unsent - conn->unsent);
	else
		tfw_mem_uncharge(conn->unsent - unsent);
	conn->unsent = unsent;
}

/* Breaks @conn if its peer has taken nothing for the send timeout. */
static void watch_progress(struct tfw_conn *conn)
{
	u32 acked = tfw_transport_acked(conn);
	u64 now = tfw_core()->now;

	if (conn->progress == TFW_NEVER || conn->acked != acked) {
		conn->progress = now;
		conn->acked = acked;
	} else if (now >= tfw_deadline(conn->progress, conn->send_timeout)) {
		conn->flags |= TFW_CONN_BROKEN | TFW_CONN_TIMED_OUT |
			       TFW_CONN_EOF | TFW_CONN_CUT;
	} else if (now > conn->progress + TFW_TICK_MS) {
		tfw_transport_prod(conn);
	}
}

void tfw_conn_flush(struct tfw_conn *conn)
{
	u32 unsent;

	if (conn->out.len && (conn->flags & TFW_CONN_WRITABLE) &&
	    !(conn->flags & (TFW_CONN_BROKEN | TFW_CONN_CONNECTING)))
		tfw_transport_send(conn);
	if (unlikely(conn->flags & TFW_CONN_OWES_END) && !(conn->flags & TFW_CONN_BROKEN))
		tfw_transport_shutdown(conn);

	if (unlikely(conn->flags & TFW_CONN_BROKEN)) {
		tfw_buf_clear(&conn->out);
		charge_unsent(conn, 0);
		conn->progress = TFW_NEVER;
		return;
	}
	unsent = tfw_transport_unsent(conn);
	if (unsent != conn->unsent)
		charge_unsent(conn, unsent);
	if (tfw_conn_backlogged(conn) ||
	    (conn->flags & (TFW_CONN_CONNECTING | TFW_CONN_SHUT_DOWN) &&
	     tfw_transport_unacked(conn)))
		watch_progress(conn);
	else
		conn->progress = TFW_NEVER;
}

void tfw_conn_wait(struct tfw_conn *conn, u64 deadline)
{
	if (conn->progress != TFW_NEVER) {
		u32 poll = POLL_MS;

		if (conn->send_timeout)
			poll = min(poll, DIV_ROUND_UP(conn->send_timeout, 4));
		deadline = min(deadline, conn->send_after ?: tfw_core()->now + poll);
		if (conn->out.len && (conn->flags & TFW_CONN_WRITABLE))
			tfw_task_yield(&conn->task);
	}
	tfw_task_set_deadline(&conn->task, deadline);
}

void tfw_conn_break(struct tfw_conn *conn)
{
	conn->flags |= TFW_CONN_BROKEN | TFW_CONN_EOF | TFW_CONN_CUT;
	tfw_task_wake(&conn->task);
}

void tfw_conn_break_clients(bool (*doomed)(const struct tfw_peer *peer, void *arg),
			    void *arg)
{
	struct tfw_conn *conn;

	list_for_each_entry(conn, &tfw_core()->conns, link)
		if (!(conn->flags & TFW_CONN_ORIGIN) && doomed(&conn->peer, arg))
			tfw_conn_break(conn);
}

void tfw_conn_dismiss_clients(bool (*leaving)(const struct tfw_conn *conn))
{
	struct tfw_conn *conn;

	list_for_each_entry(conn, &tfw_core()->conns, link) {
		if (!(conn->flags & TFW_CONN_ORIGIN) && !conn->last_call && leaving(conn)) {
			conn->last_call = tfw_core()->now + TFW_LAST_CALL_MS;
			tfw_task_yield(&conn->task);
		}
		cond_resched();
	}
}

void tfw_conn_wake_origins(void)
{
	struct tfw_conn *conn;

	list_for_each_entry(conn, &tfw_core()->conns, link)
		if (conn->flags & TFW_CONN_ORIGIN)
			tfw_task_yield(&conn->task);
}

void tfw_conn_detach(struct tfw_conn *conn)
{
	tfw_transport_unwatch(conn);
	tfw_task_cancel(&conn->task);
	list_del(&conn->link);
}

void tfw_conn_attach(struct tfw_conn *conn)
{
	tfw_task_init(&conn->task, tfw_core(), conn_run);
	list_add(&conn->link, &tfw_core()->conns);
	/* The events that it has missed. */
	conn->flags |= TFW_CONN_READABLE | TFW_CONN_WRITABLE;
	tfw_transport_watch(conn);
}

void tfw_conn_release_codec(struct tfw_conn *conn)
{
	if (conn->codec)
		conn->codec->release(conn);
	conn->codec = NULL;
	conn->state = NULL;
}

void tfw_conn_drop(struct tfw_conn *conn)
{
	bool reset = conn->out.len ||
		     conn->flags & (TFW_CONN_UNFRAMED | TFW_CONN_BROKEN);

	tfw_conn_release_codec(conn);
	tfw_buf_clear(&conn->in);
	tfw_buf_clear(&conn->out);
	charge_unsent(conn, 0);
	list_del(&conn->link);
	if (conn->flags & TFW_CONN_ORIGIN)
		tfw_stat_dec(SERVER_ACTIVE);
	else
		tfw_stat_dec(CLIENT_ACTIVE);
	tfw_transport_close(conn, reset);
}

void tfw_conn_reset(struct tfw_conn *conn)
{
	conn->flags |= TFW_CONN_BROKEN;
	tfw_conn_drop(conn);
}

void tfw_conn_drop_all(void)
{
	struct list_head *conns = &tfw_core()->conns;

	while (!list_empty(conns)) {
		tfw_conn_drop(list_first_entry(conns, struct tfw_conn, link));
		cond_resched();
	}
}

void tfw_conn_shut_down(struct tfw_conn *conn)
{
	if (conn->flags & TFW_CONN_SHUT_DOWN)
		return;
	conn->flags |= TFW_CONN_SHUT_DOWN;
	tfw_transport_shutdown(conn);
	tfw_conn_flush(conn);
}

/* In TLS each side has a last word to say, even a peer that has said its last. */
static bool may_go(const struct tfw_conn *conn)
{
	if (conn->unsent)
		return false;
	if (conn->peer.encrypted)
		return conn->flags & TFW_CONN_EOF && conn->flags & TFW_CONN_SHUT_DOWN;
	return conn->flags & (TFW_CONN_EOF | TFW_CONN_QUIET);
}

/*
 * Input that meets a closed socket draws a reset, which destroys output that
 * the peer has not read yet. So input is discarded until it ends or goes quiet.
 */
static void linger(struct tfw_conn *conn)
{
	bool heard = tfw_conn_recv(conn, SZ_256K) || conn->in.len;
	u64 now = tfw_core()->now, deadline;

	tfw_buf_clear(&conn->in);
	if (heard)
		conn->flags &= ~TFW_CONN_QUIET;
	tfw_conn_flush(conn);
	if (conn->flags & TFW_CONN_BROKEN)
		goto drop;

	if (conn->flags & TFW_CONN_UNFRAMED) {
		/* Only a reset can tell this peer that the message is cut. */
		if (!tfw_conn_backlogged(conn))
			goto drop;
	} else if (!conn->out.len) {
		if (!may_go(conn))
			tfw_conn_shut_down(conn);
		if (may_go(conn))
			goto drop;
	}

	if (heard || conn->progress != TFW_NEVER)
		conn->heard = now;
	if (conn->progress != TFW_NEVER)
		conn->drained = now;
	deadline = min(conn->heard + LINGER_SILENCE_MS,
		       conn->drained + LINGER_TOTAL_MS);
	if (now >= deadline)
		goto drop;

	conn->flags &= ~TFW_CONN_QUIET;
	if (tfw_conn_readable(conn))
		tfw_task_yield(&conn->task);
	tfw_conn_wait(conn, deadline);
	return;
drop:
	tfw_conn_drop(conn);
}

void tfw_conn_close(struct tfw_conn *conn)
{
	tfw_conn_release_codec(conn);
	conn->heard = tfw_core()->now;
	conn->drained = conn->heard;
	linger(conn);
}
