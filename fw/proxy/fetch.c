// SPDX-License-Identifier: GPL-2.0
#include "fw/proxy/fetch.h"
#include "fw/proxy/forward.h"
#include "lib/log.h"

#define MAX_CONNECTS	8U
#define MAX_RESENDS	2U

struct tfw_slab tfw_fetch_slab = TFW_SLAB("fetch", struct tfw_fetch, 256);

/* After a failure the pool is passed over: its others may be as stale. */
static void attempt(struct tfw_fetch *fetch)
{
	const struct tfw_group_conf *conf = fetch->group->conf;
	struct tfw_stream *origin = &fetch->origin;
	bool first = !fetch->server;
	struct tfw_pool *pool;

	origin->peer.mark = fetch->mark;
	fetch->head_sent = false;
	fetch->end_sent = false;
	fetch->server = tfw_group_pick(fetch->group, fetch->server);
	pool = tfw_server_pool(fetch->server);
	if (unlikely(!first || !tfw_pool_reuse(pool, origin, conf->read_timeout)))
		tfw_pool_connect(pool, origin, conf->read_timeout,
				 &fetch->server->addr, conf->connect_timeout);
}

struct tfw_fetch *tfw_fetch_start(struct tfw_task *owner,
				  const struct tfw_location *location, u32 mark,
				  struct tfw_stream *request)
{
	struct tfw_fetch *fetch = tfw_slab_alloc(&tfw_fetch_slab);

	if (!fetch)
		return NULL;
	fetch->edits = &location->edits;
	if (unlikely(tfw_edits_divert(fetch->edits)) &&
	    tfw_edit_destination(&fetch->to, fetch->edits, request)) {
		tfw_slab_free(&tfw_fetch_slab, fetch);
		return NULL;
	}
	tfw_stream_init(&fetch->origin, owner, &fetch->space);
	fetch->request = request;
	fetch->buffer = request->window;
	fetch->mark = mark;
	fetch->group = location->group->group;
	fetch->spare = location->backup ? location->backup->group : NULL;
	if (fetch->spare && tfw_group_is_down(fetch->group) &&
	    !tfw_group_is_down(fetch->spare))
		swap(fetch->group, fetch->spare);
	fetch->server = NULL;
	fetch->state = TFW_FETCH_WAITING;
	fetch->failed_connects = 0;
	fetch->resends = 0;
	attempt(fetch);
	return fetch;
}

/* The request itself keeps the client's URL, which is the cache's. */
static noinline void send_diverted_head(struct tfw_fetch *fetch)
{
	struct tfw_msg head = fetch->request->head;

	head.target = fetch->to.target;
	head.authority = fetch->to.authority;
	tfw_stream_send_head(&fetch->origin, &head, &fetch->request->held,
			     fetch->end_sent);
}

static void send_head(struct tfw_fetch *fetch)
{
	struct tfw_stream *request = fetch->request;
	bool whole = request->events & TFW_STREAM_END;

	fetch->head_sent = true;
	fetch->end_sent = whole && !request->body.len && !request->trailers &&
			  !(request->head.flags & TFW_MSG_CHUNKED);
	fetch->replayable = whole && tfw_msg_idempotent(&request->head);
	fetch->sent_at = tfw_core()->now;
	tfw_stat_inc(CLIENT_FORWARDED);
	if (unlikely(tfw_edits_divert(fetch->edits)))
		send_diverted_head(fetch);
	else
		tfw_stream_send_head(&fetch->origin, &request->head, &request->held,
				     fetch->end_sent);
}

static void send_body(struct tfw_fetch *fetch)
{
	struct tfw_stream *request = fetch->request, *origin = &fetch->origin;
	struct tfw_buf copy = {}, *data = &request->body;

	if (fetch->replayable) {
		fetch->replayable = !tfw_buf_clone(&copy, data);
		if (fetch->replayable)
			data = &copy;
	}
	tfw_stream_send_data(origin, data);
	tfw_buf_clear(&copy);

	if (request->events & TFW_STREAM_END) {
		if (unlikely(request->trailers))
			tfw_edit_trailers(fetch->edits, request->trailers);
		tfw_stream_send_end(origin, request->trailers);
		fetch->end_sent = true;
	} else {
		tfw_stream_want(request, tfw_stream_room(origin, fetch->buffer));
	}
}

