// SPDX-License-Identifier: GPL-2.0
#include "fw/proxy/fetch.h"
#include "fw/proxy/filter/challenge.h"
#include "fw/proxy/filter/limits.h"
#include "fw/proxy/filter/proxies.h"
#include "fw/proxy/filter/sticky.h"
#include "fw/proxy/reply.h"
#include "fw/proxy/upstream/learned.h"
#include "fw/proxy/witness.h"

#define MISS_WINDOW_MS	1000

/* What it takes to sign a request's cookie anew, once edits have changed its head. */
struct tfw_session {
	struct tfw_bearer bearer;
	struct tfw_token token;
};

static const char *const causes[] = {
	[TFW_COOKIE_ABSENT] = "no cookie",
	[TFW_COOKIE_WRONG] = "the cookie is not this client's",
	[TFW_COOKIE_EXPIRED] = "the cookie has expired",
	[TFW_COOKIE_EARLY] = "the cookie is not valid yet",
};

/* The target is logged and the cookie is not, since that may yet come to pass. */
static enum tfw_verdict refuse(struct tfw_request *request, enum tfw_reason reason,
			       const struct tfw_place *place, const char *cause)
{
	return tfw_refuse_request(request, &(struct tfw_refusal){
		.reason = reason, .status = 403, .place = place, .cause = cause,
		.value = request->client->head.target });
}

static bool misses_too_often(struct tfw_stream *client, u32 max_misses)
{
	struct tfw_conn *conn = max_misses ? tfw_stream_conn(client) : NULL;
	u64 now = tfw_core()->now;

	if (!conn)
		return false;
	if (now >= conn->misses_until) {
		conn->misses_until = now + MISS_WINDOW_MS;
		conn->misses = 0;
	}
	return ++conn->misses > max_misses;
}

static enum tfw_verdict set_cookie(struct tfw_request *request,
				   const struct tfw_sticky_conf *conf,
				   const struct tfw_cookie *cookie)
{
	char *text = tfw_arena_alloc(&request->client->arena, tfw_cookie_len(conf));

	if (!text)
		return TFW_NO_MEMORY;
	request->set_cookie = tfw_str(text, tfw_cookie_put(text, conf, cookie) - text);
	return TFW_PASS;
}

/*
 * Location is a path, so no Host has a say in it. A browser would find a host in
 * one that starts "//" or "/\"; after "/." it is the same path, and only a path.
 */
static enum tfw_verdict redirect(struct tfw_request *request)
{
	const struct tfw_msg *head = &request->client->head;
	struct tfw_str path = head->target;
	bool reads = head->method == TFW_METHOD_GET || head->method == TFW_METHOD_HEAD;

	if (path.len > 1 && (path.data[1] == '/' || path.data[1] == '\\')) {
		char *p = tfw_arena_alloc(&request->client->arena, path.len + 2);

		if (!p)
			return TFW_NO_MEMORY;
		tfw_str_put(tfw_str_put(p, TFW_STR("/.")), path);
		path = tfw_str(p, path.len + 2);
	}
	/* After a 302 a browser would repeat a POST as a GET. */
	tfw_send_reply(request, &(struct tfw_reply){
		.status = reads ? 302 : 307, .location = path, .no_store = true });
	return TFW_ANSWERED;
}

static enum tfw_verdict offer(struct tfw_request *request,
			      const struct tfw_sticky_conf *conf,
			      const struct tfw_cookie *cookie, const char *cause)
{
	enum tfw_verdict verdict = set_cookie(request, conf, cookie);

	if (verdict || !conf->enforce)
		return verdict;
	if (request->config->blocking.only_logs)
		return refuse(request, TFW_REASON_COOKIE, &conf->place, cause);
	/* OPTIONS * has no URL to return to, and means no harm. */
	if (request->client->head.target.data[0] != '/')
		return refuse(request, TFW_REASON_CHALLENGE, &conf->place, cause);
	return redirect(request);
}

