/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Where a request goes: by the rules of http_chain, or without them by its
 * host. Runs on a core, outside FPU sections.
 *
 *   rules/chain.c     the walk through the chains, and their actions
 *   rules/index.c     which of a list's conditions a request meets
 *   rules/compile.c   conditions into an index
 *   rules/trie.c      many strings against one text
 *   rules/redirect.c  a URL's variables
 */
#ifndef TFW_RULES_H
#define TFW_RULES_H

#include "fw/proxy/filter/refusal.h"

enum tfw_verdict tfw_follow_chains(struct tfw_request *request);
/* For an error of tfw_route(). Never returns TFW_PASS. */
enum tfw_verdict tfw_refuse_route(struct tfw_request *request, int err);

/*
 * For a request with a body, where there are rules. If it would meet one that tests the
 * body, returns the policy under which that is to be read first; else NULL.
 */
const struct tfw_waf_policy *tfw_rules_want_body(const struct tfw_request *request);

/* Sets request->route, or answers. */
static inline enum tfw_verdict tfw_apply_rules(struct tfw_request *request)
{
	int err;

	if (request->config->rules)
		return tfw_follow_chains(request);
	err = tfw_route(&request->route, request->config, &request->client->head,
			&request->client->arena);
	return unlikely(err) ? tfw_refuse_route(request, err) : TFW_PASS;
}

/* Where rules or counts stand guard, a target must mean what they took it for. */
static inline enum tfw_verdict tfw_check_route(struct tfw_request *request)
{
	const struct tfw_config *config = request->config;

	if (likely(!request->route.disguised) || !(config->rules || config->limits.clients))
		return TFW_PASS;
	return tfw_refuse_request(request, &(struct tfw_refusal){
		.reason = TFW_REASON_DISGUISED, .status = 400,
		.value = request->client->head.target,
	});
}

/*
 * Where @head would go if @client sent it and nothing blocked it, or NULL. It
 * answers, counts and logs nothing.
 */
const struct tfw_location *tfw_locate(const struct tfw_config *config,
				      const struct tfw_msg *head,
				      struct tfw_stream *client);

#endif /* TFW_RULES_H */
