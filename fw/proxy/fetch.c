// SPDX-License-Identifier: GPL-2.0
#include "fw/proxy/attempt.h"
#include "fw/proxy/forward.h"
#include "fw/proxy/tunnel.h"
#include "fw/proxy/upstream/health.h"
#include "fw/proxy/upstream/learned.h"
#include "fw/proxy/upstream/tally.h"

/* How long a head waits for the start of its body, while another server could step in. */
#define HEAD_HOLD_MS	32

struct tfw_slab tfw_fetch_slab = TFW_SLAB("fetch", struct tfw_fetch, 256);

struct tfw_fetch *tfw_fetch_start(struct tfw_task *owner, const struct tfw_route *route,
				  struct tfw_stream *request)
{
	const struct tfw_location_edits *edits = &route->location->edits;
	struct tfw_fetch *fetch = tfw_slab_alloc(&tfw_fetch_slab);

	if (!fetch)
		return NULL;
	if (unlikely(tfw_edits_divert(edits)) &&
	    tfw_edit_destination(&fetch->to, edits, request)) {
		tfw_slab_free(&tfw_fetch_slab, fetch);
		return NULL;
	}
	tfw_stream_init(&fetch->origin, owner, &fetch->space);
	tfw_choice_init(&fetch->choice, route, &request->head);
	fetch->request = request;
	fetch->location = route->location;
	fetch->claim.member = NULL;
	fetch->tried = NULL;
	fetch->heard_at = 0;
	fetch->buffer = request->window;
	fetch->mark = route->mark;
	fetch->failed_connects = 0;
	fetch->resends = 0;
	fetch->state = TFW_FETCH_WAITING;
	fetch->wants_new = false;
	fetch->head_sent = false;
	fetch->end_sent = false;
	tfw_attempt_first(fetch);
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
	fetch->replayable = whole && (fetch->choice.repeatable ||
				      fetch->choice.groups[0]->conf->retries_any);
	fetch->sent_at = tfw_core()->now;
	tfw_stat_inc(CLIENT_FORWARDED);
	if (unlikely(!fetch->reused))
		tfw_health_connected(fetch->claim.member->server);
	if (unlikely(tfw_edits_divert(&fetch->location->edits)))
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
			tfw_edit_trailers(&fetch->location->edits, request->trailers);
		tfw_stream_send_end(origin, request->trailers);
		fetch->end_sent = true;
	} else {
		tfw_stream_want(request, tfw_stream_room(origin, fetch->buffer));
	}
}

static int forward_head(struct tfw_fetch *fetch)
{
	const struct tfw_location_edits *edits = &fetch->location->edits;

	if (unlikely(edits->prefix) &&
	    tfw_prefix_restore(edits->prefix, &fetch->origin, fetch->request,
			       fetch->to.authority))
		return -ENOMEM;
	return tfw_forward_response(&fetch->origin, edits);
}

static void take_final_head(struct tfw_fetch *fetch)
{
	const struct tfw_msg *request = &fetch->request->head, *response = &fetch->origin.head;
	const struct tfw_vhost *vhost = fetch->location->vhost;
	const struct tfw_member *member = fetch->claim.member;
	u32 ms = (fetch->heard_at ?: tfw_core()->now) - fetch->sent_at;

	fetch->state = TFW_FETCH_RESPONSE;
	tfw_stat_inc(SERVER_RECEIVED);
	tfw_histogram_add(&tfw_core()->response_time, ms);
	tfw_tally_add(member->server, ms, response->status);
	tfw_health_answered(member, request, response->status);
	if (unlikely(vhost->sticky) && vhost->sticky->learns)
		tfw_learn_session(vhost, &fetch->choice, member, request, response);
	if (fetch->replayable)
		tfw_buf_clear(&fetch->request->body);
}

static void take_head(struct tfw_fetch *fetch)
{
	struct tfw_msg *head = &fetch->origin.head;
	bool switches = head->status == 101;

	if (unlikely(!fetch->head_sent) ||
	    (unlikely(switches) &&
	     !(fetch->end_sent && tfw_upgrade_was_offered(&fetch->request->head, head))))
		tfw_attempt_fail(fetch, 502, "it answers what was not asked");
	else if (forward_head(fetch))
		tfw_attempt_fail(fetch, 503, "out of memory");
	else if (unlikely(head->status < 200) && !switches)
		fetch->state = TFW_FETCH_INTERIM;
	else
		take_final_head(fetch);
}

/*
 * Many servers write a head and its body apart, and may die in between. A head that
 * announces a length is no use to a client alone, and once passed on rules a retry out.
 */
static noinline bool holds_head(struct tfw_fetch *fetch)
{
	const struct tfw_stream *origin = &fetch->origin;

	if (origin->events & TFW_STREAM_FAILED || origin->head.status < 200 ||
	    !(origin->head.flags & TFW_MSG_LENGTH) || !fetch->head_sent ||
	    !tfw_attempt_has_spare(fetch))
		return false;
	fetch->heard_at = fetch->heard_at ?: tfw_core()->now;
	if (tfw_core()->now >= fetch->heard_at + HEAD_HOLD_MS)
		return false;
	tfw_task_set_deadline(origin->owner, fetch->heard_at + HEAD_HOLD_MS);
	return true;
}

static void await_head(struct tfw_fetch *fetch)
{
	const struct tfw_stream *origin = &fetch->origin;

	if (unlikely(fetch->idle)) {
		tfw_attempt_resume(fetch);
	} else if (unlikely(origin->events & TFW_STREAM_FAILED) && tfw_attempt_again(fetch)) {
		return;
	} else if (origin->events & TFW_STREAM_HEAD) {
		if (origin->events & TFW_STREAM_END || origin->body.len || !holds_head(fetch))
			take_head(fetch);
	} else if (unlikely(origin->events & TFW_STREAM_FAILED)) {
		tfw_attempt_fail(fetch, origin->status, origin->error);
	}
}

enum tfw_fetch_state tfw_fetch_poll(struct tfw_fetch *fetch)
{
	const struct tfw_stream *origin = &fetch->origin;

	if (fetch->state == TFW_FETCH_WAITING)
		await_head(fetch);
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
		tfw_attempt_report(fetch);
	tfw_stream_close(&fetch->origin);
	tfw_unclaim(&fetch->claim);
	tfw_slab_free(&tfw_fetch_slab, fetch);
}
