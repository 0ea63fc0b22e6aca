// SPDX-License-Identifier: GPL-2.0
#include <linux/file.h>
#include <linux/tcp.h>
#include <net/ipv6.h>
#include <net/tcp.h>

#include "fw/accept.h"
#include "fw/kernel/compat.h"
#include "fw/kernel/ktls.h"
#include "fw/proxy/filter/block.h"
#include "fw/proxy/filter/limits.h"

/* The kernel's own memory for a connection, which counts against our limit. */
#define SOCKET_COST	(sizeof(struct tcp_sock) + sizeof(struct socket_alloc))

struct tfw_slab tfw_sock_slab = TFW_SLAB("sock", struct tfw_sock, 256);
int tfw_zero_copy __read_mostly = 1;

int tfw_sockaddr(union tfw_sockaddr *sa, const struct tfw_addr *addr)
{
	memset(sa, 0, sizeof(*sa));
	if (tfw_addr_is_v4(addr)) {
		sa->v4.sin_family = AF_INET;
		sa->v4.sin_port = htons(addr->port);
		memcpy(&sa->v4.sin_addr, addr->ip + 12, 4);
		return sizeof(sa->v4);
	}
	sa->v6.sin6_family = AF_INET6;
	sa->v6.sin6_port = htons(addr->port);
	memcpy(&sa->v6.sin6_addr, addr->ip, sizeof(addr->ip));
	return sizeof(sa->v6);
}

void tfw_socket_ends(const struct socket *socket, struct tfw_peer *peer)
{
	const struct sock *sk = socket->sk;
	struct in6_addr remote, local;

	ipv6_addr_set_v4mapped(sk->sk_daddr, &remote);
	ipv6_addr_set_v4mapped(sk->sk_rcv_saddr, &local);
#if IS_ENABLED(CONFIG_IPV6)
	if (sk->sk_family == AF_INET6) {
		remote = sk->sk_v6_daddr;
		local = sk->sk_v6_rcv_saddr;
	}
#endif
	memcpy(peer->remote.ip, &remote, sizeof(remote));
	memcpy(peer->local.ip, &local, sizeof(local));
	peer->remote.port = ntohs(sk->sk_dport);
	peer->local.port = ntohs(inet_sk(sk)->inet_sport);
}

int tfw_socket_create(const struct tfw_addr *addr, struct socket **socket)
{
	int family = tfw_addr_is_v4(addr) ? AF_INET : AF_INET6;
	struct sock *sk;
	int err;

	err = sock_create_kern(&init_net, family, SOCK_STREAM, IPPROTO_TCP,
			       socket);
	if (err)
		return err;
	sk = (*socket)->sk;
	/* Without this, TCP stops retransmitting once the socket is released. */
	sk_net_refcnt_upgrade(sk);
	sock_set_flag(sk, SOCK_URGINLINE);
	tcp_sock_set_nodelay(sk);
	return 0;
}

void tfw_socket_reset(struct socket *socket)
{
	sock_no_linger(socket->sk);
	sock_release(socket);
}

static int socket_event(struct wait_queue_entry *wait, unsigned int mode,
			int flags, void *key)
{
	tfw_task_post(wait->private);
	return 0;
}

void tfw_socket_watch(struct socket *socket, struct wait_queue_entry *wait,
		      struct tfw_task *task)
{
	init_waitqueue_func_entry(wait, socket_event);
	wait->private = task;
	add_wait_queue(sk_sleep(socket->sk), wait);
	/* Pairs with skwq_has_sleeper(): an event is seen, or it wakes us. */
	smp_mb();
}

static struct tfw_sock *sock_new(struct socket *socket)
{
	struct tfw_sock *sock;

	if (!tfw_mem_charge(SOCKET_COST))
		return NULL;
	sock = tfw_slab_alloc(&tfw_sock_slab);
	if (!sock) {
		tfw_mem_uncharge(SOCKET_COST);
		return NULL;
	}
	*sock = (struct tfw_sock){ .socket = socket };
	return sock;
}

