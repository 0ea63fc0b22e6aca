// SPDX-License-Identifier: GPL-2.0
/* The codec of a connection until its PROXY header has come. */
#include "fw/proxy/filter/block.h"
#include "fw/proxy/filter/limits.h"
#include "fw/proxy/generation.h"
#include "fw/proxy_header.h"
#include "fw/transport.h"

/* A header that is longer, by its TLVs, takes more than one turn. */
#define PIECE	512

struct relay {
	struct tfw_proxy_header header;
	u32 protocols;
};

static void release(struct tfw_conn *conn)
{
	tfw_mem_free(conn->state, sizeof(struct relay));
}

static void refuse(struct tfw_conn *conn, enum tfw_reason reason, const char *cause)
{
	tfw_refuse_connection(tfw_core()->generation->config, &conn->peer,
			      &(struct tfw_refusal){ .reason = reason, .cause = cause });
	tfw_conn_reset(conn);
}

static void hand_over(struct tfw_conn *conn, const struct relay *relay)
{
	u32 protocols = relay->protocols;

	if (relay->header.names_client) {
		conn->peer.remote = relay->header.remote;
		conn->peer.local = relay->header.local;
		conn->peer.relayed = true;
		if (tfw_is_blocked(&conn->peer.remote)) {
			refuse(conn, TFW_REASON_BLOCKED, NULL);
			return;
		}
		if (!tfw_admit_connection(conn)) {
			tfw_conn_reset(conn);
			return;
		}
	}
	tfw_conn_release_codec(conn);
	tfw_accept(conn, protocols);
}

/* What follows the header stays in the transport. Returns whether any came. */
static bool read_piece(struct tfw_conn *conn, struct tfw_proxy_header *header)
{
	char piece[PIECE];
	u32 len = tfw_transport_peek(conn, piece, sizeof(piece));

	if (!len)
		return false;
	len = tfw_proxy_header_parse(header, tfw_str(piece, len));
	tfw_transport_skip(conn, len);
	tfw_stat_add(CLIENT_RX_BYTES, len);
	return true;
}

static void await(struct tfw_conn *conn, bool more)
{
	u64 deadline = tfw_deadline(conn->heard, tfw_core()->settings->client_header_timeout);
	u64 now = tfw_core()->now;

	if (now >= deadline) {
		refuse(conn, TFW_REASON_PROXY_PROTOCOL, "the header is late");
	} else if (now >= tfw_conn_patience(conn, deadline)) {
		tfw_conn_drop(conn);
	} else {
		if (more)
			tfw_task_yield(&conn->task);
		tfw_conn_wait(conn, tfw_conn_patience(conn, deadline));
	}
}

static void run(struct tfw_conn *conn)
{
	struct relay *relay = conn->state;
	struct tfw_proxy_header *header = &relay->header;
	bool heard;

	if (!tfw_is_trusted(&tfw_core()->generation->config->proxies, &conn->peer.remote)) {
		refuse(conn, TFW_REASON_PROXY_PROTOCOL, "the peer is not in trusted_proxies");
		return;
	}
	heard = read_piece(conn, header);
	if (header->error)
		refuse(conn, TFW_REASON_PROXY_PROTOCOL, header->error);
	else if (conn->flags & TFW_CONN_BROKEN)
		tfw_conn_drop(conn);
	else if (header->done)
		hand_over(conn, relay);
	else if (heard || !(conn->flags & TFW_CONN_EOF))
		await(conn, heard);
	else if (header->len)
		refuse(conn, TFW_REASON_PROXY_PROTOCOL, "the header is cut short");
	else	/* A health check that only connects. */
		tfw_conn_drop(conn);
}

static const struct tfw_codec codec = { .run = run, .release = release };

int tfw_relay_accept(struct tfw_conn *conn, u32 protocols)
{
	struct relay *relay = tfw_mem_alloc(sizeof(*relay));

	if (!relay)
		return -ENOMEM;
	*relay = (struct relay){ .protocols = protocols };
	conn->state = relay;
	conn->codec = &codec;
	conn->heard = tfw_core()->now;
	return 0;
}
