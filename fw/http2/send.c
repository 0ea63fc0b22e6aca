// SPDX-License-Identifier: GPL-2.0
/*
 * Heads and control frames go to the output at once. DATA waits with its stream
 * until the output is short, so that urgency can still decide who is next.
 */
#include "fw/http2/internal.h"

#define OUTPUT_TARGET	SZ_64K
/* A stream buffers no more while the others have this much DATA waiting. */
#define MAX_QUEUED	(4 * SZ_1M)
/* This many bytes must pass for a wait for window to count as over. */
#define MIN_PROGRESS	SZ_1K

static void put_header(char *to, u32 len, u8 type, u8 flags, u32 id)
{
	put_unaligned_be32(len << 8 | type, to);
	to[4] = flags;
	put_unaligned_be32(id, to + 5);
}

/* Half a frame in the output would spoil all that follows it. */
static void check(struct tfw_h2 *h2, int err)
{
	if (unlikely(err))
		tfw_conn_break(h2->conn);
}

static int add_header(struct tfw_buf *out, u32 len, u8 type, u8 flags, u32 id)
{
	u32 room;
	char *to = tfw_buf_reserve(out, TFW_H2_HEADER_LEN, &room);

	if (!to)
		return -ENOMEM;
	put_header(to, len, type, flags, id);
	return tfw_buf_commit(out, TFW_H2_HEADER_LEN);
}

void tfw_h2_send_frame(struct tfw_h2 *h2, enum tfw_h2_type type, u8 flags, u32 id,
		       const void *payload, u32 len)
{
	struct tfw_buf *out = &h2->conn->out;

	check(h2, add_header(out, len, type, flags, id) ?:
		  tfw_buf_add_copy(out, payload, len));
}

void tfw_h2_send_u32(struct tfw_h2 *h2, enum tfw_h2_type type, u32 id, u32 value)
{
	u8 payload[4];

	put_unaligned_be32(value, payload);
	tfw_h2_send_frame(h2, type, 0, id, payload, sizeof(payload));
}

/* Takes @block, of any size. */
static int add_block(struct tfw_buf *out, struct tfw_buf *block, u8 flags, u32 id)
{
	u8 type = TFW_H2_HEADERS;
	int err;

	do {
		u32 len = min(block->len, TFW_H2_MAX_FRAME);

		if (len == block->len)
			flags |= TFW_H2_END_HEADERS;
		err = add_header(out, len, type, flags, id) ?:
		      tfw_buf_move(out, block, len);
		type = TFW_H2_CONTINUATION;
		flags = 0;
	} while (block->len && !err);
	return err;
}

/* Sends a block of @msg, if there is one, and then of the bytes in @rest. */
static noinline int send_long_block(struct tfw_h2_stream *s,
				    const struct tfw_msg *msg,
				    struct tfw_buf *rest, u8 flags)
{
	struct tfw_buf block = {};
	struct tfw_gather g;
	int err;

	tfw_gather_begin(&g, &block);
	tfw_hpack_open_block(&s->h2->encoder, &g);
	if (msg)
		tfw_hpack_encode(&s->h2->encoder, &g, msg);
	err = tfw_gather_end(&g);
	if (!err && rest)
		err = tfw_buf_move(&block, rest, rest->len);
	if (!err)
		err = add_block(&s->h2->conn->out, &block, flags, s->id);
	tfw_buf_clear(&block);
	return err;
}

/* Encodes straight into the output, and then fills in the length. */
static __always_inline void gather_short_block(struct tfw_gather *g, struct tfw_h2_stream *s,
					       const struct tfw_msg *msg, u8 flags)
{
	char *header = tfw_gather_gap(g, TFW_H2_HEADER_LEN);
	u32 start = tfw_gather_len(g);

	if (unlikely(!header))
		return;
	tfw_hpack_open_block(&s->h2->encoder, g);
	tfw_hpack_encode(&s->h2->encoder, g, msg);
	/* A failure may have let go of the header's page. */
	if (likely(!g->err))
		put_header(header, tfw_gather_len(g) - start, TFW_H2_HEADERS,
			   flags | TFW_H2_END_HEADERS, s->id);
}

