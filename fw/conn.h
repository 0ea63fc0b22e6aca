/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A connection to a client or an origin: two queues of bytes, with a transport
 * below and a codec above. It belongs to one core, and frees itself when it
 * closes. The codec drives it, by receiving, flushing and then waiting.
 */
#ifndef TFW_CONN_H
#define TFW_CONN_H

#include "fw/buf.h"
#include "fw/task.h"
#include "lib/addr.h"

/* A request that is on its way to a dismissed connection has this long to come. */
#define TFW_LAST_CALL_MS	1000
/* Whoever walks a core's connections again and again rests 1 ms for so many. */
#define TFW_CONNS_WALKED_A_MS	128

struct tfw_conn;

struct tfw_codec {
	void (*run)(struct tfw_conn *conn);
	/* The connection is closing, and will not run the codec again. */
	void (*release)(struct tfw_conn *conn);
	/* Whether a client has no request under way. May be NULL. */
	bool (*is_idle)(const struct tfw_conn *conn);
};

/* The two ends of a connection. */
struct tfw_peer {
	struct tfw_addr remote, local;
	bool encrypted;		/* this connection is in TLS */
	bool secure;		/* the client's is, to this host or to a trusted one */
	bool relayed;		/* a trusted proxy has named @remote */
	bool monitors;		/* it has come for the metrics */
	u32 mark;		/* netfilter's, of the last packet or for the next */
};

/* The certificate of a client's connection. The transport holds the names. */
struct tfw_shown {
	struct tfw_cert_names *names;	/* NULL in cleartext */
	u32 cert;
	bool is_fallback;		/* the client asked for none that there is */
};

#define TFW_CONN_ORIGIN		BIT(0)
#define TFW_CONN_CONNECTING	BIT(1)
/* The transport has not said otherwise since its last event. */
#define TFW_CONN_READABLE	BIT(2)
#define TFW_CONN_WRITABLE	BIT(3)
/* No more input will come; with CUT, the peer did not mean to end it. */
#define TFW_CONN_EOF		BIT(4)
#define TFW_CONN_CUT		BIT(5)
/* Nothing more can be sent. Output is discarded. */
#define TFW_CONN_BROKEN		BIT(6)
#define TFW_CONN_TIMED_OUT	BIT(7)
/* The peer would take an orderly close for the end of a message. */
#define TFW_CONN_UNFRAMED	BIT(8)
/* The peer has said that it will send nothing more. */
#define TFW_CONN_QUIET		BIT(9)
#define TFW_CONN_SHUT_DOWN	BIT(10)
/* The transport could not yet do its part of that, and is to be asked again. */
#define TFW_CONN_OWES_END	BIT(11)
/* It is broken for want of memory here, and through no fault of the peer's. */
#define TFW_CONN_STARVED	BIT(12)

struct tfw_conn {
	struct tfw_task task;
	const struct tfw_codec *codec;	/* NULL once it is closing */
	void *state;			/* the codec's */
	struct tfw_buf in, out;
	u32 flags;
	u32 unsent;			/* bytes that wait in the transport */
	u32 max_unsent;			/* about as many as may */
	u32 acked;			/* the transport's count, at progress */
	u32 send_timeout;		/* also bounds connecting */
	u64 born;
	u64 progress;			/* TFW_NEVER without a backlog */
	u64 send_after;			/* set by a transport short of memory */
	u64 heard, drained;		/* while it has no HTTP codec */
	u64 last_call;			/* 0, or no request is awaited past it */
	struct list_head link;		/* in its core's list */
	struct tfw_peer peer;
	struct tfw_shown shown;
	struct tfw_client *client;	/* where the filter counts it, or NULL */
	u64 misses_until;		/* the end of the second that these are of */
	u32 misses;			/* requests without a valid sticky cookie */
};

/* For the transport, on the core that is to own @conn. @conn is zeroed. */
void tfw_conn_start(struct tfw_conn *conn, u32 flags);

/* Adds about @budget bytes to the input, and returns whether any came. */
bool tfw_conn_recv(struct tfw_conn *conn, u32 budget);
/* Sends what the transport will take. Breaks a connection that is stuck. */
void tfw_conn_flush(struct tfw_conn *conn);
/* Ends a run: the next comes with an event, or at @deadline. */
void tfw_conn_wait(struct tfw_conn *conn, u64 deadline);
/* Gives up on @conn from outside its task, which then finds it broken. */
void tfw_conn_break(struct tfw_conn *conn);
/* Breaks each of this core's client connections that @doomed picks. */
void tfw_conn_break_clients(bool (*doomed)(const struct tfw_peer *peer, void *arg),
			    void *arg);
/* Has those that it picks finish their requests, take one more at most, and close. */
void tfw_conn_dismiss_clients(bool (*leaving)(const struct tfw_conn *conn));
void tfw_conn_wake_origins(void);

/* Between these an origin's connection, idle and empty, belongs to no core. */
void tfw_conn_detach(struct tfw_conn *conn);
void tfw_conn_attach(struct tfw_conn *conn);

/* When to stop waiting for a new request, at @deadline unless it is dismissed. */
static inline u64 tfw_conn_patience(const struct tfw_conn *conn, u64 deadline)
{
	return unlikely(conn->last_call) ? min(conn->last_call, deadline) : deadline;
}

static inline bool tfw_conn_readable(const struct tfw_conn *conn)
{
	return (conn->flags & (TFW_CONN_READABLE | TFW_CONN_EOF |
			       TFW_CONN_CONNECTING)) == TFW_CONN_READABLE;
}

static inline bool tfw_conn_backlogged(const struct tfw_conn *conn)
{
	return conn->out.len || conn->unsent;
}

/* Tells the peer that no more will come, if that is news. The output is empty. */
void tfw_conn_shut_down(struct tfw_conn *conn);
void tfw_conn_release_codec(struct tfw_conn *conn);
/* Releases the codec, and closes once the peer has all of the output. */
void tfw_conn_close(struct tfw_conn *conn);
/* Releases the codec and frees @conn now, with a reset if output is lost. */
void tfw_conn_drop(struct tfw_conn *conn);
/* The same, always with a reset. */
void tfw_conn_reset(struct tfw_conn *conn);
void tfw_conn_drop_all(void);

#endif /* TFW_CONN_H */
