// SPDX-License-Identifier: GPL-2.0
/* From HEADERS and DATA frames to a stream's head, body and trailers. */
#include "fw/http2/internal.h"

/* A window cannot be taken back, so streams get smaller ones the more there are. */
#define MAX_OFFER	SZ_1M
#define SHARED_OFFER	(4 * SZ_1M)

/* The owner's stream, if it still wants the request. */
static struct tfw_stream *listener(const struct tfw_h2_stream *s)
{
	return s && s->stream && !(s->stream->events & TFW_STREAM_FAILED) ?
	       s->stream : NULL;
}

/* The owner answers with @status, and the rest of the request is discarded. */
void tfw_h2_refuse(struct tfw_h2_stream *s, u16 status, const char *error)
{
	s->rx_since = TFW_NEVER;
	if (listener(s))
		tfw_stream_refuse(s->stream, status, error);
}

static void malformed(struct tfw_h2_stream *s)
{
	tfw_stat_inc(CLIENT_MALFORMED);
	tfw_h2_stream_error(s->h2, s->id, TFW_H2_PROTOCOL_ERROR);
}

/* Frames that come together are one piece. */
static void count_piece(struct tfw_h2_stream *s, bool of_head)
{
	struct tfw_stream *stream = listener(s);

	if (!stream || s->counted_read == s->h2->nr_reads)
		return;
	s->counted_read = s->h2->nr_reads;
	tfw_stream_piece(stream, of_head ? &stream->head_pieces : &stream->body_pieces);
}

/* Lets the client send what the owner has room for. */
void tfw_h2_offer_window(struct tfw_h2_stream *s)
{
	struct tfw_stream *stream = listener(s);
	s32 room;

	if (!stream || s->rx_ended)
		return;
	room = tfw_mem_tight() ? 0 : min_t(u32, SHARED_OFFER / s->h2->nr_streams, MAX_OFFER);
	room = min_t(s32, stream->window - stream->body.len, max(room, TFW_H2_INITIAL_WINDOW));
	if (room > s->rx_window && s->rx_window <= room / 2 &&
	    s->rx_window <= min_t(u64, s->rx_left, MAX_OFFER)) {
		tfw_h2_send_u32(s->h2, TFW_H2_WINDOW_UPDATE, s->id,
				room - s->rx_window);
		s->rx_window = room;
	}
	/* So that each taking from the body comes back here. */
	stream->events |= TFW_STREAM_STALLED;

	if (!s->rx_window)
		s->rx_since = TFW_NEVER;
	else
		tfw_h2_await(s->h2, &s->rx_since, tfw_core()->settings->client_body_timeout);
}

static void end_request(struct tfw_h2_stream *s)
{
	struct tfw_stream *stream = listener(s);

	s->rx_ended = true;
	s->rx_since = TFW_NEVER;
	if (!stream)
		return;
	if (s->rx_left && s->rx_left != U64_MAX)
		malformed(s);
	else if (s->holds_last && tfw_buf_add_copy(&stream->body, &s->last_byte, 1))
		tfw_h2_refuse(s, 503, "out of memory");
	else
		tfw_stream_event(stream, TFW_STREAM_HEAD | TFW_STREAM_END);
}

static struct tfw_msg *begin_head(struct tfw_h2 *h2, u32 id)
{
	tfw_h2_use_id(h2, id);
	if (unlikely(h2->nr_streams >= h2->max_streams))
		tfw_stat_inc(H2_STREAMS);
	else if (likely(!h2->final_id))
		h2->reading = tfw_h2_open(h2, id);
	if (likely(h2->reading))
		return &h2->reading->stream->head;
	tfw_h2_stream_error(h2, id, TFW_H2_REFUSED_STREAM);
	return NULL;
}

static noinline struct tfw_msg *begin_trailers(struct tfw_h2 *h2, u32 id)
{
	struct tfw_h2_stream *s = tfw_h2_find(h2, id);
	struct tfw_stream *stream = listener(s);

	if (!s) {
		if (tfw_h2_was_reset(h2, id))
			tfw_h2_waste(h2, TFW_H2_WASTE_EMPTY, 1);
		else if (h2->used_ids & tfw_h2_id_bit(h2, id))
			tfw_h2_end(h2, TFW_H2_STREAM_CLOSED);
		else
			tfw_h2_end(h2, TFW_H2_PROTOCOL_ERROR);
		return NULL;
	}
	if (s->rx_ended) {
		tfw_h2_stream_error(h2, id, TFW_H2_STREAM_CLOSED);
		return NULL;
	}
	if (!h2->block_ends_stream) {
		malformed(s);
		return NULL;
	}

	h2->reading = s;
	if (!stream)
		return NULL;
	stream->trailers = tfw_arena_alloc(&stream->arena, sizeof(struct tfw_msg));
	if (stream->trailers)
		tfw_msg_init(stream->trailers, NULL, 0);
	else
		tfw_h2_refuse(s, 503, "out of memory");
	return stream->trailers;
}

void tfw_h2_begin_block(struct tfw_h2 *h2, bool depends_on_itself)
{
	u32 id = h2->frame.id;
	struct tfw_msg *msg;

	h2->block_id = id;
	h2->block_bytes = 0;
	h2->block_since = tfw_core()->now;
	h2->block_ends_stream = h2->frame.flags & TFW_H2_END_STREAM;
	h2->block_is_trailers = id <= h2->last_id;
	msg = h2->block_is_trailers ? begin_trailers(h2, id) : begin_head(h2, id);
	tfw_hpack_begin(&h2->decoder, msg, msg ? &h2->reading->stream->arena : NULL,
			h2->block_is_trailers);
	if (unlikely(depends_on_itself) && h2->reading)
		tfw_h2_stream_error(h2, id, TFW_H2_PROTOCOL_ERROR);
}

