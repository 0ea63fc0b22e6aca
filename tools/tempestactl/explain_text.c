// SPDX-License-Identifier: GPL-2.0
#include <openssl/asn1.h>

#include "lib/text.h"
#include "tools/tempestactl/check.h"
#include "tools/tempestactl/explain.h"

#define SERVERS_SHOWN	4

u32 tfw_ctl_printable(struct tfw_str text)
{
	unsigned long c;
	int len = UTF8_getc(text.data, text.len, &c);

	if (len <= 0 || c < ' ' || (c >= 0x7f && c < 0xa0))
		return 0;
	return c > 0x10ffff || (c >= 0xd800 && c <= 0xdfff) ? 0 : len;
}

static void put(struct tfw_str text)
{
	while (text.len) {
		u32 len = tfw_ctl_printable(text);

		if (len)
			fwrite(text.data, 1, len, stdout);
		else
			printf("\\x%02x", (u8)*text.data);
		text = tfw_str_from(text, len ?: 1);
	}
}

static void put_after(const char *before, struct tfw_str text, const char *after)
{
	if (!text.len)
		return;
	fputs(before, stdout);
	put(text);
	fputs(after, stdout);
}

static void label(const char *name)
{
	printf("%-9s ", name);
}

static void directive(const char *name, const struct tfw_place *place)
{
	label(name);
	put(tfw_text(place->file));
	printf(":%u: ", place->line);
	tfw_ctl_quote_place(stdout, place);
	putchar('\n');
}

static void detail(const struct tfw_place *place)
{
	if (place && place->file)
		directive("", place);
}

static void tell_group(const char *name, const struct tfw_group_conf *group)
{
	char addr[TFW_ADDR_TEXT_MAX];

	label(name);
	put(tfw_text(group->name));
	for (u32 i = 0; i < min_t(u32, group->nr_servers, SERVERS_SHOWN); i++) {
		tfw_addr_format(&group->servers[i].addr, addr);
		printf("%s %s", i ? "," : ":", addr);
	}
	if (group->nr_servers > SERVERS_SHOWN)
		printf(" and %u more", group->nr_servers - SERVERS_SHOWN);
	putchar('\n');
}

static void tell_route(const struct tfw_location *location)
{
	label("vhost");
	put(location->vhost->name);
	putchar('\n');
	if (location != &location->vhost->rest)
		directive("location", &location->pattern.place);
	tell_group("group", location->group);
	if (location->backup)
		tell_group("backup", location->backup);
}

static void tell_rates(const struct tfw_rate_limit *limit)
{
	if (limit->rate_place.file)
		directive("counts in", &limit->rate_place);
	if (limit->burst_place.file)
		directive("counts in", &limit->burst_place);
}

static void tell_cookie(const struct tfw_ctl_story *story)
{
	const struct tfw_sticky_conf *conf = story->sticky;

	label("cookie");
	printf("%s: %s\n", story->cookie_fault,
	       conf->challenge ? "a client has to pass the JavaScript challenge" :
	       conf->enforce ? "a client has to come back with one" : "the answer sets one");
	detail(conf->challenge ? &conf->challenge->place : &conf->place);
}

static void tell_finding(const struct tfw_ctl_finding *finding)
{
	label("finding");
	printf("%s in %s", finding->class, finding->place);
	put_after(" \"", finding->name, "\"");
	put_after(": ", finding->value, "");
	putchar('\n');
	label("");
	if (finding->exception)
		printf("to let it by%s: %s\n", finding->key ? "" : ", in a location for this path",
		       finding->exception);
	else
		puts("a waf_except lets it by");
}

static void tell_waf(const struct tfw_ctl_story *story)
{
	const struct tfw_waf_policy *policy = &story->location->waf;

	label("waf");
	if (policy->mode == TFW_WAF_OFF)
		puts("off");
	else if (!story->inspected)
		puts("not reached");
	else
		printf("%s: %u found\n", policy->mode == TFW_WAF_LOG ? "log" : "on",
		       story->nr_findings);
	if (story->body_fault) {
		label("body");
		printf("%s, so it cannot be inspected whole\n", story->body_fault);
	}
	for (u32 i = 0; i < story->nr_findings; i++)
		tell_finding(&story->findings[i]);
}

static void tell_cache(const struct tfw_ctl_story *story)
{
	label("cache");
	if (!story->reached_cache)
		puts("not reached");
	else if (story->bypassed)
		printf("not used: %s\n", story->bypassed);
	else if (story->stored)
		printf("used: the origin's answer would be kept, fresh for %lld s%s\n",
		       (long long)story->lifetime,
		       story->lifetime_is_guessed ? " (by cache_ttl or the heuristic)" : "");
	else
		printf("used, but the origin's answer would not be kept%s%s\n",
		       story->not_stored ? ": " : "", story->not_stored ?: "");
	if (story->reached_cache && story->cache_rule)
		detail(&story->cache_rule->pattern.place);
}

static void tell_refusal(const struct tfw_ctl_refusal *refusal)
{
	label(refusal->passes ? "logged" : "stopped");
	printf("by %s", refusal->reason);
	put_after(": ", refusal->cause, "");
	put_after(": \"", refusal->value, "\"");
	puts(refusal->blocks ? "; the client is blocked" : "");
	detail(&refusal->place);
}

static void tell_head(const char *name, const char *head)
{
	for (; head && *head; head += strspn(head, "\r\n"), name = "") {
		size_t len = strcspn(head, "\r\n");

		label(name);
		put(tfw_str(head, len));
		putchar('\n');
		head += len;
	}
}

void tfw_ctl_tell_text(const struct tfw_ctl_story *story, bool with_heads)
{
	const struct tfw_location *location = story->location;

	for (u32 i = 0; i < story->nr_rules; i++)
		directive("rule", &story->rules[i]->place);
	if (location) {
		tell_route(location);
		tell_rates(&story->config->limits.requests);
		if (location->limits.own)
			tell_rates(&location->limits.own->requests);
		if (story->sticky)
			tell_cookie(story);
		tell_waf(story);
		tell_cache(story);
	}
	for (u32 i = 0; i < story->nr_refusals; i++)
		tell_refusal(&story->refusals[i]);
	if (with_heads) {
		tell_head("to origin", story->forwarded);
		tell_head("to client", story->answer);
	}
	label("outcome");
	fputs(story->outcome, stdout);
	if (story->status && !story->forwarded) {
		printf(" with %u", story->status);
		put_after(" to ", tfw_ctl_field(story->answer, "Location"), "");
	}
	putchar('\n');
}
