// SPDX-License-Identifier: GPL-2.0
#include "fw/proxy/filter/challenge.h"
#include "fw/proxy/filter/limits.h"
#include "fw/proxy/filter/sticky.h"
#include "fw/proxy/reply.h"

#define MISS_WINDOW_MS	1000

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

enum tfw_verdict __tfw_check_cookie(struct tfw_request *request)
{
	const struct tfw_sticky_conf *conf = request->route.location->vhost->sticky;
	struct tfw_stream *client = request->client;
	const struct tfw_bearer bearer = {
		.addr = &client->peer.remote, .request = &client->head,
		.now = ktime_get_real_ns() / NSEC_PER_MSEC,
	};
	struct tfw_cookie cookie = { .issued = cpu_to_be64(bearer.now) };
	enum tfw_cookie_state state;

	if (tfw_is_whitelisted(request))
		return TFW_PASS;
	state = tfw_cookie_check(conf, &bearer);
	if (likely(state == TFW_COOKIE_VALID))
		return TFW_PASS;

	if (misses_too_often(client, conf->max_misses) &&
	    refuse(request, TFW_REASON_COOKIE, &conf->place, "more than max_misses"))
		return TFW_ANSWERED;
	if (tfw_cookie_sign(&cookie, conf, &bearer))
		return TFW_NO_MEMORY;
	return conf->challenge ? challenge(request, conf, &cookie, causes[state]) :
				 offer(request, conf, &cookie, causes[state]);
}
