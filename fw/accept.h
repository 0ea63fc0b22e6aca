/* SPDX-License-Identifier: GPL-2.0 */
/* Gives a client's new connection its codec, on the core that owns it. */
#ifndef TFW_ACCEPT_H
#define TFW_ACCEPT_H

#include "lib/base.h"

struct tfw_conn;

#define TFW_PROTO_HTTP1		BIT(0)
#define TFW_PROTO_HTTP2		BIT(1)
#define TFW_PROTO_TLS		BIT(2)
/* The listener of metrics_listen, which speaks HTTP/1. */
#define TFW_PROTO_METRICS	BIT(3)
/* A header of the PROXY protocol comes first. */
#define TFW_PROTO_RELAYED	BIT(7)

/* With both protocols the first bytes decide. May drop @conn. */
void tfw_accept(struct tfw_conn *conn, u32 protocols);

/*
 * The proxy supplies this: a codec that reads the PROXY header, and then calls
 * tfw_accept() with @protocols. Returns 0 or -ENOMEM.
 */
int tfw_relay_accept(struct tfw_conn *conn, u32 protocols);

/* The platform supplies this: the same for the handshake, which picks the protocol. */
int tfw_tls_accept(struct tfw_conn *conn, u32 protocols);

#endif /* TFW_ACCEPT_H */
