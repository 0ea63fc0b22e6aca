// SPDX-License-Identifier: GPL-2.0
#include <time.h>

#include "fw/proxy/cache/freshness.h"
#include "fw/proxy/filter/refusal.h"
#include "fw/proxy/waf.h"
#include "fw/proxy/witness.h"
#include "lib/text.h"
#include "tools/shim/block.h"
#include "tools/shim/net.h"
#include "tools/tempestactl/cli.h"
#include "tools/tempestactl/explain.h"

#define SEGMENT		SZ_64K
#define EXCERPT_LEAD	24
#define EXCERPT_MAX	120
/* A request can have any number that are excepted. */
#define EXCEPTED_MAX	32

static struct tfw_ctl_story *story;
static bool walking, rehearsing;

static void *grown(void *array, u32 nr, size_t size)
{
	return tfw_ctl_need(reallocarray(array, nr + 1, size));
}

static struct tfw_str kept(struct tfw_str text, u32 most)
{
	struct tfw_ctl_bytes copy = {};

	tfw_ctl_append(&copy, text.data, min(text.len, most));
	return tfw_str(copy.data, copy.len);
}

static void on_walk(void)
{
	walking = true;
}

/* The proxy finds the settings that hold before a rule by kind, and not in their order. */
static void on_rule(const struct tfw_rule *rule)
{
	u32 i = story->nr_rules;

	if (!walking)
		return;
	story->rules = grown(story->rules, story->nr_rules++, sizeof(*story->rules));
	for (; i && story->rules[i - 1]->action == TFW_ACTION_SET && story->rules[i - 1] > rule; i--)
		story->rules[i] = story->rules[i - 1];
	story->rules[i] = rule;
}

static void on_location(const struct tfw_location *location, const struct tfw_cache_rule *rule)
{
	if (!walking)
		return;
	walking = false;
	story->location = location;
	story->cache_rule = rule;
	if (rehearsing && location->waf.mode == TFW_WAF_ON)
		((struct tfw_location *)location)->waf.mode = TFW_WAF_LOG;
}

static void on_refusal(const struct tfw_refusal *refusal, bool passes, bool drops, bool blocks)
{
	/* Inspection's causes are made for the log, and its findings say more. */
	const char *cause = refusal->shows_id ? NULL : refusal->cause;

	story->refusals = grown(story->refusals, story->nr_refusals, sizeof(*story->refusals));
	story->refusals[story->nr_refusals++] = (struct tfw_ctl_refusal){
		.reason = tfw_reason_names[refusal->reason], .status = refusal->status,
		.place = refusal->place ? *refusal->place : (struct tfw_place){},
		.cause = kept(tfw_text(cause ?: ""), U32_MAX),
		.value = kept(refusal->value, EXCERPT_MAX),
		.passes = passes, .drops = drops, .blocks = blocks,
	};
}

static void on_no_cookie(const struct tfw_sticky_conf *conf, const char *cause)
{
	story->sticky = conf;
	story->cookie_fault = cause;
}

static void on_inspection(void)
{
	story->inspected = true;
}

/* What a configuration cannot spell of a name is left to a final '*'. */
static const char *exception_for(const struct tfw_ctl_finding *finding)
{
	struct tfw_ctl_bytes line = {};
	struct tfw_str name = finding->name;
	u32 i = 0, len;

	tfw_ctl_appendf(&line, "waf_except %s", finding->class);
	if (finding->key) {
		tfw_ctl_appendf(&line, " %s=\"", finding->key);
		while ((len = tfw_ctl_printable(tfw_str_from(name, i))) &&
		       i + len < TFW_WAF_LONGEST_NAME) {
			if (strchr("\"\\", name.data[i]))
				tfw_ctl_appendf(&line, "\\");
			tfw_ctl_append(&line, name.data + i, len);
			i += len;
		}
		tfw_ctl_appendf(&line, "%s\"", i && i == name.len ? "" : "*");
	}
	tfw_ctl_appendf(&line, ";");
	return line.data;
}

static void on_finding(const struct tfw_waf_scan *scan, const char *place, const char *key,
		       bool excepted)
{
	const struct tfw_waf_judge *judge = &scan->judge;
	u32 skip = judge->found_at - min_t(u32, judge->found_at, EXCERPT_LEAD);
	struct tfw_ctl_finding *finding;

	if (!rehearsing || (excepted && story->nr_findings >= EXCEPTED_MAX))
		return;
	story->findings = grown(story->findings, story->nr_findings, sizeof(*finding));
	finding = &story->findings[story->nr_findings++];
	*finding = (struct tfw_ctl_finding){
		.class = tfw_waf_class_names[judge->found], .place = place, .key = key,
		.name = kept(scan->splitter.item.name, key ? U32_MAX : 0),
		.value = kept(tfw_str(judge->value.data + skip, judge->value.len - skip),
			      EXCERPT_MAX),
	};
	finding->exception = excepted ? NULL : exception_for(finding);
}

