// SPDX-License-Identifier: GPL-2.0
/* The codec of a TLS connection until its records are the kernel's to deal with. */
#include <linux/file.h>
#include <net/sock.h>

#include "fw/kernel/ktls.h"
#include "fw/kernel/loan.h"
#include "fw/proxy/filter/limits.h"
#include "fw/proxy/generation.h"
#include "lib/log.h"

#define RECORD_HANDSHAKE	22
#define PROTOCOLS		(TFW_DAEMON_HTTP1 | TFW_DAEMON_HTTP2)

static_assert(TFW_DAEMON_HTTP1 == TFW_PROTO_HTTP1 && TFW_DAEMON_HTTP2 == TFW_PROTO_HTTP2);

struct handshake {
	struct tfw_loan loan;
	u64 deadline;
	u32 protocols;
	bool lent;
};

static void release(struct tfw_conn *conn)
{
	struct handshake *hs = conn->state;

	if (hs->lent)
		tfw_loan_recall(&hs->loan);
	tfw_cert_names_put(hs->loan.names);
	tfw_mem_free(hs, sizeof(*hs));
}

static void reset(struct tfw_conn *conn)
{
	tfw_stat_inc(TLS_FAILED);
	tfw_conn_reset(conn);
}

static void abandon(struct tfw_conn *conn)
{
	tfw_count_unfinished_handshake(conn);
	reset(conn);
}

static void refuse_cleartext(struct tfw_conn *conn)
{
	static const char answer[] =
		"HTTP/1.1 400 Bad Request\r\nContent-Type: text/plain\r\n"
		"Content-Length: 40\r\nConnection: close\r\n\r\n"
		"This port speaks HTTPS, not plain HTTP.\n";

	tfw_stat_inc(TLS_FAILED);
	tfw_count_unfinished_handshake(conn);
	if (tfw_buf_add_copy(&conn->out, answer, sizeof(answer) - 1))
		conn->flags |= TFW_CONN_BROKEN;
	tfw_conn_close(conn);
}

/* Kernel TLS shows no packets, so the mark of the first holds for all. */
static void note_mark(struct tfw_conn *conn)
{
	struct sock *sk = tfw_socket(conn)->sk;
	const struct sk_buff *skb;

	lock_sock(sk);
	skb = skb_peek(&sk->sk_receive_queue);
	if (skb)
		conn->peer.mark = skb->mark;
	release_sock(sk);
}

static void lend(struct tfw_conn *conn, struct handshake *hs)
{
	const char *why = "out of memory";

	note_mark(conn);
	if (!tfw_admit_handshake(conn)) {
		reset(conn);
		return;
	}
	hs->loan.task = &conn->task;
	hs->loan.flags = hs->protocols | (tfw_meters_handshakes(conn) ? TFW_DAEMON_METERED : 0);
	hs->loan.file = tfw_sock_make_file(conn);
	if (hs->loan.file)
		why = tfw_loan_offer(&hs->loan);
	if (why) {
		tfw_warn("a TLS connection is refused: %s", why);
		reset(conn);
		return;
	}
	hs->lent = true;
	tfw_task_set_deadline(&conn->task, hs->deadline);
}

/* A client that says nothing costs the daemon nothing. */
static void greet(struct tfw_conn *conn, struct handshake *hs)
{
	u64 deadline = tfw_conn_patience(conn, hs->deadline);
	u8 type;

	if (tfw_transport_peek(conn, &type, 1)) {
		if (type == RECORD_HANDSHAKE)
			lend(conn, hs);
		else
			refuse_cleartext(conn);
	} else if (conn->flags & (TFW_CONN_EOF | TFW_CONN_BROKEN) || tfw_core()->now >= deadline) {
		tfw_conn_drop(conn);
	} else {
		tfw_conn_wait(conn, deadline);
	}
}

static void take_back(struct tfw_conn *conn, struct handshake *hs)
{
	u32 flags = hs->loan.flags, protocol = flags & PROTOCOLS & hs->protocols;

	/* Whoever else had the socket could change it under us. */
	if (file_count(hs->loan.file) > 1 || protocol == PROTOCOLS ||
	    (protocol ? !tfw_ktls_start(conn) : tfw_ktls_is_begun(conn))) {
		abandon(conn);
		return;
	}
	tfw_transport_watch(conn);
	conn->flags |= TFW_CONN_READABLE | TFW_CONN_WRITABLE;
	if (!protocol) {
		/* In order, so that the client gets the alert. */
		tfw_stat_inc(TLS_FAILED);
		tfw_count_unfinished_handshake(conn);
		tfw_conn_close(conn);
		return;
	}
	tfw_stat_inc(TLS_SUCCEEDED);
	tfw_stat_add(TLS_RESUMED, !!(flags & TFW_DAEMON_RESUMED));
	if (hs->loan.max_record)
		tfw_sock(conn)->max_record = clamp(hs->loan.max_record, 512U, 4096U);
	conn->peer.secure = true;
	conn->shown = (struct tfw_shown){
		.names = tfw_cert_names_get(hs->loan.names), .cert = hs->loan.cert,
		.is_fallback = flags & TFW_DAEMON_FALLBACK,
	};
	tfw_conn_release_codec(conn);
	tfw_transport_poll(conn);
	tfw_accept(conn, protocol);
}

static void run(struct tfw_conn *conn)
{
	struct handshake *hs = conn->state;
	enum tfw_loan_state state;
	bool late;

	conn->send_timeout = tfw_core()->settings->client_send_timeout;
	if (!hs->lent) {
		greet(conn, hs);
		return;
	}
	state = tfw_loan_state(&hs->loan);
	late = tfw_core()->now >= hs->deadline;
	if (state == TFW_LOAN_BACK)
		take_back(conn, hs);
	else if (state == TFW_LOAN_LOST || conn->flags & TFW_CONN_BROKEN ||
		 (late && state == TFW_LOAN_QUEUED))
		reset(conn);	/* No fault of the client's. */
	else if (late)
		abandon(conn);
	else if (state == TFW_LOAN_ASKS)
		tfw_loan_reply(&hs->loan, tfw_admit_full_handshake(conn));
}

static const struct tfw_codec codec = { .run = run, .release = release };

int tfw_tls_accept(struct tfw_conn *conn, u32 protocols)
{
	struct handshake *hs = tfw_mem_alloc(sizeof(*hs));

	if (!hs)
		return -ENOMEM;
	*hs = (struct handshake){
		.deadline = tfw_core()->now + tfw_core()->generation->config->tls.handshake_timeout,
		.protocols = protocols,
	};
	conn->state = hs;
	conn->codec = &codec;
	return 0;
}
