// SPDX-License-Identifier: GPL-2.0
#include "fw/accept.h"
#include "fw/http1.h"
#include "fw/http2.h"
#include "fw/settings.h"

static void sniff(struct tfw_conn *conn)
{
	u32 timeout = tfw_core()->settings->client_header_timeout;
	u64 deadline = tfw_conn_patience(conn, tfw_deadline(conn->heard, timeout));
	char bytes[TFW_HTTP2_PREFACE_LEN];
	u32 len;

	tfw_conn_recv(conn, SZ_4K);
	len = min(conn->in.len, TFW_HTTP2_PREFACE_LEN);
	tfw_buf_peek(&conn->in, bytes, len);
	if (memcmp(bytes, TFW_HTTP2_PREFACE, len))
		tfw_accept(conn, TFW_PROTO_HTTP1);
	else if (len == TFW_HTTP2_PREFACE_LEN)
		tfw_accept(conn, TFW_PROTO_HTTP2);
	else if (conn->flags & (TFW_CONN_EOF | TFW_CONN_BROKEN) ||
		 tfw_core()->now >= deadline)
		tfw_conn_drop(conn);
	else
		tfw_conn_wait(conn, deadline);
}

static void release(struct tfw_conn *conn)
{
}

static const struct tfw_codec sniffer = { .run = sniff, .release = release };

void tfw_accept(struct tfw_conn *conn, u32 protocols)
{
	int err = 0;

	if (unlikely(protocols & TFW_PROTO_RELAYED)) {
		err = tfw_relay_accept(conn, protocols & ~TFW_PROTO_RELAYED);
	} else if (protocols & TFW_PROTO_TLS) {
		err = tfw_tls_accept(conn, protocols & ~TFW_PROTO_TLS);
	} else if (protocols == TFW_PROTO_HTTP1 || protocols == TFW_PROTO_METRICS) {
		conn->peer.monitors = protocols == TFW_PROTO_METRICS;
		err = tfw_http1_accept(conn);
	} else if (protocols == TFW_PROTO_HTTP2) {
		err = tfw_http2_accept(conn);
	} else {
		conn->codec = &sniffer;
		conn->heard = tfw_core()->now;
	}
	if (err)
		tfw_conn_drop(conn);
	else
		tfw_task_wake(&conn->task);
}
