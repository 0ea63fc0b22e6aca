// SPDX-License-Identifier: GPL-2.0
/* Connections to an origin, between their exchanges. */
#include "fw/http1/internal.h"
#include "fw/transport.h"

/* How long an idle connection stays, past the pool's share and within it. */
#define SURPLUS_MS	1000
#define IDLE_MS		60000

static void park(struct tfw_http1 *h1)
{
	list_add(&h1->idle, &h1->pool->idle);
	h1->pool->nr_idle++;
	tfw_task_set_deadline(&h1->conn->task, h1->since + SURPLUS_MS);
}

void tfw_pool_enter(struct tfw_http1 *h1)
{
	h1->rx = TFW_RX_IDLE;
	h1->since = tfw_core()->now;
	tfw_stat_inc(SERVER_IDLE);
	park(h1);
}

void tfw_pool_leave(struct tfw_http1 *h1)
{
	list_del(&h1->idle);
	h1->pool->nr_idle--;
	tfw_stat_dec(SERVER_IDLE);
}

void tfw_pool_run_idle(struct tfw_http1 *h1)
{
	const struct tfw_pool *pool = h1->pool;
	u64 deadline = h1->since + SURPLUS_MS, now = tfw_core()->now;

	if (now >= deadline && pool->nr_idle <= pool->keep)
		deadline = h1->since + IDLE_MS;
	if (now >= deadline || !tfw_transport_silent(h1->conn))
		tfw_conn_drop(h1->conn);
	else
		tfw_task_set_deadline(&h1->conn->task, deadline);
}

void tfw_pool_init(struct tfw_pool *pool)
{
	INIT_LIST_HEAD(&pool->idle);
	pool->nr_idle = 0;
	pool->keep = 0;
	pool->closes_at = TFW_NEVER;
}

void tfw_pool_drain(struct tfw_pool *pool)
{
	while (pool->nr_idle)
		tfw_conn_drop(tfw_pool_newest(pool)->conn);
}

struct tfw_conn *tfw_pool_take(struct tfw_pool *pool)
{
	struct tfw_http1 *h1;

	if (!pool->nr_idle)
		return NULL;
	h1 = tfw_pool_newest(pool);
	list_del(&h1->idle);
	pool->nr_idle--;
	tfw_conn_detach(h1->conn);
	return h1->conn;
}

void tfw_pool_give(struct tfw_pool *pool, struct tfw_conn *conn)
{
	struct tfw_http1 *h1 = conn->state;

	tfw_conn_attach(conn);
	h1->pool = pool;
	park(h1);
}

bool tfw_pool_is_spent(struct tfw_conn *conn, bool surplus)
{
	const struct tfw_http1 *h1 = conn->state;

	return tfw_core()->now >= h1->since + (surplus ? SURPLUS_MS : IDLE_MS) ||
	       !tfw_transport_silent(conn);
}