static bool may_connect_again(struct tfw_fetch *fetch)
{
	u32 nr_servers = fetch->group->conf->nr_servers;
	bool more = ++fetch->failed_connects < min(nr_servers, MAX_CONNECTS);

	if (!fetch->spare || (more && !tfw_group_is_down(fetch->group)))
		return more;
	fetch->group = fetch->spare;
	fetch->spare = NULL;
	fetch->failed_connects = 0;
	return true;
}

/* Counts a failure, and tells whether to try again. */
static bool may_retry(struct tfw_fetch *fetch)
{
	const struct tfw_stream *origin = &fetch->origin;
	u32 nr_servers = fetch->group->conf->nr_servers;

	if (origin->status == 503)
		return false;
	if (!fetch->head_sent)
		return may_connect_again(fetch);
	return fetch->replayable && origin->status == 502 &&
	       !(origin->events & TFW_STREAM_BEGUN) &&
	       fetch->resends++ < min(nr_servers, MAX_RESENDS);
}

static void report(const struct tfw_fetch *fetch)
{
	char addr[TFW_ADDR_TEXT_MAX];

	tfw_stat_inc(SERVER_ERRORS);
	tfw_addr_format(&fetch->server->addr, addr);
	tfw_warn("origin %s: %s", addr, fetch->origin.error);
}

static noinline void recover(struct tfw_fetch *fetch)
{
	struct tfw_stream *origin = &fetch->origin;
	bool retry;

	if (!(origin->events & TFW_STREAM_OPEN) && origin->status != 503)
		tfw_server_shun(fetch->server);
	retry = may_retry(fetch);
	/* A kept-alive connection that closes under a request is no fault. */
	if (!retry || !fetch->head_sent)
		report(fetch);
	if (!retry) {
		fetch->state = TFW_FETCH_FAILED;
		return;
	}
	tfw_stream_close(origin);
	tfw_stream_init(origin, origin->owner, &fetch->space);
	attempt(fetch);
}

static void refuse_head(struct tfw_fetch *fetch, u16 status, const char *error)
{
	fetch->origin.status = status;
	fetch->origin.error = error;
	fetch->state = TFW_FETCH_FAILED;
	report(fetch);
}

static int forward_head(struct tfw_fetch *fetch)
{
	const struct tfw_location_edits *edits = fetch->edits;

	if (unlikely(edits->prefix) &&
	    tfw_prefix_restore(edits->prefix, &fetch->origin, fetch->request,
			       fetch->to.authority))
		return -ENOMEM;
	return tfw_forward_response(&fetch->origin, edits);
}

static void take_head(struct tfw_fetch *fetch)
{
	struct tfw_stream *origin = &fetch->origin;
	struct tfw_core *core = tfw_core();

	if (unlikely(!fetch->head_sent || origin->head.status == 101)) {
		refuse_head(fetch, 502, "it answers what was not asked");
	} else if (forward_head(fetch)) {
		refuse_head(fetch, 503, "out of memory");
	} else if (unlikely(origin->head.status < 200)) {
		fetch->state = TFW_FETCH_INTERIM;
	} else {
		fetch->state = TFW_FETCH_RESPONSE;
		tfw_stat_inc(SERVER_RECEIVED);
		tfw_histogram_add(&core->response_time,
				  core->now - fetch->sent_at);
		if (fetch->replayable)
			tfw_buf_clear(&fetch->request->body);
	}
}

enum tfw_fetch_state tfw_fetch_poll(struct tfw_fetch *fetch)
{
	const struct tfw_stream *origin = &fetch->origin;

	if (fetch->state == TFW_FETCH_WAITING) {
		if (origin->events & TFW_STREAM_HEAD)
			take_head(fetch);
		else if (unlikely(origin->events & TFW_STREAM_FAILED))
			recover(fetch);
	}
	if (!fetch->end_sent && fetch->state != TFW_FETCH_FAILED &&
	    (origin->events & (TFW_STREAM_OPEN | TFW_STREAM_RESET)) ==
	    TFW_STREAM_OPEN) {
		if (!fetch->head_sent)
			send_head(fetch);
		if (!fetch->end_sent)
			send_body(fetch);
	}
	return fetch->state;
}

void tfw_fetch_next_head(struct tfw_fetch *fetch)
{
	fetch->state = TFW_FETCH_WAITING;
	tfw_stream_next_head(&fetch->origin, &fetch->space);
}

void tfw_fetch_free(struct tfw_fetch *fetch)
{
	if (unlikely(fetch->origin.events & TFW_STREAM_FAILED) &&
	    fetch->state == TFW_FETCH_RESPONSE)
		report(fetch);
	tfw_stream_close(&fetch->origin);
	tfw_slab_free(&tfw_fetch_slab, fetch);
}
