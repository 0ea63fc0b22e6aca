/* SPDX-License-Identifier: GPL-2.0 */
/* Gives a client's new connection its codec, on the core that owns it. */
#ifndef TFW_ACCEPT_H
#define TFW_ACCEPT_H

#include "lib/base.h"

struct tfw_conn;

#define TFW_PROTO_HTTP1		BIT(0)
#define TFW_PROTO_HTTP2		BIT(1)

/* With both protocols the first bytes decide. May drop @conn. */
void tfw_accept(struct tfw_conn *conn, u32 protocols);

#endif /* TFW_ACCEPT_H */