struct file *tfw_sock_make_file(struct tfw_conn *conn)
{
	struct file *file;

	tfw_transport_unwatch(conn);
	file = sock_alloc_file(tfw_socket(conn), O_NONBLOCK, NULL);
	if (!IS_ERR(file))
		return file;
	tfw_sock(conn)->socket = NULL;
	return NULL;
}

static void release_socket(struct socket *socket, bool reset)
{
	if (!socket->file) {
		if (reset)
			sock_no_linger(socket->sk);
		sock_release(socket);
		return;
	}
	/*
	 * The daemon may still have it. And what a worker has left there, a time to
	 * linger or a record that it sent blocking, must not make the close wait.
	 */
	if (reset || file_count(socket->file) > 1)
		tcp_abort(socket->sk, ECONNABORTED);
	lock_sock(socket->sk);
	sock_reset_flag(socket->sk, SOCK_LINGER);
	release_sock(socket->sk);
	/* From a kernel thread, fput() would leave the close to a work item. */
	__fput_sync(socket->file);
}

static void sock_free(struct tfw_sock *sock, bool reset)
{
	if (sock->conn.client)
		tfw_client_close(sock->conn.client);
	if (sock->conn.peer.encrypted)
		tfw_ktls_end(&sock->conn, !reset);
	if (likely(sock->socket))
		release_socket(sock->socket, reset);
	tfw_slab_free(&tfw_sock_slab, sock);
	tfw_mem_uncharge(SOCKET_COST);
}

static void start_client(struct tfw_task *task)
{
	struct tfw_sock *sock = container_of(task, struct tfw_sock, conn.task);
	struct tfw_conn *conn = &sock->conn;

	tfw_socket_ends(sock->socket, &conn->peer);
	/* That of the SYN, if net.ipv4.tcp_fwmark_accept is set. */
	conn->peer.mark = READ_ONCE(sock->socket->sk->sk_mark);
	/* It may have been in the accept queue at a block, or have come through NAT. */
	if (unlikely(tfw_is_blocked(&conn->peer.remote) ||
		     !tfw_admit_connection(conn))) {
		sock_free(sock, true);
		return;
	}
	tfw_conn_start(conn, TFW_CONN_READABLE | TFW_CONN_WRITABLE);
	tfw_transport_watch(conn);
	tfw_transport_poll(conn);
	tfw_accept(conn, sock->protocols);
}

void tfw_sock_accepted(struct socket *socket, u32 protocols,
		       struct tfw_core *core)
{
	struct tfw_sock *sock = tfw_mem_scarce() ? NULL : sock_new(socket);

	if (!sock) {
		tfw_socket_reset(socket);
		return;
	}
	sock->protocols = protocols;
	if (core == tfw_core()) {
		start_client(&sock->conn.task);
	} else {
		tfw_task_init(&sock->conn.task, core, start_client);
		tfw_task_post(&sock->conn.task);
	}
}

int tfw_transport_connect(const struct tfw_addr *addr, u32 mark,
			  struct tfw_conn **conn)
{
	struct socket *socket;
	union tfw_sockaddr sa;
	struct tfw_sock *sock;
	int err;

	err = tfw_socket_create(addr, &socket);
	if (err)
		return err;
	sock = sock_new(socket);
	if (!sock) {
		sock_release(socket);
		return -ENOMEM;
	}
	sock->conn.peer.remote = *addr;
	if (mark)
		tfw_transport_set_mark(&sock->conn, mark);
	tfw_conn_start(&sock->conn, TFW_CONN_ORIGIN | TFW_CONN_CONNECTING);
	tfw_transport_watch(&sock->conn);
	err = kernel_connect(socket, &sa.any, tfw_sockaddr(&sa, addr), O_NONBLOCK);
	if (err && err != -EINPROGRESS)
		sock->conn.flags |= TFW_CONN_BROKEN;
	if (err == -ENOMEM || err == -ENOBUFS)
		sock->conn.flags |= TFW_CONN_STARVED;
	*conn = &sock->conn;
	return 0;
}

