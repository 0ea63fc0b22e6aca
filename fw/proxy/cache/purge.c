// SPDX-License-Identifier: GPL-2.0
#include "fw/proxy/cache/internal.h"
#include "fw/proxy/cache/recall.h"
#include "fw/proxy/filter/refusal.h"
#include "fw/proxy/reply.h"
#include "fw/proxy/rules.h"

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

/* Makes @url, a copy of the request, name a reference on the same host. */
static bool resolve(struct tfw_msg *url, struct tfw_str ref, struct tfw_arena *arena)
{
	const char *hash = memchr(ref.data, '#', ref.len);
	struct tfw_str base = url->target;
	const char *query = memchr(base.data, '?', base.len);
	u32 skip = 0;
	char *text;

	if (hash)
		ref.len = hash - ref.data;
	if (tfw_str_iprefix(ref, TFW_STR("http://")))
		skip = strlen("http://");
	else if (tfw_str_iprefix(ref, TFW_STR("https://")))
		skip = strlen("https://");
	else if (tfw_str_iprefix(ref, TFW_STR("//")))
		skip = strlen("//");
	if (skip) {
		struct tfw_str host = tfw_str(ref.data + skip, 0);

		while (skip + host.len < ref.len && host.data[host.len] != '/')
			host.len++;
		if (!tfw_str_case_eq(host, url->authority))
			return false;
		skip += host.len;
		ref = skip < ref.len ? tfw_str(ref.data + skip, ref.len - skip) : TFW_STR("/");
	}
	if (!ref.len)
		return true;
	if (ref.data[0] == '/') {
		url->target = ref;
		return true;
	}

	if (query)
		base.len = query - base.data;
	while (ref.data[0] != '?' && base.len && base.data[base.len - 1] != '/')
		base.len--;
	text = tfw_arena_alloc(arena, base.len + ref.len);
	if (text)
		url->target = tfw_str(text, tfw_str_put(tfw_str_put(text, base), ref) - text);
	return text;
}

static bool named_url(struct tfw_msg *url, struct tfw_stream *client,
		      const struct tfw_msg *response, enum tfw_field_id id)
{
	const struct tfw_field *f = tfw_msg_find(response, id);

	*url = client->head;
	return f && resolve(url, tfw_field_value(f), &client->arena);
}

bool tfw_names_own_url(struct tfw_visit *visit, const struct tfw_msg *response,
		       enum tfw_field_id id)
{
	struct tfw_msg url;

	return named_url(&url, visit->client, response, id) &&
	       tfw_str_eq(url.target, visit->client->head.target);
}

static void invalidate_at(struct tfw_visit *visit, const struct tfw_msg *url,
			  const struct tfw_location *location)
{
	struct tfw_subject subject = { .gen = visit->subject.gen, .location = location };

	if (location && !tfw_subject_key(&subject, url, visit->client))
		tfw_store_purge(subject.gen->store, &subject.key, false);
}

/* The key has the vhost of a GET, and the parameters that its location keeps. */
static const struct tfw_location *locate_get(struct tfw_visit *visit,
					     struct tfw_msg *url)
{
	url->method = TFW_METHOD_GET;
	url->method_name = TFW_STR("GET");
	return tfw_locate(visit->subject.gen->config, url, visit->client);
}

/* RFC 9111, section 4.4 */
void tfw_invalidate(struct tfw_visit *visit, const struct tfw_msg *response)
{
	struct tfw_stream *client = visit->client;
	struct tfw_msg url = client->head;
	const struct tfw_location *location = locate_get(visit, &url);

	invalidate_at(visit, &url, visit->subject.location);
	if (location != visit->subject.location)
		invalidate_at(visit, &url, location);
	if (named_url(&url, client, response, TFW_FIELD_LOCATION))
		invalidate_at(visit, &url, locate_get(visit, &url));
	if (named_url(&url, client, response, TFW_FIELD_CONTENT_LOCATION))
		invalidate_at(visit, &url, locate_get(visit, &url));
}