static bool decoded(struct tfw_h2 *h2, int err)
{
	if (unlikely(err))
		tfw_h2_end(h2, err == -ENOMEM ? TFW_H2_INTERNAL_ERROR :
						TFW_H2_COMPRESSION_ERROR);
	return !err;
}

void tfw_h2_read_block(struct tfw_h2 *h2, u32 len, bool simd)
{
	struct tfw_buf *in = &h2->conn->in;

	count_piece(h2->reading, !h2->block_is_trailers);
	decoded(h2, tfw_hpack_decode(&h2->decoder, &tfw_core()->settings->request,
				     simd, in->head->data, len));
	tfw_buf_drop(in, len);
	h2->block_bytes += len;
	tfw_h2_bound_block(h2);
}

static void head_done(struct tfw_h2_stream *s, bool ends_stream)
{
	struct tfw_msg *head = &s->stream->head;
	const struct tfw_field *priority = tfw_msg_find(head, TFW_FIELD_PRIORITY);

	if (priority)
		tfw_h2_set_priority(s, tfw_field_value(priority));
	if (head->flags & TFW_MSG_LENGTH)
		s->rx_left = head->content_length;
	else if (!ends_stream)
		head->flags |= TFW_MSG_CHUNKED;
	else if (head->method == TFW_METHOD_POST || head->method == TFW_METHOD_PUT ||
		 head->method == TFW_METHOD_PATCH)
		head->flags |= TFW_MSG_LENGTH;
	if (ends_stream)
		return;

	s->counted_read = 0;
	/* A head with a length of 0 is a whole request, before it is proved so. */
	if (s->rx_left)
		tfw_stream_event(s->stream, TFW_STREAM_HEAD);
	tfw_h2_offer_window(s);
}

void tfw_h2_end_block(struct tfw_h2 *h2)
{
	struct tfw_hpack_decoder *dec = &h2->decoder;
	struct tfw_h2_stream *s = h2->reading;

	h2->block_id = 0;
	h2->reading = NULL;
	if (!decoded(h2, tfw_hpack_end(dec, &tfw_core()->settings->request)) || !s)
		return;

	if (listener(s)) {
		if (unlikely(dec->malformed)) {
			malformed(s);
			return;
		}
		/* Refusing a request that an origin may have is as good as a reset. */
		if (unlikely(dec->status) && h2->block_is_trailers)
			tfw_h2_waste(h2, TFW_H2_WASTE_RESET, 1);
		if (unlikely(dec->status))
			tfw_h2_refuse(s, dec->status, dec->error);
		else if (!h2->block_is_trailers)
			head_done(s, h2->block_ends_stream);
		else if (!s->stream->trailers->nr_fields)
			s->stream->trailers = NULL;
	}
	if (h2->block_ends_stream)
		end_request(s);
}

void tfw_h2_begin_data(struct tfw_h2 *h2)
{
	const struct tfw_h2_frame *frame = &h2->frame;
	struct tfw_h2_stream *s = tfw_h2_find(h2, frame->id);
	bool ends = frame->flags & TFW_H2_END_STREAM;

	h2->rx_window -= frame->len;
	if (h2->rx_window < TFW_H2_CONN_WINDOW / 2) {
		tfw_h2_send_u32(h2, TFW_H2_WINDOW_UPDATE, 0,
				TFW_H2_CONN_WINDOW - h2->rx_window);
		h2->rx_window = TFW_H2_CONN_WINDOW;
	}
	if (s ? !frame->left && !ends : frame->left < TFW_H2_TINY)
		tfw_h2_waste(h2, TFW_H2_WASTE_EMPTY, 1);

	if (!s && tfw_h2_was_reset(h2, frame->id))
		return;
	if (!s || s->rx_ended) {
		tfw_h2_stream_error(h2, frame->id, TFW_H2_STREAM_CLOSED);
	} else if (frame->len > s->rx_window) {
		tfw_h2_stream_error(h2, frame->id, TFW_H2_FLOW_CONTROL_ERROR);
	} else if (frame->left > s->rx_left) {
		malformed(s);
	} else {
		s->rx_window -= frame->len;
		h2->reading = s;
	}
}

/*
 * The byte that completes content-length waits for END_STREAM: more DATA could
 * yet make the request malformed, and no origin must have seen it whole.
 */
void tfw_h2_read_data(struct tfw_h2 *h2, u32 len)
{
	struct tfw_h2_stream *s = h2->reading;
	struct tfw_stream *stream = listener(s);
	struct tfw_buf *in = &h2->conn->in;
	u32 rest = in->len - len;

	if (stream) {
		count_piece(s, false);
		stream->received += len;
		if (s->rx_left != U64_MAX)
			s->rx_left -= len;
		s->holds_last = !s->rx_left &&
				!(h2->frame.flags & TFW_H2_END_STREAM);
		s->rx_since = TFW_NEVER;
		tfw_h2_await(h2, &s->rx_since, tfw_core()->settings->client_body_timeout);
		if (tfw_buf_move(&stream->body, in, len - s->holds_last))
			tfw_h2_refuse(s, 503, "out of memory");
		else if (s->holds_last)
			tfw_buf_peek(in, &s->last_byte, 1);
		tfw_task_wake(stream->owner);
	}
	tfw_buf_drop(in, in->len - rest);
}

void tfw_h2_end_data(struct tfw_h2 *h2)
{
	struct tfw_h2_stream *s = h2->reading;

	h2->reading = NULL;
	if (s && h2->frame.flags & TFW_H2_END_STREAM)
		end_request(s);
	else if (s)
		tfw_h2_offer_window(s);
}
