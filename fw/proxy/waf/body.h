/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A request's body into a splitter, as it comes and up to a limit. Nothing may be taken
 * from the body's queue meanwhile. On a core, inside an FPU section or not.
 */
#ifndef TFW_WAF_BODY_H
#define TFW_WAF_BODY_H

#include "fw/proxy/waf/conf.h"
#include "fw/proxy/waf/split.h"
#include "fw/stream.h"

struct tfw_waf_body {
	const struct tfw_stream *client;
	const struct tfw_frag *frag;	/* the last that was read from */
	u32 offset;			/* in that */
	u32 taken, limit;
	u8 state;
	u8 type;
	u8 faults;			/* a bit for each that is met */
	u8 told;
	u8 fault;			/* after TFW_WAF_FAULT */
	struct tfw_str boundary;
};

/* Whether there is a body to read, or a fault to tell. It looks only at the head. */
bool tfw_waf_body_open(struct tfw_waf_body *body, const struct tfw_stream *client, u32 limit);

enum tfw_waf_event __tfw_waf_body_next(struct tfw_waf_body *body, struct tfw_waf_splitter *s,
				       enum tfw_waf_event event, int *fuel);

enum tfw_waf_body_state { TFW_WAF_SPLITTING, TFW_WAF_UNBEGUN, TFW_WAF_STARVED, TFW_WAF_READ };

/* Returns any event but TFW_WAF_FOUND. Each fault is told once. */
static __always_inline enum tfw_waf_event tfw_waf_body_next(struct tfw_waf_body *body,
							    struct tfw_waf_splitter *s, int *fuel)
{
	enum tfw_waf_event event = TFW_WAF_HUNGRY;

	if (likely(body->state == TFW_WAF_SPLITTING))
		event = tfw_waf_split(s);
	return likely(event == TFW_WAF_ITEM) ? event : __tfw_waf_body_next(body, s, event, fuel);
}

#endif /* TFW_WAF_BODY_H */
