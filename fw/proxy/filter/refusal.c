// SPDX-License-Identifier: GPL-2.0
#include "fw/proxy/filter/block.h"
#include "fw/proxy/filter/proxies.h"
#include "fw/proxy/filter/refusal.h"
#include "fw/proxy/reply.h"
#include "fw/proxy/watch.h"
#include "fw/proxy/witness.h"
#include "lib/log.h"
#include "lib/text.h"

/* Each reason may log this many lines at once, and then one at each interval. */
#define LOG_BURST		20
#define LOG_INTERVAL_MS		250

const char *const tfw_reason_names[TFW_NR_REASONS] = {
#define X(id, name, attack) name,
	TFW_REASONS(X)
#undef X
};

static const bool is_attack[TFW_NR_REASONS] = {
#define X(id, name, attack) attack,
	TFW_REASONS(X)
#undef X
};

/* A refusal, and what is to come of it. */
struct sentence {
	const struct tfw_refusal *refusal;
	const struct tfw_addr *client;
	bool of_request;
	bool shared;		/* its connection, which is then kept */
	bool passes;
	bool drops;
	bool blocks;
};

/*
 * A line that is suppressed costs one load, of a value that changes only when a
 * line is logged. Cores that race here may each log one more.
 */
static bool may_log(enum tfw_reason reason)
{
	static u64 paid_until[TFW_NR_REASONS];
	u64 now = tfw_core()->now, paid = READ_ONCE(paid_until[reason]);
	int level = reason == TFW_REASON_MALFORMED ? TFW_LOG_TRAFFIC : TFW_LOG_NOTICE;

	if (paid > now + (LOG_BURST - 1) * LOG_INTERVAL_MS ||
	    READ_ONCE(tfw_log_level) < level)
		return false;
	WRITE_ONCE(paid_until[reason], max(paid, now) + LOG_INTERVAL_MS);
	return true;
}

static void describe_outcome(const struct sentence *s, char *text, size_t size)
{
	const char *blocked = s->blocks ? " and blocked" : "";
	u16 status = s->refusal->status;

	if (s->passes)
		snprintf(text, size, "would be refused");
	else if (s->drops || !s->of_request)
		snprintf(text, size, "dropped%s", blocked);
	else if (status)
		snprintf(text, size, "refused with %u%s", status, blocked);
	else
		snprintf(text, size, "refused%s", blocked);
}

/* The end of a long path says more than its start. */
static void describe_place(const struct tfw_place *place, char *text, size_t size)
{
	struct tfw_str file = tfw_text(place->file);
	u32 room = size - sizeof(" at ...:4294967295"), len;

	len = snprintf(text, size, " at %s", file.len > room ? "..." : "");
	if (file.len > room)
		file = tfw_str(file.data + file.len - room, room);
	len += tfw_text_escape(text + len, room + 1, file);
	snprintf(text + len, size - len, ":%u", place->line);
}

static const struct tfw_place *timeout_place(const struct tfw_blocking_conf *conf,
					     enum tfw_reason reason)
{
	if (reason == TFW_REASON_HEADER_TIMEOUT)
		return &conf->header_timeout;
	return reason == TFW_REASON_BODY_TIMEOUT ? &conf->body_timeout : NULL;
}

static noinline __cold void report(const struct tfw_blocking_conf *conf,
				   const struct sentence *s)
{
	char ip[TFW_ADDR_TEXT_MAX], outcome[32], place[160] = "", value[128];
	const struct tfw_refusal *refusal = s->refusal;
	const struct tfw_place *at = refusal->place ?: timeout_place(conf, refusal->reason);
	bool quotes = refusal->value.len;

	tfw_addr_format_ip(s->client, ip);
	describe_outcome(s, outcome, sizeof(outcome));
	if (at && at->file)
		describe_place(at, place, sizeof(place));
	tfw_text_escape(value, sizeof(value), refusal->value);
	tfw_notice("client %s: %s: %s%s%s%s%s%s%s", ip, outcome,
		   tfw_reason_names[refusal->reason], place,
		   refusal->cause ? ": " : "", refusal->cause ?: "",
		   quotes ? ": \"" : "", value, quotes ? "\"" : "");
}

