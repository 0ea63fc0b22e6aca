// SPDX-License-Identifier: GPL-2.0
#include "fw/proxy/upstream/sched.h"
#include "fw/proxy/upstream/tally.h"

#define SWEEP_MS	500

struct tfw_server *tfw_server_new(const struct tfw_addr *addr)
{
	struct tfw_server *server;
	unsigned int i;

	server = kvzalloc(struct_size(server, seats, tfw_nr_cores), GFP_KERNEL);
	if (!server)
		return NULL;
	server->addr = *addr;
	server->tag = tfw_common_hash(addr, sizeof(*addr));
	server->closes_at = TFW_NEVER;
	refcount_set(&server->refs, 1);
	spin_lock_init(&server->lock);
	tfw_gate_init(&server->gate);
	for (i = 0; i < tfw_nr_cores; i++) {
		tfw_pool_init(&server->seats[i].pool);
		server->seats[i].server = server;
	}
	return server;
}

void tfw_server_put(struct tfw_server *server)
{
	if (!refcount_dec_and_test(&server->refs))
		return;
	tfw_tally_free(server->tally);
	kvfree(server);
}

static void sweep(struct tfw_task *task)
{
	struct tfw_seat *seat = container_of(task, struct tfw_seat, sweeper);
	struct tfw_server *server = seat->server;
	bool more = tfw_gate_sweep(&server->gate, &seat->pool, READ_ONCE(server->conns_n),
				   READ_ONCE(server->removed));

	tfw_task_set_deadline(task, more ? tfw_core()->now + SWEEP_MS : TFW_NEVER);
}

void tfw_server_enter(struct tfw_server *server)
{
	struct tfw_seat *seat = tfw_seat(server);

	if (!seat->nr_generations++)
		tfw_task_init(&seat->sweeper, tfw_core(), sweep);
}

void tfw_server_leave(struct tfw_server *server)
{
	struct tfw_seat *seat = tfw_seat(server);

	if (--seat->nr_generations)
		return;
	tfw_task_cancel(&seat->sweeper);
	tfw_gate_sweep(&server->gate, &seat->pool, 0, true);
	tfw_pool_drain(&seat->pool);
}

void tfw_server_settle(struct tfw_server *server)
{
	unsigned int id = tfw_core()->id, n = READ_ONCE(tfw_nr_online_cores);
	const struct tfw_member *member = server->member;
	struct tfw_pool *pool = &tfw_seat(server)->pool;

	pool->closes_at = server->closes_at;
	pool->keep = server->conns_n / n + (id % n < server->conns_n % n);
	/* The gate could not count them. */
	if (server->removed || member->conf.max_conns)
		tfw_pool_drain(pool);
}

static bool counts_load(const struct tfw_member *member)
{
	return member->conf.max_conns || member->group->conf->sched == TFW_SCHED_LEAST_CONN;
}

bool tfw_claim(struct tfw_claim *claim, struct tfw_member *member,
	       struct tfw_task *task)
{
	struct tfw_server *server = member->server;

	if (unlikely(member->conf.max_conns)) {
		claim->ticket.task = task;
		if (!tfw_gate_join(&server->gate, &claim->ticket, tfw_queue_limit(member)))
			return false;
	}
	if (unlikely(counts_load(member)))
		atomic_long_add(1, &server->load);
	tfw_seat(server)->nr_busy++;
	claim->member = member;
	return true;
}

struct tfw_pool *tfw_claim_pool(struct tfw_claim *claim)
{
	struct tfw_server *server = claim->member->server;
	struct tfw_pool *pool = &tfw_seat(server)->pool;

	if (unlikely(claim->member->conf.max_conns) &&
	    !tfw_gate_pass(&server->gate, &claim->ticket, pool))
		return NULL;
	return pool;
}

void tfw_unclaim(struct tfw_claim *claim)
{
	const struct tfw_member *member = claim->member;
	struct tfw_server *server;
	struct tfw_seat *seat;

	if (!member)
		return;
	claim->member = NULL;
	server = member->server;
	seat = tfw_seat(server);
	seat->nr_busy--;
	if (likely(!counts_load(member)))
		return;
	atomic_long_sub(1, &server->load);
	if (!member->conf.max_conns)
		return;
	tfw_gate_leave(&server->gate, &claim->ticket, &seat->pool);
	if (seat->sweeper.deadline == TFW_NEVER)
		tfw_task_set_deadline(&seat->sweeper, tfw_core()->now + SWEEP_MS);
}
