// SPDX-License-Identifier: GPL-2.0
/* Reads frames as their bytes come, and deals with those that carry no message. */
#include "fw/http2/internal.h"

#define SETTING_LEN	6U
#define PRIORITY_LEN	5U

enum {
	READ_PREFACE,
	READ_HEADER,
	READ_FIELDS,
	READ_PAYLOAD,
	READ_PADDING,
};

/* Gathers @len bytes in the frame, and returns whether they are all there. */
static bool fill(struct tfw_h2 *h2, u32 len)
{
	struct tfw_h2_frame *frame = &h2->frame;
	struct tfw_buf *in = &h2->conn->in;
	u32 n = min(len - frame->filled, in->len);

	tfw_buf_peek(in, frame->bytes + frame->filled, n);
	tfw_buf_drop(in, n);
	frame->filled += n;
	if (frame->filled < len)
		return false;
	frame->filled = 0;
	return true;
}

static u32 get_u31(const u8 *bytes)
{
	return get_unaligned_be32(bytes) & 0x7fffffff;
}

/* The bytes at the start of a payload that are needed whole. */
static u32 fields_len(const struct tfw_h2_frame *frame)
{
	u32 padded = !!(frame->flags & TFW_H2_PADDED);

	switch (frame->type) {
	case TFW_H2_DATA:
		return padded;
	case TFW_H2_HEADERS:
		return padded + (frame->flags & TFW_H2_HAS_PRIORITY ? PRIORITY_LEN : 0);
	case TFW_H2_PRIORITY:
		return frame->len == PRIORITY_LEN ? PRIORITY_LEN : 0;
	case TFW_H2_RST_STREAM:
	case TFW_H2_WINDOW_UPDATE:
		return 4;
	case TFW_H2_PING:
	case TFW_H2_GOAWAY:
		return 8;
	case TFW_H2_PRIORITY_UPDATE:
		return max_t(u32, 4, min_t(u32, frame->len, sizeof(frame->bytes)));
	}
	return 0;
}

static enum tfw_h2_error check_header(const struct tfw_h2 *h2)
{
	const struct tfw_h2_frame *frame = &h2->frame;
	bool exact = false, good_id = true;

	if (frame->len > TFW_H2_MAX_FRAME)
		return TFW_H2_FRAME_SIZE_ERROR;
	if (h2->block_id ? frame->type != TFW_H2_CONTINUATION ||
			   frame->id != h2->block_id :
			   frame->type == TFW_H2_CONTINUATION)
		return TFW_H2_PROTOCOL_ERROR;
	if (!h2->got_settings &&
	    (frame->type != TFW_H2_SETTINGS || frame->flags & TFW_H2_ACK))
		return TFW_H2_PROTOCOL_ERROR;

	switch (frame->type) {
	case TFW_H2_HEADERS:
		good_id = frame->id & 1;
		break;
	case TFW_H2_PRIORITY:
		good_id = frame->id;
		break;
	case TFW_H2_RST_STREAM:
		exact = true;
		fallthrough;
	case TFW_H2_DATA:
		good_id = !tfw_h2_is_idle(h2, frame->id);
		break;
	case TFW_H2_WINDOW_UPDATE:
		exact = true;
		good_id = !frame->id || !tfw_h2_is_idle(h2, frame->id);
		break;
	case TFW_H2_SETTINGS:
		if (frame->len % SETTING_LEN)
			return TFW_H2_FRAME_SIZE_ERROR;
		exact = frame->flags & TFW_H2_ACK;
		good_id = !frame->id;
		break;
	case TFW_H2_PING:
		exact = true;
		fallthrough;
	case TFW_H2_GOAWAY:
	case TFW_H2_PRIORITY_UPDATE:
		good_id = !frame->id;
		break;
	case TFW_H2_PUSH_PROMISE:
		good_id = false;
	}
	if (!good_id)
		return TFW_H2_PROTOCOL_ERROR;
	if (exact ? frame->len != fields_len(frame) : frame->len < fields_len(frame))
		return TFW_H2_FRAME_SIZE_ERROR;
	return TFW_H2_NO_ERROR;
}

/* The tree of RFC 7540 is not kept, so the frame is only checked. */
static void on_priority(struct tfw_h2 *h2)
{
	const struct tfw_h2_frame *frame = &h2->frame;
	enum tfw_h2_error error = TFW_H2_PROTOCOL_ERROR;

	tfw_h2_waste(h2, TFW_H2_WASTE_PRIORITY, 1);
	if (frame->len != PRIORITY_LEN)
		error = TFW_H2_FRAME_SIZE_ERROR;
	else if (get_u31(frame->bytes) != frame->id)
		return;
	if (tfw_h2_is_idle(h2, frame->id))
		tfw_h2_end(h2, error);
	else
		tfw_h2_stream_error(h2, frame->id, error);
}

