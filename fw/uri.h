/* SPDX-License-Identifier: GPL-2.0 */
/* Request targets and authorities, for every HTTP version. Any context. */
#ifndef TFW_URI_H
#define TFW_URI_H

#include "fw/syntax.h"

/* Whether what follows a host is nothing, or a colon and a port. */
static inline bool tfw_uri_ends_authority(const char *p, const char *end)
{
	u32 port = 0;

	if (p == end)
		return true;
	if (*p != ':')
		return false;
	while (++p < end) {
		port = port * 10 + *p - '0';
		if (!tfw_is_digit(*p) || port > U16_MAX)
			return false;
	}
	return true;
}

/* Whether @authority is a host, which is not empty, and perhaps a port. */
bool tfw_uri_is_authority(const struct tfw_syntax *syntax,
			  struct tfw_str authority);

int __tfw_uri_resolve(struct tfw_msg *msg, struct tfw_arena *arena,
		      const struct tfw_syntax *syntax, const char **error);

/*
 * Checks that the target of @msg, which is not empty and is in the target
 * alphabet, has a form that suits the method. An absolute target gives up its
 * authority, which replaces that of Host. Returns 0, or a negated status with
 * its cause in @error.
 */
static inline int tfw_uri_resolve(struct tfw_msg *msg, struct tfw_arena *arena,
				  const struct tfw_syntax *syntax,
				  const char **error)
{
	if (likely(msg->target.data[0] == '/' &&
		   msg->method != TFW_METHOD_CONNECT))
		return 0;
	return __tfw_uri_resolve(msg, arena, syntax, error);
}

#endif /* TFW_URI_H */
