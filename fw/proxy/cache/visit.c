// SPDX-License-Identifier: GPL-2.0
#include "fw/proxy/cache/internal.h"
#include "fw/proxy/reply.h"
#include "fw/proxy/witness.h"
#include "lib/text.h"

/* A request that has met others' fetches this often in vain goes on alone. */
#define MAX_ROUNDS	3
#define STATUS_MAX	80

#define BYPASSING	(TFW_HAS(IF_MATCH) | TFW_HAS(IF_UNMODIFIED_SINCE) | \
			 TFW_HAS(METHOD_OVERRIDE))
#define CREDENTIALS	(TFW_HAS(AUTHORIZATION) | TFW_HAS(COOKIE))

/* What the table has for a request. Good while RCU or the lock is held. */
struct found {
	struct tfw_entry *object, *pending, *pass;
	u32 nr_pending;
};

static enum tfw_cache_result look_up(struct tfw_visit *visit);

static struct tfw_store *store_of(const struct tfw_visit *visit)
{
	return visit->subject.gen->store;
}

static const struct tfw_cache_policy *policy_of(const struct tfw_visit *visit)
{
	return &visit->subject.location->cache;
}

static void note_outcome(struct tfw_visit *visit, enum tfw_cache_outcome outcome)
{
	visit->request->account.cache = outcome;
}

/* The visit keeps the last Vary that it met, and its own variant under that. */
static noinline bool is_my_variant(struct tfw_visit *visit,
				   const struct tfw_entry *entry)
{
	struct tfw_stream *client = visit->client;

	if (!tfw_str_eq(visit->vary, entry->vary)) {
		char *vary = tfw_arena_dup(&client->arena, entry->vary.data,
					   entry->vary.len);

		visit->vary = tfw_str(vary, entry->vary.len);
		if (!vary || tfw_variant(&visit->variant, &client->arena, entry->vary,
					 &client->head)) {
			visit->vary = TFW_STR("");
			visit->rounds = MAX_ROUNDS;
			return false;
		}
	}
	return tfw_str_eq(visit->variant, entry->variant);
}

static bool suits(struct tfw_visit *visit, const struct tfw_entry *entry)
{
	return !entry->vary.len || is_my_variant(visit, entry);
}

static __always_inline void find(struct tfw_visit *visit, struct found *found,
				 bool fresh_will_do)
{
	const struct tfw_key *key = &visit->subject.key;
	s64 now = tfw_core()->now;
	struct tfw_entry *entry;

	*found = (struct found){};
	tfw_for_each_in_bucket(entry, store_of(visit), key->hash) {
		if (!tfw_entry_has_key(entry, key))
			continue;
		if (likely(entry->kind == TFW_ENTRY_OBJECT)) {
			if (found->object || !suits(visit, entry))
				continue;
			found->object = entry;
			if (fresh_will_do && tfw_fresh_now(&entry->fresh) < entry->fresh.expires)
				return;
		} else if (entry->kind == TFW_ENTRY_PASS) {
			if (!found->pass && now < entry->fresh.expires &&
			    tfw_pass_covers(entry, visit->client->head.present))
				found->pass = entry;
		} else {
			/* One that knows of no Vary may be for another variant. */
			found->nr_pending++;
			if ((entry->vary.len || !visit->vary.len) && suits(visit, entry))
				found->pending = entry;
		}
	}
}

/* Cache-Status (RFC 9211) for a request that went on to an origin. */
static struct tfw_str describe(struct tfw_visit *visit, u16 status,
			       const char *more)
{
	char *text = tfw_arena_alloc(&visit->client->arena, STATUS_MAX), *p;
	char digits[TFW_NUMBER_MAX];

	if (!text)
		return TFW_STR("tempesta");
	p = tfw_str_put(text, TFW_STR("tempesta; fwd="));
	p = tfw_str_put(p, tfw_text(visit->forwarded));
	if (status) {
		p = tfw_str_put(p, TFW_STR("; fwd-status="));
		p = tfw_str_put(p, tfw_str_number(digits + sizeof(digits), status, 10));
	}
	return tfw_str(text, tfw_str_put(p, tfw_text(more)) - text);
}