static void on_priority_update(struct tfw_h2 *h2)
{
	const struct tfw_h2_frame *frame = &h2->frame;
	u32 id = get_u31(frame->bytes);
	struct tfw_h2_stream *s = tfw_h2_find(h2, id);

	tfw_h2_waste(h2, TFW_H2_WASTE_PRIORITY, 1);
	if (!(id & 1))
		tfw_h2_end(h2, TFW_H2_PROTOCOL_ERROR);
	else if (s && !frame->left)
		tfw_h2_set_priority(s, tfw_str(frame->bytes + 4, frame->len - 4));
}

static void on_rst_stream(struct tfw_h2 *h2)
{
	struct tfw_h2_stream *s = tfw_h2_find(h2, h2->frame.id);

	tfw_h2_waste(h2, s ? TFW_H2_WASTE_RESET : TFW_H2_WASTE_EMPTY, 1);
	if (s)
		tfw_h2_free(s);
}

static enum tfw_h2_error widen(s32 *window, s32 by)
{
	if ((s64)*window + by > TFW_H2_MAX_WINDOW)
		return TFW_H2_FLOW_CONTROL_ERROR;
	*window += by;
	return TFW_H2_NO_ERROR;
}

static void on_window_update(struct tfw_h2 *h2)
{
	u32 id = h2->frame.id, by = get_u31(h2->frame.bytes);
	struct tfw_h2_stream *s = id ? tfw_h2_find(h2, id) : NULL;
	enum tfw_h2_error error = TFW_H2_PROTOCOL_ERROR;

	tfw_h2_waste(h2, TFW_H2_WASTE_WINDOW_UPDATE, 1);
	if (id && !s)
		return;
	if (by)
		error = widen(s ? &s->tx_window : &h2->tx_window, by);
	if (!s && error)
		tfw_h2_end(h2, error);
	else if (error)
		tfw_h2_stream_error(h2, id, error);
	else if (s)
		tfw_h2_schedule(s);
}

static void on_setting(struct tfw_h2 *h2)
{
	u32 value = get_unaligned_be32(h2->frame.bytes + 2);

	switch (get_unaligned_be16(h2->frame.bytes)) {
	case TFW_H2_HEADER_TABLE_SIZE:
		h2->next_table_size = min_t(u32, value, TFW_HPACK_TABLE_SIZE);
		h2->lowest_table_size = min(h2->lowest_table_size, h2->next_table_size);
		break;
	case TFW_H2_ENABLE_PUSH:
	case TFW_H2_NO_RFC7540_PRIORITIES:
		if (value > 1)
			tfw_h2_end(h2, TFW_H2_PROTOCOL_ERROR);
		break;
	case TFW_H2_INITIAL_WINDOW_SIZE:
		if (value > TFW_H2_MAX_WINDOW)
			tfw_h2_end(h2, TFW_H2_FLOW_CONTROL_ERROR);
		else
			h2->next_initial_window = value;
		break;
	case TFW_H2_MAX_FRAME_SIZE:
		if (value < TFW_H2_MAX_FRAME || value >= SZ_16M)
			tfw_h2_end(h2, TFW_H2_PROTOCOL_ERROR);
	}
}

/* Streams are visited once a frame, however many settings it has. */
static void end_settings(struct tfw_h2 *h2)
{
	s32 by = h2->next_initial_window - h2->initial_window;
	struct tfw_h2_stream *s;

	h2->got_settings = true;
	if (h2->lowest_table_size != U32_MAX) {
		tfw_hpack_set_limit(&h2->encoder, h2->lowest_table_size);
		tfw_hpack_set_limit(&h2->encoder, h2->next_table_size);
		h2->lowest_table_size = U32_MAX;
	}
	h2->initial_window = h2->next_initial_window;
	list_for_each_entry(s, &h2->streams, link) {
		if (widen(&s->tx_window, by))
			tfw_h2_end(h2, TFW_H2_FLOW_CONTROL_ERROR);
		tfw_h2_schedule(s);
	}
	tfw_h2_send_frame(h2, TFW_H2_SETTINGS, TFW_H2_ACK, 0, "", 0);
}

static void begin_message_frame(struct tfw_h2 *h2)
{
	struct tfw_h2_frame *frame = &h2->frame;
	bool padded = frame->flags & TFW_H2_PADDED;

	if (padded && frame->bytes[0] > frame->left) {
		tfw_h2_end(h2, TFW_H2_PROTOCOL_ERROR);
		return;
	}
	frame->padding = padded ? frame->bytes[0] : 0;
	frame->left -= frame->padding;
	if (frame->type == TFW_H2_DATA)
		tfw_h2_begin_data(h2);
	else
		tfw_h2_begin_block(h2, frame->flags & TFW_H2_HAS_PRIORITY &&
				   get_u31(frame->bytes + padded) == frame->id);
}

