// SPDX-License-Identifier: GPL-2.0
/* Compiled chains and locations against a plain scan, on random rules. */
#include <fnmatch.h>
#include <regex.h>

#include "fw/proxy/rules.h"
#include "tests/unit/test_config.h"
#include "tools/shim/core.h"

#define NR_CHAINS	3
#define MAX_RULES	40
#define NR_VHOSTS	8
#define PICK(...)	({ static const char *const all[] = { __VA_ARGS__ }; \
			   all[unit_random(ARRAY_SIZE(all))]; })

enum field { URI, HOST, HDR, COOKIE, QUERY, METHOD, SCHEME, PORT, MARK, CLIENT, NONE };
enum action { VHOST, JUMP, BLOCK, RESPOND, SET_MARK, DISABLE, TTL, NR_ACTIONS };

struct rule {
	enum field field;
	const char *name, *op;
	char pattern[32];
	regex_t regex;
	enum action action;
	u32 value;
};

struct pair {
	const char *name;
	char value[16];
};

struct question {
	char path[16], query[64], host[16];
	const char *port, *method, *client;
	struct pair fields[2], cookies[2], params[2];
	u32 nr_params;
	struct tfw_peer peer;
};

struct outcome {
	u32 status, vhost, location, mark, nr_blocks;
	u64 ttl;
	bool cacheable;
};

static struct {
	struct rule rules[MAX_RULES];
	u32 nr;
} chains[NR_CHAINS], locations;
static bool only_logs;
static u16 answered;

/* So few letters that patterns overlap in every way. */
static char *word(char *p, const char *letters, u32 least, u32 most)
{
	u32 len = least + unit_random(most - least + 1);

	while (len--)
		*p++ = letters[unit_random(strlen(letters))];
	*p = '\0';
	return p;
}

static void make_pattern(struct rule *rule)
{
	bool before = unit_random(2), after = unit_random(2);
	char *p = rule->pattern;

	if (*rule->op == '~') {
		p = word(stpcpy(p, PICK("", "^", "b.")), "abA", 1, 3);
		stpcpy(p, PICK("", "$", "+a", "[^a]"));
		CHECK(!regcomp(&rule->regex, rule->pattern,
			       REG_EXTENDED | (rule->field == HOST ? REG_ICASE : 0)));
		return;
	}
	p = stpcpy(p, before ? "*" : rule->field == URI ? "/" : "");
	p = word(p, "aabbA", 1, before && after ? 5 : 3);
	if (rule->field == URI && !unit_random(5))
		p = word(stpcpy(p, "?"), "ab", 0, 1);
	if (rule->field == HOST && !unit_random(5))
		p = stpcpy(p, ":8");
	stpcpy(p, after ? "*" : "");
	if (!unit_random(60))
		stpcpy(rule->pattern, "*");
}

static void write_condition(FILE *file, struct rule *rule)
{
	static const char *const words[] = {
		"uri", "host", "hdr", "cookie", "query", "method", "scheme",
		"port", "mark", "client",
	};
	const char *slash;

	rule->op = !unit_random(25) ? "!=" :
		   rule->field <= QUERY && !unit_random(6) ? "~" : "==";
	rule->name = rule->field == HDR ? PICK("x-a", "X-B") :
		     rule->field == COOKIE ? PICK("a", "ab", "a*", "*b", "*") :
		     rule->field == QUERY ? PICK("a", "b") : "";
	if (rule->field <= QUERY)
		make_pattern(rule);
	else
		stpcpy(rule->pattern, rule->field == METHOD ? PICK("put", "POST") :
		       rule->field == SCHEME ? "https" :
		       rule->field == CLIENT ? PICK("10.0.0.1", "10.0.0.2") :
		       PICK("1", "2", "12"));
	slash = *rule->op == '~' ? "/" : "";
	fprintf(file, "%s %s %s \"%s%s%s\" ", words[rule->field], rule->name,
		rule->op, slash, rule->pattern, slash);
}

static void write_rule(FILE *file, struct rule *rule, u32 chain, bool last)
{
	static const char *const formats[] = {
		"v%u", "c%u", "block", "respond = %u", "mark = %u",
		"cache_disable = %u", "cache_ttl = %u",
	};
	const u32 values[] = {
		unit_random(NR_VHOSTS), unit_random(chain ?: 1), 0,
		500 + unit_random(100), 1 + unit_random(2), unit_random(2),
		unit_random(1000),
	};

	rule->action = unit_random(NR_ACTIONS);
	if ((rule->action == JUMP && !chain) || (last && unit_random(2)))
		rule->action = VHOST;
	rule->value = values[rule->action];
	rule->field = unit_random(4) ? unit_random(QUERY + 1) : unit_random(NONE);
	if (last ? unit_random(8) : rule->action >= SET_MARK && !unit_random(10))
		rule->field = NONE;
	else
		write_condition(file, rule);
	fputs("-> ", file);
	fprintf(file, formats[rule->action], rule->value);
	fputs(";\n", file);
}

