/* SPDX-License-Identifier: GPL-2.0 */
/* What the three roles of the HTTP/1 codec share. The connection owns it. */
#ifndef TFW_HTTP1_INTERNAL_H
#define TFW_HTTP1_INTERNAL_H

#include "fw/gather.h"
#include "fw/http1.h"
#include "fw/http_parser.h"
#include "fw/settings.h"

enum tfw_http1_rx {
	TFW_RX_IDLE,
	TFW_RX_HEAD,
	TFW_RX_INTERIM,		/* the stream's owner has a 1xx to take */
	TFW_RX_LENGTH,
	TFW_RX_UNTIL_CLOSE,
	TFW_RX_CHUNK_SIZE,
	TFW_RX_CHUNK_DATA,
	TFW_RX_TRAILERS,
	TFW_RX_DONE,
	TFW_RX_FAILED,
};

enum tfw_http1_tx {
	TFW_TX_HEAD,
	TFW_TX_PLAIN,
	TFW_TX_CHUNKED,
	TFW_TX_DONE,
};

struct tfw_http1 {
	struct tfw_conn *conn;
	struct tfw_stream *stream;
	u64 left;		/* of the body, or of its current chunk */
	u64 since;		/* start of the wait for input, or TFW_NEVER */
	u8 rx, tx;
	bool keep_alive;
	u32 timeout;		/* for an idle client, or a silent origin */
	struct tfw_parser parser;

	/* Towards an origin. */
	u8 method;
	struct tfw_pool *pool;	/* NULL towards a client */
	struct list_head idle;
};

struct tfw_http1 *tfw_http1_new(struct tfw_conn *conn,
				const struct tfw_codec *codec);

static inline void tfw_http1_attach(struct tfw_http1 *h1,
				    struct tfw_stream *stream,
				    const struct tfw_stream_ops *ops,
				    enum tfw_parse_kind kind)
{
	stream->ops = ops;
	stream->codec = h1;
	h1->stream = stream;
	h1->rx = TFW_RX_HEAD;
	h1->tx = TFW_TX_HEAD;
	h1->since = TFW_NEVER;
	tfw_parser_init(&h1->parser, kind);
}

/* These take from the connection's input, and return as the parser does. */
int tfw_http1_read_head(struct tfw_http1 *h1, struct tfw_msg *msg,
			const struct tfw_syntax *syntax);
int tfw_http1_read_body(struct tfw_http1 *h1, const struct tfw_syntax *syntax);

/* Chooses the state for the body that @head announces, or else @otherwise. */
void tfw_http1_expect_body(struct tfw_http1 *h1, const struct tfw_msg *head,
			   enum tfw_http1_rx otherwise);

static inline bool tfw_http1_in_body(const struct tfw_http1 *h1)
{
	return h1->rx >= TFW_RX_LENGTH && h1->rx <= TFW_RX_TRAILERS;
}

/* How much to receive now. 0 stalls the stream. */
u32 tfw_http1_budget(struct tfw_http1 *h1);

/* When the wait for input, which starts now unless it is on, runs out. */
static inline u64 tfw_http1_await(struct tfw_http1 *h1, u32 timeout)
{
	if (h1->since == TFW_NEVER)
		h1->since = tfw_core()->now;
	return tfw_deadline(h1->since, timeout);
}

static inline bool tfw_http1_persistent(const struct tfw_msg *head)
{
	if (head->flags & TFW_MSG_CLOSE)
		return false;
	return head->version == 11 || head->flags & TFW_MSG_KEEP_ALIVE;
}

/* Writes the fields that are not dropped, nor in the TFW_HAS() mask @skip. */
void tfw_http1_write_fields(struct tfw_gather *g, const struct tfw_msg *msg,
			    const struct tfw_buf *backing, u64 skip);
void tfw_http1_write_length(struct tfw_gather *g, u64 length);
/* Follows every addition to the output, with its result. */
void tfw_http1_queued(struct tfw_http1 *h1, int err);
void tfw_http1_flush(struct tfw_http1 *h1);

#define TFW_HTTP1_FRAMING	(TFW_HAS(CONTENT_LENGTH) | TFW_HAS(TRANSFER_ENCODING))

void tfw_http1_send_data(struct tfw_stream *stream, struct tfw_buf *data);
void tfw_http1_send_end(struct tfw_stream *stream,
			const struct tfw_msg *trailers);
void tfw_http1_resume(struct tfw_stream *stream);
void tfw_http1_upgrade(struct tfw_stream *stream);

/* A connection to an origin is in its pool from a whole exchange until the next. */
void tfw_pool_enter(struct tfw_http1 *h1);
void tfw_pool_leave(struct tfw_http1 *h1);
void tfw_pool_run_idle(struct tfw_http1 *h1);

static inline struct tfw_http1 *tfw_pool_newest(struct tfw_pool *pool)
{
	return list_first_entry(&pool->idle, struct tfw_http1, idle);
}

#endif /* TFW_HTTP1_INTERNAL_H */
