/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What a server with max_conns has in place of each core's own pool: so many
 * places, a queue for them, and idle connections that belong to no core. All
 * cores share it, under its lock. A connection is opened only by the holder of
 * a place who finds none idle, so there are never more than places.
 */
#ifndef TFW_GATE_H
#define TFW_GATE_H

#include "fw/http1.h"
#include "lib/shared.h"

struct tfw_gate {
	spinlock_t lock;		/* guards the rest, and its tickets */
	u32 nr_places, nr_inside, nr_waiting, nr_idle;
	struct list_head waiting;	/* the oldest first */
	struct list_head idle;		/* the most recently used first */
};

struct tfw_ticket {
	struct list_head link;
	struct tfw_task *task;		/* is posted when it is let in */
	bool inside;
};

void tfw_gate_init(struct tfw_gate *gate);
/* Any process context. */
void tfw_gate_resize(struct tfw_gate *gate, u32 nr_places);

/* Lets @ticket in or queues it. Returns false if @max_waiting wait already. */
bool tfw_gate_join(struct tfw_gate *gate, struct tfw_ticket *ticket, u64 max_waiting);
/* Returns whether @ticket is in. If so, moves an idle connection to @pool. */
bool tfw_gate_pass(struct tfw_gate *gate, struct tfw_ticket *ticket,
		   struct tfw_pool *pool);
/* Gives up a place, or the wait for one. Takes an idle connection from @pool. */
void tfw_gate_leave(struct tfw_gate *gate, struct tfw_ticket *ticket,
		    struct tfw_pool *pool);

/*
 * Closes idle connections, through @pool: those that are spent, where @keep may
 * stay for long; or @all. Returns whether some are left.
 */
bool tfw_gate_sweep(struct tfw_gate *gate, struct tfw_pool *pool, u32 keep, bool all);

#endif /* TFW_GATE_H */
