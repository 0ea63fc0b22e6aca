// SPDX-License-Identifier: GPL-2.0
/* A client's connection: requests in, responses out, one after the other. */
#include "fw/frozen.h"
#include "fw/http1/internal.h"

/* Answers to pipelined requests gather up to this, and then go in one send. */
#define BATCH_BYTES	SZ_32K

static noinline void write_any_status(struct tfw_gather *g, const struct tfw_msg *head)
{
	char line[] = "HTTP/1.1 000 ";

	line[9] += head->status / 100;
	line[10] += head->status / 10 % 10;
	line[11] += head->status % 10;
	tfw_gather_literal(g, line);
	tfw_gather_str(g, head->reason);
	tfw_gather_literal(g, "\r\n");
}

static __always_inline void write_status_line(struct tfw_gather *g, const struct tfw_msg *head)
{
	if (likely(head->status == 200 && head->reason.len == 2 &&
		   head->reason.data[0] == 'O' && head->reason.data[1] == 'K'))
		tfw_gather_literal(g, "HTTP/1.1 200 OK\r\n");
	else
		write_any_status(g, head);
}

/* A dismissed connection still answers what is pipelined, until its last call. */
static bool is_last(const struct tfw_conn *conn)
{
	return !conn->in.len || tfw_core()->now >= conn->last_call;
}

/* Ends a final head with the framing of its body, and what follows that. */
static void write_framing(struct tfw_http1 *h1, struct tfw_gather *g,
			  const struct tfw_msg *head, bool end)
{
	u8 version = h1->stream->head.version;

	h1->tx = end ? TFW_TX_DONE : TFW_TX_PLAIN;
	if (head->flags & TFW_MSG_LENGTH) {
		if (head->status != 204)
			tfw_http1_write_length(g, head->content_length);
	} else if (!end && version == 11) {
		tfw_gather_literal(g, "Transfer-Encoding: chunked\r\n");
		h1->tx = TFW_TX_CHUNKED;
	} else if (!end) {
		h1->conn->flags |= TFW_CONN_UNFRAMED;
		h1->keep_alive = false;
	}

	/* Where the request has not ended, the next cannot be found. */
	if (h1->rx != TFW_RX_DONE || (unlikely(h1->conn->last_call) && is_last(h1->conn)))
		h1->keep_alive = false;
	if (!h1->keep_alive)
		tfw_gather_literal(g, "Connection: close\r\n");
	else if (version == 10)
		tfw_gather_literal(g, "Connection: keep-alive\r\n");
}

static __always_inline void send(struct tfw_http1 *h1, const struct tfw_msg *head,
				 const struct tfw_buf *backing,
				 struct tfw_str body, bool end)
{
	struct tfw_gather g;

	tfw_gather_begin(&g, &h1->conn->out);
	write_status_line(&g, head);
	if (head->frozen)
		tfw_gather_copy(&g, head->frozen->data, head->frozen->lines_len);
	tfw_http1_write_fields(&g, head, backing, TFW_HTTP1_FRAMING);
	if (head->status >= 200)
		write_framing(h1, &g, head, end);
	tfw_gather_literal(&g, "\r\n");
	tfw_gather_body(&g, body);
	tfw_http1_queued(h1, tfw_gather_end(&g));
}

static void send_head(struct tfw_stream *stream, const struct tfw_msg *head,
		      const struct tfw_buf *backing, bool end)
{
	if (head->status >= 200 || stream->head.version != 10)
		send(stream->codec, head, backing, TFW_STR(""), end);
}

static void send_whole(struct tfw_stream *stream, const struct tfw_msg *head,
		       struct tfw_str body)
{
	send(stream->codec, head, NULL, body, true);
}

static void hang_up(struct tfw_stream *stream, bool at_once)
{
	struct tfw_http1 *h1 = stream->codec;

	h1->keep_alive = false;
	if (at_once)
		tfw_conn_break(h1->conn);
}

