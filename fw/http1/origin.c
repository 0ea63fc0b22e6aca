// SPDX-License-Identifier: GPL-2.0
/* A connection to an origin: requests out, responses in. */
#include "fw/http1/internal.h"
#include "fw/transport.h"

/*
 * These schemes authenticate the connection, for whoever gets it next. And an
 * origin that expects no body would take one for the next request.
 */
static bool spoils_connection(const struct tfw_msg *head, bool end)
{
	const struct tfw_field *f;

	if (!end && (head->method == TFW_METHOD_GET ||
		     head->method == TFW_METHOD_HEAD))
		return true;
	if (likely(!(head->present & TFW_HAS(AUTHORIZATION))))
		return false;
	tfw_for_each_field(f, head)
		if (f->id == TFW_FIELD_AUTHORIZATION &&
		    (tfw_str_iprefix(tfw_field_value(f), TFW_STR("ntlm")) ||
		     tfw_str_iprefix(tfw_field_value(f), TFW_STR("negotiate"))))
			return true;
	return false;
}

static void send_head(struct tfw_stream *stream, const struct tfw_msg *head,
		      const struct tfw_buf *backing, bool end)
{
	struct tfw_http1 *h1 = stream->codec;
	struct tfw_gather g;

	if (unlikely(h1->conn->peer.mark != stream->peer.mark))
		tfw_transport_set_mark(h1->conn, stream->peer.mark);
	tfw_gather_begin(&g, &h1->conn->out);
	tfw_gather_str(&g, head->method_name);
	tfw_gather_literal(&g, " ");
	tfw_gather_slice(&g, backing, head->target);
	tfw_gather_literal(&g, " HTTP/1.1\r\nHost: ");
	tfw_gather_str(&g, head->authority);
	tfw_gather_literal(&g, "\r\n");
	tfw_http1_write_fields(&g, head, backing,
			       TFW_HTTP1_FRAMING | TFW_HAS(HOST));

	h1->method = head->method;
	h1->keep_alive = !spoils_connection(head, end);
	h1->tx = end ? TFW_TX_DONE : TFW_TX_PLAIN;
	if (head->flags & TFW_MSG_LENGTH) {
		tfw_http1_write_length(&g, head->content_length);
	} else if (!end) {
		tfw_gather_literal(&g, "Transfer-Encoding: chunked\r\n");
		h1->tx = TFW_TX_CHUNKED;
	}
	tfw_gather_literal(&g, "\r\n");
	tfw_http1_queued(h1, tfw_gather_end(&g));
}

void tfw_http1_send_raw(struct tfw_stream *stream, struct tfw_str request)
{
	struct tfw_http1 *h1 = stream->codec;

	if (tfw_str_iprefix(request, TFW_STR("head ")))
		h1->method = TFW_METHOD_HEAD;
	h1->tx = TFW_TX_DONE;
	tfw_http1_queued(h1, tfw_buf_add_copy(&h1->conn->out, request.data, request.len));
}

/* Bytes left over on either side could be taken for the next exchange's. */
static bool reusable(const struct tfw_http1 *h1)
{
	const struct tfw_conn *conn = h1->conn;

	return h1->keep_alive && h1->rx == TFW_RX_DONE &&
	       h1->tx == TFW_TX_DONE && !conn->in.len &&
	       !tfw_conn_backlogged(conn) &&
	       !(conn->flags & (TFW_CONN_EOF | TFW_CONN_BROKEN));
}

/* Whoever closes first keeps the port in TIME_WAIT, and clients could use them all up so. */
static void retire(struct tfw_http1 *h1)
{
	struct tfw_conn *conn = h1->conn;

	if (h1->rx == TFW_RX_DONE && !(conn->flags & TFW_CONN_EOF) &&
	    !tfw_transport_unacked(conn))
		tfw_conn_reset(conn);
	else
		tfw_conn_drop(conn);
}

static void close_stream(struct tfw_stream *stream)
{
	struct tfw_http1 *h1 = stream->codec;

	h1->stream = NULL;
	if (reusable(h1))
		tfw_pool_enter(h1);
	else
		retire(h1);
}

