// SPDX-License-Identifier: GPL-2.0
#include "fw/proxy/generation.h"
#include "fw/proxy/upstream/checkup.h"
#include "fw/proxy/upstream/health.h"
#include "lib/log.h"

/* Each pause doubles so many times. */
#define RECONNECT_MS		100
#define RECONNECT_DOUBLINGS	5U
#define TRIAL_MS		1000
#define TRIAL_DOUBLINGS		3U
/* So long a silent server waits for a request that could be sent again. */
#define TRIAL_PATIENCE_MS	10000

const char *const tfw_health_names[] = {
	[TFW_HEALTH_UP]		 = "up",
	[TFW_HEALTH_UNREACHABLE] = "unreachable",
	[TFW_HEALTH_SILENT]	 = "silent",
	[TFW_HEALTH_FAILING]	 = "failing",
	[TFW_HEALTH_SUSPENDED]	 = "suspended",
};

static bool is_checked(const struct tfw_server *server)
{
	return server->member && server->member->group->conf->check && !server->removed;
}

static void become(struct tfw_server *server, enum tfw_health health, const char *why)
{
	char addr[TFW_ADDR_TEXT_MAX];

	lockdep_assert_held(&server->lock);
	WRITE_ONCE(server->health, health);
	server->setbacks = 0;
	tfw_addr_format(&server->addr, addr);
	tfw_news("origin %s is %s: %s", addr, tfw_health_names[health], why);
}

static void back_off(struct tfw_server *server, u32 ms, u32 doublings)
{
	WRITE_ONCE(server->retry_at,
		   tfw_core()->now + (ms << min(server->setbacks++, doublings)));
}

/* No client waits for an unreachable server: one that passes it by sets a checkup off. */
static void reconnect(struct tfw_member *member)
{
	struct tfw_server *server = member->server;
	bool due;

	spin_lock(&server->lock);
	due = server->health == TFW_HEALTH_UNREACHABLE && tfw_core()->now >= server->retry_at;
	if (due)
		back_off(server, RECONNECT_MS, RECONNECT_DOUBLINGS);
	spin_unlock(&server->lock);
	if (due)
		tfw_checkup_start(member, NULL);
}

bool tfw_health_is_due(struct tfw_member *member, bool repeatable)
{
	u64 at = READ_ONCE(member->server->retry_at), now = tfw_core()->now;

	switch (READ_ONCE(member->server->health)) {
	case TFW_HEALTH_UNREACHABLE:
		if (now >= at)
			reconnect(member);
		return false;
	case TFW_HEALTH_SILENT:
		return now >= at + (repeatable ? 0 : TRIAL_PATIENCE_MS);
	case TFW_HEALTH_FAILING:
		return now >= at;
	case TFW_HEALTH_SUSPENDED:
		return false;
	default:
		return true;
	}
}

void __tfw_health_chosen(struct tfw_server *server)
{
	if (tfw_core()->now < READ_ONCE(server->retry_at))
		return;
	spin_lock(&server->lock);
	if (server->health == TFW_HEALTH_SILENT)
		back_off(server, TRIAL_MS, TRIAL_DOUBLINGS);
	else if (server->health == TFW_HEALTH_FAILING)
		become(server, TFW_HEALTH_UP, "its time out is over");
	spin_unlock(&server->lock);
}

void __tfw_health_connected(struct tfw_server *server)
{
	spin_lock(&server->lock);
	if (server->health == TFW_HEALTH_UNREACHABLE)
		become(server, TFW_HEALTH_UP, "it takes connections");
	spin_unlock(&server->lock);
}

void tfw_health_unreachable(struct tfw_server *server, const char *why)
{
	spin_lock(&server->lock);
	if (server->health == TFW_HEALTH_UP || server->health == TFW_HEALTH_SILENT) {
		become(server, TFW_HEALTH_UNREACHABLE, why);
		back_off(server, RECONNECT_MS, RECONNECT_DOUBLINGS);
	}
	spin_unlock(&server->lock);
}

static bool has_answered_since(const struct tfw_server *server, u64 since)
{
	unsigned int i;

	for (i = 0; i < tfw_nr_cores; i++)
		if (READ_ONCE(server->seats[i].heard_at) >= since)
			return true;
	return false;
}

