/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What operators see of requests. A transaction calls these from its task.
 *
 *   watch/account.c  a finished request into counts and a record
 *   watch/counts.c   the counts, which outlast reloads
 *   watch/line.c     a record into a line of the access log; tempestad has it too
 *   watch/scrape.c   a request for the page of metrics
 *   watch/trace.h    tracepoints
 *
 * The platform has the rings that records wait in, and writes the page of metrics.
 */
#ifndef TFW_WATCH_H
#define TFW_WATCH_H

#include "fw/proxy/generation.h"
#include "fw/proxy/request.h"

static inline void tfw_account_begin(struct tfw_request *request)
{
	if (request->config->watch.timed)
		request->account.began_ns = ktime_get_ns();
}

void __tfw_account_head(struct tfw_request *request);

static inline void tfw_account_head(struct tfw_request *request)
{
	if (request->config->watch.on)
		__tfw_account_head(request);
}

/* Comes before the head is let go, if the request goes on. Returns 0 or -ENOMEM. */
int tfw_account_keep(struct tfw_request *request);

/* The request begins, or goes on, to wait for an origin. */
static inline void tfw_account_ask(struct tfw_request *request)
{
	struct tfw_account *account = &request->account;

	if (account->began_ns && !account->asked_ns && !account->status)
		account->asked_ns = ktime_get_ns();
}

static inline void tfw_account_answer(struct tfw_request *request, u16 status)
{
	request->account.status = status;
	if (request->account.asked_ns)
		request->account.answered_ns = ktime_get_ns();
}

static inline void tfw_account_object(struct tfw_request *request, enum tfw_objection objection,
				      enum tfw_reason reason)
{
	if (objection <= request->account.objection)
		return;
	request->account.objection = objection;
	request->account.reason = reason;
}

void __tfw_account_end(struct tfw_request *request, const struct tfw_generation *gen);

/* May sleep. */
static inline void tfw_account_end(struct tfw_request *request, const struct tfw_generation *gen)
{
	if (request->config->watch.on && !request->client->peer.monitors)
		__tfw_account_end(request, gen);
}

/* How far a page of metrics has got. It starts as zeroes. */
struct tfw_scrape {
	u32 family, item, member;
	const struct tfw_group_conf *group;
};

/* Each returns whether the second is to be called at the next event, the first at once. */
bool tfw_scrape_begin(struct tfw_request *request);
bool tfw_scrape_run(struct tfw_request *request, struct tfw_scrape *scrape,
		    const struct tfw_generation *gen);

/* The platform supplies the rest. */

/*
 * This core's room for a record, with a fresh serial; or NULL, and it counts as dropped.
 * tfw_record_submit() passes it on to the logs of @conf, unless they are behind.
 */
struct tfw_record *tfw_record_open(void);
void tfw_record_submit(const struct tfw_record *record, const struct tfw_watch_conf *conf);

/* Adds some more lines to @out. Returns 0, 1 after the last, or -ENOMEM. */
int tfw_scrape_on(struct tfw_scrape *scrape, const struct tfw_generation *gen,
		  struct tfw_buf *out);

#endif /* TFW_WATCH_H */
