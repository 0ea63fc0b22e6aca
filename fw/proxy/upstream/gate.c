// SPDX-License-Identifier: GPL-2.0
#include "fw/proxy/upstream/gate.h"

void tfw_gate_init(struct tfw_gate *gate)
{
	spin_lock_init(&gate->lock);
	INIT_LIST_HEAD(&gate->waiting);
	INIT_LIST_HEAD(&gate->idle);
}

bool tfw_gate_join(struct tfw_gate *gate, struct tfw_ticket *ticket, u64 max_waiting)
{
	bool joined = true;

	spin_lock(&gate->lock);
	ticket->inside = !gate->nr_waiting && gate->nr_inside < gate->nr_places;
	if (ticket->inside) {
		gate->nr_inside++;
	} else if (gate->nr_waiting < max_waiting) {
		list_add_tail(&ticket->link, &gate->waiting);
		gate->nr_waiting++;
	} else {
		joined = false;
	}
	spin_unlock(&gate->lock);
	return joined;
}

bool tfw_gate_pass(struct tfw_gate *gate, struct tfw_ticket *ticket,
		   struct tfw_pool *pool)
{
	struct tfw_conn *conn = NULL;
	bool inside;

	spin_lock(&gate->lock);
	inside = ticket->inside;
	if (inside && gate->nr_idle && !pool->nr_idle) {
		conn = list_first_entry(&gate->idle, struct tfw_conn, link);
		list_del(&conn->link);
		gate->nr_idle--;
	}
	spin_unlock(&gate->lock);
	if (conn)
		tfw_pool_give(pool, conn);
	return inside;
}

/* A waiter takes the lock before it goes, so its task outlasts the posting. */
static void let_in(struct tfw_gate *gate)
{
	struct tfw_ticket *ticket, *tmp;

	lockdep_assert_held(&gate->lock);
	list_for_each_entry_safe(ticket, tmp, &gate->waiting, link) {
		if (gate->nr_inside >= gate->nr_places)
			break;
		list_del(&ticket->link);
		gate->nr_waiting--;
		gate->nr_inside++;
		ticket->inside = true;
		tfw_task_post(ticket->task);
	}
}

void tfw_gate_resize(struct tfw_gate *gate, u32 nr_places)
{
	spin_lock(&gate->lock);
	gate->nr_places = nr_places;
	let_in(gate);
	spin_unlock(&gate->lock);
}

void tfw_gate_leave(struct tfw_gate *gate, struct tfw_ticket *ticket,
		    struct tfw_pool *pool)
{
	struct tfw_conn *conn = tfw_pool_take(pool);

	spin_lock(&gate->lock);
	if (conn) {
		list_add(&conn->link, &gate->idle);
		gate->nr_idle++;
	}
	if (ticket->inside) {
		gate->nr_inside--;
	} else {
		list_del(&ticket->link);
		gate->nr_waiting--;
	}
	let_in(gate);
	spin_unlock(&gate->lock);
}

bool tfw_gate_sweep(struct tfw_gate *gate, struct tfw_pool *pool, u32 keep, bool all)
{
	struct tfw_conn *conn, *tmp;
	LIST_HEAD(spent);
	u32 kept = 0;

	spin_lock(&gate->lock);
	list_for_each_entry_safe(conn, tmp, &gate->idle, link) {
		if (all || tfw_pool_is_spent(conn, kept >= keep)) {
			list_del(&conn->link);
			list_add(&conn->link, &spent);
		} else {
			kept++;
		}
	}
	gate->nr_idle = kept;
	spin_unlock(&gate->lock);

	list_for_each_entry_safe(conn, tmp, &spent, link) {
		tfw_pool_give(pool, conn);
		tfw_conn_drop(conn);
		cond_resched();
	}
	return kept;
}
