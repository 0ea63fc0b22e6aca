/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the parts of the HTTP/2 codec share. The connection owns all of it.
 *
 *   conn.c     the connection's turn, and its timers
 *   frame.c    input into frames
 *   request.c  frames into a stream's head, body and trailers
 *   stream.c   the life of streams
 *   send.c     responses into frames, and whose DATA goes next
 *   bounds.c   how much a client may make the server do for nothing
 */
#ifndef TFW_HTTP2_INTERNAL_H
#define TFW_HTTP2_INTERNAL_H

#include "fw/hpack.h"
#include "fw/http2.h"
#include "fw/settings.h"

#define TFW_H2_HEADER_LEN	9U
/* The initial limit, which this side neither raises nor makes use of raising. */
#define TFW_H2_MAX_FRAME	16384U
#define TFW_H2_INITIAL_WINDOW	65535
#define TFW_H2_MAX_WINDOW	0x7fffffff
#define TFW_H2_MAX_ID		0x7fffffff
/* Streams have windows of their own, so this one need hold nothing back. */
#define TFW_H2_CONN_WINDOW	SZ_16M
/* No more input is read while this much output waits. */
#define TFW_H2_MAX_OUTPUT	SZ_256K
/* DATA of fewer bytes costs more than it carries. */
#define TFW_H2_TINY		32
#define TFW_H2_URGENCIES	8

enum tfw_h2_type {
	TFW_H2_DATA,
	TFW_H2_HEADERS,
	TFW_H2_PRIORITY,
	TFW_H2_RST_STREAM,
	TFW_H2_SETTINGS,
	TFW_H2_PUSH_PROMISE,
	TFW_H2_PING,
	TFW_H2_GOAWAY,
	TFW_H2_WINDOW_UPDATE,
	TFW_H2_CONTINUATION,
	TFW_H2_PRIORITY_UPDATE = 16,
};

#define TFW_H2_END_STREAM	0x01
#define TFW_H2_ACK		0x01
#define TFW_H2_END_HEADERS	0x04
#define TFW_H2_PADDED		0x08
#define TFW_H2_HAS_PRIORITY	0x20

enum tfw_h2_error {
	TFW_H2_NO_ERROR,
	TFW_H2_PROTOCOL_ERROR,
	TFW_H2_INTERNAL_ERROR,
	TFW_H2_FLOW_CONTROL_ERROR,
	TFW_H2_STREAM_CLOSED = 5,
	TFW_H2_FRAME_SIZE_ERROR,
	TFW_H2_REFUSED_STREAM,
	TFW_H2_CANCEL,
	TFW_H2_COMPRESSION_ERROR,
	TFW_H2_ENHANCE_YOUR_CALM = 11,
};

enum tfw_h2_setting {
	TFW_H2_HEADER_TABLE_SIZE = 1,
	TFW_H2_ENABLE_PUSH,
	TFW_H2_MAX_CONCURRENT_STREAMS,
	TFW_H2_INITIAL_WINDOW_SIZE,
	TFW_H2_MAX_FRAME_SIZE,
	TFW_H2_MAX_HEADER_LIST_SIZE,
	TFW_H2_NO_RFC7540_PRIORITIES = 9,
};

enum tfw_h2_waste {
	TFW_H2_WASTE_PING,
	TFW_H2_WASTE_SETTINGS,
	TFW_H2_WASTE_PRIORITY,
	TFW_H2_WASTE_RESET,
	TFW_H2_WASTE_EMPTY,
	TFW_H2_WASTE_WINDOW_UPDATE,
	TFW_H2_WASTE_DRIBBLE,
	TFW_H2_NR_WASTES
};

/* A wait for window, which a trickle of it does not end. */
struct tfw_h2_blockage {
	u64 since;			/* or TFW_NEVER */
	u32 sent;			/* since then */
};

/* A stream lives on after its owner has closed it, until all is sent. */
struct tfw_h2_stream {
	struct tfw_h2 *h2;
	struct tfw_stream *stream;	/* NULL once the owner is gone */
	struct tfw_h2_stream *next_in_bucket;
	struct list_head link;
	struct list_head ready;		/* empty unless it can send */
	u32 id;
	s32 rx_window, tx_window;
	u64 rx_left;			/* of content-length, or U64_MAX */
	u32 counted_read;		/* the last that brought it a piece */
	u64 rx_since;			/* TFW_NEVER unless it waits */
	struct tfw_h2_blockage blocked;
	struct tfw_buf data, trailers;	/* to be sent */
	u8 urgency;
	u8 turn, turn_left;		/* in frames */
	bool rx_ended;
	bool tx_ended;			/* its owner has given all */
	bool tx_done;			/* and all is in the output */
	bool holds_last;
	char last_byte;
};

/* The frame that is being read. */
struct tfw_h2_frame {
	u32 len, id;
	u32 left;			/* of its payload, less the padding */
	u8 type, flags, padding;
	u8 state;
	u8 filled;
	u8 bytes[64];			/* its header, or its fixed fields */
};

struct tfw_h2 {
	struct tfw_conn *conn;
	u32 nr_reads;
	struct tfw_h2_frame frame;
	struct tfw_h2_stream *reading;	/* whose DATA or block is being read */

	/* The header block that is open. */
	u32 block_id;			/* or 0 */
	u32 block_bytes;
	bool block_ends_stream, block_is_trailers;
	u64 block_since;

	u32 last_id;
	/* Bit n is about the stream last_id - 2n. */
	u64 used_ids, reset_ids;
	u32 nr_streams, max_streams;
	struct list_head streams;
	struct tfw_h2_stream **buckets;
	u32 bucket_bits;
	u32 hash_factor;		/* secret, since clients choose the ids */