static enum tfw_cache_result serve_held(struct tfw_visit *visit,
					struct tfw_entry *entry,
					struct tfw_str status)
{
	refcount_inc(&entry->refs);
	visit->entry = entry;
	if (tfw_serve(visit, entry, status) == TFW_CACHE_DONE)
		return TFW_CACHE_DONE;
	return tfw_serve_body(visit);
}

static enum tfw_cache_result answer(struct tfw_visit *visit, u16 status)
{
	tfw_reply(visit->request, status);
	return TFW_CACHE_DONE;
}

static enum tfw_cache_result relay(struct tfw_visit *visit)
{
	struct tfw_stream *origin = &(*visit->fetch)->origin;

	if (visit->bodiless) {
		origin->head.flags = TFW_MSG_LENGTH;
		origin->head.content_length = 0;
	}
	if (visit->forwarded &&
	    tfw_msg_add(&origin->head, &origin->arena, TFW_FIELD_OTHER,
			TFW_STR("Cache-Status"), describe(visit, 0, "")))
		return answer(visit, 503);
	return TFW_CACHE_RELAY;
}

/* Without others: by a fill if there is something to validate, else plainly. */
static enum tfw_cache_result go_alone(struct tfw_visit *visit)
{
	struct tfw_fill *fill = visit->stale ? tfw_fill_new(visit, NULL) : NULL;

	if (!fill) {
		visit->may_store = visit->client->head.method == TFW_METHOD_GET;
		return TFW_CACHE_FETCH;
	}
	visit->state = TFW_VISIT_WAITING;
	tfw_fill_start(fill, visit);
	return TFW_CACHE_WAIT;
}

/*
 * Joins the fetch that is under way, or starts one that others can join. Returns
 * -EAGAIN if the table has changed since it was last read, or -ENOMEM.
 */
static int collapse(struct tfw_visit *visit, bool saw_pending, bool background)
{
	struct tfw_store *store = store_of(visit);
	struct tfw_entry *pending = NULL;
	struct tfw_fill *fill = NULL;
	struct found found;
	int err = 0;

	if (!saw_pending) {
		fill = tfw_fill_new(visit, &pending);
		if (!fill)
			return -ENOMEM;
	}
	spin_lock(&store->lock);
	tfw_core()->atomic++;
	find(visit, &found, false);
	tfw_core()->atomic--;
	if (found.object != visit->stale || found.pass ||
	    tfw_store_epoch(store, &visit->subject.key) != visit->subject.epoch ||
	    (found.pending ? background : !fill))
		err = -EAGAIN;
	else if (found.pending)
		tfw_reader_join(&visit->reader, found.pending->flight, visit->client->owner);
	else
		tfw_store_link_pending(store, pending);
	spin_unlock(&store->lock);

	if (!err && !found.pending)
		tfw_fill_start(fill, background ? NULL : visit);
	else if (fill)
		tfw_fill_free(fill);
	return err;
}

static void drop_stale(struct tfw_visit *visit)
{
	tfw_entry_put(visit->stale);
	visit->stale = NULL;
}

static void drop_fetch(struct tfw_visit *visit)
{
	if (*visit->fetch)
		tfw_fetch_free(*visit->fetch);
	*visit->fetch = NULL;
}

static enum tfw_cache_result without_response(struct tfw_visit *visit,
					      const struct tfw_flight *flight,
					      bool failed)
{
	u16 status = failed ? flight->failure : flight->status;
	const struct tfw_msg *request = &visit->client->head;
	bool hopeless = failed && (visit->leads || !flight->tied);

	tfw_reader_leave(&visit->reader);
	visit->own_fields = NULL;
	if (tfw_stands_in(visit->stale, &visit->cc, &visit->subject, status)) {
		drop_fetch(visit);
		note_outcome(visit, TFW_OUTCOME_STALE);
		tfw_stat_inc(CLIENT_FROM_CACHE);
		return serve_held(visit, visit->stale,
				  describe(visit, failed ? 0 : status, "; detail=stale"));
	}
	if (hopeless)
		return answer(visit, status);

	/* The fill asked for the whole, which may be far more than is wanted. */
	if (*visit->fetch && status == 200 && !visit->may_store &&
	    request->present & TFW_HAS(RANGE))
		drop_fetch(visit);
	if (*visit->fetch)
		return relay(visit);
	drop_stale(visit);
	return go_alone(visit);
}

