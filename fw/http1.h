/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The HTTP/1 codec, towards clients and towards origins. A connection carries
 * one stream at a time. Everything here runs on the core that owns it.
 */
#ifndef TFW_HTTP1_H
#define TFW_HTTP1_H

#include "fw/stream.h"

extern struct tfw_slab tfw_http1_slab;

/* Becomes the codec of a client's connection. Returns 0 or -ENOMEM. */
int tfw_http1_accept(struct tfw_conn *conn);

/*
 * One core's idle connections to one origin. A connection comes back to it when
 * its stream is closed after a whole exchange, so it outlives those streams.
 */
struct tfw_pool {
	struct list_head idle;		/* the most recently used first */
	u32 nr_idle;
	u32 keep;			/* any more soon close */
	u64 closes_at;			/* even those in use; or TFW_NEVER */
};

void tfw_pool_init(struct tfw_pool *pool);
void tfw_pool_drain(struct tfw_pool *pool);

/* Takes the newest idle connection, or NULL, off its core, for any core to be given. */
struct tfw_conn *tfw_pool_take(struct tfw_pool *pool);
void tfw_pool_give(struct tfw_pool *pool, struct tfw_conn *conn);
/* Whether one that was taken is to be closed. Never sleeps. */
bool tfw_pool_is_spent(struct tfw_conn *conn, bool surplus);

/*
 * Give @stream an idle connection, if there is one, or a new one. It may send
 * after TFW_STREAM_OPEN, and fails with 504 after @timeout ms of silence.
 */
bool tfw_pool_reuse(struct tfw_pool *pool, struct tfw_stream *stream,
		    u32 timeout);
void tfw_pool_connect(struct tfw_pool *pool, struct tfw_stream *stream,
		      u32 timeout, const struct tfw_addr *addr,
		      u32 connect_timeout);

/* Sends a whole request as it is, on a new connection, which is not kept. */
void tfw_http1_send_raw(struct tfw_stream *stream, struct tfw_str request);

#endif /* TFW_HTTP1_H */
