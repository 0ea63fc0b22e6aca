// SPDX-License-Identifier: GPL-2.0
/* Answers a request on the listener of metrics_listen. */
#include "fw/date.h"
#include "fw/proxy/reply.h"
#include "fw/proxy/watch.h"

static bool asks_for_page(struct tfw_str target)
{
	const char *query = memchr(target.data, '?', target.len);

	target.len = query ? query - target.data : target.len;
	return tfw_str_eq(target, TFW_STR("/metrics"));
}

/* It is no part of the site: no edit, rule or count applies. */
bool tfw_scrape_begin(struct tfw_request *request)
{
	struct tfw_stream *client = request->client;
	bool reads = client->head.method == TFW_METHOD_GET;
	struct tfw_field fields[2];
	struct tfw_msg head;

	tfw_msg_init(&head, fields, ARRAY_SIZE(fields));
	tfw_msg_add(&head, NULL, TFW_FIELD_DATE, TFW_STR("Date"), tfw_date_now());
	if (!request->config->watch.metrics || !asks_for_page(client->head.target)) {
		head.status = 404;
	} else if (!reads && client->head.method != TFW_METHOD_HEAD) {
		head.status = 405;
		tfw_msg_add(&head, NULL, TFW_FIELD_OTHER, TFW_STR("Allow"), TFW_STR("GET, HEAD"));
	} else {
		head.status = 200;
		tfw_msg_add(&head, NULL, TFW_FIELD_CONTENT_TYPE, TFW_STR("Content-Type"),
			    TFW_STR("text/plain; version=0.0.4; charset=utf-8"));
	}
	head.reason = tfw_reason(head.status);
	head.flags = head.status == 200 ? 0 : TFW_MSG_LENGTH;
	reads &= head.status == 200;
	tfw_stream_send_head(client, &head, NULL, !reads);
	return reads;
}

bool tfw_scrape_run(struct tfw_request *request, struct tfw_scrape *scrape,
		    const struct tfw_generation *gen)
{
	struct tfw_stream *client = request->client;
	struct tfw_buf lines = {};
	int ret;

	if (!tfw_stream_room(client, 0))
		return true;
	ret = tfw_scrape_on(scrape, gen, &lines);
	if (ret < 0)
		tfw_buf_clear(&lines);
	tfw_stream_send_data(client, &lines);
	if (ret > 0)
		tfw_stream_send_end(client, NULL);
	else if (!ret)
		tfw_task_yield(client->owner);
	return !ret;
}
