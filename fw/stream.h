/* SPDX-License-Identifier: GPL-2.0 */
/*
 * One request and its response, as seen from one side: the seam between a
 * codec and the proxy, the same for every HTTP version. Its owner, a task,
 * holds its memory. The codec puts what it receives there and wakes the owner;
 * the owner sends through the functions below, which never fail: a stream that
 * cannot go on gets TFW_STREAM_RESET. What was received outlives the codec.
 */
#ifndef TFW_STREAM_H
#define TFW_STREAM_H

#include "fw/conn.h"
#include "fw/msg.h"

/* The bytes that a stream holds when it only passes them on. */
#define TFW_STREAM_WINDOW	SZ_128K

/* The connection stands. */
#define TFW_STREAM_OPEN		BIT(0)
/* Some of the message has come. */
#define TFW_STREAM_BEGUN	BIT(1)
#define TFW_STREAM_HEAD		BIT(2)
/* The whole message has come. */
#define TFW_STREAM_END		BIT(3)
/* It never will, for the reason in @status. A client can still be answered. */
#define TFW_STREAM_FAILED	BIT(4)
/* The codec has let go. Without END, FAILED is set too. */
#define TFW_STREAM_RESET	BIT(5)
/* The codec has stopped reading until tfw_stream_want() makes room. */
#define TFW_STREAM_STALLED	BIT(6)
/* Its connection queues so much that no stream should buffer more. */
#define TFW_STREAM_CROWDED	BIT(7)

struct tfw_stream;

struct tfw_stream_ops {
	void (*send_head)(struct tfw_stream *stream, const struct tfw_msg *head,
			  const struct tfw_buf *backing, bool end);
	void (*send_whole)(struct tfw_stream *stream, const struct tfw_msg *head,
			   struct tfw_str body);
	void (*send_data)(struct tfw_stream *stream, struct tfw_buf *data);
	void (*send_end)(struct tfw_stream *stream,
			 const struct tfw_msg *trailers);
	void (*resume)(struct tfw_stream *stream);
	void (*hang_up)(struct tfw_stream *stream, bool at_once);
	void (*upgrade)(struct tfw_stream *stream);
	struct tfw_conn *(*conn)(const struct tfw_stream *stream);
	void (*close)(struct tfw_stream *stream);
};

struct tfw_stream {
	const struct tfw_stream_ops *ops;
	void *codec;
	struct tfw_task *owner;
	u32 events;
	u32 window;		/* reading stops when the body has this much */
	u32 unsent;		/* given to the codec, and still queued */
	u16 status;
	/* How many reads have brought some of a client's head, and of its body. */
	u32 head_pieces, body_pieces;
	u64 received;		/* bytes of the body, taken or not */
	u64 sent;		/* bytes of the other body, given to the codec */
	const char *error;	/* static text that goes with @status */

	struct tfw_msg head;
	struct tfw_msg *trailers;
	struct tfw_buf body;	/* received, and not yet taken */
	struct tfw_buf held;	/* what head and trailers point into */
	struct tfw_arena arena;
	struct tfw_peer peer;	/* of a client; towards an origin, only the mark */
};

/* Room that a stream's owner lends it, enough for a browser's request. */
struct tfw_stream_space {
	struct tfw_field fields[24];
	u64 bytes[32];
};

/* Ignore everything: they stand in while a stream has no codec. */
extern const struct tfw_stream_ops tfw_no_codec;

static inline void tfw_stream_init(struct tfw_stream *stream,
				   struct tfw_task *owner,
				   struct tfw_stream_space *space)
{
	stream->ops = &tfw_no_codec;
	stream->owner = owner;
	stream->events = 0;
	stream->window = TFW_STREAM_WINDOW;
	stream->unsent = 0;
	stream->head_pieces = 0;
	stream->body_pieces = 0;
	stream->received = 0;
	stream->sent = 0;
	stream->trailers = NULL;
	stream->body = (struct tfw_buf){};
	stream->held = (struct tfw_buf){};
	tfw_msg_init(&stream->head, space->fields, ARRAY_SIZE(space->fields));
	tfw_arena_init(&stream->arena, space->bytes, sizeof(space->bytes));
}

