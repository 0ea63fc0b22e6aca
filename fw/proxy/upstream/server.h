/* SPDX-License-Identifier: GPL-2.0 */
/*
 * One origin, for as long as some generation has it in a group of the same name.
 * Those generations own it. Each core has a seat of its own there, and all that
 * a healthy server's requests write, max_conns and least_conn aside, is in that.
 */
#ifndef TFW_SERVER_H
#define TFW_SERVER_H

#include "fw/proxy/upstream/conf.h"
#include "fw/proxy/upstream/gate.h"
#include "lib/rate.h"

#define TFW_MAX_SAMPLES		16

struct tfw_member;

enum tfw_health {
	TFW_HEALTH_UP,
	TFW_HEALTH_UNREACHABLE,		/* until a connection is made */
	TFW_HEALTH_SILENT,		/* until a trial request is answered */
	TFW_HEALTH_FAILING,		/* for a time */
	TFW_HEALTH_SUSPENDED,		/* until its check passes */
};

struct tfw_seat {
	struct tfw_pool pool;
	u32 nr_busy;
	u32 nr_generations;		/* that this core still uses */
	u64 nr_failures;
	u64 heard_at;			/* its last response */
	/* Responses that the tally has yet to get. */
	u32 nr_samples;
	u64 flush_at;
	struct tfw_sample {
		u32 ms;
		u16 status;
	} samples[TFW_MAX_SAMPLES];
	struct tfw_task sweeper;	/* of the gate */
	struct tfw_server *server;
} ____cacheline_aligned;

struct tfw_strikes {
	struct tfw_failover rule;
	struct tfw_rate rate;
};

struct tfw_server {
	struct tfw_addr addr;
	u32 tag;			/* not 0, and the same on every host */
	refcount_t refs;
	void *listing;			/* the platform's */

	/* Written under the lock, and read without it too. */
	u8 health;
	bool removed;
	u32 cost;			/* lately, in 16ths of a millisecond */
	u32 conns_n;
	u64 retry_at;
	u64 closes_at;			/* when its grace ends, or TFW_NEVER */
	u64 check_at;			/* this one is written without it too */

	spinlock_t lock ____cacheline_aligned;	/* guards up to the gate */
	const struct tfw_member *member;	/* the running one, or NULL */
	u32 setbacks;			/* in a row */
	struct tfw_tally *tally;	/* or NULL */
	struct tfw_strikes strikes[TFW_MAX_FAILOVERS];

	struct tfw_gate gate ____cacheline_aligned;
	atomic_long_t load;		/* claims, where they have to be known */

	struct tfw_seat seats[];
};

/* A request's right to one of a server's connections, or its wait for that. */
struct tfw_claim {
	struct tfw_member *member;	/* NULL while there is no claim */
	struct tfw_ticket ticket;
};

/* These two may sleep. */
struct tfw_server *tfw_server_new(const struct tfw_addr *addr);
void tfw_server_put(struct tfw_server *server);

static inline struct tfw_seat *tfw_seat(struct tfw_server *server)
{
	return &server->seats[tfw_core()->id];
}

/* One more generation on this core names @server, or one fewer. */
void tfw_server_enter(struct tfw_server *server);
void tfw_server_leave(struct tfw_server *server);
/* Brings this core's pool in line with the last commit. */
void tfw_server_settle(struct tfw_server *server);

/* Returns false if the queue is full. @task is woken when a wait ends. */
bool tfw_claim(struct tfw_claim *claim, struct tfw_member *member,
	       struct tfw_task *task);
/* The pool to take or open its connection in, or NULL while it has to wait. */
struct tfw_pool *tfw_claim_pool(struct tfw_claim *claim);
/* Follows the closing of the stream that had that connection. */
void tfw_unclaim(struct tfw_claim *claim);

#endif /* TFW_SERVER_H */
