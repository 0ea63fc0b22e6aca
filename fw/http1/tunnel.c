// SPDX-License-Identifier: GPL-2.0
/* A connection after a 101, to a client or to an origin: bytes both ways, unframed. */
#include "fw/http1/internal.h"

/* Unless its end was sent, the peer gets what is queued and then a reset. */
static void close_stream(struct tfw_stream *stream)
{
	struct tfw_http1 *h1 = stream->codec;

	h1->stream = NULL;
	tfw_conn_close(h1->conn);
}

static const struct tfw_stream_ops stream_ops = {
	.send_data	= tfw_http1_send_data,
	.send_end	= tfw_http1_send_end,
	.resume		= tfw_http1_resume,
	.close		= close_stream,
};

static void receive(struct tfw_http1 *h1)
{
	u32 budget = tfw_http1_budget(h1);
	struct tfw_conn *conn = h1->conn;

	if (budget)
		tfw_conn_recv(conn, budget);
	if (tfw_http1_read_body(h1, NULL) < 0) {
		tfw_conn_break(conn);
	} else if ((conn->flags & (TFW_CONN_EOF | TFW_CONN_CUT)) == TFW_CONN_EOF) {
		h1->rx = TFW_RX_DONE;
		tfw_stream_event(h1->stream, TFW_STREAM_END);
	}
}

static void run(struct tfw_conn *conn)
{
	struct tfw_http1 *h1 = conn->state;
	u64 closes_at = h1->pool ? h1->pool->closes_at : TFW_NEVER;

	if (h1->rx != TFW_RX_DONE)
		receive(h1);
	tfw_http1_flush(h1);
	/* What came before a reset is still read. */
	if (conn->flags & TFW_CONN_CUT || tfw_core()->now >= closes_at ||
	    (conn->flags & TFW_CONN_BROKEN && h1->rx == TFW_RX_DONE)) {
		tfw_conn_drop(conn);
		return;
	}
	if (h1->tx == TFW_TX_DONE && !conn->out.len && !(conn->flags & TFW_CONN_BROKEN))
		tfw_conn_shut_down(conn);
	if (tfw_conn_readable(conn) && tfw_http1_budget(h1))
		tfw_task_yield(&conn->task);
	tfw_conn_wait(conn, closes_at);
}

static void release(struct tfw_conn *conn)
{
	struct tfw_http1 *h1 = conn->state;

	if (h1->stream)
		tfw_stream_reset(h1->stream, 502, "its tunnel was cut");
	tfw_slab_free(&tfw_http1_slab, h1);
}

static const struct tfw_codec codec = { .run = run, .release = release };

void tfw_http1_upgrade(struct tfw_stream *stream)
{
	struct tfw_http1 *h1 = stream->codec;
	struct tfw_conn *conn = h1->conn;

	stream->ops = &stream_ops;
	stream->events = TFW_STREAM_OPEN;
	stream->window = TFW_STREAM_WINDOW;
	stream->trailers = NULL;
	/* A tunnel may last for days, and the head pins the pages that it came in. */
	tfw_msg_init(&stream->head, NULL, 0);
	tfw_buf_clear(&stream->held);
	h1->rx = TFW_RX_UNTIL_CLOSE;
	h1->tx = TFW_TX_PLAIN;
	conn->codec = &codec;
	conn->flags = (conn->flags & ~TFW_CONN_QUIET) | TFW_CONN_UNFRAMED;
	tfw_task_wake(&conn->task);
}
