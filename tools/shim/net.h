/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The whole proxy in user space, on a transport whose peers the program plays.
 * Time moves only when it is told to. A broken rule of the transport, and a task
 * that never rests, abort the program.
 */
#ifndef TFW_SHIM_NET_H
#define TFW_SHIM_NET_H

#include "fw/transport.h"

#define MOCK_MAX_PEERS	64

/* The far end of a connection. It lasts until mock_leave(). */
struct mock_peer {
	struct mock_conn *conn;		/* NULL once the proxy has closed it */
	struct mock_segment *first, **last;
	bool origin, connected, unwatched;
	u16 port;			/* an origin's */
	bool fin, rst;			/* sent by the peer */
	bool got_fin, got_rst;
	u32 room;			/* bytes that it will still take */
	char *got;			/* all that it took, and a NUL */
	u32 got_len;
};

/* Clients and origins, in the order in which they came. */
extern struct mock_peer mock_peers[MOCK_MAX_PEERS];
extern unsigned int mock_nr_peers;
extern bool mock_no_ipv6;
/* Of the listener that new clients come to. */
extern u32 mock_protocols;

struct tfw_config;

void mock_init(void);
/* Starts or reloads, and takes @config over. */
void mock_adopt(struct tfw_config *config);
void mock_leave(void);

/* Returns NULL when there are too many. */
struct mock_peer *mock_client(void);
/* From "1.2.3.4" or "[::1]", in packets with the netfilter @mark. */
struct mock_peer *mock_client_from(const char *address, u32 mark);
struct mock_peer *mock_client_as(const struct tfw_peer *who);

/* Each of these returns when the proxy has done all that it can. */
void mock_send(struct mock_peer *peer, const void *data, u32 len);
void mock_connect(struct mock_peer *origin);
void mock_fin(struct mock_peer *peer);
void mock_rst(struct mock_peer *peer);
void mock_set_room(struct mock_peer *peer, u32 room);
void mock_sleep(u32 ms);

#define mock_say(peer, text)	mock_send(peer, text, strlen(text))

#endif /* TFW_SHIM_NET_H */