/* Whether another's response answers this request too. */
static bool may_follow(const struct tfw_visit *visit, const struct tfw_flight *flight)
{
	const struct tfw_freshness *fresh = &flight->entry->fresh;

	return flight->stored && fresh->flags & TFW_FRESH_ARRIVED &&
	       tfw_may_share(fresh, &visit->client->head, policy_of(visit)) &&
	       (visit->waited || tfw_use(fresh, &visit->cc) <= TFW_USE_AND_REFRESH);
}

/* The other's request may be a long poll, whose answer this one would wait for in vain. */
static enum tfw_cache_result await_head(struct tfw_visit *visit)
{
	struct tfw_task *task = visit->client->owner;
	u32 timeout = tfw_conf_of(&visit->subject)->lock_timeout;
	u64 now = tfw_core()->now;

	if (!visit->leads && !visit->waited) {
		tfw_task_set_deadline(task, tfw_deadline(now, timeout));
	} else if (!visit->leads && now >= task->deadline) {
		tfw_reader_leave(&visit->reader);
		return go_alone(visit);
	}
	visit->waited = true;
	return TFW_CACHE_WAIT;
}

static enum tfw_cache_result await_flight(struct tfw_visit *visit)
{
	struct tfw_flight *flight = visit->reader.flight;
	enum tfw_flight_state state = tfw_flight_state(flight);
	const char *more = "; collapsed";

	if (state == TFW_FLIGHT_FETCHING)
		return await_head(visit);
	visit->request->account.origin = flight->origin;
	if (state == TFW_FLIGHT_FAILED || state == TFW_FLIGHT_UNSHARED)
		return without_response(visit, flight, state == TFW_FLIGHT_FAILED);

	if (!visit->leads && !may_follow(visit, flight)) {
		tfw_reader_leave(&visit->reader);
		return go_alone(visit);
	}
	if (!visit->leads && !suits(visit, flight->entry)) {
		tfw_reader_leave(&visit->reader);
		visit->waited = false;
		return look_up(visit);
	}
	if (visit->leads)
		more = flight->stored ? "; stored" : "";
	else
		tfw_entry_touch(flight->entry);
	if (!visit->leads || flight->status == 304) {
		note_outcome(visit, visit->leads ? TFW_OUTCOME_REVALIDATED : TFW_OUTCOME_HIT);
		tfw_stat_inc(CLIENT_FROM_CACHE);
	}
	return serve_held(visit, flight->entry,
			  describe(visit, visit->stale ? flight->status : 0, more));
}

/* What a look at the table came to, besides an answer. */
struct sight {
	bool refresh;		/* the answer is stale, and nobody renews it yet */
	bool pending;
	bool alone;
};

/* Under RCU. Returns whether it answered, which may take tfw_serve_body() too. */
static __always_inline bool try_object(struct tfw_visit *visit,
				       const struct found *found,
				       struct sight *sight)
{
	struct tfw_entry *entry = found->object;
	enum tfw_use use = TFW_USE_STALE;

	if (unlikely(!tfw_may_share(&entry->fresh, &visit->client->head, policy_of(visit)))) {
		visit->forwarded = "request";
		visit->remembered = true;
		sight->alone = true;
		return false;
	}
	if (likely(!READ_ONCE(entry->purged)))
		use = tfw_use(&entry->fresh, &visit->cc);
	tfw_entry_touch(entry);
	if (unlikely(use > TFW_USE_AND_REFRESH)) {
		visit->forwarded = use == TFW_USE_STALE ? "stale" : "request";
		visit->stale = tfw_entry_get(entry) ? entry : NULL;
		sight->alone = !(entry->fresh.flags & TFW_FRESH_ARRIVED);
		return false;
	}

