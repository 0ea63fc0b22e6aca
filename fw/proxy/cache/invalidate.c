// SPDX-License-Identifier: GPL-2.0
#include "fw/proxy/cache/internal.h"
#include "fw/proxy/rules.h"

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
