// SPDX-License-Identifier: GPL-2.0
/* From a connection's input to a stream's head, body and trailers. */
#include "fw/http1/internal.h"

#define HEAD_BUDGET	SZ_64K
#define MAX_BUDGET	SZ_256K
/* A head that pins this much has the rest of itself copied. */
#define MAX_HELD_WEIGHT	SZ_128K

struct tfw_slab tfw_http1_slab = TFW_SLAB("http1", struct tfw_http1, 256);

struct tfw_http1 *tfw_http1_new(struct tfw_conn *conn,
				const struct tfw_codec *codec)
{
	struct tfw_http1 *h1 = tfw_slab_alloc(&tfw_http1_slab);

	if (!h1)
		return NULL;
	h1->conn = conn;
	h1->stream = NULL;
	h1->pool = NULL;
	h1->rx = TFW_RX_IDLE;
	h1->since = TFW_NEVER;
	conn->codec = codec;
	conn->state = h1;
	return h1;
}

static int out_of_memory(struct tfw_http1 *h1)
{
	h1->parser.error = "out of memory";
	return -503;
}

static noinline int parse_copy(struct tfw_http1 *h1, struct tfw_msg *msg,
			       const struct tfw_syntax *syntax, bool simd)
{
	struct tfw_stream *stream = h1->stream;
	struct tfw_buf *in = &h1->conn->in;
	u32 len, used = 0;
	char *copy;
	int ret;

	copy = tfw_buf_reserve(&stream->held, 1, &len);
	if (!copy)
		return out_of_memory(h1);
	len = min(len, in->head->len);
	memcpy(copy, in->head->data, len);
	ret = tfw_parse_head(&h1->parser, msg, &stream->arena, syntax, simd,
			     copy, len, &used);
	if (tfw_buf_commit(&stream->held, used))
		return out_of_memory(h1);
	tfw_stat_add(BYTES_BUFFERED, used);
	tfw_buf_drop(in, used);
	return ret;
}

int tfw_http1_read_head(struct tfw_http1 *h1, struct tfw_msg *msg,
			const struct tfw_syntax *syntax)
{
	struct tfw_stream *stream = h1->stream;
	struct tfw_buf *in = &h1->conn->in;
	int ret = TFW_PARSE_MORE;
	bool simd;

	if (!in->len)
		return ret;
	simd = tfw_simd_begin();
	do {
		u32 used;

		if (unlikely(stream->held.weight > MAX_HELD_WEIGHT)) {
			ret = parse_copy(h1, msg, syntax, simd);
			continue;
		}
		ret = tfw_parse_head(&h1->parser, msg, &stream->arena, syntax,
				     simd, in->head->data, in->head->len, &used);
		if (ret >= 0 && tfw_buf_move_in_place(&stream->held, in, used))
			ret = out_of_memory(h1);
	} while (ret == TFW_PARSE_MORE && in->len);
	tfw_simd_end();
	return ret;
}

void tfw_http1_expect_body(struct tfw_http1 *h1, const struct tfw_msg *head,
			   enum tfw_http1_rx otherwise)
{
	if (head->flags & TFW_MSG_CHUNKED) {
		tfw_parser_init_chunks(&h1->parser);
		h1->rx = TFW_RX_CHUNK_SIZE;
	} else if (head->flags & TFW_MSG_LENGTH) {
		h1->left = head->content_length;
		h1->rx = h1->left ? TFW_RX_LENGTH : TFW_RX_DONE;
	} else {
		h1->rx = otherwise;
	}
}

/* Moves what has come of the bytes that are left; @next follows the last. */
static int read_data(struct tfw_http1 *h1, enum tfw_http1_rx next)
{
	struct tfw_buf *in = &h1->conn->in;
	u32 len = min_t(u64, h1->left, in->len);

	if (tfw_buf_move(&h1->stream->body, in, len))
		return out_of_memory(h1);
	h1->stream->received += len;
	h1->left -= len;
	if (!h1->left)
		h1->rx = next;
	return 0;
}

static int read_chunk_size(struct tfw_http1 *h1)
{
	struct tfw_stream *stream = h1->stream;
	struct tfw_buf *in = &h1->conn->in;
	u32 used;
	int ret;

	ret = tfw_parse_chunk(&h1->parser, in->head->data, in->head->len, &used);
	if (ret < 0)
		return ret;
	tfw_buf_drop(in, used);
	if (ret == TFW_PARSE_MORE)
		return 0;

	h1->left = h1->parser.chunk_size;
	h1->rx = TFW_RX_CHUNK_DATA;
	if (h1->left)
		return 0;

	stream->trailers = tfw_arena_alloc(&stream->arena,
					   sizeof(*stream->trailers));
	if (!stream->trailers)
		return out_of_memory(h1);
	tfw_msg_init(stream->trailers, NULL, 0);
	tfw_parser_init(&h1->parser, TFW_PARSE_TRAILERS);
	h1->rx = TFW_RX_TRAILERS;
	return 0;
}

static int read_trailers(struct tfw_http1 *h1, const struct tfw_syntax *syntax)
{
	struct tfw_stream *stream = h1->stream;
	int ret = tfw_http1_read_head(h1, stream->trailers, syntax);

	if (ret != TFW_PARSE_DONE)
		return ret;
	if (!stream->trailers->nr_fields)
		stream->trailers = NULL;
	h1->rx = TFW_RX_DONE;
	return 0;
}

int tfw_http1_read_body(struct tfw_http1 *h1, const struct tfw_syntax *syntax)
{
	struct tfw_stream *stream = h1->stream;
	u32 len = stream->body.len;
	int err = 0;

	while (h1->conn->in.len && h1->rx != TFW_RX_DONE && !err) {
		switch (h1->rx) {
		case TFW_RX_UNTIL_CLOSE:
			h1->left = U64_MAX;
			fallthrough;
		case TFW_RX_LENGTH:
			err = read_data(h1, TFW_RX_DONE);
			break;
		case TFW_RX_CHUNK_SIZE:
			err = read_chunk_size(h1);
			break;
		case TFW_RX_CHUNK_DATA:
			err = read_data(h1, TFW_RX_CHUNK_SIZE);
			break;
		default:
			err = read_trailers(h1, syntax);
		}
	}
	if (err)
		return err;
	if (h1->rx == TFW_RX_DONE) {
		tfw_stream_event(stream, TFW_STREAM_END);
		return TFW_PARSE_DONE;
	}
	if (stream->body.len != len)
		tfw_task_wake(stream->owner);
	return TFW_PARSE_MORE;
}

u32 tfw_http1_budget(struct tfw_http1 *h1)
{
	struct tfw_stream *stream = h1->stream;

	/* A pipelined request waits, with those behind it left to TCP. */
	if (!stream || !tfw_http1_in_body(h1))
		return h1->conn->in.len ? 0 : HEAD_BUDGET;
	if (stream->body.len < stream->window)
		return min_t(u32, stream->window - stream->body.len, MAX_BUDGET);
	stream->events |= TFW_STREAM_STALLED;
	return 0;
}

void tfw_http1_resume(struct tfw_stream *stream)
{
	struct tfw_http1 *h1 = stream->codec;

	tfw_task_yield(&h1->conn->task);
}