static const struct tfw_stream_ops stream_ops = {
	.send_head	= send_head,
	.send_data	= tfw_http1_send_data,
	.send_end	= tfw_http1_send_end,
	.resume		= tfw_http1_resume,
	.upgrade	= tfw_http1_upgrade,
	.close		= close_stream,
};

static void head_done(struct tfw_http1 *h1)
{
	struct tfw_stream *stream = h1->stream;
	const struct tfw_msg *head = &stream->head;

	tfw_stream_event(stream, TFW_STREAM_HEAD);
	if (unlikely(head->status < 200)) {
		h1->rx = TFW_RX_INTERIM;
		return;
	}
	/* An origin that answers early may never read the rest. */
	if (!tfw_http1_persistent(head) || h1->tx != TFW_TX_DONE || h1->conn->out.len)
		h1->keep_alive = false;
	/* One that announces a body with 204 may go on to send it. */
	if (unlikely(head->status == 204) &&
	    (head->content_length || head->flags & TFW_MSG_CHUNKED))
		h1->keep_alive = false;
	if (tfw_msg_has_no_body(head, h1->method))
		h1->rx = TFW_RX_DONE;
	else
		tfw_http1_expect_body(h1, head, TFW_RX_UNTIL_CLOSE);
	if (h1->rx == TFW_RX_DONE)
		stream->events |= TFW_STREAM_END;
}

static int read_response(struct tfw_http1 *h1)
{
	const struct tfw_syntax *syntax = &tfw_core()->settings->response;
	struct tfw_stream *stream = h1->stream;
	int ret = TFW_PARSE_DONE;

	if (h1->rx == TFW_RX_INTERIM && !(stream->events & TFW_STREAM_HEAD)) {
		tfw_parser_init(&h1->parser, TFW_PARSE_RESPONSE);
		h1->rx = TFW_RX_HEAD;
	}
	if (h1->rx == TFW_RX_HEAD) {
		ret = tfw_http1_read_head(h1, &stream->head, syntax);
		if (ret == TFW_PARSE_DONE)
			head_done(h1);
	}
	return tfw_http1_in_body(h1) ? tfw_http1_read_body(h1, syntax) : ret;
}

static void fail(struct tfw_http1 *h1, u16 status, const char *error)
{
	if (h1->conn->flags & TFW_CONN_STARVED)
		tfw_stream_reset(h1->stream, 503, "out of memory");
	else
		tfw_stream_reset(h1->stream, status, error);
	h1->stream = NULL;
	tfw_conn_drop(h1->conn);
}

/* Returns whether the connection has come up. */
static bool poll_connect(struct tfw_http1 *h1)
{
	struct tfw_conn *conn = h1->conn;

	if (conn->flags & TFW_CONN_CONNECTING) {
		tfw_conn_flush(conn);
		if (conn->flags & TFW_CONN_TIMED_OUT)
			fail(h1, 504, "connecting timed out");
		else if (conn->flags & TFW_CONN_BROKEN)
			fail(h1, 502, "cannot connect");
		else
			tfw_conn_wait(conn, h1->pool->closes_at);
		return false;
	}
	tfw_stat_inc(SERVER_ESTABLISHED);
	conn->send_timeout = h1->timeout;
	tfw_stream_event(h1->stream, TFW_STREAM_OPEN);
	return true;
}

/* An origin may be silent while it is given the request, or is not listened to. */
static u64 input_deadline(struct tfw_http1 *h1)
{
	const struct tfw_conn *conn = h1->conn;
	bool answer_due = h1->tx == TFW_TX_DONE || conn->flags & TFW_CONN_BROKEN;

	if (!tfw_conn_backlogged(conn) &&
	    !(h1->stream->events & TFW_STREAM_STALLED) &&
	    (tfw_http1_in_body(h1) || (h1->rx == TFW_RX_HEAD && answer_due)))
		return tfw_http1_await(h1, h1->timeout);
	h1->since = TFW_NEVER;
	return TFW_NEVER;
}

