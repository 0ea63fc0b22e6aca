/* SPDX-License-Identifier: GPL-2.0 */
/*
 * In user space a program may be told of each decision about a request, as
 * "tempestactl explain" is. In the kernel this compiles to nothing. What an argument
 * points to lasts for the call, unless the configuration owns it.
 */
#ifndef TFW_WITNESS_H
#define TFW_WITNESS_H

#include "lib/base.h"

struct tfw_cache_rule;
struct tfw_freshness;
struct tfw_location;
struct tfw_refusal;
struct tfw_route;
struct tfw_rule;
struct tfw_sticky_conf;
struct tfw_waf_scan;

struct tfw_witness {
	/* Rules and locations that are told of before this are of a trial walk. */
	void (*walk)(void);
	void (*rule)(const struct tfw_rule *rule);
	/* @rule is NULL if no cache_fulfill or cache_bypass matches. */
	void (*location)(const struct tfw_location *location, const struct tfw_cache_rule *rule);
	void (*refusal)(const struct tfw_refusal *refusal, bool passes, bool drops, bool blocks);
	void (*no_cookie)(const struct tfw_sticky_conf *conf, const char *cause);
	void (*inspection)(void);
	/* @key is how an exception names its subject, or NULL if none can. */
	void (*finding)(const struct tfw_waf_scan *scan, const char *place, const char *key,
			bool excepted);
	void (*body_fault)(const char *fault);
	void (*cache)(const struct tfw_route *route);
	void (*cache_bypassed)(const char *why);
	void (*not_stored)(const char *why);
	void (*stored)(const struct tfw_freshness *fresh);
};

#ifdef __KERNEL__
#define tfw_the_witness	((const struct tfw_witness *)NULL)
#else
extern const struct tfw_witness *tfw_the_witness;
#endif

#define tfw_tell(event, ...) do {					\
	if (unlikely(tfw_the_witness))					\
		tfw_the_witness->event(__VA_ARGS__);			\
} while (0)

/* Returns false, for a function that says whether a response may be stored. */
static __always_inline bool tfw_not_stored(const char *why)
{
	tfw_tell(not_stored, why);
	return false;
}

#endif /* TFW_WITNESS_H */