/* A server that answers others meanwhile has only met a hard request. */
void tfw_health_unanswered(struct tfw_server *server, u64 sent_at, const char *why)
{
	spin_lock(&server->lock);
	if (server->health == TFW_HEALTH_UP && !has_answered_since(server, sent_at)) {
		become(server, TFW_HEALTH_SILENT, why);
		back_off(server, TRIAL_MS, TRIAL_DOUBLINGS);
	}
	spin_unlock(&server->lock);
}

static noinline void strike(struct tfw_server *server, u16 status)
{
	struct tfw_strikes *s;

	spin_lock(&server->lock);
	for (s = server->strikes; s < server->strikes + TFW_MAX_FAILOVERS; s++) {
		if (server->health != TFW_HEALTH_UP || !tfw_status_in(s->rule.statuses, status))
			continue;
		tfw_rate_slide(&s->rate, s->rule.window, tfw_core()->now);
		tfw_rate_add(&s->rate);
		if (s->rate.total <= s->rule.count)
			continue;
		s->rate = (struct tfw_rate){};
		become(server, is_checked(server) ? TFW_HEALTH_SUSPENDED : TFW_HEALTH_FAILING,
		       "it is past server_failover_http");
		WRITE_ONCE(server->retry_at, tfw_core()->now + s->rule.window);
	}
	spin_unlock(&server->lock);
}

static noinline void break_silence(struct tfw_server *server)
{
	spin_lock(&server->lock);
	if (server->health == TFW_HEALTH_SILENT)
		become(server, TFW_HEALTH_UP, "it answers");
	spin_unlock(&server->lock);
}

bool tfw_check_accepts(const struct tfw_check_conf *check, u16 status)
{
	u32 i;

	for (i = 0; i < check->statuses.nr; i++)
		if (tfw_status_in(check->statuses.ranges[i], status))
			return true;
	return !check->statuses.nr;
}

/* A bad answer proves nothing, since a client can ask for one. */
static void stand_in_for_check(struct tfw_server *server, const struct tfw_check_conf *check,
			       const struct tfw_msg *request, u16 status)
{
	u64 at = tfw_core()->now + check->interval;

	if (!check->checksum && tfw_str_eq(request->target, check->url) &&
	    tfw_check_accepts(check, status) && READ_ONCE(server->health) == TFW_HEALTH_UP &&
	    at > READ_ONCE(server->check_at) + check->interval / 8)
		WRITE_ONCE(server->check_at, at);
}

void tfw_health_answered(const struct tfw_member *member, const struct tfw_msg *request,
			 u16 status)
{
	const struct tfw_upstream_conf *conf = &member->group->gen->config->upstream;
	const struct tfw_check_conf *check = member->group->conf->check;
	struct tfw_server *server = member->server;
	u32 i;

	if (unlikely(READ_ONCE(server->health) == TFW_HEALTH_SILENT))
		break_silence(server);
	for (i = 0; i < conf->nr_failovers; i++) {
		if (unlikely(tfw_status_in(conf->failovers[i].statuses, status))) {
			strike(server, status);
			return;
		}
	}
	if (check)
		stand_in_for_check(server, check, request, status);
}

u32 tfw_health_checked(struct tfw_server *server, const char *fault)
{
	u32 failures = 0;

	spin_lock(&server->lock);
	if (!fault && server->health != TFW_HEALTH_UP)
		become(server, TFW_HEALTH_UP, "its check has passed");
	if (fault && is_checked(server)) {
		if (server->health != TFW_HEALTH_SUSPENDED)
			become(server, TFW_HEALTH_SUSPENDED, fault);
		failures = ++server->setbacks;
	}
	spin_unlock(&server->lock);
	return failures;
}

void tfw_health_reconfigure(struct tfw_server *server)
{
	const struct tfw_upstream_conf *conf = &server->member->group->gen->config->upstream;
	u32 i;

	if (server->health == TFW_HEALTH_SUSPENDED && !is_checked(server))
		become(server, TFW_HEALTH_UP, "it is no longer checked");
	for (i = 0; i < TFW_MAX_FAILOVERS; i++)
		if (memcmp(&server->strikes[i].rule, &conf->failovers[i], sizeof(*conf->failovers)))
			server->strikes[i] = (struct tfw_strikes){ .rule = conf->failovers[i] };
}
