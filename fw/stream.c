// SPDX-License-Identifier: GPL-2.0
#include "fw/stream.h"

static void ignore_head(struct tfw_stream *stream, const struct tfw_msg *head,
			const struct tfw_buf *backing, bool end)
{
}

static void ignore_whole(struct tfw_stream *stream, const struct tfw_msg *head,
			 struct tfw_str body)
{
}

static void ignore_data(struct tfw_stream *stream, struct tfw_buf *data)
{
	tfw_buf_clear(data);
}

static void ignore_end(struct tfw_stream *stream,
		       const struct tfw_msg *trailers)
{
}

static void ignore_hang_up(struct tfw_stream *stream, bool at_once)
{
}

static void ignore(struct tfw_stream *stream)
{
}

const struct tfw_stream_ops tfw_no_codec = {
	.send_head	= ignore_head,
	.send_whole	= ignore_whole,
	.send_data	= ignore_data,
	.send_end	= ignore_end,
	.resume		= ignore,
	.hang_up	= ignore_hang_up,
	.close		= ignore,
};

void tfw_stream_next_head(struct tfw_stream *stream,
			  struct tfw_stream_space *space)
{
	tfw_buf_clear(&stream->held);
	tfw_arena_drop(&stream->arena);
	tfw_msg_init(&stream->head, space->fields, ARRAY_SIZE(space->fields));
	tfw_arena_init(&stream->arena, space->bytes, sizeof(space->bytes));
	stream->events &= ~(TFW_STREAM_HEAD | TFW_STREAM_STALLED);
	stream->ops->resume(stream);
	if (stream->events & TFW_STREAM_RESET)
		tfw_task_wake(stream->owner);
}

void tfw_stream_fail(struct tfw_stream *stream, u16 status, const char *error)
{
	if (stream->events & (TFW_STREAM_END | TFW_STREAM_FAILED))
		return;
	stream->status = status;
	stream->error = error;
	tfw_stream_event(stream, TFW_STREAM_FAILED);
}

void tfw_stream_refuse(struct tfw_stream *stream, u16 status, const char *error)
{
	if (status == 408 || status == 503)
		tfw_stat_inc(CLIENT_ERRORS);
	else
		tfw_stat_inc(CLIENT_MALFORMED);
	tfw_stream_fail(stream, status, error);
}

void tfw_stream_reset(struct tfw_stream *stream, u16 status, const char *error)
{
	tfw_stream_fail(stream, status, error);
	stream->ops = &tfw_no_codec;
	stream->unsent = 0;
	tfw_stream_event(stream, TFW_STREAM_RESET);
}
