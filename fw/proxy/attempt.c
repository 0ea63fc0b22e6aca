// SPDX-License-Identifier: GPL-2.0
#include "fw/proxy/attempt.h"
#include "fw/proxy/upstream/health.h"
#include "lib/log.h"

/* Unless the group has limits of its own, each server gets one try, and at most: */
#define MAX_RECONNECTS	10
#define MAX_RESENDS	5
/* Between rounds of servers that take no connection. It doubles. */
#define PAUSE_MS	16
#define MAX_DOUBLINGS	6U

static const struct tfw_group_conf *limits_of(const struct tfw_fetch *fetch)
{
	return fetch->choice.groups[0]->conf;
}

void tfw_attempt_report(const struct tfw_fetch *fetch)
{
	const struct tfw_member *member = fetch->claim.member;
	char addr[TFW_ADDR_TEXT_MAX];

	tfw_stat_inc(SERVER_ERRORS);
	if (!member) {
		tfw_warn("group %s: %s", limits_of(fetch)->name, fetch->origin.error);
		return;
	}
	tfw_seat(member->server)->nr_failures++;
	tfw_addr_format(&member->server->addr, addr);
	tfw_warn("origin %s: %s", addr, fetch->origin.error);
}

void tfw_attempt_fail(struct tfw_fetch *fetch, u16 status, const char *error)
{
	fetch->origin.status = status;
	fetch->origin.error = error;
	fetch->state = TFW_FETCH_FAILED;
	tfw_attempt_report(fetch);
}

static noinline void give_up(struct tfw_fetch *fetch, u16 status, const char *error)
{
	tfw_attempt_fail(fetch, status, error);
	tfw_unclaim(&fetch->claim);
}

static void connect(struct tfw_fetch *fetch, struct tfw_pool *pool)
{
	const struct tfw_member *member = fetch->claim.member;
	const struct tfw_group_conf *conf = member->group->conf;
	u64 now = tfw_core()->now, deadline;

	fetch->idle = false;
	fetch->origin.peer.mark = fetch->mark;
	/* The others have been idle for longer than the one that was stale. */
	if (unlikely(fetch->wants_new))
		tfw_pool_drain(pool);
	fetch->reused = tfw_pool_reuse(pool, &fetch->origin, conf->read_timeout);
	if (likely(fetch->reused))
		return;
	deadline = min(tfw_deadline(now, conf->connect_timeout), fetch->deadline);
	tfw_pool_connect(pool, &fetch->origin, conf->read_timeout, &member->server->addr,
			 deadline == TFW_NEVER ? 0 : max(deadline, now + 1) - now);
}

static void pause(struct tfw_fetch *fetch)
{
	u32 ms = PAUSE_MS << min(fetch->failed_connects - 1, MAX_DOUBLINGS);

	fetch->idle = true;
	fetch->paused_until = min(tfw_core()->now + ms, fetch->deadline);
	memset(fetch->choice.tried, 0, sizeof(fetch->choice.tried));
	tfw_task_set_deadline(fetch->origin.owner, fetch->paused_until);
}

/* Counts a connection that could not be had, and tells whether another may be tried. */
static bool may_reconnect(struct tfw_fetch *fetch)
{
	u32 limit = limits_of(fetch)->connect_retries;

	if (limit && fetch->failed_connects >= (limit == TFW_UNSET ? MAX_RECONNECTS : limit))
		return false;
	fetch->failed_connects++;
	return true;
}

static noinline void find_none(struct tfw_fetch *fetch)
{
	if (fetch->choice.full)
		give_up(fetch, 503, "the queue is full");
	else if (limits_of(fetch)->connect_retries != TFW_UNSET && may_reconnect(fetch))
		pause(fetch);
	else if (fetch->choice.home && fetch->choice.strict)
		give_up(fetch, 502, "the session's server is down");
	else
		give_up(fetch, 502, "no server is available");
}

static void attempt(struct tfw_fetch *fetch, struct tfw_member *member)
{
	struct tfw_task *owner = fetch->origin.owner;
	struct tfw_pool *pool;

	if (unlikely(!member)) {
		find_none(fetch);
		return;
	}
	fetch->tried = &member->conf.addr;
	if (unlikely(!tfw_claim(&fetch->claim, member, owner))) {
		give_up(fetch, 503, "the queue is full");
		return;
	}
	tfw_health_chosen(member->server);
	pool = tfw_claim_pool(&fetch->claim);
	if (likely(pool)) {
		connect(fetch, pool);
	} else {
		fetch->idle = true;
		tfw_task_set_deadline(owner, fetch->deadline);
	}
}

void tfw_attempt_first(struct tfw_fetch *fetch)
{
	fetch->deadline = tfw_deadline(tfw_core()->now, limits_of(fetch)->forward_timeout);
	attempt(fetch, tfw_choose(&fetch->choice));
}