static bool is_repeated(const struct rule *rule)
{
	const struct rule *other;

	for (other = locations.rules; other < rule; other++)
		if (!strcasecmp(other->pattern, rule->pattern))
			return true;
	return false;
}

static void write_location(FILE *file, struct rule *rule)
{
	const char *text = rule->pattern;
	bool before, after;

	rule->field = URI;
	rule->op = "==";
	do {
		make_pattern(rule);
		before = text[0] == '*';
		after = text[strlen(text) - 1] == '*';
	} while ((before && after) || is_repeated(rule));
	fprintf(file, "location %s \"%.*s\" {}\n",
		before ? "suffix" : after ? "prefix" : "eq",
		(int)strlen(text) - before - after, text + before);
}

static void configure(void)
{
	FILE *file = create("t.conf");
	u32 c, i;

	only_logs = !unit_random(3);
	fprintf(file, SERVER "cache_fulfill * *; filter_mode %s;\n",
		only_logs ? "log" : "enforce");
	locations.nr = unit_random(MAX_RULES);
	for (c = 0; c < NR_VHOSTS; c++) {
		fprintf(file, "vhost v%u { proxy_pass default;\n", c);
		for (i = 0; !c && i < locations.nr; i++)
			write_location(file, &locations.rules[i]);
		fputs("}\n", file);
	}
	for (c = 0; c < NR_CHAINS; c++) {
		fprintf(file, c + 1 < NR_CHAINS ? "http_chain c%u {\n" : "http_chain {\n", c);
		chains[c].nr = unit_random(MAX_RULES);
		for (i = 0; i < chains[c].nr; i++)
			write_rule(file, &chains[c].rules[i], c, i + 1 == chains[c].nr);
		fputs("}\n", file);
	}
	fclose(file);
	CHECK_MSG(!tfw_config_read("t.conf", &config, &error), "%s", error.text);
}

static void unconfigure(void)
{
	u32 c, i;

	for (c = 0; c < NR_CHAINS; c++)
		for (i = 0; i < chains[c].nr; i++)
			if (chains[c].rules[i].field != NONE && *chains[c].rules[i].op == '~')
				regfree(&chains[c].rules[i].regex);
	tfw_config_free(config);
	config = NULL;
}

static void make_question(struct question *q)
{
	char *p = q->query;
	u32 i;

	*q = (struct question){
		.port = PICK("", ":8", ":80"), .method = PICK("GET", "GET", "PUT", "POST"),
		.client = PICK("10.0.0.1", "10.0.0.2", "10.0.0.3", "10.0.0.4"),
		.nr_params = unit_random(3),
		.peer = { .secure = !unit_random(4), .mark = unit_random(5) },
	};
	q->peer.local.port = 1 + unit_random(12);
	tfw_addr_parse(&q->peer.remote, tfw_text(q->client), 1);
	word(stpcpy(q->path, "/"), "abB", 0, 8);
	word(q->host, "abB", 1, 5);
	for (i = 0; i < 2; i++) {
		q->fields[i].name = PICK("X-A", "x-b", "x-c");
		q->cookies[i].name = PICK("a", "ab", "b", "A");
		q->params[i].name = PICK("a", "b", "ab");
		word(q->fields[i].value, "abB", 0, 8);
		word(q->cookies[i].value, "abA", 0, 5);
		word(q->params[i].value, "ab?", 0, 4);
		if (i < q->nr_params)
			p += sprintf(p, "%c%s=%s", i ? '&' : '?', q->params[i].name,
				     q->params[i].value);
	}
}

static bool is_like(const struct rule *rule, const char *text, int flags)
{
	if (*rule->op == '~')
		return !regexec(&rule->regex, text, 0, NULL, 0);
	return !fnmatch(rule->pattern, text, flags);
}

static bool has_pair(const struct rule *rule, const struct pair *pairs, u32 nr,
		     int flags)
{
	while (nr--)
		if (!fnmatch(rule->name, pairs[nr].name, flags) &&
		    is_like(rule, pairs[nr].value, flags))
			return true;
	return false;
}

static bool has_uri(const struct rule *rule, const struct question *q)
{
	const char *query = strchr(rule->pattern, '?');
	char text[96];

	sprintf(text, "%s%s", q->path, q->query);
	if (*rule->op == '~')
		return is_like(rule, text, 0);
	if (!query)
		return is_like(rule, q->path, FNM_CASEFOLD);
	sprintf(text, "%.*s", (int)(query - rule->pattern), rule->pattern);
	return *q->query && !fnmatch(text, q->path, FNM_CASEFOLD) &&
	       !fnmatch(query + 1, q->query + 1, FNM_CASEFOLD);
}