static void run(struct tfw_conn *conn)
{
	struct tfw_http1 *h1 = conn->state;
	struct tfw_stream *stream = h1->stream;
	u64 deadline;
	int ret;

	if (!stream) {
		tfw_pool_run_idle(h1);
		return;
	}
	if (unlikely(tfw_core()->now >= h1->pool->closes_at)) {
		fail(h1, 502, "it was removed, and its grace is over");
		return;
	}
	if (unlikely(!(stream->events & TFW_STREAM_OPEN)) && !poll_connect(h1))
		return;

	if (conn->out.len)
		h1->since = TFW_NEVER;
	tfw_http1_flush(h1);
	if (tfw_conn_readable(conn)) {
		u32 budget = tfw_http1_budget(h1);

		if (budget && tfw_conn_recv(conn, budget)) {
			stream->events |= TFW_STREAM_BEGUN;
			h1->since = TFW_NEVER;
			if (conn->progress != TFW_NEVER)
				conn->progress = tfw_core()->now;
		}
	}

	ret = read_response(h1);
	if (unlikely(ret < 0)) {
		if (ret != -503)
			tfw_stat_inc(SERVER_MALFORMED);
		fail(h1, ret == -503 ? 503 : 502, h1->parser.error);
		return;
	}
	if (unlikely(conn->flags & TFW_CONN_EOF) && h1->rx != TFW_RX_INTERIM) {
		if (h1->rx == TFW_RX_UNTIL_CLOSE && !(conn->flags & TFW_CONN_CUT))
			stream->events |= TFW_STREAM_END;
		if (conn->flags & TFW_CONN_TIMED_OUT)
			fail(h1, 504, "it does not read the request");
		else
			fail(h1, 502, "it closed the connection early");
		return;
	}
	if (tfw_conn_readable(conn) && tfw_http1_budget(h1))
		tfw_task_yield(&conn->task);

	deadline = input_deadline(h1);
	if (unlikely(tfw_core()->now >= deadline))
		fail(h1, 504, "it is silent for too long");
	else
		tfw_conn_wait(conn, min(deadline, h1->pool->closes_at));
}

static void release(struct tfw_conn *conn)
{
	struct tfw_http1 *h1 = conn->state;

	if (h1->stream)
		tfw_stream_reset(h1->stream, 503, "the proxy is stopping");
	else if (h1->rx == TFW_RX_IDLE)
		tfw_pool_leave(h1);
	tfw_slab_free(&tfw_http1_slab, h1);
}

static const struct tfw_codec codec = { .run = run, .release = release };

bool tfw_pool_reuse(struct tfw_pool *pool, struct tfw_stream *stream,
		    u32 timeout)
{
	while (pool->nr_idle && likely(!tfw_core()->stopping)) {
		struct tfw_http1 *h1 = tfw_pool_newest(pool);

		if (unlikely(!tfw_transport_silent(h1->conn))) {
			tfw_conn_drop(h1->conn);
			continue;
		}
		tfw_pool_leave(h1);
		tfw_http1_attach(h1, stream, &stream_ops, TFW_PARSE_RESPONSE);
		h1->timeout = timeout;
		h1->conn->send_timeout = timeout;
		stream->events = TFW_STREAM_OPEN;
		return true;
	}
	return false;
}

void tfw_pool_connect(struct tfw_pool *pool, struct tfw_stream *stream,
		      u32 timeout, const struct tfw_addr *addr,
		      u32 connect_timeout)
{
	struct tfw_http1 *h1;
	struct tfw_conn *conn;
	int err;

	if (unlikely(tfw_core()->stopping)) {
		tfw_stream_reset(stream, 503, "the proxy is stopping");
		return;
	}
	tfw_stat_inc(SERVER_ATTEMPTS);
	err = tfw_transport_connect(addr, stream->peer.mark, &conn);
	if (err && err != -ENOMEM && err != -ENOBUFS) {
		tfw_stream_reset(stream, 502, "the kernel has no socket for it");
		return;
	}
	h1 = err ? NULL : tfw_http1_new(conn, &codec);
	if (!h1) {
		if (!err)
			tfw_conn_drop(conn);
		tfw_stream_reset(stream, 503, "out of memory");
		return;
	}
	tfw_http1_attach(h1, stream, &stream_ops, TFW_PARSE_RESPONSE);
	h1->pool = pool;
	h1->timeout = timeout;
	h1->keep_alive = false;
	h1->method = TFW_METHOD_OTHER;
	conn->send_timeout = connect_timeout;
	tfw_task_wake(&conn->task);
}
