// SPDX-License-Identifier: GPL-2.0
/* The parameters of a body that rules test, decoded into the request's arena. */
#include "fw/proxy/rules/chain.h"
#include "fw/proxy/waf.h"

/* What an item costs beside its bytes. */
#define ITEM_FUEL	16

static int start(struct tfw_request *request, const struct tfw_waf_policy *policy)
{
	size_t size = request->config->rules->params.nr_items * sizeof(*request->params);
	struct tfw_stream *client = request->client;
	struct tfw_waf_scan *scan;

	request->params = tfw_arena_alloc(&client->arena, size);
	if (!request->params)
		return -ENOMEM;
	memset(request->params, 0, size);
	scan = tfw_waf_scan_new(client, 0, policy->body_limit);
	if (!scan)
		return -ENOMEM;
	request->scan = scan;
	scan->splitter.wants_all = true;
	if (!tfw_waf_body_open(&scan->body, client, policy->body_limit))
		tfw_waf_leave(request);
	return 0;
}

static int keep(struct tfw_request *request, struct tfw_waf_scan *scan)
{
	const struct tfw_rules *rules = request->config->rules;
	const struct tfw_waf_item *item = &scan->splitter.item;
	struct tfw_waf_decoder decoder;
	struct tfw_param *param;
	const u32 *number;

	scan->fuel -= ITEM_FUEL + item->name.len;
	if (item->name.len > rules->longest_param)
		return 0;
	number = tfw_dict_find(&rules->params, item->name);
	if (!number)
		return 0;
	param = tfw_arena_alloc(&request->client->arena, sizeof(*param) + item->raw.len);
	if (!param)
		return -ENOMEM;
	tfw_waf_decode_start(&decoder, item->coding, item->raw.data, item->raw.len, param->value);
	tfw_waf_decode(&decoder, item->raw.len);
	param->len = decoder.out - param->value;
	param->next = request->params[*number];
	request->params[*number] = param;
	return 0;
}

enum tfw_verdict tfw_waf_read_params(struct tfw_request *request,
				     const struct tfw_waf_policy *policy)
{
	enum tfw_verdict verdict = TFW_PASS;
	enum tfw_waf_event event = TFW_WAF_ITEM;
	struct tfw_waf_scan *scan;

	if (!request->params && start(request, policy))
		return TFW_NO_MEMORY;
	scan = request->scan;
	if (!scan)
		return TFW_PASS;
	for (scan->fuel = TFW_WAF_TURN; verdict == TFW_PASS && event != TFW_WAF_DONE;) {
		event = tfw_waf_body_next(&scan->body, &scan->splitter, &scan->fuel);
		if (event != TFW_WAF_ITEM)
			verdict = tfw_waf_react(request, policy, event);
		else if (keep(request, scan))
			verdict = TFW_NO_MEMORY;
	}
	if (verdict != TFW_PENDING)
		tfw_waf_leave(request);
	return verdict;
}