static enum tfw_verdict challenge(struct tfw_request *request,
				  const struct tfw_sticky_conf *conf,
				  const struct tfw_cookie *cookie, const char *cause)
{
	const struct tfw_cookie time_alone = { .issued = cookie->issued };

	if (request->config->blocking.only_logs ||
	    !tfw_can_be_challenged(&request->client->head))
		return refuse(request, TFW_REASON_CHALLENGE, &conf->challenge->place, cause);
	if (conf->challenge->reads_timestamp && set_cookie(request, conf, &time_alone))
		return TFW_NO_MEMORY;
	return tfw_send_challenge(request, conf, cookie);
}

static enum tfw_verdict pin(struct tfw_request *request, const struct tfw_bearer *bearer,
			    const struct tfw_token *token, bool strict)
{
	request->session = tfw_arena_alloc(&request->client->arena, sizeof(*request->session));
	if (!request->session)
		return TFW_NO_MEMORY;
	*request->session = (struct tfw_session){ *bearer, *token };
	request->route.affinity = (struct tfw_affinity){
		.tag = token->server, .strict = strict,
		.key = (tfw_common_hash(&token->issued, sizeof(token->issued)) ^
			tfw_common_hash(bearer->addr->ip, sizeof(bearer->addr->ip))) | 1,
	};
	return TFW_PASS;
}

/* A cookie has its server from the start, even if the cache or a redirect answers. */
static u32 first_server(const struct tfw_request *request)
{
	const struct tfw_member *member;
	struct tfw_choice choice;

	tfw_choice_init(&choice, &request->route, &request->client->head);
	member = tfw_choose(&choice);
	return member ? member->server->tag : 0;
}

static enum tfw_verdict start_session(struct tfw_request *request,
				      const struct tfw_sticky_conf *conf,
				      const struct tfw_bearer *bearer, const char *cause)
{
	const struct tfw_token token = {
		.issued = cpu_to_be64(bearer->now),
		.server = conf->pins ? first_server(request) : 0,
	};
	struct tfw_cookie cookie;

	if (tfw_cookie_sign(&cookie, conf, bearer, &token) ||
	    (conf->pins && !conf->challenge && pin(request, bearer, &token, false)))
		return TFW_NO_MEMORY;
	return conf->challenge ? challenge(request, conf, &cookie, cause) :
				 offer(request, conf, &cookie, cause);
}

static enum tfw_verdict check_cookie(struct tfw_request *request,
				     const struct tfw_sticky_conf *conf)
{
	struct tfw_stream *client = request->client;
	const struct tfw_field *agent = tfw_msg_find(&client->head, TFW_FIELD_USER_AGENT);
	const struct tfw_bearer bearer = {
		.addr = &client->peer.remote, .request = &client->head,
		.now = ktime_get_real_ns() / NSEC_PER_MSEC,
		.agent = agent ? tfw_field_value(agent) : TFW_STR(""),
	};
	enum tfw_cookie_state state;
	struct tfw_token token;

	state = tfw_cookie_check(conf, &bearer, &token);
	if (likely(state == TFW_COOKIE_VALID))
		return conf->pins ? pin(request, &bearer, &token, !conf->fails_over) : TFW_PASS;

	tfw_tell(no_cookie, conf, causes[state]);
	if (!tfw_shares_connection(request) && misses_too_often(client, conf->max_misses) &&
	    refuse(request, TFW_REASON_COOKIE, &conf->place, "more than max_misses"))
		return TFW_ANSWERED;
	return start_session(request, conf, &bearer, causes[state]);
}

enum tfw_verdict __tfw_check_cookie(struct tfw_request *request)
{
	const struct tfw_sticky_conf *conf = request->route.location->vhost->sticky;

	if (conf->learns)
		tfw_recall_session(&request->route, &request->client->head);
	return conf->learns || tfw_is_whitelisted(request) ? TFW_PASS : check_cookie(request, conf);
}

int __tfw_follow_server(struct tfw_request *request, const struct tfw_fetch *fetch)
{
	const struct tfw_sticky_conf *conf = request->route.location->vhost->sticky;
	const struct tfw_member *member = fetch->claim.member;
	struct tfw_session *session = request->session;
	struct tfw_cookie cookie;

	if (!tfw_session_moves(&fetch->choice, session->token.server, member))
		return 0;
	session->token.server = member->server->tag;
	if (tfw_cookie_sign(&cookie, conf, &session->bearer, &session->token) ||
	    set_cookie(request, conf, &cookie))
		return -ENOMEM;
	return 0;
}
