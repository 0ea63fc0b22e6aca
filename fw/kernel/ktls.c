// SPDX-License-Identifier: GPL-2.0
#include <linux/bvec.h>
#include <net/tcp.h>
#include <net/tls.h>

#include "fw/kernel/ktls.h"
#include "fw/proxy/tls.h"

#define RECORD_ALERT		21
#define RECORD_DATA		23
#define ALERT_WARNING		1
#define ALERT_FATAL		2
#define ALERT_CLOSE_NOTIFY	0
#define ALERT_USER_CANCELED	90
#define ALERT_NO_RENEGOTIATION	100

/* The kernel's memory for the file, both directions' contexts and their ciphers. */
#define KTLS_COST		SZ_4K
/* In TLS 1.2, a record that fits the room is decrypted straight into it. */
#define MIN_ROOM		SZ_1K
/* AES-GCM is good for 2^24.5 records with one key (RFC 8446, section 5.5). */
#define RECORDS_SOFT		BIT_ULL(24)
#define RECORDS_HARD		23000000

union record_type {
	struct cmsghdr header;
	char room[CMSG_SPACE(sizeof(u8))];
};

/* Only the last close frees it, and the connection has the last reference. */
static struct tls_context *context_of(const struct tfw_conn *conn)
{
	return tls_get_ctx(tfw_socket(conn)->sk);
}

static bool has_context(const struct tfw_conn *conn)
{
	const struct tcp_ulp_ops *ulp = inet_csk(tfw_socket(conn)->sk)->icsk_ulp_ops;

	return ulp && !strcmp(ulp->name, "tls") && context_of(conn);
}

bool tfw_ktls_is_begun(const struct tfw_conn *conn)
{
	if (!inet_csk(tfw_socket(conn)->sk)->icsk_ulp_ops)
		return false;
	return !has_context(conn) || context_of(conn)->tx_conf != TLS_BASE ||
	       context_of(conn)->rx_conf != TLS_BASE;
}

static bool is_keyed(u8 conf)
{
	return conf == TLS_SW || conf == TLS_HW;
}

/* Records that were taken, and that a work item of kernel TLS is to push later. */
static bool holds_records(const struct tfw_conn *conn)
{
	const struct tls_context *ctx = context_of(conn);

	return READ_ONCE(ctx->partially_sent_record) ||
	       (ctx->tx_conf == TLS_SW && !list_empty(&tls_sw_ctx_tx(ctx)->tx_list));
}

bool tfw_ktls_start(struct tfw_conn *conn)
{
	conn->peer.encrypted = has_context(conn) && is_keyed(context_of(conn)->tx_conf) &&
			       is_keyed(context_of(conn)->rx_conf) && !holds_records(conn) &&
			       tfw_mem_charge(KTLS_COST);
	return conn->peer.encrypted;
}

u32 tfw_ktls_unsent(const struct tfw_conn *conn)
{
	u32 unsent = holds_records(conn) || conn->flags & TFW_CONN_OWES_END ? SZ_16K : 0;

	/* Input that can't be read turns the close into a reset, which must come last. */
	if (unlikely(tfw_sock(conn)->deaf))
		unsent += tfw_transport_unacked(conn);
	/* A record leaves the list only when TCP has it, which the caller looks at next. */
	smp_rmb();
	return unsent;
}

/*
 * Kernel TLS pushes a held record when TCP reports room, which takes an acknowledgement.
 * None comes if TCP had no memory for the only record under way.
 */
bool tfw_ktls_push(struct tfw_conn *conn)
{
	struct sock *sk = tfw_socket(conn)->sk;

	if (!holds_records(conn))
		return false;
	lock_sock(sk);
	sk->sk_write_space(sk);
	release_sock(sk);
	return true;
}

static void notify_close(struct tfw_conn *conn)
{
	u8 alert[] = { ALERT_WARNING, ALERT_CLOSE_NOTIFY };
	struct kvec vec = { alert, sizeof(alert) };
	union record_type control = { .header = {
		.cmsg_len = CMSG_LEN(sizeof(u8)), .cmsg_level = SOL_TLS,
		.cmsg_type = TLS_SET_RECORD_TYPE,
	} };
	struct msghdr msg = {
		.msg_flags = MSG_DONTWAIT | MSG_NOSIGNAL,
		.msg_control = &control, .msg_controllen = sizeof(control),
	};
	int ret;

	if (tfw_sock(conn)->notified)
		return;
	/* A client that has asked to renegotiate is owed the reason. */
	if (tfw_sock(conn)->deaf && context_of(conn)->prot_info.version == TLS_1_2_VERSION) {
		alert[0] = ALERT_FATAL;
		alert[1] = ALERT_NO_RENEGOTIATION;
	}
	*(u8 *)CMSG_DATA(&control.header) = RECORD_ALERT;
	ret = kernel_sendmsg(tfw_socket(conn), &msg, &vec, 1, sizeof(alert));
	tfw_sock(conn)->notified = ret == sizeof(alert);
	if (ret != sizeof(alert) && ret != -EAGAIN)
		conn->flags |= TFW_CONN_BROKEN;
}

