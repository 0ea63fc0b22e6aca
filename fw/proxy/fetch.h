/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Getting a response from a group of origins: choosing a server, sending the
 * request and its body, and trying again where that is safe. A fetch belongs to
 * a task, which polls it whenever it runs. The request is a stream that
 * outlives the fetch, and need not have a client behind it.
 */
#ifndef TFW_FETCH_H
#define TFW_FETCH_H

#include "fw/proxy/filter/edits.h"
#include "fw/proxy/upstream/sched.h"

enum tfw_fetch_state {
	TFW_FETCH_WAITING,
	TFW_FETCH_INTERIM,	/* a 1xx head, until tfw_fetch_next_head() */
	TFW_FETCH_RESPONSE,	/* the final head, or a 101; the rest follows */
	TFW_FETCH_FAILED,	/* with the status to answer in the stream */
};

struct tfw_fetch {
	struct tfw_stream origin;
	struct tfw_stream *request;
	const struct tfw_location *location;
	struct tfw_destination to;	/* set if the edits divert the request */
	struct tfw_choice choice;
	struct tfw_claim claim;
	const struct tfw_addr *tried;	/* last; or NULL */
	u64 deadline;		/* after which the request is not sent */
	u64 paused_until;
	u64 sent_at, heard_at;
	u32 buffer;		/* how much of the body may be under way */
	u32 mark;		/* for its packets */
	u32 failed_connects, resends;
	u8 state;
	bool idle;		/* it has no connection: it is queued, or pauses */
	bool wants_new;		/* the last that it had may have been stale */
	bool reused;		/* its connection has served another */
	bool head_sent, end_sent;
	bool replayable;	/* what was sent can safely be sent again */
	struct tfw_stream_space space;
};

extern struct tfw_slab tfw_fetch_slab;

/* The owner polls it at once. Until the final head, its deadline is the fetch's to set. */
struct tfw_fetch *tfw_fetch_start(struct tfw_task *owner, const struct tfw_route *route,
				  struct tfw_stream *request);
enum tfw_fetch_state tfw_fetch_poll(struct tfw_fetch *fetch);
void tfw_fetch_next_head(struct tfw_fetch *fetch);
void tfw_fetch_free(struct tfw_fetch *fetch);

#endif /* TFW_FETCH_H */
