/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What differs about a socket whose records kernel TLS deals with. Its output takes
 * the usual way. These are the transport's, and run on the connection's core.
 */
#ifndef TFW_KTLS_H
#define TFW_KTLS_H

#include "fw/kernel/sock.h"

/* Whether any key is installed, so that the socket is no longer plain TCP. */
bool tfw_ktls_is_begun(const struct tfw_conn *conn);
/* Returns whether both are. If so, the connection is encrypted from now on. */
bool tfw_ktls_start(struct tfw_conn *conn);
/* Before the socket is released. With @orderly it tries to say close_notify. */
void tfw_ktls_end(struct tfw_conn *conn, bool orderly);

void tfw_ktls_recv(struct tfw_conn *conn, u32 budget);
/* What has yet to reach the peer, beyond TCP's own unsent bytes. Roughly. */
u32 tfw_ktls_unsent(const struct tfw_conn *conn);
/* Returns whether it holds records. */
bool tfw_ktls_push(struct tfw_conn *conn);
/* Ends a connection, in good time, that has used its key for too many records. */
void tfw_ktls_mind_key(struct tfw_conn *conn);
/* Sends close_notify. Returns whether TCP has that and all before it. */
bool tfw_ktls_finish(struct tfw_conn *conn);

#endif /* TFW_KTLS_H */