static void begin_frame(struct tfw_h2 *h2)
{
	struct tfw_h2_frame *frame = &h2->frame;

	switch (frame->type) {
	case TFW_H2_DATA:
	case TFW_H2_HEADERS:
		begin_message_frame(h2);
		break;
	case TFW_H2_CONTINUATION:
		h2->block_bytes += TFW_H2_HEADER_LEN;
		tfw_h2_bound_block(h2);
		if (!frame->len && !(frame->flags & TFW_H2_END_HEADERS))
			tfw_h2_waste(h2, TFW_H2_WASTE_EMPTY, 1);
		break;
	case TFW_H2_PRIORITY:
		on_priority(h2);
		break;
	case TFW_H2_PRIORITY_UPDATE:
		on_priority_update(h2);
		break;
	case TFW_H2_RST_STREAM:
		on_rst_stream(h2);
		break;
	case TFW_H2_SETTINGS:
		tfw_h2_waste(h2, TFW_H2_WASTE_SETTINGS,
			     1 + frame->len / (32 * SETTING_LEN));
		break;
	case TFW_H2_PING:
		tfw_h2_waste(h2, TFW_H2_WASTE_PING, 1);
		if (!(frame->flags & TFW_H2_ACK))
			tfw_h2_send_frame(h2, TFW_H2_PING, TFW_H2_ACK, 0,
					  frame->bytes, frame->len);
		break;
	case TFW_H2_WINDOW_UPDATE:
		on_window_update(h2);
		break;
	default:
		/* GOAWAY too: it only bars pushes, and there are none. */
		tfw_h2_waste(h2, TFW_H2_WASTE_EMPTY, 1);
	}
}

static void read_payload(struct tfw_h2 *h2, bool simd)
{
	struct tfw_h2_frame *frame = &h2->frame;
	struct tfw_buf *in = &h2->conn->in;
	u32 len = min(frame->left, in->len);

	switch (frame->type) {
	case TFW_H2_DATA:
		tfw_h2_read_data(h2, len);
		break;
	case TFW_H2_HEADERS:
	case TFW_H2_CONTINUATION:
		len = min(len, in->head->len);
		tfw_h2_read_block(h2, len, simd);
		break;
	case TFW_H2_SETTINGS:
		len = fill(h2, SETTING_LEN) ? SETTING_LEN : 0;
		if (len)
			on_setting(h2);
		break;
	default:
		tfw_buf_drop(in, len);
	}
	frame->left -= len;
}

static void end_frame(struct tfw_h2 *h2)
{
	const struct tfw_h2_frame *frame = &h2->frame;

	if (frame->type == TFW_H2_DATA)
		tfw_h2_end_data(h2);
	else if (h2->block_id && frame->flags & TFW_H2_END_HEADERS)
		tfw_h2_end_block(h2);
	else if (frame->type == TFW_H2_SETTINGS && !(frame->flags & TFW_H2_ACK))
		end_settings(h2);
}

static void parse_header(struct tfw_h2 *h2)
{
	struct tfw_h2_frame *frame = &h2->frame;
	enum tfw_h2_error error;

	frame->len = get_unaligned_be32(frame->bytes) >> 8;
	frame->type = frame->bytes[3];
	frame->flags = frame->bytes[4];
	frame->id = get_u31(frame->bytes + 5);
	error = check_header(h2);
	if (unlikely(error))
		tfw_h2_end(h2, error);
}

/* Goes to the next state, or returns false for want of input. */
static bool advance(struct tfw_h2 *h2, bool simd)
{
	struct tfw_h2_frame *frame = &h2->frame;
	struct tfw_buf *in = &h2->conn->in;
	u32 len;

	switch (frame->state) {
	case READ_PREFACE:
		len = fill(h2, TFW_HTTP2_PREFACE_LEN) ? TFW_HTTP2_PREFACE_LEN :
							frame->filled;
		if (memcmp(frame->bytes, TFW_HTTP2_PREFACE, len))
			tfw_h2_end(h2, TFW_H2_PROTOCOL_ERROR);
		if (len < TFW_HTTP2_PREFACE_LEN)
			return false;
		break;
	case READ_HEADER:
		if (!in->len || !fill(h2, TFW_H2_HEADER_LEN))
			return false;
		parse_header(h2);
		break;
	case READ_FIELDS:
		len = fields_len(frame);
		if (len && !fill(h2, len))
			return false;
		frame->left = frame->len - len;
		begin_frame(h2);
		break;
	case READ_PAYLOAD:
		while (frame->left && in->len && !h2->ending)
			read_payload(h2, simd);
		if (frame->left || h2->ending)
			return false;
		end_frame(h2);
		frame->state = frame->padding ? READ_PADDING : READ_HEADER;
		return true;
	case READ_PADDING:
		len = min_t(u32, frame->padding, in->len);
		tfw_buf_drop(in, len);
		frame->padding -= len;
		if (!frame->padding)
			frame->state = READ_HEADER;
		return !frame->padding;
	}
	frame->state++;
	return true;
}

void tfw_h2_read(struct tfw_h2 *h2, bool simd)
{
	while (!h2->ending && advance(h2, simd))
		;
}
