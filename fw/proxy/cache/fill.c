// SPDX-License-Identifier: GPL-2.0
/*
 * A task that fetches one response into the cache, at the origin's pace and
 * whatever becomes of the clients. Its leader, the visit that caused it, is on
 * the same core, and gets the response itself if that cannot be shared.
 */
#include "fw/proxy/cache/internal.h"
#include "fw/proxy/forward.h"

#define WINDOW		SZ_256K
/* How far a body that will not be stored may run ahead of its slowest reader. */
#define MAX_LEAD	SZ_1M
/* No limit on clients counts the fetches that they leave behind on a core. */
#define MAX_ABANDONED	256

struct tfw_fill {
	struct tfw_task task;
	struct tfw_subject subject;
	struct tfw_flight *flight;
	struct tfw_fetch *fetch;
	struct tfw_visit *leader;
	struct tfw_entry *pending, *stale;
	bool validates, abandoned;
	bool surplus;		/* it ends when its last reader leaves */
	struct tfw_stream request;
	struct tfw_stream_space space;
};

struct tfw_slab tfw_fill_slab = TFW_SLAB("fill", struct tfw_fill, 64);

static void lose_leader(struct tfw_fill *fill)
{
	if (fill->leader)
		fill->leader->fill = NULL;
	fill->leader = NULL;
}

static void close_to_others(struct tfw_fill *fill)
{
	if (fill->pending)
		tfw_store_remove(fill->pending);
	tfw_entry_put(fill->pending);
	fill->pending = NULL;
}

void tfw_fill_free(struct tfw_fill *fill)
{
	close_to_others(fill);
	lose_leader(fill);
	tfw_core()->nr_abandoned -= fill->abandoned;
	if (fill->fetch)
		tfw_fetch_free(fill->fetch);
	tfw_stream_close(&fill->request);
	tfw_entry_put(fill->stale);
	tfw_flight_put(fill->flight);
	tfw_generation_put(fill->subject.gen);
	tfw_task_cancel(&fill->task);
	tfw_slab_free(&tfw_fill_slab, fill);
}

/* Those who are woken must not find it in the table again. */
static void finish(struct tfw_fill *fill, enum tfw_flight_state state)
{
	close_to_others(fill);
	tfw_flight_announce(fill->flight, state);
	tfw_fill_free(fill);
}

static void fail(struct tfw_fill *fill, u16 status)
{
	fill->flight->failure = status;
	finish(fill, TFW_FLIGHT_FAILED);
}

void tfw_fill_abandon(struct tfw_fill *fill)
{
	lose_leader(fill);
	fill->abandoned = true;
	if (++tfw_core()->nr_abandoned <= MAX_ABANDONED)
		return;
	close_to_others(fill);
	fill->surplus = true;
	tfw_task_wake(&fill->task);
}

/* An entry is immutable, so one whose length was unknown is made again. */
static void store_whole(struct tfw_fill *fill)
{
	struct tfw_entry *entry = fill->flight->entry, model;

	if (entry->length != U64_MAX && entry->length >= TFW_SMALL_BODY) {
		tfw_store_insert(entry, fill->subject.epoch);
		return;
	}
	model = *entry;
	model.length = entry->body->len;
	if (model.length < TFW_SMALL_BODY) {
		model.small = tfw_body_flat(entry->body);
		model.body = NULL;
	}
	entry = tfw_entry_copy(&model);
	if (entry)
		tfw_store_insert(entry, fill->subject.epoch);
	tfw_entry_put(entry);
}

/* Those who have begun to read a body that outgrew the cache get all of it. */
static void pace(struct tfw_fill *fill, struct tfw_body *body)
{
	u64 needed;

	close_to_others(fill);
	needed = tfw_flight_await_readers(fill->flight, &fill->task);
	if (needed == U64_MAX) {
		fail(fill, 502);
		return;
	}
	tfw_body_forget(body, needed);
	tfw_stream_want(&fill->fetch->origin,
			body->borrowed < MAX_LEAD ? TFW_STREAM_WINDOW : 0);
}