	if (entry->body) {
		if (!tfw_entry_get(entry))
			return false;
		visit->entry = entry;
	}
	if (unlikely(use == TFW_USE_AND_REFRESH) && !found->pending &&
	    !(visit->cc.present & TFW_CC(NO_STORE)) && tfw_entry_get(entry)) {
		visit->stale = entry;
		sight->refresh = true;
	}
	note_outcome(visit, use == TFW_USE_AS_IT_IS ? TFW_OUTCOME_HIT : TFW_OUTCOME_STALE);
	tfw_serve(visit, entry, use == TFW_USE_AS_IT_IS ? TFW_STR("tempesta; hit") :
		  TFW_STR("tempesta; hit; detail=stale"));
	return true;
}

static void note_miss(struct tfw_visit *visit, const struct found *found,
		      struct sight *sight)
{
	if (!visit->forwarded)
		visit->forwarded = visit->vary.len ? "vary-miss" : "uri-miss";
	sight->pending = found->pending;
	if (found->pass || (!found->pending && found->nr_pending >= TFW_MAX_VARIANTS) ||
	    visit->cc.present & TFW_CC(NO_CACHE))
		sight->alone = true;
	/* A pass that is still in use is renewed once half of its time is up. */
	if (found->pass && 2 * tfw_core()->now <
			   found->pass->fresh.born + found->pass->fresh.expires)
		visit->remembered = true;
}

static void prepare_fetch(struct tfw_visit *visit)
{
	struct tfw_subject *subject = &visit->subject;

	subject->epoch = tfw_store_epoch(store_of(visit), &subject->key);
	subject->credentials = visit->client->head.present & CREDENTIALS;
}

static noinline enum tfw_cache_result miss(struct tfw_visit *visit,
					   const struct sight *sight)
{
	int err;

	if (visit->cc.present & TFW_CC(ONLY_IF_CACHED))
		return answer(visit, 504);
	if (visit->cc.present & TFW_CC(NO_STORE)) {
		tfw_tell(not_stored, "the request says no-store");
		return TFW_CACHE_FETCH;
	}
	prepare_fetch(visit);
	if (sight->alone || visit->rounds++ >= MAX_ROUNDS ||
	    tfw_names_event_stream(&visit->client->head, TFW_FIELD_ACCEPT))
		return go_alone(visit);

	err = collapse(visit, sight->pending, false);
	if (err == -EAGAIN)
		return look_up(visit);
	if (err)
		return go_alone(visit);
	visit->state = TFW_VISIT_WAITING;
	return await_flight(visit);
}

/* It calls itself again through miss(), at most MAX_ROUNDS times. */
static enum tfw_cache_result look_up(struct tfw_visit *visit)
{
	bool first = !visit->forwarded, hit;
	struct sight sight = {};
	struct found found;

	if (unlikely(visit->stale))
		drop_stale(visit);
	visit->state = TFW_VISIT_IDLE;
	rcu_read_lock();
	tfw_core()->atomic++;
	find(visit, &found, true);
	hit = found.object && try_object(visit, &found, &sight);
	if (!hit) {
		find(visit, &found, false);
		note_miss(visit, &found, &sight);
	}
	tfw_core()->atomic--;
	rcu_read_unlock();

	if (unlikely(!hit)) {
		note_outcome(visit, TFW_OUTCOME_MISS);
		tfw_stat_add(CACHE_MISSES, first);
		return miss(visit, &sight);
	}
	tfw_stat_add(CACHE_HITS, first);
	tfw_stat_inc(CLIENT_FROM_CACHE);
	if (unlikely(sight.refresh)) {
		prepare_fetch(visit);
		collapse(visit, false, true);
	}
	return visit->state == TFW_VISIT_SENDING ? tfw_serve_body(visit) : TFW_CACHE_DONE;
}

static enum tfw_cache_result forward(struct tfw_visit *visit, const char *why)
{
	note_outcome(visit, TFW_OUTCOME_BYPASS);
	visit->forwarded = why;
	return TFW_CACHE_FETCH;
}

static __always_inline enum tfw_cache_result bypass(struct tfw_visit *visit, const char *because)
{
	tfw_tell(cache_bypassed, because);
	return forward(visit, "bypass");
}

