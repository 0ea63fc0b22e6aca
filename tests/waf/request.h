/* SPDX-License-Identifier: GPL-2.0 */
/* A request made by hand, and what a scan finds in it. */
#ifndef TFW_TEST_WAF_REQUEST_H
#define TFW_TEST_WAF_REQUEST_H

#include "fw/proxy/waf/scan.h"
#include "lib/text.h"
#include "tools/shim/core.h"

struct waf_request {
	struct tfw_str target;
	enum tfw_field_id id;		/* of its one field, if that has a name */
	struct tfw_str name, value;
	struct tfw_str body;
	u32 limit;			/* 0 for none */
	u32 (*piece)(u32 left);		/* how the body comes; NULL for whole */
	int fuel;			/* for a turn; 0 for the usual */
};

struct waf_outcome {
	u32 classes, faults;		/* a bit for each */
	u32 digest;			/* of all findings: class, place, name and offset */
	u32 turns;
	bool no_memory;
};

static inline void waf_start(void)
{
	shim_core_start();
	tfw_waf_init();
	if (!tfw_waf_slab.cache && tfw_slabs_create((struct tfw_slab *[]){ &tfw_waf_slab, NULL }))
		abort();
}

/* Each piece has a page of its own, so that a sanitizer sees its end. */
static inline bool waf_deliver(struct tfw_stream *client, const struct waf_request *request)
{
	u32 left = request->body.len - client->body.len;
	u32 len = request->piece && left ? request->piece(left) : left;
	struct page *page;
	int err;

	if (len == left)
		client->events |= TFW_STREAM_END;
	if (!len)
		return true;
	page = shim_alloc_page(len);
	if (!page)
		return false;
	memcpy(page->data, request->body.data + client->body.len, len);
	err = tfw_buf_add_page(&client->body, page, page->data, len);
	put_page(page);
	return !err;
}

static inline void waf_note(struct waf_outcome *outcome, const struct tfw_waf_scan *scan)
{
	const struct tfw_waf_judge *judge = &scan->judge;
	struct tfw_str name = scan->splitter.item.name;
	u32 facts[] = { judge->found, judge->found_at, judge->value.place, judge->value.len };
	u32 i;

	outcome->classes |= BIT(judge->found);
	for (i = 0; i < ARRAY_SIZE(facts) + name.len; i++)
		outcome->digest = outcome->digest * 31 +
				  (i < name.len ? name.data[i] : facts[i - name.len]);
}

static inline struct waf_outcome waf_inspect(const struct waf_request *request)
{
	enum tfw_waf_event event = TFW_WAF_TIRED;
	struct waf_outcome outcome = {};
	struct tfw_stream_space space;
	struct tfw_waf_scan *scan;
	struct tfw_stream client;

	tfw_stream_init(&client, NULL, &space);
	client.head.target = request->target.len ? request->target : TFW_STR("/");
	if (request->name.len)
		tfw_msg_add(&client.head, &client.arena, request->id, request->name,
			    request->value);
	if (!request->body.len)
		client.events |= TFW_STREAM_END;
	scan = tfw_waf_scan_new(&client, TFW_WAF_ALL, request->limit ?: U32_MAX);
	while (scan && event < TFW_WAF_DONE) {
		if (event == TFW_WAF_FOUND)
			waf_note(&outcome, scan);
		else if (event == TFW_WAF_FAULT)
			outcome.faults |= BIT(scan->body.fault);
		else if (event == TFW_WAF_HUNGRY && !waf_deliver(&client, request))
			break;
		if (event == TFW_WAF_TIRED) {
			scan->fuel = request->fuel ?: TFW_WAF_TURN;
			outcome.turns++;
		}
		event = tfw_waf_scan_run(scan);
	}
	outcome.no_memory = event != TFW_WAF_DONE;
	if (scan)
		tfw_waf_scan_free(scan);
	tfw_stream_close(&client);
	return outcome;
}

static inline struct waf_request waf_post(const char *type, struct tfw_str body)
{
	return (struct waf_request){
		.id = TFW_FIELD_CONTENT_TYPE, .name = TFW_STR("Content-Type"),
		.value = tfw_text(type), .body = body,
	};
}

#endif /* TFW_TEST_WAF_REQUEST_H */
