// SPDX-License-Identifier: GPL-2.0
/* From a stream's fields, body and trailers to a connection's output. */
#include "fw/http1/internal.h"

static __always_inline void write_field(struct tfw_gather *g,
					const struct tfw_field *f,
					const struct tfw_buf *backing)
{
	u32 len = f->name_len + f->value_len + 4;
	char *p = g->pos;

	if (likely(len < TFW_REFERENCE_MIN && len < (size_t)(g->end - p))) {
		p = tfw_str_put(p, tfw_field_name(f));
		p = tfw_str_put(p, TFW_STR(": "));
		p = tfw_str_put(p, tfw_field_value(f));
		g->pos = tfw_str_put(p, TFW_STR("\r\n"));
		return;
	}
	tfw_gather_str(g, tfw_field_name(f));
	tfw_gather_literal(g, ": ");
	tfw_gather_slice(g, backing, tfw_field_value(f));
	tfw_gather_literal(g, "\r\n");
}

void tfw_http1_write_fields(struct tfw_gather *g, const struct tfw_msg *msg,
			    const struct tfw_buf *backing, u64 skip)
{
	const struct tfw_field *f = msg->fields, *end = f + msg->nr_fields;

	while (f < end) {
		const char *run = f->name, *next = run;

		/* Lines that still stand together as they came go out as one slice. */
		for (; f < end && f->flags == TFW_FIELD_LINE && f->name == next &&
		       !(skip >> f->id & 1); f++)
			next = f->value + f->value_len + 2;
		if (next != run) {
			tfw_gather_slice(g, backing, tfw_str(run, next - run));
			continue;
		}
		if (!(f->flags & TFW_FIELD_DROPPED) && !(skip >> f->id & 1))
			write_field(g, f, backing);
		f++;
	}
}

void tfw_http1_write_length(struct tfw_gather *g, u64 length)
{
	tfw_gather_literal(g, "Content-Length: ");
	tfw_gather_number(g, length, 10);
	tfw_gather_literal(g, "\r\n");
}

void tfw_http1_queued(struct tfw_http1 *h1, int err)
{
	struct tfw_conn *conn = h1->conn;

	if (unlikely(err)) {
		conn->flags |= TFW_CONN_STARVED;
		tfw_conn_break(conn);
	}
	h1->stream->unsent = conn->out.len;
	tfw_task_wake(&conn->task);
}

void tfw_http1_flush(struct tfw_http1 *h1)
{
	struct tfw_stream *stream = h1->stream;
	struct tfw_conn *conn = h1->conn;

	tfw_conn_flush(conn);
	if (stream && stream->unsent != conn->out.len) {
		stream->unsent = conn->out.len;
		if (h1->tx != TFW_TX_DONE)
			tfw_task_wake(stream->owner);
	}
}

static int write_chunk(struct tfw_buf *out, struct tfw_buf *data)
{
	struct tfw_gather g;

	tfw_gather_begin(&g, out);
	tfw_gather_number(&g, data->len, 16);
	tfw_gather_literal(&g, "\r\n");
	return tfw_gather_end(&g) ?: tfw_buf_move(out, data, data->len) ?:
	       tfw_buf_add_copy(out, "\r\n", 2);
}

void tfw_http1_send_data(struct tfw_stream *stream, struct tfw_buf *data)
{
	struct tfw_http1 *h1 = stream->codec;
	struct tfw_buf *out = &h1->conn->out;
	int err = 0;

	if (h1->tx == TFW_TX_PLAIN)
		err = tfw_buf_move(out, data, data->len);
	else if (h1->tx == TFW_TX_CHUNKED)
		err = write_chunk(out, data);
	tfw_buf_clear(data);
	tfw_http1_queued(h1, err);
}

void tfw_http1_send_end(struct tfw_stream *stream,
			const struct tfw_msg *trailers)
{
	struct tfw_http1 *h1 = stream->codec;
	int err = 0;

	if (h1->tx == TFW_TX_CHUNKED) {
		struct tfw_gather g;

		tfw_gather_begin(&g, &h1->conn->out);
		tfw_gather_literal(&g, "0\r\n");
		if (trailers)
			tfw_http1_write_fields(&g, trailers, NULL,
					       TFW_HTTP1_FRAMING);
		tfw_gather_literal(&g, "\r\n");
		err = tfw_gather_end(&g);
	}
	h1->tx = TFW_TX_DONE;
	h1->conn->flags &= ~TFW_CONN_UNFRAMED;
	tfw_http1_queued(h1, err);
}