static int send_short_block(struct tfw_h2_stream *s, const struct tfw_msg *msg, u8 flags)
{
	struct tfw_gather g;

	tfw_gather_begin(&g, &s->h2->conn->out);
	gather_short_block(&g, s, msg, flags);
	return tfw_gather_end(&g);
}

void tfw_h2_send_head(struct tfw_stream *stream, const struct tfw_msg *head,
		      const struct tfw_buf *backing, bool end)
{
	struct tfw_h2_stream *s = stream->codec;
	u8 flags = end ? TFW_H2_END_STREAM : 0;
	struct tfw_h2 *h2 = s->h2;

	/* No window holds hints back from a client that does not read. */
	if (unlikely(head->status < 200) && h2->conn->out.len > TFW_H2_MAX_OUTPUT)
		return;
	if (likely(tfw_hpack_bound(head) <= TFW_H2_MAX_FRAME))
		check(h2, send_short_block(s, head, flags));
	else
		check(h2, send_long_block(s, head, NULL, flags));
	s->tx_ended = end;
	s->tx_done = end;
	h2->work++;
	tfw_task_wake(&h2->conn->task);
}

static void block(struct tfw_h2 *h2, struct tfw_h2_blockage *blocked)
{
	tfw_h2_await(h2, &blocked->since, tfw_core()->settings->client_send_timeout);
}

static void unblock(struct tfw_h2_blockage *blocked, u32 len, bool drained)
{
	blocked->sent += len;
	if (drained || blocked->sent >= MIN_PROGRESS)
		*blocked = (struct tfw_h2_blockage){ .since = TFW_NEVER };
}

static void tell_owner(struct tfw_h2_stream *s)
{
	s->stream->unsent = s->data.len;
	s->stream->events &= ~TFW_STREAM_CROWDED;
	if (s->h2->queued - s->data.len > MAX_QUEUED)
		s->stream->events |= TFW_STREAM_CROWDED;
}

void tfw_h2_schedule(struct tfw_h2_stream *s)
{
	struct tfw_h2 *h2 = s->h2;

	if (s->data.len && s->tx_window <= 0) {
		list_del_init(&s->ready);
		block(h2, &s->blocked);
	} else if (!s->data.len) {
		list_del_init(&s->ready);
	} else if (list_empty(&s->ready)) {
		list_add_tail(&s->ready, &h2->ready[s->urgency]);
		h2->ready_mask |= BIT(s->urgency);
		s->turn_left = s->turn;
	}
}

void tfw_h2_send_data(struct tfw_stream *stream, struct tfw_buf *data)
{
	struct tfw_h2_stream *s = stream->codec;

	s->h2->queued -= s->data.len;
	check(s->h2, tfw_buf_move(&s->data, data, data->len));
	s->h2->queued += s->data.len;
	tfw_buf_clear(data);
	tell_owner(s);
	tfw_h2_schedule(s);
	tfw_task_wake(&s->h2->conn->task);
}

/* Ends a response whose last DATA could not. It takes no window. */
static void send_tail(struct tfw_h2_stream *s)
{
	if (s->trailers.len)
		check(s->h2, send_long_block(s, NULL, &s->trailers,
					     TFW_H2_END_STREAM));
	else
		tfw_h2_send_frame(s->h2, TFW_H2_DATA, TFW_H2_END_STREAM, s->id,
				  "", 0);
	s->tx_done = true;
}

void tfw_h2_send_end(struct tfw_stream *stream, const struct tfw_msg *trailers)
{
	struct tfw_h2_stream *s = stream->codec;

	/* Other blocks overtake this one, so it cannot use the dynamic table. */
	if (unlikely(trailers)) {
		struct tfw_gather g;

		tfw_gather_begin(&g, &s->trailers);
		tfw_hpack_encode(NULL, &g, trailers);
		check(s->h2, tfw_gather_end(&g));
	}
	s->tx_ended = true;
	if (!s->data.len)
		send_tail(s);
	tfw_task_wake(&s->h2->conn->task);
}

