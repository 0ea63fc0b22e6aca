/* SPDX-License-Identifier: GPL-2.0 */
/* What a configuration says of the cache. It owns these, and never changes them. */
#ifndef TFW_CACHE_CONF_H
#define TFW_CACHE_CONF_H

#include "lib/addr_set.h"
#include "lib/str.h"

/* Cache-Control's directives. Those that take seconds come first. */
#define TFW_CC_DIRECTIVES(X)						\
	X(MAX_AGE, "max-age")						\
	X(S_MAXAGE, "s-maxage")						\
	X(STALE_WHILE_REVALIDATE, "stale-while-revalidate")		\
	X(STALE_IF_ERROR, "stale-if-error")				\
	X(MAX_STALE, "max-stale")					\
	X(MIN_FRESH, "min-fresh")					\
	X(NO_CACHE, "no-cache")						\
	X(NO_STORE, "no-store")						\
	X(NO_TRANSFORM, "no-transform")					\
	X(MUST_REVALIDATE, "must-revalidate")				\
	X(PROXY_REVALIDATE, "proxy-revalidate")				\
	X(PUBLIC, "public")						\
	X(PRIVATE, "private")						\
	X(IMMUTABLE, "immutable")					\
	X(MUST_UNDERSTAND, "must-understand")				\
	X(ONLY_IF_CACHED, "only-if-cached")

enum tfw_cc_directive {
#define X(id, name) TFW_CC_##id,
	TFW_CC_DIRECTIVES(X)
#undef X
	TFW_CC_NR_DIRECTIVES,
	TFW_CC_NR_TIMED = TFW_CC_NO_CACHE
};

#define TFW_CC(id)		BIT(TFW_CC_##id)

struct tfw_names {
	const struct tfw_str *names;
	u32 nr;
};

#define TFW_FIRST_ERROR		400

/* Of one location, with all that it inherits. */
struct tfw_cache_policy {
	u32 ignored;			/* TFW_CC() of response directives */
	bool guess_with_cookies;
	struct tfw_names removed_fields;	/* in lower case */
	struct tfw_names ignored_params;	/* each may end in '*' */
	DECLARE_BITMAP(use_stale, 200);		/* from TFW_FIRST_ERROR on */
};

enum tfw_purge_mode {
	TFW_PURGE_OFF,
	TFW_PURGE_INVALIDATE,
	TFW_PURGE_IMMEDIATE,
};

#define TFW_NO_TTL		U64_MAX

struct tfw_cache_conf {
	bool used;			/* it is on, and some rule fulfils */
	u8 purge;
	u32 methods;			/* a bit for each enum tfw_method */
	u32 max_object;
	u32 lock_timeout;		/* ms, or 0 for none */
	u64 size;
	u64 ttl;			/* ms, or TFW_NO_TTL for the heuristic */
	struct tfw_addr_set purge_acl;
};

#endif /* TFW_CACHE_CONF_H */