static void take_body(struct tfw_fill *fill)
{
	struct tfw_stream *origin = &fill->fetch->origin;
	struct tfw_body *body = fill->flight->entry->body;
	bool news = origin->body.len;

	if (tfw_body_append(body, &origin->body)) {
		fail(fill, 503);
	} else if (origin->events & TFW_STREAM_END) {
		if (!body->overflown)
			store_whole(fill);
		finish(fill, TFW_FLIGHT_WHOLE);
	} else if (origin->events & TFW_STREAM_FAILED) {
		fail(fill, origin->status);
	} else {
		if (news || fill->flight->state == TFW_FLIGHT_FETCHING)
			tfw_flight_announce(fill->flight, TFW_FLIGHT_STREAMING);
		if (body->overflown)
			pace(fill, body);
		else
			tfw_stream_want(origin, WINDOW);
	}
}

/* A fault of the origin's says nothing of the resource, or of what is stored. */
static void leave_unshared(struct tfw_fill *fill, bool fault)
{
	struct tfw_visit *leader = fill->leader;

	if (!fault) {
		if (fill->stale)
			tfw_store_remove(fill->stale);
		tfw_remember_pass(&fill->subject);
	}
	if (leader) {
		fill->fetch->origin.owner = leader->client->owner;
		fill->fetch->request = leader->client;
		*leader->fetch = fill->fetch;
		fill->fetch = NULL;
	}
	finish(fill, TFW_FLIGHT_UNSHARED);
}

/* The leader has its answer even where the renewed head may not be stored. */
static void renew(struct tfw_fill *fill)
{
	struct tfw_stream *origin = &fill->fetch->origin;
	struct tfw_flight *flight = fill->flight;
	struct tfw_entry model;

	if (tfw_entry_is_meant(fill->stale, &origin->head) &&
	    !tfw_entry_merge(fill->stale, &origin->head, &origin->arena)) {
		flight->stored = tfw_admit(&model, &fill->subject, fill->fetch);
		flight->entry = tfw_admit_entry(&model, &fill->subject, origin,
						fill->stale, fill->leader);
	}
	if (flight->entry && flight->stored)
		tfw_store_insert(flight->entry, fill->subject.epoch);
	tfw_store_remove(fill->stale);
	finish(fill, flight->entry ? TFW_FLIGHT_WHOLE : TFW_FLIGHT_UNSHARED);
}

static void admit(struct tfw_fill *fill)
{
	struct tfw_stream *origin = &fill->fetch->origin;
	struct tfw_flight *flight = fill->flight;
	struct tfw_entry model;

	if (tfw_admit(&model, &fill->subject, fill->fetch))
		flight->entry = tfw_admit_entry(&model, &fill->subject, origin, NULL,
						fill->leader);
	if (!flight->entry) {
		leave_unshared(fill, flight->status >= 500);
		return;
	}
	flight->stored = true;
	lose_leader(fill);
	if (!flight->entry->body) {
		tfw_store_insert(flight->entry, fill->subject.epoch);
		finish(fill, TFW_FLIGHT_WHOLE);
		return;
	}
	if (!(model.fresh.flags & TFW_FRESH_ARRIVED))
		close_to_others(fill);
	take_body(fill);
}

static void note_origin(struct tfw_fill *fill)
{
	if (fill->fetch->tried)
		fill->flight->origin = *fill->fetch->tried;
}

static void take_head(struct tfw_fill *fill)
{
	static const struct tfw_cache_control none;
	u16 status = fill->fetch->origin.head.status;

	note_origin(fill);
	fill->flight->status = status;
	if (status == 304 && fill->validates)
		renew(fill);
	else if (tfw_stands_in(fill->stale, &none, &fill->subject, status))
		leave_unshared(fill, true);
	else
		admit(fill);
}

static void run(struct tfw_task *task)
{
	struct tfw_fill *fill = container_of(task, struct tfw_fill, task);
	struct tfw_stream *origin = &fill->fetch->origin;

	if (fill->flight->entry) {
		take_body(fill);
		return;
	}
	if (fill->surplus && tfw_flight_await_readers(fill->flight, task) == U64_MAX) {
		fail(fill, 503);
		return;
	}
	switch (tfw_fetch_poll(fill->fetch)) {
	case TFW_FETCH_WAITING:
		break;
	case TFW_FETCH_INTERIM:
		if (fill->leader && tfw_stream_room(fill->leader->client, 0))
			tfw_stream_send_head(fill->leader->client, &origin->head,
					     NULL, false);
		tfw_fetch_next_head(fill->fetch);
		break;
	case TFW_FETCH_RESPONSE:
		take_head(fill);
		break;
	case TFW_FETCH_FAILED:
		note_origin(fill);
		fail(fill, origin->status);
	}
}