bool tfw_ktls_finish(struct tfw_conn *conn)
{
	struct sock *sk = tfw_socket(conn)->sk;
	bool done;

	notify_close(conn);
	tfw_transport_prod(conn);
	lock_sock(sk);
	done = tfw_sock(conn)->notified && !holds_records(conn);
	release_sock(sk);
	/* With room in the socket no event will come, and the work item raises none. */
	if (!done && sk_stream_memory_free(sk))
		conn->send_after = tfw_core()->now + TFW_TICK_MS;
	return done;
}

void tfw_ktls_end(struct tfw_conn *conn, bool orderly)
{
	if (orderly && !holds_records(conn))
		notify_close(conn);
	tfw_cert_names_put(conn->shown.names);
	tfw_mem_uncharge(KTLS_COST);
}

void tfw_ktls_mind_key(struct tfw_conn *conn)
{
	const struct tls_context *ctx = context_of(conn);
	u64 records = get_unaligned_be64(ctx->tx.rec_seq);

	if (likely(records < RECORDS_SOFT) ||
	    ctx->prot_info.cipher_type == TLS_CIPHER_CHACHA20_POLY1305)
		return;
	conn->last_call = conn->last_call ?: tfw_core()->now + TFW_LAST_CALL_MS;
	if (records >= RECORDS_HARD)
		conn->flags |= TFW_CONN_BROKEN;
}

/* Spares a call that finds nothing. */
static bool may_have_input(const struct tfw_conn *conn)
{
	const struct tls_sw_context_rx *rx = tls_sw_ctx_rx(context_of(conn));
	const struct sock *sk = tfw_socket(conn)->sk;

	return !skb_queue_empty_lockless(&sk->sk_receive_queue) ||
	       data_race(rx->strp.msg_ready) ||	/* A later change raises an event. */
	       !skb_queue_empty_lockless(&rx->rx_list) ||
	       READ_ONCE(sk->sk_shutdown) & RCV_SHUTDOWN || READ_ONCE(sk->sk_err);
}

/* One call gives the bytes of records of one type. */
static int read_records(struct socket *socket, char *to, u32 room, u8 *type)
{
	struct bio_vec vec = {
		.bv_page = virt_to_page(to), .bv_offset = offset_in_page(to), .bv_len = room,
	};
	union record_type control = {};
	struct msghdr msg = { .msg_control = &control, .msg_controllen = sizeof(control) };
	int ret;

	iov_iter_bvec(&msg.msg_iter, ITER_DEST, &vec, 1, room);
	ret = READ_ONCE(socket->ops)->recvmsg(socket, &msg, room, MSG_DONTWAIT);
	*type = control.header.cmsg_len ? *(u8 *)CMSG_DATA(&control.header) : RECORD_DATA;
	return ret;
}

/* Returns the flags that a record which is not data leaves the connection with. */
static u32 heed(struct tfw_conn *conn, u8 type, const u8 *body, int len)
{
	/* A key update, or in TLS 1.2 a new handshake. The kernel can follow neither. */
	if (type != RECORD_ALERT) {
		tfw_sock(conn)->deaf = true;
		return TFW_CONN_EOF;
	}
	if (len == 2 && body[1] == ALERT_CLOSE_NOTIFY)
		return TFW_CONN_EOF;
	if (len == 2 && body[1] == ALERT_USER_CANCELED)
		return 0;
	return TFW_CONN_BROKEN | TFW_CONN_EOF | TFW_CONN_CUT;
}

/* Returns the bytes that it has added, or 0 with the connection's flags changed. */
static u32 recv_once(struct tfw_conn *conn)
{
	const u32 failure = TFW_CONN_BROKEN | TFW_CONN_EOF | TFW_CONN_CUT;
	struct socket *socket = tfw_socket(conn);
	u32 room, len = 0, flags = failure;
	char *to;
	u8 type;
	int ret;

	/* The record parser can't get past an urgent byte. */
	to = READ_ONCE(tcp_sk(socket->sk)->urg_data) ? NULL :
	     tfw_buf_reserve(&conn->in, MIN_ROOM, &room);
	if (unlikely(!to))
		goto out;
	ret = read_records(socket, to, room, &type);
	if (likely(ret > 0 && type == RECORD_DATA)) {
		len = ret;
		flags = 0;
	} else if (ret > 0) {
		flags = heed(conn, type, to, ret);
	} else if (!ret) {
		/* Browsers send no close_notify, and a request says itself where it ends. */
		flags = TFW_CONN_EOF | (sock_flag(socket->sk, SOCK_DONE) ? 0 : TFW_CONN_CUT);
	} else if (ret == -EAGAIN) {
		conn->flags &= ~TFW_CONN_READABLE;
		flags = 0;
	}
	if (tfw_buf_commit(&conn->in, len))
		flags = failure;
out:
	conn->flags |= flags;
	return flags ? 0 : len;
}

void tfw_ktls_recv(struct tfw_conn *conn, u32 budget)
{
	while (budget) {
		u32 len;

		if (!may_have_input(conn)) {
			conn->flags &= ~TFW_CONN_READABLE;
			return;
		}
		len = recv_once(conn);
		if (!len)
			return;
		budget -= min(budget, len);
	}
}
