// SPDX-License-Identifier: GPL-2.0
/* From a socket's skbs to a connection's input, by page reference. */
#include <net/tcp.h>

#include "fw/kernel/busy_poll.h"
#include "fw/kernel/compat.h"
#include "fw/kernel/ktls.h"

/* GRO chains skbs one deep; nothing that reaches TCP nests further than this. */
#define MAX_DEPTH	4

/* The part of an skb that is still to be taken. */
struct span {
	struct tfw_buf *in;
	u32 skip, len;
};

/* Without @page the bytes are copied. */
static int take(struct span *span, struct page *page, const char *data, u32 len)
{
	if (span->skip >= len) {
		span->skip -= len;
		return 0;
	}
	data += span->skip;
	len = min(len - span->skip, span->len);
	span->skip = 0;
	span->len -= len;
	if (likely(page && READ_ONCE(tfw_zero_copy) && !tfw_mem_tight()))
		return tfw_buf_add_page(span->in, compound_head(page), data, len);
	tfw_stat_add(BYTES_BUFFERED, len);
	return tfw_buf_add_copy(span->in, data, len);
}

static int take_skb(struct span *span, const struct sk_buff *skb,
		    unsigned int depth)
{
	const struct skb_shared_info *info = skb_shinfo(skb);
	/* A local sender could change such pages after they were parsed. */
	bool shared = info->flags & SKBFL_SHARED_FRAG;
	struct sk_buff *next;
	unsigned int i;
	int err = 0;

	if (unlikely(!skb_frags_readable(skb) || depth > MAX_DEPTH))
		return -EIO;
	if (skb_headlen(skb))
		err = take(span, skb_head_is_locked(skb) ? NULL :
			   virt_to_page(skb->head), skb->data, skb_headlen(skb));

	for (i = 0; i < info->nr_frags && span->len && !err; i++) {
		const skb_frag_t *frag = &info->frags[i];

		err = take(span, shared ? NULL : skb_frag_page(frag),
			   skb_frag_address(frag), skb_frag_size(frag));
	}
	for (next = info->frag_list; next && span->len && !err; next = next->next)
		err = take_skb(span, next, depth + 1);
	return err;
}

static int actor(read_descriptor_t *desc, struct sk_buff *skb,
		 unsigned int offset, size_t len)
{
	struct tfw_conn *conn = desc->arg.data;
	struct span span = { .in = &conn->in, .skip = offset, .len = len };

	if (!(conn->flags & TFW_CONN_ORIGIN))
		conn->peer.mark = skb->mark;
	desc->error = take_skb(&span, skb, 0);
	if (unlikely(desc->error))
		return desc->error;
	desc->count -= min(desc->count, len);
	return len;
}

static bool shut_down(const struct sock *sk)
{
	return READ_ONCE(sk->sk_shutdown) & RCV_SHUTDOWN;
}

void tfw_transport_recv(struct tfw_conn *conn, u32 budget)
{
	read_descriptor_t desc = { .arg.data = conn, .count = budget };
	struct sock *sk = tfw_socket(conn)->sk;

	tfw_busy_poll_follow(sk);
	if (conn->peer.encrypted) {
		tfw_ktls_recv(conn, budget);
		return;
	}
	if (skb_queue_empty_lockless(&sk->sk_receive_queue) && !shut_down(sk)) {
		conn->flags &= ~TFW_CONN_READABLE;
		return;
	}

	lock_sock(sk);
	/* An urgent byte is read in its place; its mark would stop the read. */
	if (unlikely(tcp_sk(sk)->urg_data))
		WRITE_ONCE(tcp_sk(sk)->urg_data, 0);
	tcp_read_sock(sk, &desc, actor);

	if (unlikely(desc.error)) {
		conn->flags |= TFW_CONN_BROKEN | TFW_CONN_EOF | TFW_CONN_CUT | TFW_CONN_STARVED;
	} else if (desc.count || skb_queue_empty(&sk->sk_receive_queue)) {
		conn->flags &= ~TFW_CONN_READABLE;
		if (shut_down(sk))
			conn->flags |= TFW_CONN_EOF |
				       (sock_flag(sk, SOCK_DONE) ? 0 : TFW_CONN_CUT);
	}
	release_sock(sk);
}

static int read_bytes(struct tfw_conn *conn, void *to, u32 len, int flags)
{
	struct kvec vec = { .iov_base = to, .iov_len = len };
	struct msghdr msg = {};

	return kernel_recvmsg(tfw_socket(conn), &msg, &vec, 1, len, flags | MSG_DONTWAIT);
}

u32 tfw_transport_peek(struct tfw_conn *conn, void *to, u32 len)
{
	int ret = read_bytes(conn, to, len, MSG_PEEK);

	if (ret > 0)
		return ret;
	conn->flags &= ~TFW_CONN_READABLE;
	if (!ret)
		conn->flags |= TFW_CONN_EOF;
	else if (ret != -EAGAIN)
		conn->flags |= TFW_CONN_BROKEN | TFW_CONN_EOF | TFW_CONN_CUT;
	return 0;
}

void tfw_transport_skip(struct tfw_conn *conn, u32 len)
{
	/* With MSG_TRUNC, TCP copies nothing. */
	if (read_bytes(conn, NULL, len, MSG_TRUNC) != len)
		conn->flags |= TFW_CONN_BROKEN | TFW_CONN_EOF | TFW_CONN_CUT;
}
