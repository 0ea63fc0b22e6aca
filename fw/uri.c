// SPDX-License-Identifier: GPL-2.0
#include "fw/uri.h"

#include "fw/field.h"

#define IPV6_TEXT_MAX	45

/* The end of the bracketed address at @start, or @start if there is none. */
static const char *skip_ipv6(const char *start, const char *end)
{
	unsigned int colons = 0;
	const char *p;

	for (p = start + 1; p < end && p - start <= IPV6_TEXT_MAX + 1; p++) {
		if (*p == ']' && colons >= 2)
			return p + 1;
		if (*p == ':')
			colons++;
		else if (*p != '.' && !isxdigit((u8)*p))
			break;
	}
	return start;
}

bool tfw_uri_is_authority(const struct tfw_syntax *syntax,
			  struct tfw_str authority)
{
	const char *p = authority.data, *end = p + authority.len;

	if (p == end)
		return false;
	p = *p == '[' ? skip_ipv6(p, end) : tfw_skip(&syntax->host, p, end);
	if (p == authority.data)
		return false;
	return tfw_uri_ends_authority(p, end);
}

static int resolve_connect(struct tfw_msg *msg, const struct tfw_syntax *syntax,
			   const char **error)
{
	const char *start = msg->target.data, *end = start + msg->target.len;
	const char *port = end;

	while (port > start && tfw_is_digit(port[-1]))
		port--;
	if (port == end || port == start || port[-1] != ':' ||
	    !tfw_uri_is_authority(syntax, msg->target))
		return tfw_refuse(error, 400, "CONNECT needs a host and a port");
	msg->authority = msg->target;
	msg->flags |= TFW_MSG_ABSOLUTE;
	return 0;
}

static int resolve_absolute(struct tfw_msg *msg, struct tfw_arena *arena,
			    const struct tfw_syntax *syntax, const char **error)
{
	const char *host = msg->target.data, *end = host + msg->target.len;
	const char *rest;
	char *target;

	if (tfw_str_iprefix(msg->target, TFW_STR("http://")))
		host += strlen("http://");
	else if (tfw_str_iprefix(msg->target, TFW_STR("https://")))
		host += strlen("https://");
	else
		return tfw_refuse(error, 400, "target is no path or HTTP URI");

	rest = host;
	while (rest < end && *rest != '/' && *rest != '?')
		rest++;
	msg->authority = tfw_str(host, rest - host);
	if (!tfw_uri_is_authority(syntax, msg->authority))
		return tfw_refuse(error, 400, "bad authority in the target");
	msg->flags |= TFW_MSG_ABSOLUTE;

	if (rest < end && *rest == '/') {
		msg->target = tfw_str(rest, end - rest);
		return 0;
	}
	target = tfw_arena_alloc(arena, end - rest + 1);
	if (!target)
		return tfw_refuse(error, 503, "out of memory");
	target[0] = '/';
	memcpy(target + 1, rest, end - rest);
	msg->target = tfw_str(target, end - rest + 1);
	return 0;
}

int __tfw_uri_resolve(struct tfw_msg *msg, struct tfw_arena *arena,
		      const struct tfw_syntax *syntax, const char **error)
{
	if (msg->method == TFW_METHOD_CONNECT)
		return resolve_connect(msg, syntax, error);
	if (!tfw_str_eq(msg->target, TFW_STR("*")))
		return resolve_absolute(msg, arena, syntax, error);
	if (msg->method != TFW_METHOD_OPTIONS)
		return tfw_refuse(error, 400, "target * is only for OPTIONS");
	return 0;
}
