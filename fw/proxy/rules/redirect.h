/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The URL of a redirect, with $host and $request_uri in it. Whatever a client
 * sends, the URL's own text decides which of its parts names the site. Checking
 * runs in any context, and expanding on a core.
 */
#ifndef TFW_RULES_REDIRECT_H
#define TFW_RULES_REDIRECT_H

#include "fw/msg.h"

/* Bytes in a Location. */
#define TFW_REDIRECT_MAX	SZ_16K

/* Says what is wrong with @url, or returns NULL. */
const char *tfw_redirect_diagnose(struct tfw_str url);

/* Returns 0, -ENOMEM or -E2BIG. */
int tfw_redirect_expand(struct tfw_str *location, struct tfw_str url,
			const struct tfw_msg *request, struct tfw_arena *arena);

#endif /* TFW_RULES_REDIRECT_H */
