// SPDX-License-Identifier: GPL-2.0
#include "fw/path.h"

#include "fw/str.h"

static bool is_unreserved(u8 c)
{
	return (u8)(tfw_lower(c) - 'a') < 26 || tfw_is_digit(c) ||
	       c == '-' || c == '.' || c == '_' || c == '~';
}

/* Returns the byte that the escape at @p stands for, or -1 if there is none. */
static int escape_at(const char *p, const char *end)
{
	if (*p != '%' || end - p < 3 || !isxdigit(p[1]) || !isxdigit(p[2]))
		return -1;
	return hex_to_bin(p[1]) << 4 | hex_to_bin(p[2]);
}

static bool is_needless_escape(const char *p, const char *end)
{
	int c = escape_at(p, end);

	return c >= 0 && is_unreserved(c);
}

/* Returns 1 for a "/." at @p that is a whole segment, 2 for "/..", or 0. */
static u32 dots_at(const char *p, const char *end)
{
	u32 dots = 0;

	if (*p != '/')
		return 0;
	while (++p < end && *p == '.' && dots < 2)
		dots++;
	return p == end || *p == '/' ? dots : 0;
}

static bool is_normal(struct tfw_str path)
{
	const char *p, *end = path.data + path.len;

	for (p = path.data; p < end; p++)
		if (is_needless_escape(p, end) || dots_at(p, end) ||
		    (*p == '/' && p + 1 < end && p[1] == '/'))
			return false;
	return true;
}

/*
 * Some servers decode %2F before they resolve dots, some take '\' for '/', and
 * some cut a segment at ';'.
 */
static bool may_have_dot_segment(struct tfw_str path)
{
	const char *p, *end = path.data + path.len;
	const u32 other = 3;
	u32 dots = other;

	for (p = path.data; p < end; p++) {
		int c = escape_at(p, end);
		bool slash;

		if (c < 0)
			c = *p;
		else
			p += 2;
		slash = c == '/' || c == '\\';
		if ((slash || c == ';') && dots && dots < other)
			return true;
		if (slash)
			dots = 0;
		else
			dots = c == '.' ? dots + 1 : other;
	}
	return dots && dots < other;
}

u32 tfw_path_simplify(char *out, struct tfw_str path)
{
	const char *p, *end = path.data + path.len;
	u32 len = 0;

	for (p = path.data; p < end; p++) {
		if (is_needless_escape(p, end)) {
			out[len++] = escape_at(p, end);
			p += 2;
		} else if (*p != '/' || !len || out[len - 1] != '/') {
			out[len++] = *p;
		}
	}
	return len;
}

/* RFC 3986, 5.2.4, in place. Returns the new length. */
static u32 resolve_dots(char *path, u32 len)
{
	const char *p = path, *end = path + len;
	char *out = path;

	while (p < end) {
		u32 dots = dots_at(p, end);

		if (!dots) {
			*out++ = *p++;
			continue;
		}
		while (dots == 2 && out > path && *--out != '/')
			;
		p += 1 + dots;
		if (p == end)
			*out++ = '/';
	}
	return out - path;
}

static noinline int look_closer(struct tfw_target *target,
				struct tfw_arena *arena)
{
	struct tfw_str sent = target->path;
	char *path;

	target->ambiguous |= may_have_dot_segment(sent);
	if (!is_normal(sent)) {
		path = tfw_arena_alloc(arena, sent.len);
		if (!path)
			return -ENOMEM;
		target->path.data = path;
		target->path.len = resolve_dots(path, tfw_path_simplify(path, sent));
	}
	target->disguised |= target->ambiguous && may_have_dot_segment(target->path);
	return 0;
}

int tfw_target_normalise(struct tfw_target *target, struct tfw_str sent,
			 struct tfw_arena *arena)
{
	static const bool notable[256] = {
		['#'] = true, ['%'] = true, ['/'] = true, ['?'] = true,
		['\\'] = true,
	};
	const char *p, *query, *end = sent.data + sent.len;
	bool plain = true;

	for (p = sent.data; p < end; p++) {
		if (likely(!notable[(u8)*p]))
			continue;
		if (*p == '?' || *p == '#')
			break;
		if (*p != '/' || (p + 1 < end && (p[1] == '/' || p[1] == '.')))
			plain = false;
	}
	for (query = p; p < end && *p != '#'; p++)
		;
	target->path = tfw_str(sent.data, query - sent.data);
	target->query = tfw_str(query, p - query);
	target->ambiguous = p < end;
	target->disguised = p < end;
	return likely(plain) ? 0 : look_closer(target, arena);
}
