/* SPDX-License-Identifier: GPL-2.0 */
/*
 * TCP sockets as the transport of connections. A socket is used only by the
 * core that owns its connection; TCP's events reach it through the mailbox.
 */
#ifndef TFW_SOCK_H
#define TFW_SOCK_H

#include <linux/in.h>
#include <linux/in6.h>
#include <linux/net.h>
#include <linux/wait.h>

#include "fw/transport.h"

struct tfw_sock {
	struct tfw_conn conn;
	struct socket *socket;	/* NULL if it was lost in making its file */
	struct wait_queue_entry wait;
	u32 protocols;		/* that a new client may speak */
	u16 max_record;		/* that its client can take, or 0 for any */
	bool watched;
	bool notified;		/* close_notify has been sent */
	bool deaf;		/* its records can no longer be read */
};

union tfw_sockaddr {
	struct sockaddr any;
	struct sockaddr_in v4;
	struct sockaddr_in6 v6;
};

extern struct tfw_slab tfw_sock_slab;
/* Whether pages are taken from TCP and given to it, or only bytes. */
extern int tfw_zero_copy;

static inline struct tfw_sock *tfw_sock(const struct tfw_conn *conn)
{
	return container_of(conn, struct tfw_sock, conn);
}

static inline struct socket *tfw_socket(const struct tfw_conn *conn)
{
	return tfw_sock(conn)->socket;
}

/* Returns the length. */
int tfw_sockaddr(union tfw_sockaddr *sa, const struct tfw_addr *addr);

/* The two ends of a connected @socket. */
void tfw_socket_ends(const struct socket *socket, struct tfw_peer *peer);

/* A socket for @addr's family, with the options that all of ours have. */
int tfw_socket_create(const struct tfw_addr *addr, struct socket **socket);
void tfw_socket_reset(struct socket *socket);

/* Posts @task at each event of @socket, until remove_wait_queue(). */
void tfw_socket_watch(struct socket *socket, struct wait_queue_entry *wait,
		      struct tfw_task *task);

/*
 * Stops watching the socket, and gives it a file, whose reference is the connection's.
 * After NULL the socket is gone, and the connection can only be dropped.
 */
struct file *tfw_sock_make_file(struct tfw_conn *conn);

/* Makes an accepted @socket a client of @core, or resets it. */
void tfw_sock_accepted(struct socket *socket, u32 protocols,
		       struct tfw_core *core);

#endif /* TFW_SOCK_H */
