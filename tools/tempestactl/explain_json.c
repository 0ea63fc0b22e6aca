// SPDX-License-Identifier: GPL-2.0
#include "tools/tempestactl/cli.h"
#include "tools/tempestactl/explain.h"
#include "tools/tempestactl/json.h"

static void flag(const char *key, bool value)
{
	tfw_json_raw(key, value ? "true" : "false");
}

static void number(const char *key, long long value, bool known)
{
	tfw_json_raw(key, known ? "%lld" : "null", value);
}

/* A NUL becomes what any other byte does that is not text. */
static void bytes(const char *key, struct tfw_str text)
{
	char *copy = tfw_ctl_need(calloc(1, text.len + 1));

	for (u32 i = 0; i < text.len; i++)
		copy[i] = text.data[i] ?: '\xff';
	tfw_json_string(key, copy);
	free(copy);
}

static void place(const char *key, const struct tfw_place *at)
{
	if (!at || !at->file) {
		tfw_json_raw(key, "null");
		return;
	}
	tfw_json_open(key, '{');
	tfw_json_string("file", at->file);
	number("line", at->line, true);
	tfw_json_close('}');
}

static void tell_rules(const struct tfw_ctl_story *story)
{
	static const char *const actions[] = {
		[TFW_ACTION_VHOST] = "vhost", [TFW_ACTION_JUMP] = "jump",
		[TFW_ACTION_BLOCK] = "block", [TFW_ACTION_REDIRECT] = "redirect",
		[TFW_ACTION_RESPOND] = "respond", [TFW_ACTION_SET] = "set",
	};

	tfw_json_open("rules", '[');
	for (u32 i = 0; i < story->nr_rules; i++) {
		tfw_json_open(NULL, '{');
		tfw_json_string("action", actions[story->rules[i]->action]);
		place("at", &story->rules[i]->place);
		tfw_json_close('}');
	}
	tfw_json_close(']');
}

static void tell_refusals(const struct tfw_ctl_story *story)
{
	tfw_json_open("refusals", '[');
	for (u32 i = 0; i < story->nr_refusals; i++) {
		const struct tfw_ctl_refusal *refusal = &story->refusals[i];

		tfw_json_open(NULL, '{');
		tfw_json_string("reason", refusal->reason);
		place("at", &refusal->place);
		bytes("cause", refusal->cause);
		bytes("value", refusal->value);
		flag("only_logged", refusal->passes);
		flag("blocks_client", refusal->blocks);
		tfw_json_close('}');
	}
	tfw_json_close(']');
}

static void tell_cookie(const struct tfw_ctl_story *story)
{
	if (!story->sticky) {
		tfw_json_raw("cookie", "null");
		return;
	}
	tfw_json_open("cookie", '{');
	tfw_json_string("fault", story->cookie_fault);
	flag("enforced", story->sticky->enforce);
	flag("js_challenge", story->sticky->challenge);
	place("at", &story->sticky->place);
	tfw_json_close('}');
}

static void tell_waf(const struct tfw_ctl_story *story)
{
	static const char *const modes[] = {
		[TFW_WAF_OFF] = "off", [TFW_WAF_LOG] = "log", [TFW_WAF_ON] = "on",
	};

	tfw_json_open("waf", '{');
	tfw_json_string("mode", story->location ? modes[story->location->waf.mode] : NULL);
	flag("inspected", story->inspected);
	tfw_json_string("body_fault", story->body_fault);
	tfw_json_open("findings", '[');
	for (u32 i = 0; i < story->nr_findings; i++) {
		const struct tfw_ctl_finding *finding = &story->findings[i];

		tfw_json_open(NULL, '{');
		tfw_json_string("class", finding->class);
		tfw_json_string("place", finding->place);
		bytes("name", finding->name);
		bytes("value", finding->value);
		flag("excepted", !finding->exception);
		tfw_json_string("waf_except", finding->exception);
		tfw_json_close('}');
	}
	tfw_json_close(']');
	tfw_json_close('}');
}

static void tell_cache(const struct tfw_ctl_story *story)
{
	tfw_json_open("cache", '{');
	flag("used", story->reached_cache && !story->bypassed);
	place("at", story->cache_rule ? &story->cache_rule->pattern.place : NULL);
	flag("stored", story->stored);
	number("lifetime", story->lifetime, story->stored);
	tfw_json_string("why_not", story->bypassed ?: story->not_stored);
	tfw_json_close('}');
}

void tfw_ctl_tell_json(const struct tfw_ctl_story *story)
{
	const struct tfw_location *location = story->location;

	tfw_json_open(NULL, '{');
	tfw_json_string("outcome", story->outcome);
	number("status", story->status, story->status);
	tell_rules(story);
	if (location)
		bytes("vhost", location->vhost->name);
	else
		tfw_json_raw("vhost", "null");
	place("location",
	      location && location != &location->vhost->rest ? &location->pattern.place : NULL);
	tfw_json_string("group", location ? location->group->name : NULL);
	tfw_json_string("backup", location && location->backup ? location->backup->name : NULL);
	tell_refusals(story);
	tell_cookie(story);
	tell_waf(story);
	tell_cache(story);
	tfw_json_string("to_origin", story->forwarded);
	tfw_json_string("to_client", story->answer);
	tfw_json_close('}');
}