static void on_body_fault(const char *fault)
{
	story->body_fault = fault;
}

static const char *why_not_cacheable(const struct tfw_route *route)
{
	if (!story->cache_rule)
		return "no cache_fulfill matches";
	if (!story->cache_rule->fulfill)
		return "a cache_bypass matches";
	if (!story->config->cache.used)
		return "the cache is off";
	if (route->cacheable)
		return NULL;
	return route->once ? "it is nonidempotent" :
			     "a rule disables the cache, or its path is ambiguous";
}

static void on_cache(const struct tfw_route *route)
{
	story->reached_cache = true;
	story->bypassed = why_not_cacheable(route);
}

static void on_cache_bypassed(const char *why)
{
	story->bypassed = why;
}

static void on_not_stored(const char *why)
{
	story->not_stored = why;
}

static void on_stored(const struct tfw_freshness *fresh)
{
	story->stored = true;
	story->lifetime = (fresh->expires - fresh->born) / 1000;
	story->lifetime_is_guessed = fresh->flags & TFW_FRESH_GUESSED;
}

static const struct tfw_witness witness = {
	.walk = on_walk, .rule = on_rule, .location = on_location, .refusal = on_refusal,
	.no_cookie = on_no_cookie, .inspection = on_inspection, .finding = on_finding,
	.body_fault = on_body_fault, .cache = on_cache, .cache_bypassed = on_cache_bypassed,
	.not_stored = on_not_stored, .stored = on_stored,
};

static const char *head_of(const char *message)
{
	const char *end = strstr(message, "\r\n\r\n");

	return end ? kept(tfw_str(message, end + 2 - message), U32_MAX).data : NULL;
}

static void read_answer(const char *got)
{
	while (!strncmp(got, "HTTP/1.1 100 ", 13) && strstr(got, "\r\n\r\n"))
		got = strstr(got, "\r\n\r\n") + 4;
	story->answer = head_of(got);
	story->status = story->answer ? atoi(got + strlen("HTTP/1.1 ")) : 0;
}

static void connect_origins(void)
{
	for (u32 i = 0; i < mock_nr_peers; i++)
		if (!mock_peers[i].connected)
			mock_connect(&mock_peers[i]);
}

static void exchange(const struct tfw_ctl_question *question, struct tfw_config *config)
{
	const struct tfw_ctl_bytes *request = &question->request;
	struct tfw_group_conf *group;
	struct mock_peer *client;

	/* Every server is taken to be well. */
	list_for_each_entry(group, &config->groups, link)
		group->check = NULL;
	story->config = config;
	walking = !config->rules;
	shim_blocks = tfw_ctl_need(tfw_block_table_create());
	mock_adopt(config);
	client = mock_client_as(&question->peer);
	for (size_t sent = 0; sent < request->len; sent += SEGMENT) {
		mock_send(client, request->data + sent, min_t(size_t, request->len - sent, SEGMENT));
		connect_origins();
	}
	if (mock_nr_peers > 1) {
		story->forwarded = head_of(mock_peers[1].got);
		mock_send(&mock_peers[1], question->response.data, question->response.len);
		mock_fin(&mock_peers[1]);
	}
	read_answer(client->got);
}

static const char *outcome(void)
{
	const struct tfw_rule *last = story->nr_rules ? story->rules[story->nr_rules - 1] : NULL;

	for (u32 i = 0; i < story->nr_refusals; i++)
		if (!story->refusals[i].passes)
			return story->refusals[i].drops ? "dropped" : "refused";
	if (story->forwarded)
		return "forwarded";
	if (!story->status)
		return NULL;
	if (last && last->action == TFW_ACTION_REDIRECT)
		return "redirected";
	return story->sticky && story->sticky->enforce && !story->reached_cache ? "challenged" :
										 "answered";
}

const char *tfw_ctl_play(struct tfw_ctl_story *result, const struct tfw_ctl_question *question,
			 struct tfw_config *config, struct tfw_config *spare)
{
	story = result;
	*story = (struct tfw_ctl_story){};
	shim_real_seconds = time(NULL);
	mock_protocols = TFW_PROTO_HTTP1;
	mock_init();
	tfw_the_witness = &witness;

	/* "waf on" stops at its first finding, so a run under "waf log" has to find the rest. */
	rehearsing = true;
	exchange(question, spare);
	mock_leave();
	tfw_block_table_free(shim_blocks);
	*story = (struct tfw_ctl_story){
		.findings = story->findings, .nr_findings = story->nr_findings
	};
	rehearsing = false;
	exchange(question, config);

	story->outcome = outcome();
	return story->outcome ? NULL :
	       "the request is cut short: its body is less than Content-Length or its chunks say";
}