static struct tfw_fill *fill_new(const struct tfw_visit *visit)
{
	struct tfw_fill *fill = tfw_slab_alloc(&tfw_fill_slab);
	struct tfw_str *key;

	if (!fill)
		return NULL;
	memset(fill, 0, offsetof(struct tfw_fill, request));
	tfw_task_init(&fill->task, tfw_core(), run);
	tfw_stream_init(&fill->request, &fill->task, &fill->space);
	fill->subject = visit->subject;
	tfw_generation_hold(fill->subject.gen);
	key = &fill->subject.key.text;
	key->data = tfw_arena_dup(&fill->request.arena, key->data, key->len);
	fill->flight = tfw_flight_new();
	if (key->data && fill->flight) {
		fill->flight->tied = fill->subject.affinity.tag && fill->subject.affinity.strict;
		return fill;
	}
	tfw_fill_free(fill);
	return NULL;
}

static int add_validators(struct tfw_fill *fill)
{
	struct tfw_arena *arena = &fill->request.arena;
	struct tfw_msg *head = &fill->request.head, stored;
	const struct tfw_entry *stale = fill->stale;
	const struct tfw_field *modified;

	tfw_msg_init(&stored, NULL, 0);
	if (tfw_thaw(&stale->head, &stored, arena))
		return -ENOMEM;
	modified = tfw_msg_find(&stored, TFW_FIELD_LAST_MODIFIED);
	fill->validates = modified || stale->etag.len;
	if (stale->etag.len && tfw_msg_add(head, arena, TFW_FIELD_IF_NONE_MATCH,
					   TFW_STR("If-None-Match"), stale->etag))
		return -ENOMEM;
	return modified ? tfw_msg_add(head, arena, TFW_FIELD_IF_MODIFIED_SINCE,
				      TFW_STR("If-Modified-Since"),
				      tfw_field_value(modified)) : 0;
}

/* It asks for the whole response, whatever part of it the client wants. */
static int copy_request(struct tfw_fill *fill, const struct tfw_stream *client)
{
	struct tfw_stream *request = &fill->request;

	if (tfw_msg_copy_request(&request->head, &request->arena, &client->head))
		return -ENOMEM;
	request->peer = client->peer;
	request->events = TFW_STREAM_HEAD | TFW_STREAM_END;
	request->head.method = TFW_METHOD_GET;
	request->head.method_name = TFW_STR("GET");
	tfw_msg_drop(&request->head, TFW_CONDITIONS);
	return (fill->stale ? add_validators(fill) : 0) ?:
	       tfw_forward_request(request, &fill->subject.location->edits);
}

struct tfw_fill *tfw_fill_new(struct tfw_visit *visit, struct tfw_entry **pending)
{
	struct tfw_fill *fill = fill_new(visit);

	if (!fill)
		return NULL;
	fill->stale = visit->stale;
	if (fill->stale)
		refcount_inc(&fill->stale->refs);
	if (copy_request(fill, visit->client))
		goto err;
	if (pending) {
		struct tfw_entry model = {
			.key = fill->subject.key, .store = fill->subject.gen->store,
			.kind = TFW_ENTRY_PENDING, .flight = fill->flight,
			.vary = visit->vary, .variant = visit->variant,
		};

		fill->pending = tfw_entry_copy(&model);
		*pending = fill->pending;
		if (!fill->pending)
			goto err;
	}
	return fill;
err:
	tfw_fill_free(fill);
	return NULL;
}

static void set_leader(struct tfw_fill *fill, struct tfw_visit *leader)
{
	fill->leader = leader;
	leader->fill = fill;
	leader->leads = true;
	tfw_reader_join(&leader->reader, fill->flight, leader->client->owner);
}

void tfw_fill_start(struct tfw_fill *fill, struct tfw_visit *leader)
{
	const struct tfw_route route = {
		.location = fill->subject.location, .mark = fill->subject.mark,
		.affinity = fill->subject.affinity,
	};

	if (leader)
		set_leader(fill, leader);
	fill->fetch = tfw_fetch_start(&fill->task, &route, &fill->request);
	if (fill->fetch)
		tfw_task_wake(&fill->task);
	else
		fail(fill, 503);
}

bool tfw_fill_adopt(struct tfw_visit *leader)
{
	struct tfw_fill *fill = fill_new(leader);

	if (!fill)
		return false;
	set_leader(fill, leader);
	fill->fetch = *leader->fetch;
	*leader->fetch = NULL;
	fill->fetch->origin.owner = &fill->task;
	take_head(fill);
	return true;
}
