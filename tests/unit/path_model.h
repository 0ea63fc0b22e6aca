/* SPDX-License-Identifier: GPL-2.0 */
/* A slow and plain normaliser, by segments, to hold fw/path.c against. */
#ifndef TFW_PATH_MODEL_H
#define TFW_PATH_MODEL_H

#include "fw/path.h"

#define MODEL_MAX	1024

struct model {
	char path[MODEL_MAX + 2];
	char query[MODEL_MAX + 1];
	bool has_dots, has_fragment;
};

static inline void model_decode(char *text)
{
	for (; *text; text++) {
		int c;

		if (*text != '%' || !isxdigit(text[1]) || !isxdigit(text[2]))
			continue;
		c = strtol((char []){ text[1], text[2], 0 }, NULL, 16);
		if (isalnum(c) || (c && strchr("-._~", c))) {
			*text = c;
			memmove(text + 1, text + 3, strlen(text + 3) + 1);
		}
	}
}

/* @target starts with '/' and is at most MODEL_MAX bytes long. */
static inline void model_normalise(struct model *m, const char *target)
{
	char text[MODEL_MAX + 1], *rest = text + 1, *segment, *stack[MODEL_MAX];
	char *out = m->path;
	bool directory = true;
	u32 i, depth = 0;

	snprintf(text, sizeof(text), "%s", target);
	m->has_fragment = strchr(text, '#');
	*strchrnul(text, '#') = '\0';
	snprintf(m->query, sizeof(m->query), "%s", strchrnul(text, '?'));
	*strchrnul(text, '?') = '\0';
	model_decode(text);

	m->has_dots = false;
	while ((segment = strsep(&rest, "/"))) {
		bool up = !strcmp(segment, ".."), dots = up || !strcmp(segment, ".");

		m->has_dots |= dots;
		directory = dots || !*segment;
		if (!directory)
			stack[depth++] = segment;
		else if (up && depth)
			depth--;
	}
	for (i = 0; i < depth; i++)
		out += sprintf(out, "/%s", stack[i]);
	sprintf(out, "%s", directory ? "/" : "");
}

/* Returns what fw/path.c gets wrong about @text, or NULL. */
static inline const char *model_check(const char *text)
{
	static u64 space[MODEL_MAX / 8];
	u32 len = strlen(text);
	char *sent = memcpy(malloc(len), text, len);
	const char *fault = NULL;
	struct tfw_target got;
	struct tfw_arena arena;
	struct model m;

	model_normalise(&m, text);
	tfw_arena_init(&arena, space, sizeof(space));
	if (tfw_target_normalise(&got, tfw_str(sent, len), &arena))
		fault = "it fails";
	else if (!tfw_str_eq(got.path, tfw_str(m.path, strlen(m.path))))
		fault = "the path differs";
	else if (!tfw_str_eq(got.query, tfw_str(m.query, strlen(m.query))))
		fault = "the query differs";
	else if ((m.has_dots || m.has_fragment) && !got.ambiguous)
		fault = "it is not ambiguous";
	else if (got.ambiguous && !m.has_dots && !strpbrk(text, "#%;\\"))
		fault = "it is ambiguous for no reason";
	else if (got.path.len == strcspn(text, "?#") && arena.pos != (char *)space)
		fault = "a normal path is copied";
	free(sent);
	return fault;
}

#endif /* TFW_PATH_MODEL_H */
