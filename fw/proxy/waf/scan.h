/* SPDX-License-Identifier: GPL-2.0 */
/*
 * One request's values, from its path to the end of its body, each before the judge.
 * It knows no policy: its caller decides what follows from an event, and may go on after
 * any. On a core, outside FPU sections.
 */
#ifndef TFW_WAF_SCAN_H
#define TFW_WAF_SCAN_H

#include "fw/proxy/waf/body.h"
#include "fw/proxy/waf/judge.h"

struct tfw_waf_scan {
	u8 stage;
	u8 classes;			/* that are looked for at all */
	bool splitting, judging;	/* one of these was left half way */
	u8 nr_findings;			/* for the caller to count */
	u16 next_field;
	int fuel;			/* the caller fills it before each turn */
	struct tfw_str agent;		/* a User-Agent that is clean so far, or empty */
	struct tfw_waf_body body;
	struct tfw_waf_judge judge;
	struct tfw_waf_splitter splitter;	/* its item is the one in question */
};

extern struct tfw_slab tfw_waf_slab;

/* @client has its head. Returns NULL if there is no memory. */
struct tfw_waf_scan *tfw_waf_scan_new(const struct tfw_stream *client, u32 classes,
				      u32 body_limit);
/* Returns any event but TFW_WAF_ITEM. */
enum tfw_waf_event tfw_waf_scan_run(struct tfw_waf_scan *scan);
void tfw_waf_scan_free(struct tfw_waf_scan *scan);

#endif /* TFW_WAF_SCAN_H */
