// SPDX-License-Identifier: GPL-2.0
/* From a connection's output to its socket, by page reference or by copy. */
#include <linux/bvec.h>
#include <net/tcp.h>

#include "fw/kernel/compat.h"
#include "fw/kernel/ktls.h"

#define MAX_PIECES	32
#define MAX_TURN	SZ_512K
/* Pieces that are smaller on average would fill skbs with little. */
#define MIN_AVERAGE	512
/* Pages that pin more than so many times their bytes must not wait in TCP. */
#define MAX_SPARSENESS	4
#define TIGHT_QUEUE	SZ_16K
#define FLAGS		(MSG_DONTWAIT | MSG_NOSIGNAL)

/* The first pieces of the output, which go in one call. */
struct batch {
	const struct tfw_frag *first;
	u32 nr, len;
	u32 weight;		/* the memory that its pages pin */
	int flags;
};

static int send_by_copy(struct socket *socket, const struct batch *batch)
{
	struct msghdr msg = { .msg_flags = batch->flags };
	const struct tfw_frag *frag = batch->first;
	struct kvec vec[MAX_PIECES] __tfw_uninitialized;
	unsigned int i;
	int sent;

	for (i = 0; i < batch->nr; i++, frag = frag->next)
		vec[i] = (struct kvec){ (void *)frag->data, frag->len };
	iov_iter_kvec(&msg.msg_iter, ITER_SOURCE, vec, batch->nr, batch->len);
	sent = tfw_sendmsg(socket, &msg);
	if (sent > 0)
		tfw_stat_add(BYTES_COPIED, sent);
	return sent;
}

static noinline int send_by_reference(struct socket *socket,
				      const struct batch *batch)
{
	const struct tfw_frag *frag = batch->first;
	struct bio_vec vec[MAX_PIECES] __tfw_uninitialized;
	unsigned int i;
	int sent;

	for (i = 0; i < batch->nr; i++, frag = frag->next)
		vec[i] = (struct bio_vec){
			.bv_page = frag->pin->page,
			.bv_offset = frag->data - frag->pin->base,
			.bv_len = frag->len,
		};
	sent = tfw_send_pages(socket, vec, batch->nr, batch->len, batch->flags);
	if (sent > 0)
		tfw_stat_add(BYTES_REFERENCED, sent);
	return sent;
}

/* TCP counts only the bytes of pages that it holds, however large those are. */
static bool worth_referencing(const struct tfw_sock *sock,
			      const struct batch *batch)
{
	const struct tcp_sock *tp = tcp_sk(sock->socket->sk);

	if (batch->len < TFW_REFERENCE_MIN || batch->len < batch->nr * MIN_AVERAGE ||
	    !READ_ONCE(tfw_zero_copy) || (!TFW_KTLS_TAKES_PAGES && sock->conn.peer.encrypted))
		return false;
	return batch->weight / MAX_SPARSENESS <= batch->len ||
	       (!tfw_transport_unsent(&sock->conn) &&
		READ_ONCE(tp->snd_wnd) >=
		tfw_transport_unacked(&sock->conn) + batch->len);
}

/* A closing connection shuts down once its output is taken, and one packet does for both. */
static bool fin_follows(const struct tfw_conn *conn)
{
	return !conn->codec && !conn->peer.encrypted && !(conn->flags & TFW_CONN_UNFRAMED);
}

/* Returns whether the socket took all of it. */
static bool send_batch(struct tfw_sock *sock, u32 *turn)
{
	struct tfw_conn *conn = &sock->conn;
	struct batch batch = { .first = conn->out.head, .flags = FLAGS };
	const struct tfw_pin *pin = NULL;
	const struct tfw_frag *frag;
	int sent;

	for (frag = batch.first; frag && batch.nr < MAX_PIECES; frag = frag->next) {
		batch.nr++;
		batch.len += frag->len;
		if (frag->pin != pin)
			batch.weight += frag->pin->size;
		pin = frag->pin;
	}
	/* A send without MSG_MORE ends its record. */
	if (unlikely(sock->max_record))
		batch.len = min_t(u32, batch.len, sock->max_record);
	else if (frag ? *turn + batch.len < MAX_TURN : fin_follows(conn))
		batch.flags |= MSG_MORE;
	*turn += batch.len;

	if (!sock->max_record && worth_referencing(sock, &batch))
		sent = send_by_reference(sock->socket, &batch);
	else
		sent = send_by_copy(sock->socket, &batch);
	if (likely(sent > 0))
		tfw_buf_drop(&conn->out, sent);
	if (likely(sent == batch.len))
		return true;

	conn->flags &= ~TFW_CONN_WRITABLE;
	/* Unlike TCP, kernel TLS pushes nothing when it runs out of room. This does. */
	if (conn->peer.encrypted)
		tcp_sock_set_nodelay(sock->socket->sk);
	if (sent < 0 && sent != -EAGAIN)
		conn->flags |= TFW_CONN_BROKEN;
	/* Short of memory, TCP would wake us at once only to refuse again, or never. */
	else if ((sent <= 0 || conn->peer.encrypted) && !tfw_transport_unacked(conn))
		conn->send_after = tfw_core()->now + TFW_TICK_MS;
	return false;
}

void tfw_transport_send(struct tfw_conn *conn)
{
	struct tfw_sock *sock = tfw_sock(conn);
	u32 turn = 0;

	WRITE_ONCE(tcp_sk(sock->socket->sk)->notsent_lowat,
		   tfw_mem_tight() ? TIGHT_QUEUE : conn->max_unsent);
	while (send_batch(sock, &turn) && conn->out.len && turn < MAX_TURN)
		;
	if (conn->peer.encrypted)
		tfw_ktls_mind_key(conn);
}

/* With nothing under way no acknowledgement comes, and so no event. */
void tfw_transport_prod(struct tfw_conn *conn)
{
	if (conn->send_after || tfw_transport_unacked(conn) || conn->flags & TFW_CONN_CONNECTING)
		return;
	/*
	 * A push wakes this connection too, which must not spin. And kernel TLS can cut a
	 * send short, for want of memory, without asking for an event.
	 */
	if ((conn->peer.encrypted && tfw_ktls_push(conn)) || conn->out.len)
		conn->send_after = tfw_core()->now + TFW_TICK_MS;
}