enum tfw_cache_result tfw_cache_request(struct tfw_visit *visit)
{
	const struct tfw_route *route = &visit->request->route;
	struct tfw_subject *subject = &visit->subject;
	struct tfw_stream *client = visit->client;
	const struct tfw_msg *request = &client->head;
	bool listed = tfw_conf_of(subject)->methods & BIT(request->method);

	tfw_tell(cache, route);
	subject->location = route->location;
	subject->by_query = route->by_query;
	subject->ttl = route->ttl;
	subject->mark = route->mark;
	subject->affinity = route->affinity;
	if (unlikely(request->method == TFW_METHOD_PURGE)) {
		enum tfw_cache_result result = tfw_purge(visit);

		if (result != TFW_CACHE_FETCH)
			return result;
		listed = true;
	}
	if (!subject->gen->store)
		return TFW_CACHE_FETCH;
	if (!route->cacheable)
		return forward(visit, "bypass");
	if (!listed) {
		tfw_tell(cache_bypassed, "its method is not in cache_methods");
		return forward(visit, "method");
	}
	if (unlikely(request->present & BYPASSING || request->flags & TFW_MSG_OFFERS))
		return bypass(visit, "it has If-Match, If-Unmodified-Since, Upgrade or a method override");
	if (tfw_subject_key(subject, request, client))
		return bypass(visit, "no key can be made of its URL");
	/* The origin must see the host as the key has it, in lower case. */
	client->head.authority.data = subject->key.text.data +
				      subject->location->vhost->name.len + 1;
	if (unlikely(request->present & (TFW_HAS(CACHE_CONTROL) | TFW_HAS(PRAGMA))))
		tfw_cache_control_of_request(&visit->cc, request);

	if (unlikely(request->method == TFW_METHOD_POST)) {
		visit->may_store = !(visit->cc.present & TFW_CC(NO_STORE));
		visit->remembered = true;
		return forward(visit, "method");
	}
	/* A body could change the answer, and is no part of the key. */
	if (unlikely(!(client->events & TFW_STREAM_END) || client->body.len ||
		     client->trailers))
		return bypass(visit, "it has a body");
	return look_up(visit);
}

enum tfw_cache_result tfw_cache_resume(struct tfw_visit *visit)
{
	if (visit->state == TFW_VISIT_SENDING)
		return tfw_serve_body(visit);
	if (visit->state == TFW_VISIT_WAITING)
		return await_flight(visit);
	return tfw_purge_resume(visit);
}

/* And not of the request's range or conditions, or of the origin's health. */
static bool tells_of_resource(u16 status)
{
	return status < 500 && status != 206 && status != 304 && status != 416;
}

enum tfw_cache_result tfw_cache_response(struct tfw_visit *visit)
{
	const struct tfw_msg *request = &visit->client->head;
	struct tfw_fetch *fetch = *visit->fetch;
	const struct tfw_msg *response = &fetch->origin.head;
	struct tfw_entry model __tfw_uninitialized;

	if (store_of(visit) && !tfw_msg_safe(request) && response->status < 400) {
		tfw_invalidate(visit, response);
		visit->may_store = visit->may_store && response->status == 200 &&
				   tfw_names_own_url(visit, response, TFW_FIELD_CONTENT_LOCATION);
		visit->subject.epoch = tfw_store_epoch(store_of(visit), &visit->subject.key);
	} else if (!tfw_msg_safe(request)) {
		visit->may_store = false;
	}
	if (!visit->may_store || !fetch->end_sent)
		return relay(visit);

	if (tfw_admit(&model, &visit->subject, fetch) && tfw_fill_adopt(visit)) {
		visit->state = TFW_VISIT_WAITING;
		return await_flight(visit);
	}
	if (!visit->remembered && tells_of_resource(response->status))
		tfw_remember_pass(&visit->subject);
	return relay(visit);
}

void __tfw_cache_leave(struct tfw_visit *visit)
{
	tfw_reader_leave(&visit->reader);
	if (visit->fill)
		tfw_fill_abandon(visit->fill);
	tfw_entry_put(visit->entry);
	tfw_entry_put(visit->stale);
}
