/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What must hold of the edits' parsers for any text, for the unit tests and the
 * fuzzer. Each function returns what is wrong, or NULL.
 */
#ifndef TFW_EDITS_MODEL_H
#define TFW_EDITS_MODEL_H

#include "fw/proxy/filter/edits.h"

#define EDITS_TEXT_MAX	512

static inline struct tfw_arena *fresh_arena(void)
{
	static u64 space[EDITS_TEXT_MAX];
	static struct tfw_arena arena;

	tfw_arena_init(&arena, space, sizeof(space));
	return &arena;
}

/* A careless origin: it decodes all, takes '\' for '/' and cuts at ';'. */
static inline bool climbs(struct tfw_str target)
{
	char path[2 * EDITS_TEXT_MAX], *p = path;
	const char *s = target.data;
	u32 i;

	for (i = 0; i < target.len && s[i] != '?'; i++, p++) {
		*p = s[i];
		if (*p == '%' && i + 2 < target.len && isxdigit(s[i + 1]) &&
		    isxdigit(s[i + 2])) {
			*p = (hex_to_bin(s[i + 1]) << 4 | hex_to_bin(s[i + 2])) ?: '0';
			i += 2;
		}
		if (*p == '\\')
			*p = '/';
	}
	memcpy(p, "/", 2);
	return strstr(path, "/../") || strstr(path, "/..;");
}

static inline const char *check_prefix(struct tfw_str sent, bool *replaced)
{
	static const struct tfw_prefix_edit edit = {
		TFW_STR_INIT("/a"), TFW_STR_INIT("/\x01to")
	};
	struct tfw_str target = sent;
	int err = tfw_prefix_replace(&edit, &target, fresh_arena());

	*replaced = !err && tfw_str_iprefix(target, edit.to);
	if (err)
		return err == -EINVAL ? NULL : "an error other than -EINVAL";
	if (climbs(target))
		return "an origin could climb out";
	if (*replaced && target.len > edit.to.len && !strchr("/?", target.data[edit.to.len]))
		return "the last segment of TO has grown";
	if (tfw_str_iprefix(target, TFW_STR("/a/")))
		return "FROM reaches the origin";
	return NULL;
}

static inline bool names_a_host(struct tfw_str url)
{
	u32 i = 1;

	while (i < url.len && url.data[i] == '\t')
		i++;
	return i < url.len && url.data[0] == '/' && strchr("/\\", url.data[i]);
}

static inline const char *check_location(struct tfw_str url, bool *mapped)
{
	static const struct tfw_prefix_edit edit = { TFW_STR_INIT(""), TFW_STR_INIT("/a") };
	struct tfw_stream origin = { .arena = *fresh_arena() };
	struct tfw_stream client = { .head.authority = TFW_STR("a") };
	struct tfw_field field;

	tfw_msg_init(&origin.head, &field, 1);
	tfw_msg_add(&origin.head, NULL, TFW_FIELD_LOCATION, TFW_STR("Location"), url);
	if (tfw_prefix_restore(&edit, &origin, &client, TFW_STR("b")))
		return "an error";
	*mapped = field.value != url.data;
	if (names_a_host(tfw_field_value(&field)) && !names_a_host(url))
		return "a path has become a host";
	return NULL;
}

static inline const char *check_multipart(struct tfw_str type, bool *reduced)
{
	struct tfw_arena *arena = fresh_arena();
	struct tfw_str once = type, twice;
	const char *semicolon;
	int err = tfw_multipart_reduce(&once, arena);

	*reduced = once.data != type.data;
	if (!*reduced)
		return !err && tfw_str_iprefix(type, TFW_STR("multipart/")) ?
		       "it is neither reduced nor refused" : NULL;
	semicolon = memchr(once.data, ';', once.len);
	if (!semicolon || semicolon != memrchr(once.data, ';', once.len) ||
	    memchr(once.data, '\\', once.len))
		return "more than a boundary is left";
	twice = once;
	if (tfw_multipart_reduce(&twice, arena) || !tfw_str_eq(once, twice))
		return "a second reading differs";
	return NULL;
}

#endif /* TFW_EDITS_MODEL_H */