	s32 rx_window, tx_window;
	s32 initial_window;
	struct tfw_h2_blockage blocked;
	u64 queued;			/* DATA that waits with the streams */
	u32 ready_mask;			/* urgencies that may have a stream */
	struct list_head ready[TFW_H2_URGENCIES];

	/* What the open SETTINGS frame has said. It holds from the ACK on. */
	s32 next_initial_window;
	u32 lowest_table_size, next_table_size;

	bool got_settings;
	bool gave_notice;		/* of its dismissal */
	bool ending;			/* GOAWAY is due, with @error */
	u8 error;
	/* After a hang-up: the stream that GOAWAY follows, and the last one taken. */
	u32 parting_id, final_id;
	u64 idle_since, sweep_at;

	u32 work;			/* a measure of the responses sent */
	struct {
		u32 spent, time, work;
	} waste[TFW_H2_NR_WASTES];

	struct tfw_hpack_decoder decoder;
	struct tfw_hpack_encoder encoder;
};

/* Ends the connection with GOAWAY, at the end of this turn. */
static inline void tfw_h2_end(struct tfw_h2 *h2, enum tfw_h2_error error)
{
	if (!h2->ending)
		h2->error = error;
	h2->ending = true;
}

/* Has the wait in @since, which starts now unless it is on, looked at in time. */
static inline void tfw_h2_await(struct tfw_h2 *h2, u64 *since, u32 timeout)
{
	if (*since == TFW_NEVER)
		*since = tfw_core()->now;
	h2->sweep_at = min(h2->sweep_at, tfw_deadline(*since, timeout));
}

/* frame.c: takes all of the input, in an FPU section if @simd. */
void tfw_h2_read(struct tfw_h2 *h2, bool simd);

/* request.c */
void tfw_h2_begin_block(struct tfw_h2 *h2, bool depends_on_itself);
void tfw_h2_read_block(struct tfw_h2 *h2, u32 len, bool simd);
void tfw_h2_end_block(struct tfw_h2 *h2);
void tfw_h2_begin_data(struct tfw_h2 *h2);
void tfw_h2_read_data(struct tfw_h2 *h2, u32 len);
void tfw_h2_end_data(struct tfw_h2 *h2);
void tfw_h2_offer_window(struct tfw_h2_stream *s);
void tfw_h2_refuse(struct tfw_h2_stream *s, u16 status, const char *error);

/* stream.c */
void tfw_h2_set_priority(struct tfw_h2_stream *s, struct tfw_str value);
int tfw_h2_streams_init(struct tfw_h2 *h2);
void tfw_h2_streams_free(struct tfw_h2 *h2);
struct tfw_h2_stream *tfw_h2_find(struct tfw_h2 *h2, u32 id);
void tfw_h2_use_id(struct tfw_h2 *h2, u32 id);
struct tfw_h2_stream *tfw_h2_open(struct tfw_h2 *h2, u32 id);
void tfw_h2_free(struct tfw_h2_stream *s);
/* Sends RST_STREAM, and frees the stream @id if there is one. */
void tfw_h2_reset(struct tfw_h2 *h2, u32 id, enum tfw_h2_error error);
/* The same, where the client is to blame. */
void tfw_h2_stream_error(struct tfw_h2 *h2, u32 id, enum tfw_h2_error error);
/* Frees a stream whose response has ended. */
void tfw_h2_retire(struct tfw_h2_stream *s);

static inline bool tfw_h2_is_idle(const struct tfw_h2 *h2, u32 id)
{
	return id > h2->last_id || !(id & 1);
}

/* The bit of a stream that is not idle, or 0 if it is too old to have one. */
static inline u64 tfw_h2_id_bit(const struct tfw_h2 *h2, u32 id)
{
	u32 age = (h2->last_id - id) / 2;

	return age < 64 ? BIT_ULL(age) : 0;
}

/* Whether a closed stream's frames may have crossed a reset of ours. */
static inline bool tfw_h2_was_reset(const struct tfw_h2 *h2, u32 id)
{
	u64 bit = tfw_h2_id_bit(h2, id);

	return !bit || h2->reset_ids & bit;
}

/* send.c */
void tfw_h2_send_frame(struct tfw_h2 *h2, enum tfw_h2_type type, u8 flags, u32 id,
		       const void *payload, u32 len);
void tfw_h2_send_u32(struct tfw_h2 *h2, enum tfw_h2_type type, u32 id, u32 value);
void tfw_h2_send_head(struct tfw_stream *stream, const struct tfw_msg *head,
		      const struct tfw_buf *backing, bool end);
void tfw_h2_send_whole(struct tfw_stream *stream, const struct tfw_msg *head,
		       struct tfw_str body);
void tfw_h2_send_data(struct tfw_stream *stream, struct tfw_buf *data);
void tfw_h2_send_end(struct tfw_stream *stream, const struct tfw_msg *trailers);
/* Follows every change to what @s has to send, or to its window. */
void tfw_h2_schedule(struct tfw_h2_stream *s);
/* Tops the output up with DATA. Returns whether more could follow at once. */
bool tfw_h2_fill_output(struct tfw_h2 *h2);

/* bounds.c: these end the connection of a client that is past its allowance. */
void tfw_h2_waste(struct tfw_h2 *h2, enum tfw_h2_waste kind, u32 amount);
void tfw_h2_bound_block(struct tfw_h2 *h2);

#endif /* TFW_HTTP2_INTERNAL_H */
