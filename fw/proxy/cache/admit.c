// SPDX-License-Identifier: GPL-2.0
#include "fw/proxy/cache/internal.h"
#include "fw/proxy/witness.h"

/* How long a key is remembered as one whose responses cannot be stored. */
#define PASS_MS		60000

static bool is_removed(const struct tfw_cache_policy *policy, struct tfw_str name)
{
	u32 i;

	for (i = 0; i < policy->removed_fields.nr; i++)
		if (tfw_str_ieq(name, policy->removed_fields.names[i]))
			return true;
	return false;
}

/* No one object may push much of the rest out. */
static u64 max_object(const struct tfw_subject *subject)
{
	return min_t(u64, tfw_conf_of(subject)->max_object,
		     READ_ONCE(subject->gen->store->budget) / 8);
}

static u64 length_of(const struct tfw_stream *origin)
{
	if (origin->events & TFW_STREAM_END)
		return origin->body.len;
	return origin->head.flags & TFW_MSG_LENGTH ? origin->head.content_length :
						     U64_MAX;
}

bool tfw_names_event_stream(const struct tfw_msg *msg, enum tfw_field_id id)
{
	const struct tfw_field *f = tfw_msg_find(msg, id);

	return f && tfw_str_iprefix(tfw_field_value(f), TFW_STR("text/event-stream"));
}

bool tfw_admit(struct tfw_entry *model, const struct tfw_subject *subject,
	       struct tfw_fetch *fetch)
{
	const struct tfw_cache_policy *policy = &subject->location->cache;
	const struct tfw_msg *request = &fetch->request->head;
	struct tfw_stream *origin = &fetch->origin;
	const struct tfw_msg *response = &origin->head;

	*model = (struct tfw_entry){
		.key = subject->key, .store = subject->gen->store,
		.length = length_of(origin),
	};
	if (!tfw_assess(&model->fresh, request, response, fetch->sent_at, policy,
			subject->ttl))
		return false;
	if (request->method == TFW_METHOD_POST && model->fresh.flags & TFW_FRESH_GUESSED)
		return tfw_not_stored("it answers a POST, and states no lifetime");
	if (tfw_names_event_stream(response, TFW_FIELD_CONTENT_TYPE))
		return tfw_not_stored("it is an event stream");
	/* A redirect or an error may well be about the parameters left out. */
	if (subject->filtered && (response->status >= 300 || subject->by_query))
		return tfw_not_stored("it may depend on what cache_key_ignore_query leaves out");
	if (response->present & TFW_HAS(SET_COOKIE) &&
	    !is_removed(policy, TFW_STR("set-cookie")))
		return tfw_not_stored("it sets a cookie, and cache_resp_hdr_del does not remove that");
	if (model->length != U64_MAX && model->length > max_object(subject))
		return tfw_not_stored("it is too large");
	if (tfw_vary(&model->vary, &origin->arena, response) ||
	    tfw_variant(&model->variant, &origin->arena, model->vary, request))
		return tfw_not_stored("no key can be made of what it varies by");
	tfw_tell(stored, &model->fresh);
	return true;
}

static int give_to_leader(struct tfw_visit *leader, const struct tfw_field *f)
{
	struct tfw_arena *arena = &leader->client->arena;

	if (!leader->own_fields) {
		leader->own_fields = tfw_arena_alloc(arena, sizeof(struct tfw_msg));
		if (!leader->own_fields)
			return -ENOMEM;
		tfw_msg_init(leader->own_fields, NULL, 0);
	}
	return tfw_msg_add_copy(leader->own_fields, arena, f);
}

static int join_tags(struct tfw_str *tags, const struct tfw_msg *response,
		     struct tfw_arena *arena)
{
	const u64 id = TFW_FIELD_SURROGATE_KEY;
	char *p = tfw_arena_alloc(arena, tfw_msg_values_len(response, id));
	const struct tfw_field *f;

	if (!p)
		return -ENOMEM;
	*tags = tfw_str(p, 0);
	tfw_for_each_field(f, response) {
		if (f->id != id || f->flags & TFW_FIELD_DROPPED)
			continue;
		memcpy(p + tags->len, f->value, f->value_len);
		tags->len += f->value_len;
		p[tags->len++] = ' ';
	}
	return 0;
}

/* Makes @stored, a copy of a head, into what every later client may see. */
static int strip(struct tfw_msg *stored, const struct tfw_cache_policy *policy,
		 struct tfw_visit *leader)
{
	struct tfw_field *f;

	tfw_msg_drop(stored, TFW_HAS(AGE) | TFW_HAS(SURROGATE_KEY));
	tfw_for_each_field(f, stored) {
		if (f->flags & TFW_FIELD_DROPPED ||
		    (f->id != TFW_FIELD_SET_COOKIE && !is_removed(policy, tfw_field_name(f))))
			continue;
		if (leader && give_to_leader(leader, f))
			return -ENOMEM;
		f->flags |= TFW_FIELD_DROPPED;
	}
	return 0;
}

struct tfw_entry *tfw_admit_entry(struct tfw_entry *model,
				  const struct tfw_subject *subject,
				  struct tfw_stream *origin,
				  const struct tfw_entry *stale,
				  struct tfw_visit *leader)
{
	struct tfw_msg stored = origin->head;
	struct tfw_entry *entry;

	stored.fields = tfw_arena_dup(&origin->arena, stored.fields,
				      stored.nr_fields * sizeof(*stored.fields));
	if (!stored.fields ||
	    (stored.present & TFW_HAS(SURROGATE_KEY) &&
	     join_tags(&model->tags, &stored, &origin->arena)) ||
	    strip(&stored, &subject->location->cache, leader))
		return NULL;

	if (stale) {
		model->length = stale->length;
		model->small = stale->small;
		model->body = stale->body;
		return tfw_entry_make(model, &stored, NULL);
	}
	if (origin->events & TFW_STREAM_END && model->length < TFW_SMALL_BODY)
		return tfw_entry_make(model, &stored, &origin->body);

	model->body = tfw_body_new(model->store, model->length, max_object(subject));
	if (!model->body)
		return NULL;
	entry = tfw_entry_make(model, &stored, NULL);
	tfw_body_put(model->body);
	return entry;
}

void tfw_remember_pass(const struct tfw_subject *subject)
{
	struct tfw_entry model = {
		.key = subject->key, .store = subject->gen->store,
		.kind = TFW_ENTRY_PASS, .present = subject->credentials,
		.fresh.born = tfw_core()->now, .fresh.expires = tfw_core()->now + PASS_MS,
	};
	struct tfw_entry *entry = tfw_entry_copy(&model);

	if (entry)
		tfw_store_insert(entry, subject->epoch);
	tfw_entry_put(entry);
}