/*
 * Sends a head, whose strings may lie in @backing. With @end there is no body.
 * The codec writes the framing, from TFW_MSG_LENGTH and not from the fields.
 */
static inline void tfw_stream_send_head(struct tfw_stream *stream,
					const struct tfw_msg *head,
					const struct tfw_buf *backing, bool end)
{
	stream->ops->send_head(stream, head, backing, end);
}

/* Sends a client a head that has TFW_MSG_LENGTH, and a copy of its short body. */
static inline void tfw_stream_send_whole(struct tfw_stream *stream,
					 const struct tfw_msg *head,
					 struct tfw_str body)
{
	stream->sent += body.len;
	stream->ops->send_whole(stream, head, body);
}

/* Takes all of @data. */
static inline void tfw_stream_send_data(struct tfw_stream *stream,
					struct tfw_buf *data)
{
	stream->sent += data->len;
	if (data->len)
		stream->ops->send_data(stream, data);
}

static inline void tfw_stream_send_end(struct tfw_stream *stream,
				       const struct tfw_msg *trailers)
{
	stream->ops->send_end(stream, trailers);
}

/* How much more to give @stream, which may queue up to @buffer bytes. */
static inline u32 tfw_stream_room(const struct tfw_stream *stream, u32 buffer)
{
	u32 limit = max_t(u32, buffer, TFW_STREAM_WINDOW);

	if (unlikely(stream->events & TFW_STREAM_CROWDED || tfw_mem_tight()))
		return stream->unsent ? 0 : SZ_16K;
	return limit - min(limit, stream->unsent);
}

/* Lets the body grow to @window bytes. Follows every taking from the body. */
static inline void tfw_stream_want(struct tfw_stream *stream, u32 window)
{
	stream->window = window;
	if (stream->events & TFW_STREAM_STALLED && stream->body.len < window) {
		stream->events &= ~TFW_STREAM_STALLED;
		stream->ops->resume(stream);
	}
}

/*
 * Ends a client's whole connection: @at_once with a reset and no answer, or else
 * after the response that follows or is queued. Other requests that the
 * connection has begun by then are answered too, but no new one is taken.
 */
static inline void tfw_stream_hang_up(struct tfw_stream *stream, bool at_once)
{
	stream->ops->hang_up(stream, at_once);
}

/*
 * Follows a 101, on a stream that has the operation and is not reset. From then on
 * its connection's bytes are an endless body each way, whose end is a half-close.
 */
static inline void tfw_stream_upgrade(struct tfw_stream *stream)
{
	stream->ops->upgrade(stream);
}

/* A client's connection, or NULL if the codec has let go. */
static inline struct tfw_conn *tfw_stream_conn(const struct tfw_stream *stream)
{
	return stream->ops->conn ? stream->ops->conn(stream) : NULL;
}

/* Forgets an interim response, so that the next head can come. */
void tfw_stream_next_head(struct tfw_stream *stream,
			  struct tfw_stream_space *space);

/* Frees what @stream holds. A message that was not sent to its end is cut. */
static inline void tfw_stream_close(struct tfw_stream *stream)
{
	stream->ops->close(stream);
	stream->ops = &tfw_no_codec;
	tfw_buf_clear(&stream->body);
	tfw_buf_clear(&stream->held);
	tfw_arena_drop(&stream->arena);
}

/* The rest is for codecs. */

static inline void tfw_stream_event(struct tfw_stream *stream, u32 events)
{
	stream->events |= events;
	tfw_task_wake(stream->owner);
}

/* The owner hears of each piece, so that it can refuse a trickle early. */
static inline void tfw_stream_piece(struct tfw_stream *stream, u32 *pieces)
{
	++*pieces;
	tfw_task_wake(stream->owner);
}

void tfw_stream_fail(struct tfw_stream *stream, u16 status, const char *error);
/* Fails a client's request, and counts it. */
void tfw_stream_refuse(struct tfw_stream *stream, u16 status, const char *error);
void tfw_stream_reset(struct tfw_stream *stream, u16 status, const char *error);

/* The proxy supplies this: a stream for a client's next request, or NULL. */
struct tfw_stream *tfw_stream_accept(void);

#endif /* TFW_STREAM_H */