static void close_stream(struct tfw_stream *stream)
{
	struct tfw_http1 *h1 = stream->codec;

	h1->timeout = tfw_core()->settings->keepalive_timeout;
	if (h1->tx != TFW_TX_DONE || !h1->timeout)
		h1->keep_alive = false;
	h1->stream = NULL;
	h1->rx = TFW_RX_IDLE;
	h1->since = TFW_NEVER;
	tfw_task_wake(&h1->conn->task);
}

static struct tfw_conn *conn_of_stream(const struct tfw_stream *stream)
{
	const struct tfw_http1 *h1 = stream->codec;

	return h1->conn;
}

static const struct tfw_stream_ops stream_ops = {
	.send_head	= send_head,
	.send_whole	= send_whole,
	.send_data	= tfw_http1_send_data,
	.send_end	= tfw_http1_send_end,
	.resume		= tfw_http1_resume,
	.hang_up	= hang_up,
	.upgrade	= tfw_http1_upgrade,
	.conn		= conn_of_stream,
	.close		= close_stream,
};

static void fail(struct tfw_http1 *h1, u16 status, const char *error)
{
	h1->rx = TFW_RX_FAILED;
	tfw_stream_refuse(h1->stream, status, error);
}

/* Some clients end a body with an empty line, which starts no request. */
static void skip_empty_line(struct tfw_buf *in)
{
	char line[2];

	tfw_buf_peek(in, line, sizeof(line));
	if (!memcmp(line, "\r\n", sizeof(line)))
		tfw_buf_clear(in);
}

static void begin_request(struct tfw_http1 *h1)
{
	struct tfw_conn *conn = h1->conn;
	struct tfw_stream *stream = tfw_stream_accept();

	if (unlikely(!stream)) {
		tfw_stat_inc(CLIENT_ERRORS);
		h1->keep_alive = false;
		return;
	}
	tfw_http1_attach(h1, stream, &stream_ops, TFW_PARSE_REQUEST);
	stream->events = TFW_STREAM_OPEN | TFW_STREAM_BEGUN;
	stream->peer = conn->peer;
	stream->unsent = conn->out.len;
}

static void head_done(struct tfw_http1 *h1)
{
	struct tfw_stream *stream = h1->stream;
	const struct tfw_msg *head = &stream->head;

	h1->since = TFW_NEVER;
	h1->keep_alive = tfw_core()->settings->keepalive_timeout;
	tfw_http1_expect_body(h1, head, TFW_RX_DONE);
	if (unlikely(!tfw_http1_persistent(head))) {
		h1->keep_alive = false;
		if (h1->rx == TFW_RX_DONE)
			h1->conn->flags |= TFW_CONN_QUIET;
	}
	tfw_stream_event(stream, h1->rx == TFW_RX_DONE ?
			 TFW_STREAM_HEAD | TFW_STREAM_END : TFW_STREAM_HEAD);
}

static void read_request(struct tfw_http1 *h1)
{
	const struct tfw_syntax *syntax = &tfw_core()->settings->request;
	const struct tfw_buf *in = &h1->conn->in;
	struct tfw_stream *stream = h1->stream;
	int ret = TFW_PARSE_DONE;

	if (h1->rx == TFW_RX_HEAD) {
		if (in->len)
			tfw_stream_piece(stream, &stream->head_pieces);
		ret = tfw_http1_read_head(h1, &stream->head, syntax);
		if (ret == TFW_PARSE_DONE)
			head_done(h1);
	}
	if (tfw_http1_in_body(h1)) {
		if (in->len)
			tfw_stream_piece(stream, &stream->body_pieces);
		ret = tfw_http1_read_body(h1, syntax);
	}

	if (unlikely(ret < 0))
		fail(h1, -ret, h1->parser.error);
	else if (ret == TFW_PARSE_MORE && h1->conn->flags & TFW_CONN_EOF)
		fail(h1, 400, "the request is cut short");
}

