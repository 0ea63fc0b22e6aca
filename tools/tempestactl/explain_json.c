// SPDX-License-Identifier: GPL-2.0
#include "lib/text.h"
#include "tools/tempestactl/explain.h"

static bool follows;

/* @key is NULL in an array. */
static void start(const char *key)
{
	if (follows)
		fputs(", ", stdout);
	if (key)
		printf("\"%s\": ", key);
	follows = true;
}

static void begin(const char *key, char bracket)
{
	start(key);
	putchar(bracket);
	follows = false;
}

static void end(char bracket)
{
	putchar(bracket);
	follows = true;
}

static void literal(const char *key, const char *text)
{
	start(key);
	fputs(text, stdout);
}

static void flag(const char *key, bool value)
{
	literal(key, value ? "true" : "false");
}

static void number(const char *key, long long value, bool known)
{
	start(key);
	printf(known ? "%lld" : "null", value);
}

/* A byte that is not UTF-8 stands for the character of its number. */
static void bytes(const char *key, struct tfw_str text)
{
	literal(key, "\"");
	while (text.len) {
		u32 len = strchr("\"\\", *text.data) ? 0 : tfw_ctl_printable(text);

		if (len)
			fwrite(text.data, 1, len, stdout);
		else
			printf("\\u%04x", (u8)*text.data);
		text = tfw_str_from(text, len ?: 1);
	}
	putchar('"');
}

static void string(const char *key, const char *text)
{
	if (text)
		bytes(key, tfw_text(text));
	else
		literal(key, "null");
}

static void place(const char *key, const struct tfw_place *at)
{
	if (!at || !at->file) {
		literal(key, "null");
		return;
	}
	begin(key, '{');
	string("file", at->file);
	number("line", at->line, true);
	end('}');
}

static void tell_rules(const struct tfw_ctl_story *story)
{
	static const char *const actions[] = {
		[TFW_ACTION_VHOST] = "vhost", [TFW_ACTION_JUMP] = "jump",
		[TFW_ACTION_BLOCK] = "block", [TFW_ACTION_REDIRECT] = "redirect",
		[TFW_ACTION_RESPOND] = "respond", [TFW_ACTION_SET] = "set",
	};

	begin("rules", '[');
	for (u32 i = 0; i < story->nr_rules; i++) {
		begin(NULL, '{');
		string("action", actions[story->rules[i]->action]);
		place("at", &story->rules[i]->place);
		end('}');
	}
	end(']');
}

static void tell_refusals(const struct tfw_ctl_story *story)
{
	begin("refusals", '[');
	for (u32 i = 0; i < story->nr_refusals; i++) {
		const struct tfw_ctl_refusal *refusal = &story->refusals[i];

		begin(NULL, '{');
		string("reason", refusal->reason);
		place("at", &refusal->place);
		bytes("cause", refusal->cause);
		bytes("value", refusal->value);
		flag("only_logged", refusal->passes);
		flag("blocks_client", refusal->blocks);
		end('}');
	}
	end(']');
}

static void tell_cookie(const struct tfw_ctl_story *story)
{
	if (!story->sticky) {
		literal("cookie", "null");
		return;
	}
	begin("cookie", '{');
	string("fault", story->cookie_fault);
	flag("enforced", story->sticky->enforce);
	flag("js_challenge", story->sticky->challenge);
	place("at", &story->sticky->place);
	end('}');
}

static void tell_waf(const struct tfw_ctl_story *story)
{
	static const char *const modes[] = {
		[TFW_WAF_OFF] = "off", [TFW_WAF_LOG] = "log", [TFW_WAF_ON] = "on",
	};

	begin("waf", '{');
	string("mode", story->location ? modes[story->location->waf.mode] : NULL);
	flag("inspected", story->inspected);
	string("body_fault", story->body_fault);
	begin("findings", '[');
	for (u32 i = 0; i < story->nr_findings; i++) {
		const struct tfw_ctl_finding *finding = &story->findings[i];

		begin(NULL, '{');
		string("class", finding->class);
		string("place", finding->place);
		bytes("name", finding->name);
		bytes("value", finding->value);
		flag("excepted", !finding->exception);
		string("waf_except", finding->exception);
		end('}');
	}
	end(']');
	end('}');
}

static void tell_cache(const struct tfw_ctl_story *story)
{
	begin("cache", '{');
	flag("used", story->reached_cache && !story->bypassed);
	place("at", story->cache_rule ? &story->cache_rule->pattern.place : NULL);
	flag("stored", story->stored);
	number("lifetime", story->lifetime, story->stored);
	string("why_not", story->bypassed ?: story->not_stored);
	end('}');
}

void tfw_ctl_tell_json(const struct tfw_ctl_story *story)
{
	const struct tfw_location *location = story->location;

	begin(NULL, '{');
	string("outcome", story->outcome);
	number("status", story->status, story->status);
	tell_rules(story);
	if (location)
		bytes("vhost", location->vhost->name);
	else
		literal("vhost", "null");
	place("location",
	      location && location != &location->vhost->rest ? &location->pattern.place : NULL);
	string("group", location ? location->group->name : NULL);
	string("backup", location && location->backup ? location->backup->name : NULL);
	tell_refusals(story);
	tell_cookie(story);
	tell_waf(story);
	tell_cache(story);
	string("to_origin", story->forwarded);
	string("to_client", story->answer);
	end('}');
	putchar('\n');
}
