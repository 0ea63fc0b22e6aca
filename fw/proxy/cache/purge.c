// SPDX-License-Identifier: GPL-2.0
#include "fw/proxy/cache/internal.h"
#include "fw/proxy/cache/recall.h"
#include "fw/proxy/filter/refusal.h"
#include "fw/proxy/reply.h"

static const struct tfw_visit *visit_of(const struct tfw_wide_purge *purge)
{
	return container_of(purge, struct tfw_visit, purge);
}

static bool matches_all(const struct tfw_wide_purge *purge,
			const struct tfw_entry *entry)
{
	return true;
}

static bool starts_with(struct tfw_str text, struct tfw_str prefix)
{
	return text.len >= prefix.len && !memcmp(text.data, prefix.data, prefix.len);
}

static bool matches_prefix(const struct tfw_wide_purge *purge,
			   const struct tfw_entry *entry)
{
	return starts_with(entry->key.text, visit_of(purge)->subject.key.text);
}

static bool next_tag(struct tfw_str *list, struct tfw_str *tag)
{
	const char *p = list->data, *end = p + list->len;

	while (p < end && tfw_is_blank(*p))
		p++;
	for (tag->data = p; p < end && !tfw_is_blank(*p);)
		p++;
	tag->len = p - tag->data;
	*list = tfw_str(p, end - p);
	return tag->len;
}

bool tfw_has_any_tag(struct tfw_str stored, struct tfw_str wanted)
{
	struct tfw_str list, a, b;

	while (next_tag(&stored, &a))
		for (list = wanted; next_tag(&list, &b);)
			if (tfw_str_eq(a, b))
				return true;
	return false;
}

static bool matches_tag(const struct tfw_wide_purge *purge,
			const struct tfw_entry *entry)
{
	const struct tfw_visit *visit = visit_of(purge);
	u32 vhost_len = visit->subject.location->vhost->name.len + 1;
	const struct tfw_field *f;

	if (!entry->tags.len ||
	    !starts_with(entry->key.text, tfw_str(visit->subject.key.text.data, vhost_len)))
		return false;
	tfw_for_each_field(f, &visit->client->head)
		if (f->id == TFW_FIELD_SURROGATE_KEY &&
		    tfw_has_any_tag(entry->tags, tfw_field_value(f)))
			return true;
	return false;
}

static enum tfw_cache_result answer(struct tfw_visit *visit, u16 status)
{
	tfw_reply(visit->request, status);
	return TFW_CACHE_DONE;
}

static enum tfw_cache_result refuse(struct tfw_visit *visit, const char *cause)
{
	tfw_refuse_request(visit->request, &(struct tfw_refusal){
		.reason = TFW_REASON_PURGE, .status = 403, .cause = cause,
		.value = visit->client->head.target });
	return TFW_CACHE_DONE;
}

enum tfw_cache_result tfw_purge_resume(struct tfw_visit *visit)
{
	if (tfw_store_purge_wide(visit->subject.gen->store, &visit->purge))
		return answer(visit, 200);
	visit->state = TFW_VISIT_PURGING;
	tfw_task_yield(visit->client->owner);
	return TFW_CACHE_WAIT;
}

static enum tfw_cache_result fetch_again(struct tfw_visit *visit)
{
	struct tfw_msg *request = &visit->client->head;

	request->method = TFW_METHOD_GET;
	request->method_name = TFW_STR("GET");
	tfw_msg_drop(request, TFW_CONDITIONS | TFW_HAS(X_TEMPESTA_CACHE));
	visit->bodiless = true;
	return TFW_CACHE_FETCH;
}

enum tfw_cache_result tfw_purge(struct tfw_visit *visit)
{
	const struct tfw_cache_conf *conf = tfw_conf_of(&visit->subject);
	struct tfw_store *store = visit->subject.gen->store;
	struct tfw_stream *client = visit->client;
	const struct tfw_field *f = tfw_msg_find(&client->head, TFW_FIELD_X_TEMPESTA_CACHE);
	struct tfw_str how = f ? tfw_field_value(f) : TFW_STR("");
	bool get = tfw_str_ieq(how, TFW_STR("get"));
	struct tfw_wide_purge *purge = &visit->purge;
	int err;

	if (!conf->purge)
		return refuse(visit, "cache_purge is off");
	if (!tfw_addr_set_has(&conf->purge_acl, &client->peer.remote))
		return refuse(visit, "the client is not listed");
	purge->softly = conf->purge == TFW_PURGE_INVALIDATE;
	if (tfw_str_ieq(how, TFW_STR("flush"))) {
		purge->matches = matches_all;
		purge->softly = false;
	} else if (tfw_str_ieq(how, TFW_STR("prefix"))) {
		purge->matches = matches_prefix;
	} else if (f ? !get : tfw_msg_values_len(&client->head, TFW_FIELD_SURROGATE_KEY) >
			      TFW_PURGE_TAGS_MAX) {
		return answer(visit, 400);
	} else if (!f && client->head.present & TFW_HAS(SURROGATE_KEY)) {
		purge->matches = matches_tag;
	}

	/* A key that is too long is not stored. */
	err = store ? tfw_subject_key(&visit->subject, &client->head, client) : -E2BIG;
	if (err == -ENOMEM)
		return answer(visit, 503);
	if (!err && purge->matches)
		return tfw_purge_resume(visit);
	if (!err)
		tfw_store_purge(store, &visit->subject.key, purge->softly);
	return get ? fetch_again(visit) : answer(visit, 200);
}
