// SPDX-License-Identifier: GPL-2.0
#include "fw/path.h"
#include "fw/proxy/filter/edits.h"

static int join(struct tfw_str *joined, struct tfw_arena *arena,
		const struct tfw_str *parts, u32 nr)
{
	u32 i, len = 0;
	char *p;

	for (i = 0; i < nr; i++)
		len += parts[i].len;
	p = tfw_arena_alloc(arena, len);
	if (!p)
		return -ENOMEM;
	*joined = tfw_str(p, len);
	for (i = 0; i < nr; i++)
		p = tfw_str_put(p, parts[i]);
	return 0;
}

#define JOIN(joined, arena, ...)					\
	join(joined, arena, (struct tfw_str[]){ __VA_ARGS__ },		\
	     sizeof((struct tfw_str[]){ __VA_ARGS__ }) / sizeof(struct tfw_str))

static bool starts_with_one_of(struct tfw_str text, const char *bytes)
{
	return text.len && strchr(bytes, text.data[0]);
}

/* Whether some servers would end a segment here, though we do not. */
static bool may_end_segment(struct tfw_str rest)
{
	return starts_with_one_of(rest, "\\;") ||
	       tfw_str_iprefix(rest, TFW_STR("%2f")) ||
	       tfw_str_iprefix(rest, TFW_STR("%5c"));
}

/*
 * The origin gets the path that the rules have judged, so that must be one that
 * a second reading leaves alone: "%%32%65" has become "%2e" in the first.
 */
static int check_reading(struct tfw_str path, struct tfw_arena *arena)
{
	struct tfw_target again;

	if (tfw_target_normalise(&again, path, arena))
		return -ENOMEM;
	return again.ambiguous || again.path.len != path.len ? -EINVAL : 0;
}

int tfw_prefix_replace(const struct tfw_prefix_edit *prefix,
		       struct tfw_str *target, struct tfw_arena *arena)
{
	struct tfw_str from = prefix->from, rest;
	struct tfw_target seen;
	int err;

	if (target->data[0] != '/')
		return 0;
	if (tfw_target_normalise(&seen, *target, arena))
		return -ENOMEM;
	if (seen.ambiguous || seen.path.data != target->data) {
		err = check_reading(seen.path, arena);
		if (err)
			return err;
	}

	/* In any case of letters, since that is how its location was chosen. */
	if (seen.path.len >= from.len &&
	    tfw_str_case_eq(tfw_str(seen.path.data, from.len), from)) {
		rest = tfw_str_from(seen.path, from.len);
		if (!rest.len && !prefix->to.len)
			rest = TFW_STR("/");
		if (!rest.len || rest.data[0] == '/')
			return JOIN(target, arena, prefix->to, rest, seen.query);
		if (may_end_segment(rest))
			return -EINVAL;
	}
	return seen.ambiguous ? JOIN(target, arena, seen.path, seen.query) : 0;
}

/* The length of what comes before the host in @url, or 0 if it has none. */
static u32 host_offset(struct tfw_str url)
{
	if (tfw_str_iprefix(url, TFW_STR("http://")))
		return strlen("http://");
	if (tfw_str_iprefix(url, TFW_STR("https://")))
		return strlen("https://");
	return tfw_str_iprefix(url, TFW_STR("//")) ? strlen("//") : 0;
}

static int restore(struct tfw_str *url, const struct tfw_prefix_edit *prefix,
		   const struct tfw_stream *client, struct tfw_str theirs,
		   struct tfw_arena *arena)
{
	struct tfw_str scheme = tfw_str(url->data, host_offset(*url));
	struct tfw_str rest = tfw_str_from(*url, scheme.len);
	struct tfw_str host = tfw_str(rest.data, 0), path = prefix->from;

	for (; scheme.len && rest.len && !starts_with_one_of(rest, "/?#"); host.len++)
		rest = tfw_str_from(rest, 1);
	if (!scheme.len) {
		if (!starts_with_one_of(rest, "/"))
			return 0;
	} else if (!tfw_str_case_eq(host, client->head.authority)) {
		if (!tfw_str_case_eq(host, theirs))
			return 0;
		scheme = client->peer.secure ? TFW_STR("https://") : TFW_STR("http://");
		host = client->head.authority;
	}

	if (rest.len < prefix->to.len || memcmp(rest.data, prefix->to.data, prefix->to.len))
		return 0;
	rest = tfw_str_from(rest, prefix->to.len);
	if (rest.len && !starts_with_one_of(rest, "/?#"))
		return 0;
	if (!path.len && !starts_with_one_of(rest, "/"))
		path = TFW_STR("/");
	/* A browser would take "//x" or "/\x" for another host, and skips tabs. */
	else if (!path.len && starts_with_one_of(tfw_str_from(rest, 1), "/\\\t"))
		path = TFW_STR("/.");
	return JOIN(url, arena, scheme, host, path, rest);
}

int tfw_prefix_restore(const struct tfw_prefix_edit *prefix,
		       struct tfw_stream *origin, const struct tfw_stream *client,
		       struct tfw_str origins_authority)
{
	struct tfw_field *f;

	tfw_for_each_field(f, &origin->head) {
		struct tfw_str url = tfw_field_value(f);

		if (f->id != TFW_FIELD_LOCATION && f->id != TFW_FIELD_CONTENT_LOCATION)
			continue;
		if (restore(&url, prefix, client, origins_authority, &origin->arena))
			return -ENOMEM;
		tfw_field_set_value(f, url);
	}
	return 0;
}
