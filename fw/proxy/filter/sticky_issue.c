// SPDX-License-Identifier: GPL-2.0
#include "fw/field.h"
#include "fw/frozen.h"
#include "fw/proxy/filter/sticky.h"

/* A shared cache that knows one of these obeys it in place of Cache-Control. */
static bool is_for_shared_caches(const struct tfw_field *f)
{
	return f->id == TFW_FIELD_CDN_CACHE_CONTROL ||
	       tfw_str_ieq(tfw_field_name(f), TFW_STR("surrogate-control"));
}

static bool is_about_sharing(struct tfw_str directive)
{
	return tfw_str_ieq(directive, TFW_STR("public")) ||
	       tfw_str_iprefix(directive, TFW_STR("private")) ||
	       tfw_str_iprefix(directive, TFW_STR("s-maxage"));
}

static char *keep_directives(char *to, struct tfw_str list)
{
	struct tfw_str directive;

	while (tfw_list_next(&list, &directive))
		if (!is_about_sharing(directive))
			to = tfw_str_put(tfw_str_put(to, TFW_STR(", ")), directive);
	return to;
}

/* "private" comes first, where no open quote of the origin's can swallow it. */
static int make_private(struct tfw_msg *head, struct tfw_arena *arena)
{
	/* A directive and its comma take two bytes or more, and gain a blank. */
	u32 room = sizeof("private") + 2 * tfw_msg_values_len(head, TFW_FIELD_CACHE_CONTROL);
	char *text = tfw_arena_alloc(arena, room), *end;
	struct tfw_field *f;

	if (!text)
		return -ENOMEM;
	end = tfw_str_put(text, TFW_STR("private"));
	tfw_for_each_field(f, head) {
		if (f->flags & TFW_FIELD_DROPPED)
			continue;
		if (f->id == TFW_FIELD_CACHE_CONTROL)
			end = keep_directives(end, tfw_field_value(f));
		if (f->id == TFW_FIELD_CACHE_CONTROL || is_for_shared_caches(f))
			f->flags |= TFW_FIELD_DROPPED;
	}
	return tfw_msg_add(head, arena, TFW_FIELD_CACHE_CONTROL, TFW_STR("Cache-Control"),
			   tfw_str(text, end - text));
}

int __tfw_issue_cookie(struct tfw_request *request, struct tfw_msg *head)
{
	struct tfw_arena *arena = &request->client->arena;

	if (head->frozen && tfw_thaw_in_place(head, arena))
		return -ENOMEM;
	return make_private(head, arena) ?:
	       tfw_msg_add(head, arena, TFW_FIELD_SET_COOKIE, TFW_STR("Set-Cookie"),
			   request->set_cookie);
}
