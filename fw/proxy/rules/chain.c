// SPDX-License-Identifier: GPL-2.0
/* A request's walk through the chains, and what is done at its end. */
#include "fw/proxy/rules/chain.h"

#include "fw/proxy/reply.h"
#include "fw/proxy/rules.h"
#include "fw/proxy/witness.h"

/* Each costs another search, and a client could choose to meet very many. */
#define MAX_LOGGED_BLOCKS	8

struct walk {
	const struct tfw_config *config;
	const struct tfw_chain *chain;
	struct tfw_facts facts;
	struct tfw_search search;
	u64 settings[TFW_NR_SETTINGS];
};

static void start(struct walk *walk, const struct tfw_config *config,
		  const struct tfw_msg *head, struct tfw_stream *client)
{
	*walk = (struct walk){
		.config = config,
		.chain = config->rules->main,
		.facts = {
			.head = head, .arena = &client->arena,
			.peer = &client->peer, .mark = client->peer.mark,
		},
		.settings[TFW_SETS_TTL] = config->cache.ttl,
	};
}

static const struct tfw_rule *rule_of(const struct walk *walk, u32 id)
{
	return &walk->chain->rules[tfw_rule_position(id)];
}

/* The next rule that neither sets nor jumps, or NULL at the end of a chain. */
static const struct tfw_rule *next_rule(struct walk *walk)
{
	struct tfw_search *search = &walk->search;
	const struct tfw_rule *rule;
	u32 i;

	for (;;) {
		tfw_index_search(&walk->chain->index, &walk->facts, search);
		for (i = 0; i < TFW_NR_SETTINGS; i++) {
			if (!search->settings[i])
				continue;
			rule = rule_of(walk, search->settings[i]);
			tfw_tell(rule, rule);
			walk->settings[i] = rule->setting;
		}
		if (search->stop == TFW_NO_RULE)
			return NULL;
		rule = rule_of(walk, search->stop);
		tfw_tell(rule, rule);
		if (rule->action != TFW_ACTION_JUMP) {
			search->from = search->stop + 1;
			return rule;
		}
		walk->chain = rule->chain;
		walk->facts.mark = walk->settings[TFW_SETS_MARK] ?: walk->facts.mark;
		search->from = 0;
	}
}

static int enter_vhost(struct tfw_route *route, struct walk *walk,
		       const struct tfw_rule *rule)
{
	const struct tfw_vhost *vhost = rule->vhost ?: walk->config->vhosts.fallback;

	if (tfw_route_within(route, vhost, &walk->facts))
		return -ENOMEM;
	route->cacheable &= !walk->settings[TFW_SETS_BYPASS];
	route->mark = walk->settings[TFW_SETS_MARK];
	route->ttl = walk->settings[TFW_SETS_TTL];
	return 0;
}

enum tfw_verdict tfw_refuse_route(struct tfw_request *request, int err)
{
	if (err == -ENOMEM)
		return TFW_NO_MEMORY;
	return tfw_refuse_request(request, &(struct tfw_refusal){
		.reason = TFW_REASON_NO_VHOST, .status = 404,
		.value = request->client->head.authority,
	});
}

static noinline enum tfw_verdict answer(struct tfw_request *request,
					const struct tfw_rule *rule)
{
	struct tfw_stream *client = request->client;
	struct tfw_reply reply = { .status = rule->status };
	int err = 0;

	if (rule->action == TFW_ACTION_REDIRECT) {
		err = tfw_redirect_expand(&reply.location, rule->url,
					  &client->head, &client->arena);
	} else {
		reply.body = rule->body;
		reply.content_type = rule->content_type;
	}
	if (err == -E2BIG)
		return tfw_refuse_request(request, &(struct tfw_refusal){
			.reason = TFW_REASON_UNSUPPORTED, .status = 414,
			.place = &rule->place, .value = client->head.target,
			.cause = "too long to redirect",
		});
	if (err)
		return TFW_NO_MEMORY;
	tfw_send_reply(request, &reply);
	return TFW_ANSWERED;
}

static enum tfw_verdict block(struct tfw_request *request,
			      const struct tfw_rule *rule, struct tfw_str value)
{
	return tfw_refuse_request(request, &(struct tfw_refusal){
		.reason = TFW_REASON_RULE, .status = 403,
		.place = &rule->place, .value = value,
	});
}

static enum tfw_verdict run_off(struct tfw_request *request,
				const struct tfw_chain *chain)
{
	return tfw_refuse_request(request, &(struct tfw_refusal){
		.reason = TFW_REASON_NO_RULE, .status = 403,
		.place = &chain->place, .value = request->client->head.target,
	});
}

enum tfw_verdict tfw_follow_chains(struct tfw_request *request)
{
	enum tfw_verdict verdict;
	struct walk walk;
	u32 nr_logged = 0;

	start(&walk, request->config, &request->client->head, request->client);
	walk.facts.params = request->params;
	tfw_tell(walk);
	do {
		const struct tfw_rule *rule = next_rule(&walk);

		if (unlikely(walk.facts.out_of_memory))
			return TFW_NO_MEMORY;
		if (!rule)
			return run_off(request, walk.chain);
		if (rule->action == TFW_ACTION_VHOST)
			return enter_vhost(&request->route, &walk, rule) ?
			       TFW_NO_MEMORY : TFW_PASS;
		if (rule->action != TFW_ACTION_BLOCK)
			return answer(request, rule);
		verdict = block(request, rule, walk.search.value);
		walk.search.past_blocks = ++nr_logged == MAX_LOGGED_BLOCKS;
	} while (verdict == TFW_PASS);
	return verdict;
}

/* Where a walk that no rule blocks would end, or NULL. */
static const struct tfw_location *destination(struct walk *walk)
{
	const struct tfw_rule *rule;
	struct tfw_route route;

	walk->search.past_blocks = true;
	rule = next_rule(walk);
	if (!rule || rule->action != TFW_ACTION_VHOST)
		return NULL;
	return enter_vhost(&route, walk, rule) ? NULL : route.location;
}

const struct tfw_waf_policy *tfw_rules_want_body(const struct tfw_request *request)
{
	const struct tfw_config *config = request->config;
	const struct tfw_location *location;
	struct walk walk;

	if (!config->rules->params.nr_items)
		return NULL;
	start(&walk, config, &request->client->head, request->client);
	location = destination(&walk);
	if (!walk.facts.wants_params && !walk.facts.out_of_memory)
		return NULL;
	return location ? &location->waf : config->waf;
}

const struct tfw_location *tfw_locate(const struct tfw_config *config,
				      const struct tfw_msg *head,
				      struct tfw_stream *client)
{
	struct tfw_route route;
	struct walk walk;

	if (!config->rules)
		return tfw_route(&route, config, head, &client->arena) ? NULL :
		       route.location;
	start(&walk, config, head, client);
	return destination(&walk);
}
