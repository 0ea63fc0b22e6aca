// SPDX-License-Identifier: GPL-2.0
#include "fw/proxy/generation.h"
#include "fw/proxy/upstream/checkup.h"
#include "fw/proxy/upstream/health.h"

/* A server that takes no connection is asked again so soon, then half as often. */
#define RECHECK_MS	100
/* Connections may be tried again while earlier ones still wait. */
#define CONNECT_MS	3000

struct checkup {
	struct tfw_task task;
	struct tfw_member *member;
	const struct tfw_check_conf *check;
	bool sent;
	/* CRC-32 as zlib has it, and from a seed of 0, as the dialect's files may. */
	u32 crc, bare_crc;
	struct tfw_stream origin;
	struct tfw_stream_space space;
};

static void finish(struct checkup *c)
{
	struct tfw_generation *gen = c->member->group->gen;

	tfw_stream_close(&c->origin);
	tfw_task_cancel(&c->task);
	tfw_mem_free(c, sizeof(*c));
	tfw_generation_put(gen);
}

static void conclude(struct checkup *c, const char *fault)
{
	struct tfw_member *member = c->member;
	u32 failures = tfw_health_checked(member->server, fault);

	if (failures && !c->sent && member->monitored) {
		u64 at = tfw_core()->now + ((u64)RECHECK_MS << min(failures - 1, 20U));

		if (at < READ_ONCE(member->server->check_at))
			WRITE_ONCE(member->server->check_at, at);
		tfw_task_yield(&member->monitor);
	}
	finish(c);
}

static void sum_body(struct checkup *c)
{
	const struct tfw_frag *frag;

	for (frag = c->origin.body.head; frag; frag = frag->next) {
		c->crc = crc32_le(c->crc, frag->data, frag->len);
		c->bare_crc = crc32_le(c->bare_crc, frag->data, frag->len);
	}
	tfw_buf_clear(&c->origin.body);
	tfw_stream_want(&c->origin, TFW_STREAM_WINDOW);
}

static bool has_right_body(const struct checkup *c)
{
	struct tfw_member *member = c->member;

	if (c->check->checksum == TFW_CHECKSUM_GIVEN)
		return c->check->crc == ~c->crc || c->check->crc == c->bare_crc;
	if (!member->has_crc)
		member->crc = c->crc;
	member->has_crc = true;
	return member->crc == c->crc;
}

/* Returns whether there is a verdict, in @fault. */
static bool judge(struct checkup *c, const char **fault)
{
	struct tfw_stream *origin = &c->origin;

	*fault = NULL;
	if (!(origin->events & TFW_STREAM_HEAD))
		return false;
	if (origin->head.status < 200) {
		tfw_stream_next_head(origin, &c->space);
		return false;
	}
	if (!tfw_check_accepts(c->check, origin->head.status)) {
		*fault = "its check got the wrong status";
	} else if (c->check->checksum) {
		sum_body(c);
		if (!(origin->events & TFW_STREAM_END))
			return false;
		if (!has_right_body(c))
			*fault = "its check got the wrong body";
	}
	return true;
}

static void run_check(struct tfw_task *task)
{
	struct checkup *c = container_of(task, struct checkup, task);
	struct tfw_stream *origin = &c->origin;
	const char *fault;

	if (!c->sent && (origin->events & (TFW_STREAM_OPEN | TFW_STREAM_RESET)) ==
			TFW_STREAM_OPEN) {
		c->sent = true;
		tfw_http1_send_raw(origin, c->check->request);
	}
	if (judge(c, &fault))
		conclude(c, fault);
	else if (origin->events & TFW_STREAM_FAILED && origin->status == 503)
		finish(c);	/* The proxy's own fault. */
	else if (origin->events & TFW_STREAM_FAILED)
		conclude(c, origin->error);
	else if (tfw_core()->now >= task->deadline)
		conclude(c, "its check timed out");
}

static void run_connect(struct tfw_task *task)
{
	struct checkup *c = container_of(task, struct checkup, task);

	if (c->origin.events & TFW_STREAM_OPEN)
		tfw_health_connected(c->member->server);
	if (c->origin.events & (TFW_STREAM_OPEN | TFW_STREAM_FAILED))
		finish(c);
}

void tfw_checkup_start(struct tfw_member *member, const struct tfw_check_conf *check)
{
	const struct tfw_group_conf *conf = member->group->conf;
	struct checkup *c = tfw_mem_alloc(sizeof(*c));

	if (!c)
		return;
	tfw_generation_hold(member->group->gen);
	tfw_task_init(&c->task, tfw_core(), check ? run_check : run_connect);
	tfw_stream_init(&c->origin, &c->task, &c->space);
	c->origin.peer.mark = 0;
	c->member = member;
	c->check = check;
	c->sent = false;
	c->crc = U32_MAX;
	c->bare_crc = 0;
	if (check)
		tfw_task_set_deadline(&c->task, tfw_core()->now + check->interval);
	tfw_pool_connect(&tfw_seat(member->server)->pool, &c->origin, conf->read_timeout,
			 &member->server->addr, check ? conf->connect_timeout : CONNECT_MS);
}

static void monitor(struct tfw_task *task)
{
	struct tfw_member *member = container_of(task, struct tfw_member, monitor);
	const struct tfw_check_conf *check = member->group->conf->check;
	u64 at = READ_ONCE(member->server->check_at), now = tfw_core()->now;

	/* A reload may have shortened the interval. Other cores' clocks run a little ahead. */
	if (now >= at || at > now + check->interval + 1000) {
		at = now + check->interval;
		WRITE_ONCE(member->server->check_at, at);
		tfw_checkup_start(member, check);
	}
	tfw_task_set_deadline(task, at);
}

void tfw_monitor_start(struct tfw_member *member)
{
	if (!member->group->conf->check || tfw_member_is_leaving(member))
		return;
	member->monitored = true;
	tfw_task_init(&member->monitor, tfw_core(), monitor);
	tfw_task_yield(&member->monitor);
}

void tfw_monitor_stop(struct tfw_member *member)
{
	if (member->monitored)
		tfw_task_cancel(&member->monitor);
	member->monitored = false;
}
