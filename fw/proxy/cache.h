/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The cache, as a transaction sees it. The transaction owns a visit, and calls
 * these from its task, on its core.
 *
 *   cache/visit.c      a request's way: look up, join or lead a fetch, wait
 *   cache/serve.c      an entry into a response: conditions, ranges, the body
 *   cache/fill.c       a fetch for the cache, which needs no client
 *   cache/flight.c     where that meets its readers
 *   cache/admit.c      a response into an entry
 *   cache/purge.c      PURGE
 *   cache/invalidate.c what unsafe methods remove
 *   cache/recall.c     the operator's purge
 *   cache/freshness.c  the rules of RFC 9111
 *   cache/key.c        URLs and variants
 *   cache/store.c      the table and eviction; entry.c and body.c, its contents
 */
#ifndef TFW_CACHE_H
#define TFW_CACHE_H

#include "fw/proxy/cache/flight.h"
#include "fw/proxy/fetch.h"
#include "fw/proxy/generation.h"
#include "fw/proxy/request.h"

enum tfw_cache_result {
	TFW_CACHE_WAIT,		/* call tfw_cache_resume() at the next event */
	TFW_CACHE_DONE,		/* the client has been answered */
	TFW_CACHE_FETCH,	/* ask an origin, then call tfw_cache_response() */
	TFW_CACHE_RELAY,	/* pass on the response that the fetch has */
};

/* What is asked for, and under which rules. */
struct tfw_subject {
	struct tfw_generation *gen;
	const struct tfw_location *location;
	struct tfw_key key;
	u64 ttl;		/* these three are the route's */
	u32 mark;
	struct tfw_affinity affinity;
	bool filtered;		/* the key lacks some of the target's parameters */
	bool by_query;		/* which may have chosen the location */
	u32 epoch;		/* of the key, before any fetch for it began */
	u64 credentials;	/* TFW_HAS() of those that the client sent, noted then too */
};

struct tfw_visit {
	struct tfw_request *request;
	struct tfw_stream *client;
	struct tfw_fetch **fetch;	/* the transaction's */
	struct tfw_subject subject;
	struct tfw_cache_control cc;
	u8 state;
	u8 rounds;
	bool may_store;		/* what its own fetch brings */
	bool remembered;	/* a pass for the key is not needed */
	bool leads, waited;
	bool bodiless;		/* the client wants no body, nor its length */
	const char *forwarded;	/* why, as Cache-Status puts it; or NULL */
	struct tfw_str vary, variant;

	struct tfw_entry *stale;	/* held */
	struct tfw_entry *entry;	/* held while its pages are sent */
	struct tfw_fill *fill;		/* that it leads, until the head */
	struct tfw_msg *own_fields;	/* of the response, and not stored */
	struct tfw_reader reader;
	u64 end;			/* of what is to be sent */
	struct tfw_wide_purge purge;
};

static inline void tfw_visit_init(struct tfw_visit *visit,
				  struct tfw_request *request,
				  struct tfw_fetch **fetch,
				  struct tfw_generation *gen)
{
	*visit = (struct tfw_visit){
		.request = request, .client = request->client, .fetch = fetch,
		.subject.gen = gen,
	};
}

enum tfw_cache_result tfw_cache_request(struct tfw_visit *visit);
enum tfw_cache_result tfw_cache_resume(struct tfw_visit *visit);
/* May take the fetch away. */
enum tfw_cache_result tfw_cache_response(struct tfw_visit *visit);

void __tfw_cache_leave(struct tfw_visit *visit);

static inline void tfw_cache_leave(struct tfw_visit *visit)
{
	if (visit->stale || visit->entry || visit->reader.flight)
		__tfw_cache_leave(visit);
}

extern struct tfw_slab tfw_fill_slab;

#endif /* TFW_CACHE_H */