void tfw_transport_poll(struct tfw_conn *conn)
{
	const struct sock *sk = tfw_socket(conn)->sk;

	if (unlikely(READ_ONCE(sk->sk_err))) {
		conn->flags |= TFW_CONN_BROKEN;
	} else if (unlikely(conn->flags & TFW_CONN_CONNECTING)) {
		int state = READ_ONCE(sk->sk_state);

		if (state == TCP_ESTABLISHED || state == TCP_CLOSE_WAIT)
			conn->flags &= ~TFW_CONN_CONNECTING;
		else if (state == TCP_CLOSE)
			conn->flags |= TFW_CONN_BROKEN;
	}
}

bool tfw_transport_silent(struct tfw_conn *conn)
{
	const struct sock *sk = tfw_socket(conn)->sk;

	return READ_ONCE(sk->sk_state) == TCP_ESTABLISHED &&
	       skb_queue_empty_lockless(&sk->sk_receive_queue);
}

u32 tfw_transport_unsent(const struct tfw_conn *conn)
{
	u32 above = conn->peer.encrypted ? tfw_ktls_unsent(conn) : 0;
	const struct tcp_sock *tp = tcp_sk(tfw_socket(conn)->sk);

	return above + max_t(s32, READ_ONCE(tp->write_seq) - READ_ONCE(tp->snd_nxt), 0);
}

u32 tfw_transport_unacked(const struct tfw_conn *conn)
{
	const struct tcp_sock *tp = tcp_sk(tfw_socket(conn)->sk);

	return READ_ONCE(tp->write_seq) - READ_ONCE(tp->snd_una);
}

u32 tfw_transport_acked(const struct tfw_conn *conn)
{
	return READ_ONCE(tcp_sk(tfw_socket(conn)->sk)->snd_una);
}

u64 tfw_transport_moved(const struct tfw_conn *conn)
{
	const struct socket *socket = tfw_socket(conn);
	const struct tcp_sock *tp = socket ? tcp_sk(socket->sk) : NULL;

	return tp ? READ_ONCE(tp->bytes_received) + READ_ONCE(tp->bytes_acked) : 0;
}

void tfw_transport_watch(struct tfw_conn *conn)
{
	struct tfw_sock *sock = tfw_sock(conn);

	sock->watched = true;
	tfw_socket_watch(sock->socket, &sock->wait, &conn->task);
}

void tfw_transport_unwatch(struct tfw_conn *conn)
{
	struct tfw_sock *sock = tfw_sock(conn);

	if (likely(sock->watched))
		remove_wait_queue(sk_sleep(sock->socket->sk), &sock->wait);
	sock->watched = false;
}

void tfw_transport_set_mark(struct tfw_conn *conn, u32 mark)
{
	sock_set_mark(tfw_socket(conn)->sk, mark);
	conn->peer.mark = mark;
}

void tfw_transport_shutdown(struct tfw_conn *conn)
{
	/* The FIN would overtake records that kernel TLS still holds. */
	if (conn->peer.encrypted && !tfw_ktls_finish(conn)) {
		conn->flags |= TFW_CONN_OWES_END;
		return;
	}
	conn->flags &= ~TFW_CONN_OWES_END;
	kernel_sock_shutdown(tfw_socket(conn), SHUT_WR);
}

/* By the last packet. With RPS that is the CPU that it was steered to. */
static void count_locality(const struct sock *sk)
{
	if (READ_ONCE(sk->sk_incoming_cpu) == raw_smp_processor_id())
		tfw_stat_inc(CLIENT_LOCAL);
	else
		tfw_stat_inc(CLIENT_REMOTE);
}

void tfw_transport_close(struct tfw_conn *conn, bool reset)
{
	if (!(conn->flags & TFW_CONN_ORIGIN) && likely(tfw_socket(conn)))
		count_locality(tfw_socket(conn)->sk);
	tfw_transport_unwatch(conn);
	tfw_task_cancel(&conn->task);
	sock_free(tfw_sock(conn), reset);
}