/* A server may have failed while a request waited for it. Returns whether that moved. */
static bool change_queues(struct tfw_fetch *fetch)
{
	struct tfw_member *member = fetch->claim.member, *other;
	struct tfw_choice choice = fetch->choice;
	u8 health = READ_ONCE(member->server->health);
	bool lost = health == TFW_HEALTH_SUSPENDED ||
		    tfw_core()->now >= READ_ONCE(member->server->closes_at);

	if (health == TFW_HEALTH_UP && !lost)
		return false;
	tfw_choice_exclude(&choice, member);
	other = tfw_choose(&choice);
	if (!other && !lost)
		return false;
	fetch->choice = choice;
	tfw_unclaim(&fetch->claim);
	attempt(fetch, other);
	return true;
}

void tfw_attempt_resume(struct tfw_fetch *fetch)
{
	u64 now = tfw_core()->now;
	struct tfw_pool *pool;

	if (tfw_core()->stopping) {
		give_up(fetch, 503, "the proxy is stopping");
	} else if (now >= fetch->deadline) {
		give_up(fetch, 504, "no connection within server_forward_timeout");
	} else if (fetch->claim.member) {
		pool = tfw_claim_pool(&fetch->claim);
		if (pool && !change_queues(fetch))
			connect(fetch, pool);
	} else if (now >= fetch->paused_until) {
		attempt(fetch, tfw_choose(&fetch->choice));
	}
}

/* A kept-alive connection that closes under a request is no fault of the server's. */
static bool was_stale(const struct tfw_fetch *fetch)
{
	return fetch->reused && fetch->origin.status == 502 &&
	       !(fetch->origin.events & TFW_STREAM_BEGUN);
}

static void blame(const struct tfw_fetch *fetch)
{
	struct tfw_server *server = fetch->claim.member->server;
	const struct tfw_stream *origin = &fetch->origin;

	if (!(origin->events & TFW_STREAM_OPEN))
		tfw_health_unreachable(server, origin->error);
	else if (fetch->head_sent && !(origin->events & TFW_STREAM_BEGUN) && !was_stale(fetch))
		tfw_health_unanswered(server, fetch->sent_at, origin->error);
}

/* Counts a failure, and tells whether the limits allow another try. */
static bool within_limits(struct tfw_fetch *fetch)
{
	const struct tfw_group_conf *conf = limits_of(fetch);

	if (!fetch->head_sent) {
		if (!may_reconnect(fetch))
			return false;
	} else if (!fetch->replayable) {
		return false;
	} else if (conf->forward_retries == TFW_UNSET) {
		if (fetch->resends++ == MAX_RESENDS)
			return false;
	} else if (fetch->resends++ == conf->forward_retries) {
		goto too_late;
	}
	if (tfw_core()->now < fetch->deadline)
		return true;
too_late:
	fetch->origin.status = 504;
	return false;
}

/* Only one that has closed the connection without a word. */
static bool may_ask_the_same(const struct tfw_fetch *fetch)
{
	const struct tfw_stream *origin = &fetch->origin;

	return origin->events & TFW_STREAM_OPEN && origin->status == 502 &&
	       !(origin->events & TFW_STREAM_BEGUN) &&
	       tfw_core()->now < READ_ONCE(fetch->claim.member->server->closes_at) &&
	       (fetch->reused || limits_of(fetch)->forward_retries != TFW_UNSET);
}

static struct tfw_member *next_after(struct tfw_fetch *fetch, struct tfw_member *failed)
{
	bool same = may_ask_the_same(fetch);

	if (same && was_stale(fetch))
		return failed;
	tfw_choice_exclude(&fetch->choice, failed);
	return tfw_choose(&fetch->choice) ?: same ? failed : NULL;
}

bool tfw_attempt_again(struct tfw_fetch *fetch)
{
	struct tfw_member *failed = fetch->claim.member, *next;
	struct tfw_stream *origin = &fetch->origin;

	/* That status means that the proxy itself is at fault. */
	if (origin->status == 503)
		return false;
	blame(fetch);
	if (!within_limits(fetch))
		return false;
	next = next_after(fetch, failed);
	if (!next && (fetch->head_sent || limits_of(fetch)->connect_retries == TFW_UNSET))
		return false;

	if (!was_stale(fetch))
		tfw_attempt_report(fetch);
	tfw_stream_close(origin);
	tfw_stream_init(origin, origin->owner, &fetch->space);
	tfw_unclaim(&fetch->claim);
	fetch->wants_new = next == failed;
	fetch->head_sent = false;
	fetch->end_sent = false;
	fetch->heard_at = 0;
	if (next)
		attempt(fetch, next);
	else
		pause(fetch);
	return true;
}