static noinline void send_in_turn(struct tfw_stream *stream, const struct tfw_msg *head,
				  struct tfw_str body)
{
	struct tfw_h2_stream *s = stream->codec;
	struct tfw_buf data = {};

	tfw_h2_send_head(stream, head, NULL, false);
	check(s->h2, tfw_buf_add_copy(&data, body.data, body.len));
	tfw_h2_send_data(stream, &data);
	tfw_h2_send_end(stream, NULL);
}

/* A short body that nothing holds back need not wait for its turn. */
void tfw_h2_send_whole(struct tfw_stream *stream, const struct tfw_msg *head,
		       struct tfw_str body)
{
	struct tfw_h2_stream *s = stream->codec;
	struct tfw_h2 *h2 = s->h2;
	struct tfw_gather g __tfw_uninitialized;
	char *header;

	if (unlikely(h2->queued || h2->conn->out.len >= OUTPUT_TARGET ||
		     (s64)body.len > min(s->tx_window, h2->tx_window) ||
		     max(body.len, tfw_hpack_bound(head)) > TFW_H2_MAX_FRAME)) {
		send_in_turn(stream, head, body);
		return;
	}
	tfw_gather_begin(&g, &h2->conn->out);
	gather_short_block(&g, s, head, 0);
	header = tfw_gather_gap(&g, TFW_H2_HEADER_LEN);
	if (likely(header))
		put_header(header, body.len, TFW_H2_DATA, TFW_H2_END_STREAM, s->id);
	tfw_gather_body(&g, body);
	check(h2, tfw_gather_end(&g));
	h2->tx_window -= body.len;
	h2->work += 2;
	s->tx_ended = true;
	s->tx_done = true;
	tfw_task_wake(&h2->conn->task);
}

static void send_data_frame(struct tfw_h2_stream *s)
{
	struct tfw_h2 *h2 = s->h2;
	struct tfw_buf *out = &h2->conn->out;
	u32 window = min(s->tx_window, h2->tx_window);
	u32 len = min(min(s->data.len, TFW_H2_MAX_FRAME), window);
	bool last = len == s->data.len;

	s->tx_done = last && s->tx_ended && !s->trailers.len;
	check(h2, add_header(out, len, TFW_H2_DATA,
			     s->tx_done ? TFW_H2_END_STREAM : 0, s->id) ?:
		  tfw_buf_move(out, &s->data, len));
	s->tx_window -= len;
	h2->tx_window -= len;
	h2->queued -= len;
	unblock(&s->blocked, len, last);
	unblock(&h2->blocked, len, last);
	if (unlikely(len < TFW_H2_TINY && !last))
		tfw_h2_waste(h2, TFW_H2_WASTE_DRIBBLE, 1);
	else
		h2->work += 1 + len / SZ_1K;

	if (last && s->tx_ended && !s->tx_done)
		send_tail(s);
	if (last && !s->stream) {
		tfw_h2_retire(s);
		return;
	}
	if (s->stream) {
		tell_owner(s);
		tfw_task_wake(s->stream->owner);
	}
	if (!--s->turn_left)
		list_del_init(&s->ready);
	tfw_h2_schedule(s);
}

static struct tfw_h2_stream *most_urgent(struct tfw_h2 *h2)
{
	while (h2->ready_mask) {
		struct list_head *ready = &h2->ready[__ffs(h2->ready_mask)];

		if (!list_empty(ready))
			return list_first_entry(ready, struct tfw_h2_stream, ready);
		h2->ready_mask &= h2->ready_mask - 1;
	}
	return NULL;
}

bool tfw_h2_fill_output(struct tfw_h2 *h2)
{
	const struct tfw_conn *conn = h2->conn;
	struct tfw_h2_stream *s;

	while ((s = most_urgent(h2)) && h2->tx_window > 0) {
		if (conn->out.len >= OUTPUT_TARGET || h2->ending ||
		    conn->flags & TFW_CONN_BROKEN)
			return true;
		send_data_frame(s);
	}
	if (s)
		block(h2, &h2->blocked);
	else if (!h2->queued)
		unblock(&h2->blocked, 0, true);
	return false;
}
