// SPDX-License-Identifier: GPL-2.0
#include "fw/http2/internal.h"

#define READ_BUDGET	SZ_64K
/* What is already in the socket can no longer give way to an urgent stream. */
#define SOCKET_QUEUE	SZ_32K
/* Streams are looked over for timeouts no more often than this. */
#define SWEEP_MS	50

struct tfw_slab tfw_http2_slab = TFW_SLAB("http2", struct tfw_h2, 64);

/* Whether a wait is over. If not, it will be looked at again in time. */
static bool expired(struct tfw_h2 *h2, u64 since, u32 timeout)
{
	u64 deadline, now = tfw_core()->now;

	if (since == TFW_NEVER)
		return false;
	deadline = tfw_deadline(since, timeout);
	if (now < deadline)
		h2->sweep_at = min(h2->sweep_at, max(deadline, now + SWEEP_MS));
	return now >= deadline;
}

static noinline void sweep(struct tfw_h2 *h2)
{
	const struct tfw_settings *settings = tfw_core()->settings;
	struct tfw_h2_stream *s, *tmp;

	h2->sweep_at = TFW_NEVER;
	list_for_each_entry_safe(s, tmp, &h2->streams, link) {
		u64 blocked = TFW_NEVER;

		if (s->data.len && s->tx_window <= 0)
			blocked = s->blocked.since;
		else if (s->data.len && h2->tx_window <= 0)
			blocked = h2->blocked.since;

		/* Once the input has ended, no window will come. */
		if (expired(h2, blocked, settings->client_send_timeout) ||
		    (blocked != TFW_NEVER && h2->conn->flags & TFW_CONN_EOF))
			tfw_h2_reset(h2, s->id, TFW_H2_CANCEL);
		else if (expired(h2, s->rx_since, settings->client_body_timeout))
			tfw_h2_refuse(s, 408, "the client is too slow");
	}
}

/* With its input gone, a connection still answers the requests that are whole. */
static noinline void input_ended(struct tfw_h2 *h2)
{
	struct tfw_h2_stream *s;

	list_for_each_entry(s, &h2->streams, link)
		if (!s->rx_ended)
			tfw_h2_refuse(s, 400, "the request is cut short");
}

static bool wants_input(const struct tfw_conn *conn)
{
	return tfw_conn_readable(conn) && conn->out.len < TFW_H2_MAX_OUTPUT;
}

static void receive(struct tfw_h2 *h2)
{
	struct tfw_conn *conn = h2->conn;
	bool ended = conn->flags & TFW_CONN_EOF;

	if (wants_input(conn))
		tfw_conn_recv(conn, READ_BUDGET);
	if (conn->in.len) {
		ended = false;
		h2->nr_reads++;
		tfw_h2_read(h2, tfw_simd_begin());
		tfw_simd_end();
	}
	if (unlikely(conn->flags & TFW_CONN_EOF) && !ended)
		input_ended(h2);
}

/* When the connection as a whole has waited too long for the client. */
static u64 input_deadline(struct tfw_h2 *h2)
{
	const struct tfw_settings *settings = tfw_core()->settings;

	if (h2->block_id)
		return tfw_deadline(h2->block_since, settings->client_header_timeout);
	if (h2->nr_streams || tfw_conn_backlogged(h2->conn))
		return TFW_NEVER;
	if (h2->idle_since == TFW_NEVER)
		h2->idle_since = tfw_core()->now;
	if (!h2->last_id)
		return tfw_deadline(h2->idle_since, settings->client_header_timeout);
	return h2->idle_since + settings->keepalive_timeout;
}

static void send_goaway_for(struct tfw_h2 *h2, u32 last_id)
{
	u8 payload[8];

	put_unaligned_be32(last_id, payload);
	put_unaligned_be32(h2->error, payload + 4);
	tfw_h2_send_frame(h2, TFW_H2_GOAWAY, 0, 0, payload, sizeof(payload));
}

static void send_goaway(struct tfw_h2 *h2)
{
	send_goaway_for(h2, h2->final_id ?: h2->last_id);
}

/* RFC 9113, section 6.8: streams that cross the first GOAWAY are still taken. */
static noinline void take_leave(struct tfw_h2 *h2)
{
	if (!h2->gave_notice)
		send_goaway_for(h2, TFW_H2_MAX_ID);
	h2->gave_notice = true;
	if (tfw_core()->now < h2->conn->last_call) {
		h2->sweep_at = min(h2->sweep_at, h2->conn->last_call);
	} else if (h2->nr_streams) {
		h2->final_id = h2->last_id;
		send_goaway(h2);
	} else {
		tfw_h2_end(h2, TFW_H2_NO_ERROR);
	}
}

/* Returns whether its owner is to have a turn, to count it, before GOAWAY. */
static bool refuse_slow_block(struct tfw_h2 *h2)
{
	struct tfw_h2_stream *s = h2->block_id ? h2->reading : NULL;

	if (!s || !s->stream || s->stream->events & TFW_STREAM_FAILED)
		return false;
	tfw_h2_refuse(s, 408, "the client is too slow");
	return true;
}

