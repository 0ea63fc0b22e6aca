/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What a stored response is found by: its URL, and its variant, which is what
 * the request had in the fields that Vary names. Strings are made in @arena,
 * and functions return 0, -E2BIG past a limit, or -ENOMEM.
 */
#ifndef TFW_CACHE_KEY_H
#define TFW_CACHE_KEY_H

#include "fw/msg.h"
#include "fw/proxy/cache/conf.h"

#define TFW_KEY_MAX		SZ_8K
#define TFW_VARIANT_MAX		SZ_8K
#define TFW_VARY_MAX_FIELDS	16

/* Both schemes hash alike, so that one purge finds both. */
struct tfw_key {
	struct tfw_str text;	/* vhost, host and target, with NUL between */
	u32 hash;
	bool secure;
};

int tfw_key_text(struct tfw_str *text, struct tfw_arena *arena,
		 struct tfw_str vhost, const struct tfw_msg *request,
		 const struct tfw_names *ignored_params);

/*
 * The names in the Vary of @response, in lower case and with commas between.
 * -EPERM if no other request could be known to match.
 */
int tfw_vary(struct tfw_str *vary, struct tfw_arena *arena,
	     const struct tfw_msg *response);

/* The same for all requests that mean the same by the fields in @vary. */
int tfw_variant(struct tfw_str *variant, struct tfw_arena *arena,
		struct tfw_str vary, const struct tfw_msg *request);

#endif /* TFW_CACHE_KEY_H */