/* A phone in a tunnel meets the usual timeouts, and means no harm. */
static bool earns_block(const struct tfw_blocking_conf *conf, enum tfw_reason reason)
{
	const struct tfw_place *timeout = timeout_place(conf, reason);

	return is_attack[reason] && reason != TFW_REASON_BLOCKED &&
	       (!timeout || timeout->file);
}

static noinline bool block_client(const struct tfw_config *config,
				  const struct sentence *s)
{
	const struct tfw_blocking_conf *conf = &config->blocking;
	struct tfw_block block;
	int err;

	if (conf->only_logs || s->passes || !earns_block(conf, s->refusal->reason) ||
	    tfw_never_blocked(config, s->client))
		return false;
	block = tfw_block_of(s->client, s->refusal->reason, tfw_core()->now,
			     conf->ip_block);
	if (s->of_request && !s->drops && !s->shared)
		block.spared_port = s->client->port;
	err = tfw_block_client(&block);
	if (err == -ENOSPC)
		tfw_warn("cannot block a client: the operator's entries fill the table");
	else if (err == -ENOMEM)
		tfw_warn("cannot block a client: out of memory");
	return !err || err == -EEXIST;
}

static void pass_sentence(const struct tfw_config *config, struct sentence *s)
{
	const struct tfw_blocking_conf *conf = &config->blocking;
	enum tfw_reason reason = s->refusal->reason;
	const struct tfw_block_action *action = is_attack[reason] ? &conf->attack :
								    &conf->error;

	tfw_core()->refusals[reason]++;
	s->drops = action->drop && !s->shared;
	s->blocks = conf->ip_block && block_client(config, s);
	tfw_tell(refusal, s->refusal, s->passes, s->drops, s->blocks);
	if (!action->nolog && may_log(reason))
		report(conf, s);
}

/* Some requests have nowhere to go, and the last three are not for trying out. */
static bool could_pass(enum tfw_reason reason)
{
	switch (reason) {
	case TFW_REASON_MALFORMED:
	case TFW_REASON_UNSUPPORTED:
	case TFW_REASON_NO_VHOST:
	case TFW_REASON_NO_RULE:
	case TFW_REASON_PURGE:
	case TFW_REASON_PROXY_PROTOCOL:
	case TFW_REASON_BLOCKED:
	case TFW_REASON_MISDIRECTED:
		return false;
	default:
		return true;
	}
}

enum tfw_verdict tfw_refuse_request(struct tfw_request *request,
				    const struct tfw_refusal *refusal)
{
	const struct tfw_blocking_conf *conf = &request->config->blocking;
	struct tfw_stream *client = request->client;
	bool failed = client->events & TFW_STREAM_FAILED;
	struct sentence s = {
		.refusal = refusal, .client = &client->peer.remote, .of_request = true,
		.shared = tfw_shares_connection(request),
		.passes = (conf->only_logs || refusal->only_logs) && could_pass(refusal->reason) &&
			  (!failed || !refusal->status),
	};

	pass_sentence(request->config, &s);
	tfw_account_object(request, s.passes ? TFW_LET_PASS : TFW_REFUSED, refusal->reason);
	if (s.passes)
		return TFW_PASS;
	/* A request that failed in its codec was counted there. */
	if (!failed)
		tfw_stat_inc(CLIENT_FILTERED);
	if (s.drops || (s.blocks && !s.shared))
		tfw_stream_hang_up(client, s.drops);
	if (!s.drops && refusal->status)
		tfw_send_reply(request, &(struct tfw_reply){
			.status = refusal->status, .retry_after = refusal->retry_after,
			.id = refusal->shows_id ? request->id : TFW_STR("") });
	return TFW_ANSWERED;
}

bool tfw_refuse_connection(const struct tfw_config *config,
			   const struct tfw_peer *peer,
			   const struct tfw_refusal *refusal)
{
	struct sentence s = {
		.refusal = refusal, .client = &peer->remote,
		.passes = config->blocking.only_logs && could_pass(refusal->reason),
	};

	pass_sentence(config, &s);
	return !s.passes;
}
