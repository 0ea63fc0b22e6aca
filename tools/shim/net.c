// SPDX-License-Identifier: GPL-2.0
#include "fw/proxy/filter/limits.h"
#include "fw/proxy/generation.h"
#include "fw/proxy/slabs.h"
#include "tools/shim/core.h"
#include "tools/shim/net.h"

#define MAX_TURNS	100000

struct mock_conn {
	struct tfw_conn conn;
	struct mock_peer *peer;
};

struct mock_segment {
	struct mock_segment *next;
	u32 len;
	char data[];
};

struct mock_peer mock_peers[MOCK_MAX_PEERS];
unsigned int mock_nr_peers;
bool mock_no_ipv6;
u32 mock_protocols = TFW_PROTO_HTTP1 | TFW_PROTO_HTTP2;

static struct mock_peer *peer_of(const struct tfw_conn *conn)
{
	return container_of(conn, struct mock_conn, conn)->peer;
}

static void run_at(u64 now)
{
	unsigned int turns = 0;

	/* A test wakes tasks from outside of any. */
	list_splice_tail_init(&tfw_core()->next, &tfw_core()->ready);
	do {
		assert(++turns < MAX_TURNS);
		tfw_tasks_run(tfw_core(), now, 8);
	} while (tfw_tasks_pending(tfw_core()));
}

static void event(struct mock_peer *peer)
{
	if (peer->conn && !peer->unwatched)
		tfw_task_post(&peer->conn->conn.task);
	run_at(tfw_core()->now);
}

void mock_sleep(u32 ms)
{
	u64 end = tfw_core()->now + ms;

	while (tfw_core()->next_tick <= end / TFW_TICK_MS)
		run_at(max(tfw_core()->next_tick * TFW_TICK_MS, tfw_core()->now));
	shim_real_seconds += ms / 1000;
	run_at(end);
}

void mock_send(struct mock_peer *peer, const void *data, u32 len)
{
	struct mock_segment *segment;

	if (!len || peer->fin || peer->rst || !peer->connected)
		return;
	segment = malloc(sizeof(*segment) + len);
	segment->next = NULL;
	segment->len = len;
	memcpy(segment->data, data, len);
	*peer->last = segment;
	peer->last = &segment->next;
	event(peer);
}

void mock_connect(struct mock_peer *origin)
{
	origin->connected = true;
	event(origin);
}

void mock_fin(struct mock_peer *peer)
{
	peer->fin = peer->connected && (peer->fin || !peer->rst);
	event(peer);
}

void mock_rst(struct mock_peer *peer)
{
	peer->rst = true;
	event(peer);
}

void mock_set_room(struct mock_peer *peer, u32 room)
{
	peer->room = room;
	event(peer);
}

static struct mock_peer *peer_new(u32 flags)
{
	struct mock_peer *peer = &mock_peers[mock_nr_peers];

	if (mock_nr_peers == MOCK_MAX_PEERS)
		return NULL;
	mock_nr_peers++;
	*peer = (struct mock_peer){
		.conn = calloc(1, sizeof(*peer->conn)), .last = &peer->first,
		.origin = flags & TFW_CONN_ORIGIN, .room = U32_MAX,
		.got = calloc(1, 1),
	};
	peer->conn->peer = peer;
	tfw_conn_start(&peer->conn->conn, flags);
	return peer;
}

struct mock_peer *mock_client_as(const struct tfw_peer *who)
{
	struct mock_peer *peer = peer_new(0);
	struct tfw_conn *conn;

	if (!peer)
		return NULL;
	conn = &peer->conn->conn;
	conn->peer = *who;
	if (tfw_admit_connection(conn)) {
		tfw_accept(conn, mock_protocols);
	} else {
		conn->flags |= TFW_CONN_BROKEN;
		tfw_conn_drop(conn);
	}
	mock_connect(peer);
	return peer;
}

struct mock_peer *mock_client_from(const char *address, u32 mark)
{
	struct tfw_peer who = { .mark = mark };

	tfw_addr_parse(&who.remote, tfw_str(address, strlen(address)), 40000);
	tfw_addr_parse(&who.local, TFW_STR("192.0.2.2"), 80);
	return mock_client_as(&who);
}

struct mock_peer *mock_client(void)
{
	return mock_client_from("198.51.100.7", 0);
}

int tfw_transport_connect(const struct tfw_addr *addr, u32 mark,
			  struct tfw_conn **conn)
{
	struct mock_peer *peer = peer_new(TFW_CONN_ORIGIN | TFW_CONN_CONNECTING);

	if (!peer)
		return -ENOMEM;
	if (mock_no_ipv6 && !tfw_addr_is_v4(addr)) {
		tfw_conn_drop(&peer->conn->conn);
		return -EAFNOSUPPORT;
	}
	*conn = &peer->conn->conn;
	tfw_transport_set_mark(*conn, mark);
	(*conn)->peer.remote = *addr;
	peer->port = addr->port;
	return 0;
}

void tfw_transport_poll(struct tfw_conn *conn)
{
	if (peer_of(conn)->rst)
		conn->flags |= TFW_CONN_BROKEN;
	else if (peer_of(conn)->connected)
		conn->flags &= ~TFW_CONN_CONNECTING;
}

