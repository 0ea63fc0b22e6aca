/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What lies under a connection: sockets in the kernel, a mock in tests. The
 * transport allocates the connection, and posts its task at every event. These
 * run on the owning core, and may sleep.
 */
#ifndef TFW_TRANSPORT_H
#define TFW_TRANSPORT_H

#include "fw/conn.h"

/* Gives a started connection that has no codec yet, or returns an errno. */
int tfw_transport_connect(const struct tfw_addr *addr, u32 mark,
			  struct tfw_conn **conn);

/* Looks without reading: clears CONNECTING, or sets BROKEN. */
void tfw_transport_poll(struct tfw_conn *conn);
/* Whether the peer has neither sent nor closed since the last receive. */
bool tfw_transport_silent(struct tfw_conn *conn);

/* Adds to the input. Clears READABLE when it took all, and sets EOF and CUT. */
void tfw_transport_recv(struct tfw_conn *conn, u32 budget);
/*
 * Copies up to @len bytes that have not been received, and leaves them there.
 * Returns how many; with none it clears READABLE, or sets EOF or BROKEN.
 */
u32 tfw_transport_peek(struct tfw_conn *conn, void *to, u32 len);
/* Discards exactly @len of the bytes that were peeked at, or sets BROKEN. */
void tfw_transport_skip(struct tfw_conn *conn, u32 len);
/* Takes from the output. Clears WRITABLE when it is full, or sets BROKEN. */
void tfw_transport_send(struct tfw_conn *conn);
/* For when the peer has confirmed nothing for a while: sends again what lies idle. */
void tfw_transport_prod(struct tfw_conn *conn);

/* Bytes that it took and has not sent, and those the peer has not confirmed. */
u32 tfw_transport_unsent(const struct tfw_conn *conn);
u32 tfw_transport_unacked(const struct tfw_conn *conn);
/* A number that changes whenever the peer confirms more. */
u32 tfw_transport_acked(const struct tfw_conn *conn);

/* All the bytes that have come, and that the peer has confirmed. */
u64 tfw_transport_moved(const struct tfw_conn *conn);

/* Stop and resume the posting of events, so that the task can change cores. */
void tfw_transport_unwatch(struct tfw_conn *conn);
void tfw_transport_watch(struct tfw_conn *conn);

void tfw_transport_set_mark(struct tfw_conn *conn, u32 mark);
/* Ends the output. Sets or clears OWES_END. */
void tfw_transport_shutdown(struct tfw_conn *conn);
/* Cancels the task and frees @conn. */
void tfw_transport_close(struct tfw_conn *conn, bool reset);

#endif /* TFW_TRANSPORT_H */