/* A client that was told to keep a dismissed connection gets its last call too. */
static u64 idle_deadline(struct tfw_http1 *h1)
{
	u64 deadline = tfw_http1_await(h1, h1->timeout);

	if (likely(!h1->conn->last_call))
		return deadline;
	return min(deadline, max(h1->conn->last_call, h1->since + TFW_LAST_CALL_MS));
}

static u64 input_deadline(struct tfw_http1 *h1)
{
	const struct tfw_settings *settings = tfw_core()->settings;

	if (h1->rx == TFW_RX_IDLE && !tfw_conn_backlogged(h1->conn))
		return idle_deadline(h1);
	if (h1->rx == TFW_RX_HEAD)
		return tfw_http1_await(h1, settings->client_header_timeout);
	if (tfw_http1_in_body(h1) && !(h1->stream->events & TFW_STREAM_STALLED))
		return tfw_http1_await(h1, settings->client_body_timeout);
	h1->since = TFW_NEVER;
	return TFW_NEVER;
}

static bool may_begin(const struct tfw_http1 *h1)
{
	return !h1->stream && h1->keep_alive && h1->conn->in.len &&
	       h1->conn->out.len < BATCH_BYTES;
}

static bool finished(const struct tfw_http1 *h1)
{
	const struct tfw_conn *conn = h1->conn;

	return !h1->stream &&
	       (!h1->keep_alive || (conn->flags & TFW_CONN_EOF && !conn->in.len));
}

static void run(struct tfw_conn *conn)
{
	struct tfw_http1 *h1 = conn->state;
	u64 deadline;

	conn->send_timeout = tfw_core()->settings->client_send_timeout;
	if (tfw_conn_readable(conn)) {
		u32 budget = tfw_http1_budget(h1);

		if (budget && tfw_conn_recv(conn, budget) && tfw_http1_in_body(h1))
			h1->since = TFW_NEVER;
	}
	if (unlikely(conn->flags & (TFW_CONN_BROKEN | TFW_CONN_CUT)))
		goto broken;

	if (unlikely(conn->in.len == 2) && !h1->stream)
		skip_empty_line(&conn->in);
	if (may_begin(h1)) {
		begin_request(h1);
		if (likely(h1->stream))
			read_request(h1);
		/* Its answer may be ready at once, and then one run does for both. */
		if (h1->rx == TFW_RX_DONE) {
			tfw_task_wake(&conn->task);
			return;
		}
	} else if (h1->stream) {
		read_request(h1);
	}

	if (unlikely(finished(h1))) {
		tfw_conn_close(conn);
		return;
	}
	tfw_http1_flush(h1);
	if (unlikely(conn->flags & TFW_CONN_BROKEN))
		goto broken;
	if (may_begin(h1) || (tfw_conn_readable(conn) && tfw_http1_budget(h1)))
		tfw_task_yield(&conn->task);

	deadline = input_deadline(h1);
	if (unlikely(tfw_core()->now >= deadline)) {
		if (!h1->stream) {
			tfw_conn_drop(conn);
			return;
		}
		fail(h1, 408, "the client is too slow");
		deadline = TFW_NEVER;
	}
	tfw_conn_wait(conn, deadline);
	return;
broken:
	tfw_conn_drop(conn);
}

static void release(struct tfw_conn *conn)
{
	struct tfw_http1 *h1 = conn->state;

	if (h1->stream)
		tfw_stream_reset(h1->stream, 400, "the client is gone");
	tfw_slab_free(&tfw_http1_slab, h1);
}

static bool is_idle(const struct tfw_conn *conn)
{
	const struct tfw_http1 *h1 = conn->state;

	return !h1->stream;
}

static const struct tfw_codec codec = { .run = run, .release = release, .is_idle = is_idle };

int tfw_http1_accept(struct tfw_conn *conn)
{
	struct tfw_http1 *h1 = tfw_http1_new(conn, &codec);

	if (!h1)
		return -ENOMEM;
	h1->keep_alive = true;
	h1->timeout = tfw_core()->settings->client_header_timeout;
	return 0;
}