static void go_away(struct tfw_h2 *h2)
{
	if (h2->error && h2->error != TFW_H2_ENHANCE_YOUR_CALM)
		tfw_stat_inc(H2_ERRORS);
	send_goaway(h2);
	tfw_conn_close(h2->conn);
}

/* After a hang-up, the streams that were taken still get their responses. */
static noinline void wind_down(struct tfw_h2 *h2)
{
	if (!h2->nr_streams) {
		tfw_h2_end(h2, TFW_H2_NO_ERROR);
	} else if (h2->parting_id && !tfw_h2_find(h2, h2->parting_id)) {
		h2->parting_id = 0;
		send_goaway(h2);
	}
}

static void run(struct tfw_conn *conn)
{
	struct tfw_h2 *h2 = conn->state;
	u64 now = tfw_core()->now, deadline;
	bool more;

	conn->send_timeout = tfw_core()->settings->client_send_timeout;
	receive(h2);
	more = tfw_h2_fill_output(h2);
	if (unlikely(now >= h2->sweep_at || conn->flags & TFW_CONN_EOF))
		sweep(h2);
	if (unlikely(h2->final_id))
		wind_down(h2);
	else if (unlikely(conn->last_call) && !h2->ending)
		take_leave(h2);
	tfw_conn_flush(conn);
	if (unlikely(conn->flags & (TFW_CONN_BROKEN | TFW_CONN_CUT))) {
		tfw_conn_drop(conn);
		return;
	}

	deadline = input_deadline(h2);
	if (unlikely(now >= deadline) && refuse_slow_block(h2)) {
		tfw_task_wake(&conn->task);
		return;
	}
	if (unlikely(h2->ending || now >= deadline ||
		     (conn->flags & TFW_CONN_EOF && !h2->nr_streams))) {
		go_away(h2);
		return;
	}
	if (wants_input(conn) || (more && !conn->out.len))
		tfw_task_yield(&conn->task);
	tfw_conn_wait(conn, min(deadline, h2->sweep_at));
}

static void release(struct tfw_conn *conn)
{
	struct tfw_h2 *h2 = conn->state;

	tfw_h2_streams_free(h2);
	tfw_hpack_decoder_free(&h2->decoder);
	tfw_hpack_encoder_free(&h2->encoder);
	tfw_slab_free(&tfw_http2_slab, h2);
}

static bool is_idle(const struct tfw_conn *conn)
{
	const struct tfw_h2 *h2 = conn->state;

	return !h2->nr_streams;
}

static const struct tfw_codec codec = { .run = run, .release = release, .is_idle = is_idle };

static u8 *put_setting(u8 *to, enum tfw_h2_setting id, u32 value)
{
	put_unaligned_be16(id, to);
	put_unaligned_be32(value, to + 2);
	return to + 6;
}

static void send_preface(struct tfw_h2 *h2)
{
	u8 payload[3 * 6], *p = payload;

	p = put_setting(p, TFW_H2_MAX_CONCURRENT_STREAMS, h2->max_streams);
	p = put_setting(p, TFW_H2_MAX_HEADER_LIST_SIZE,
			tfw_core()->settings->request.max_head);
	p = put_setting(p, TFW_H2_NO_RFC7540_PRIORITIES, 1);
	tfw_h2_send_frame(h2, TFW_H2_SETTINGS, 0, 0, payload, p - payload);
	tfw_h2_send_u32(h2, TFW_H2_WINDOW_UPDATE, 0,
			TFW_H2_CONN_WINDOW - TFW_H2_INITIAL_WINDOW);
}

int tfw_http2_accept(struct tfw_conn *conn)
{
	struct tfw_h2 *h2 = tfw_slab_alloc(&tfw_http2_slab);
	unsigned int i;

	if (!h2)
		return -ENOMEM;
	memset(h2, 0, sizeof(*h2));
	if (tfw_h2_streams_init(h2)) {
		tfw_slab_free(&tfw_http2_slab, h2);
		return -ENOMEM;
	}
	h2->conn = conn;
	h2->rx_window = TFW_H2_CONN_WINDOW;
	h2->tx_window = TFW_H2_INITIAL_WINDOW;
	h2->initial_window = TFW_H2_INITIAL_WINDOW;
	h2->next_initial_window = TFW_H2_INITIAL_WINDOW;
	h2->lowest_table_size = U32_MAX;
	h2->blocked.since = TFW_NEVER;
	h2->idle_since = TFW_NEVER;
	h2->sweep_at = TFW_NEVER;
	for (i = 0; i < TFW_H2_URGENCIES; i++)
		INIT_LIST_HEAD(&h2->ready[i]);
	tfw_hpack_decoder_init(&h2->decoder);
	tfw_hpack_encoder_init(&h2->encoder);

	conn->codec = &codec;
	conn->state = h2;
	conn->max_unsent = SOCKET_QUEUE;
	send_preface(h2);
	return 0;
}