static bool has(const struct rule *rule, const struct question *q, u32 mark)
{
	char text[32];

	switch (rule->field) {
	case URI:
		return has_uri(rule, q);
	case HOST:
		sprintf(text, "%s%s", q->host, strchr(rule->pattern, ':') ? q->port : "");
		return is_like(rule, text, FNM_CASEFOLD);
	case HDR:
		return has_pair(rule, q->fields, 2, FNM_CASEFOLD);
	case COOKIE:
		return has_pair(rule, q->cookies, 2, 0);
	case QUERY:
		return has_pair(rule, q->params, q->nr_params, 0);
	case METHOD:
		return is_like(rule, q->method, FNM_CASEFOLD);
	case SCHEME:
		return q->peer.secure;
	case CLIENT:
		return is_like(rule, q->client, 0);
	default:
		return atoi(rule->pattern) == (rule->field == MARK ? mark : q->peer.local.port);
	}
}

static void scan(struct outcome *o, const struct question *q, u32 chain)
{
	u32 i, nr = chains[chain].nr, mark = o->mark ?: q->peer.mark;

	for (i = 0; i < 2 * nr; i++) {
		const struct rule *rule = &chains[chain].rules[i % nr];

		if ((rule->field == MARK) != (i < nr) ||
		    (rule->field != NONE && has(rule, q, mark) == (*rule->op == '!')))
			continue;
		if (rule->action == SET_MARK) {
			o->mark = rule->value;
		} else if (rule->action == DISABLE) {
			o->cacheable = !rule->value;
		} else if (rule->action == TTL) {
			o->ttl = 1000 * rule->value;
		} else if (rule->action == BLOCK) {
			o->nr_blocks += o->nr_blocks < 8;
			if (!only_logs)
				break;
		} else {
			if (rule->action == JUMP)
				scan(o, q, rule->value);
			else
				*(rule->action == VHOST ? &o->vhost : &o->status) = rule->value;
			return;
		}
	}
	o->status = 403;
}

static struct outcome expect(const struct question *q)
{
	struct outcome o = { .ttl = TFW_NO_TTL, .cacheable = true };

	scan(&o, q, NR_CHAINS - 1);
	while (!o.vhost && o.location < locations.nr &&
	       !has_uri(&locations.rules[o.location], q))
		o.location++;
	return o;
}

static void note_head(struct tfw_stream *stream, const struct tfw_msg *head,
		      const struct tfw_buf *backing, bool end)
{
	answered = head->status;
}

static struct outcome ask(const struct question *q)
{
	static const struct tfw_stream_ops ops = { .send_head = note_head };
	char target[96], authority[32], cookies[64];
	struct tfw_stream_space space;
	struct tfw_stream client;
	struct tfw_request request = { .client = &client, .config = config };
	const struct tfw_route *route = &request.route;
	struct outcome o = {};
	u32 i;

	tfw_stream_init(&client, NULL, &space);
	client.ops = &ops;
	client.peer = q->peer;
	client.head.method_name = tfw_text(q->method);
	client.head.target = tfw_str(target, sprintf(target, "%s%s%s",
						     PICK("", "/"), q->path, q->query));
	client.head.authority = tfw_str(authority, sprintf(authority, "%s%s%s", q->host,
							   PICK("", "."), q->port));
	for (i = 0; i < 2; i++)
		tfw_msg_add(&client.head, NULL, TFW_FIELD_OTHER, tfw_text(q->fields[i].name),
			    tfw_text(q->fields[i].value));
	sprintf(cookies, "%s=%s; %s=%s", q->cookies[0].name, q->cookies[0].value,
		q->cookies[1].name, q->cookies[1].value);
	tfw_msg_add(&client.head, NULL, TFW_FIELD_COOKIE, TFW_STR("cookie"), tfw_text(cookies));

	tfw_core()->refusals[TFW_REASON_RULE] = 0;
	if (tfw_apply_rules(&request) == TFW_ANSWERED) {
		o.status = answered;
	} else {
		const struct tfw_vhost *vhost = route->location->vhost;

		CHECK(tfw_locate(config, &client.head, &client) == route->location);
		o = (struct outcome){
			.vhost = atoi(vhost->name.data + 1), .mark = route->mark,
			.ttl = route->ttl, .cacheable = route->cacheable,
		};
		while (o.location < vhost->nr_locations &&
		       vhost->locations[o.location] != route->location)
			o.location++;
	}
	o.nr_blocks = tfw_core()->refusals[TFW_REASON_RULE];
	tfw_arena_drop(&client.arena);
	return o;
}

TEST(the_first_match_wins)
{
	u32 round, i, nr_routed = 0;

	shim_core_start();
	for (round = 0; round < 300; round++) {
		configure();
		for (i = 0; i < 100; i++) {
			struct outcome got_it, model;
			struct question q;

			make_question(&q);
			got_it = ask(&q);
			model = expect(&q);
			CHECK_EQ(got_it.status, model.status);
			CHECK_EQ(got_it.nr_blocks, model.nr_blocks);
			if (model.status)
				continue;
			nr_routed++;
			CHECK_EQ(got_it.vhost, model.vhost);
			CHECK_EQ(got_it.location, model.location);
			CHECK_EQ(got_it.mark, model.mark);
			CHECK_EQ(got_it.ttl, model.ttl);
			CHECK_EQ(got_it.cacheable, model.cacheable);
		}
		unconfigure();
	}
	CHECK(nr_routed > 5000 && nr_routed < 25000);
}
