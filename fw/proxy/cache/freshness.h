/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Whether a response may be stored, and for how long it may be used (RFC 9111,
 * sections 3 to 5). These only compute, on a core; times are its milliseconds.
 */
#ifndef TFW_CACHE_FRESHNESS_H
#define TFW_CACHE_FRESHNESS_H

#include "fw/core.h"
#include "fw/msg.h"
#include "fw/proxy/cache/conf.h"

struct tfw_cache_control {
	u32 present;			/* TFW_CC() bits */
	u32 seconds[TFW_CC_NR_TIMED];	/* valid if present */
};

/* Reads a request's Cache-Control, or failing that its Pragma. */
void tfw_cache_control_of_request(struct tfw_cache_control *cc,
				  const struct tfw_msg *request);

/* It may not be used stale, but as it says itself. */
#define TFW_FRESH_STRICT	BIT(0)
#define TFW_FRESH_IMMUTABLE	BIT(1)
/* It is for requests with Authorization too. */
#define TFW_FRESH_PUBLIC	BIT(2)
/* The origin gave no lifetime. */
#define TFW_FRESH_GUESSED	BIT(3)
/* It was fresh when it came, so it answers those who waited for it. */
#define TFW_FRESH_ARRIVED	BIT(4)

struct tfw_freshness {
	s64 born;			/* when its age was 0 */
	s64 expires;
	s64 received;
	u32 while_revalidate, if_error;	/* seconds past that */
	u32 flags;
};

/*
 * Works out @fresh for a @response that has just come, to a @request sent at
 * @sent_at, and returns whether it may be stored.
 */
bool tfw_assess(struct tfw_freshness *fresh, const struct tfw_msg *request,
		const struct tfw_msg *response, u64 sent_at,
		const struct tfw_cache_policy *policy, u64 default_ttl);

/* Whether a request with credentials may be answered with it at all. */
static inline bool tfw_may_share(const struct tfw_freshness *fresh,
				 const struct tfw_msg *request,
				 const struct tfw_cache_policy *policy)
{
	if (request->present & TFW_HAS(AUTHORIZATION) &&
	    !(fresh->flags & TFW_FRESH_PUBLIC))
		return false;
	return !(request->present & TFW_HAS(COOKIE) &&
		 fresh->flags & TFW_FRESH_GUESSED && !policy->guess_with_cookies);
}

/* This core's clock may be behind that of the one that received it. */
static inline s64 tfw_fresh_now(const struct tfw_freshness *fresh)
{
	return max_t(s64, tfw_core()->now, fresh->received);
}

enum tfw_use {
	TFW_USE_AS_IT_IS,
	TFW_USE_AND_REFRESH,
	TFW_USE_STALE,		/* after validation, as it has expired */
	TFW_USE_REFUSED,	/* after validation, as the request asks */
};

enum tfw_use __tfw_use(const struct tfw_freshness *fresh,
		       const struct tfw_cache_control *cc);

static inline enum tfw_use tfw_use(const struct tfw_freshness *fresh,
				   const struct tfw_cache_control *cc)
{
	if (likely(!cc->present && tfw_fresh_now(fresh) < fresh->expires))
		return TFW_USE_AS_IT_IS;
	return __tfw_use(fresh, cc);
}

/* Whether it may stand in for an answer of @status. */
bool tfw_use_on_error(const struct tfw_freshness *fresh,
		      const struct tfw_cache_control *cc,
		      const struct tfw_cache_policy *policy, u16 status);

/* In seconds. */
static inline u32 tfw_age(const struct tfw_freshness *fresh)
{
	return (u64)(tfw_fresh_now(fresh) - fresh->born) / 1000;
}

#endif /* TFW_CACHE_FRESHNESS_H */