bool tfw_transport_silent(struct tfw_conn *conn)
{
	const struct mock_peer *peer = peer_of(conn);

	return !peer->first && !peer->fin && !peer->rst;
}

static void drop_segment(struct mock_peer *peer)
{
	struct mock_segment *segment = peer->first;

	peer->first = segment->next;
	if (!peer->first)
		peer->last = &peer->first;
	free(segment);
}

/* Each segment gets a page of exactly its size, whose end ASan guards. */
static int take_segment(struct tfw_buf *in, const struct mock_segment *segment)
{
	struct page *page = shim_alloc_page(segment->len);
	int err;

	if (!page)
		return -ENOMEM;
	memcpy(page_address(page), segment->data, segment->len);
	err = tfw_buf_add_page(in, page, page_address(page), segment->len);
	put_page(page);
	return err;
}

void tfw_transport_recv(struct tfw_conn *conn, u32 budget)
{
	struct mock_peer *peer = peer_of(conn);

	assert(budget && !tfw_core()->in_simd);
	while (peer->first && budget) {
		if (take_segment(&conn->in, peer->first)) {
			conn->flags |= TFW_CONN_BROKEN | TFW_CONN_EOF | TFW_CONN_CUT |
				       TFW_CONN_STARVED;
			return;
		}
		budget -= min(budget, peer->first->len);
		drop_segment(peer);
	}
	if (peer->first)
		return;
	conn->flags &= ~TFW_CONN_READABLE;
	if (peer->fin || peer->rst)
		conn->flags |= TFW_CONN_EOF | (peer->fin ? 0 : TFW_CONN_CUT);
}

void tfw_transport_send(struct tfw_conn *conn)
{
	struct mock_peer *peer = peer_of(conn);
	u32 len = min(conn->out.len, peer->room);

	assert(peer->connected && !peer->got_fin && !tfw_core()->in_simd);
	if (peer->rst) {
		conn->flags |= TFW_CONN_BROKEN;
		return;
	}
	peer->got = realloc(peer->got, peer->got_len + len + 1);
	tfw_buf_peek(&conn->out, peer->got + peer->got_len, len);
	tfw_buf_drop(&conn->out, len);
	peer->got_len += len;
	peer->got[peer->got_len] = 0;
	peer->room -= len;
	if (conn->out.len)
		conn->flags &= ~TFW_CONN_WRITABLE;
}

void tfw_transport_prod(struct tfw_conn *conn)
{
}

u32 tfw_transport_unsent(const struct tfw_conn *conn)
{
	return 0;
}

u32 tfw_transport_unacked(const struct tfw_conn *conn)
{
	return !!(conn->flags & TFW_CONN_CONNECTING);
}

u32 tfw_transport_acked(const struct tfw_conn *conn)
{
	return peer_of(conn)->got_len;
}

u64 tfw_transport_moved(const struct tfw_conn *conn)
{
	return peer_of(conn)->got_len;
}

void tfw_transport_watch(struct tfw_conn *conn)
{
	peer_of(conn)->unwatched = false;
}

void tfw_transport_unwatch(struct tfw_conn *conn)
{
	peer_of(conn)->unwatched = true;
}

void tfw_transport_set_mark(struct tfw_conn *conn, u32 mark)
{
	conn->peer.mark = mark;
}

void tfw_transport_shutdown(struct tfw_conn *conn)
{
	peer_of(conn)->got_fin = true;
}

void tfw_transport_close(struct tfw_conn *conn, bool reset)
{
	struct mock_peer *peer = peer_of(conn);

	tfw_task_cancel(&conn->task);
	if (conn->client)
		tfw_client_close(conn->client);
	peer->got_fin |= !reset;
	peer->got_rst = reset;
	free(peer->conn);
	peer->conn = NULL;
}

void mock_init(void)
{
	static struct tfw_slab *const slabs[] = { TFW_PROXY_SLABS, NULL };

	shim_core_start();
	if (!slabs[0]->cache && tfw_slabs_create(slabs))
		abort();
}

void mock_adopt(struct tfw_config *config)
{
	struct tfw_generation *old = tfw_core()->generation, *gen;

	gen = tfw_generation_create(config, old, config->cache.size, tfw_core()->now);
	if (!gen)
		abort();
	tfw_upstreams_commit(gen, old, tfw_core()->now);
	tfw_generation_adopt(gen);
	tfw_generation_release(gen);
	run_at(tfw_core()->now);
}

void mock_leave(void)
{
	tfw_core()->stopping = true;
	tfw_conn_drop_all();
	run_at(tfw_core()->now);
	tfw_upstreams_commit(NULL, tfw_core()->generation, tfw_core()->now);
	tfw_generation_adopt(NULL);
	if (atomic_long_read(&tfw_nr_generations))
		mock_sleep(2000);
	tfw_core()->stopping = false;
	tfw_core_trim();

	while (mock_nr_peers) {
		struct mock_peer *peer = &mock_peers[--mock_nr_peers];

		while (peer->first)
			drop_segment(peer);
		free(peer->got);
	}
}
