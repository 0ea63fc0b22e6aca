// SPDX-License-Identifier: GPL-2.0
/* Vhosts, locations and the cache's directives, as a request meets them. */
#include "tests/unit/test_config.h"
#include "tools/shim/core.h"

#define GROUP(name)	"srv_group " name " { server 192.0.2.1; } "
#define GROUPS		GROUP("a") GROUP("b") GROUP("c") "\n"

static struct tfw_route found;
static bool copied;

static int try_route(const char *host, const char *target)
{
	struct tfw_msg request = {
		.authority = tfw_text(host), .target = tfw_text(target),
	};
	struct tfw_arena arena;
	u64 space[32];
	int err;

	tfw_arena_init(&arena, space, sizeof(space));
	err = tfw_route(&found, config, &request, &arena);
	copied = arena.pos != (char *)space;
	return err;
}

static const struct tfw_location *route(const char *host, const char *target)
{
	CHECK_MSG(!try_route(host, target), "nothing takes %s%s", host, target);
	return found.location;
}

static bool goes(const char *host, const char *target, const char *group)
{
	return !strcmp(route(host, target)->group->name, group);
}

static bool cacheable(const char *host, const char *target)
{
	route(host, target);
	return found.cacheable;
}

static const struct tfw_cache_policy *policy(const char *host, const char *target)
{
	return &route(host, target)->cache;
}

static bool are(struct tfw_names list, const char *expected)
{
	char text[128] = " ", *p = text;
	u32 i;

	for (i = 0; i < list.nr; i++)
		p += sprintf(p, " %.*s", list.names[i].len, list.names[i].data);
	return !strcmp(text + 1, expected);
}

TEST(host_chooses_the_vhost)
{
	accept_text(GROUPS "vhost WWW.Example.org { proxy_pass A; }\n"
		    "vhost 10.0.0.1 { proxy_pass b; } vhost [::1] { proxy_pass c; }");
	CHECK(goes("www.example.org", "/", "a"));
	CHECK(tfw_str_eq(found.location->vhost->name, TFW_STR("www.example.org")));
	CHECK(goes("wWw.EXAMPLE.ORG.:8080", "/", "a"));
	CHECK(goes("www.example.org:", "*", "a"));
	CHECK(goes("10.0.0.1", "/", "b") && goes("10.0.0.1:1", "/", "b"));
	CHECK(goes("[::1]", "/", "c") && goes("[::1]:80", "/", "c"));
	CHECK_EQ(try_route("example.org", "/"), -ENOENT);
	CHECK_EQ(try_route("www.example.org..", "/"), -ENOENT);
	CHECK_EQ(try_route("default", "/"), -ENOENT);
	CHECK_EQ(try_route("", "/"), -ENOENT);
}

TEST(the_default_vhost_takes_other_hosts)
{
	accept_text(SERVER);
	CHECK(goes("x", "/", "default") && goes("", "/", "default"));
	CHECK(tfw_str_eq(found.location->vhost->name, TFW_STR("default")));
	accept_text(GROUP("a") "location prefix /x {}");
	CHECK(goes("x", "/", "a") && goes("x", "/x", "a"));
	accept_text(GROUPS SERVER "vhost v { proxy_pass a; }\n"
		    "vhost w { proxy_pass DEFAULT; }");
	CHECK(goes("x", "/", "default") && goes("w", "/", "default"));
	accept_text(GROUPS "vhost Default { proxy_pass b; }");
	CHECK(goes("x", "/", "b"));
	accept_text(GROUPS "proxy_pass c;");
	CHECK(goes("x", "/", "c"));
	accept_text(SERVER "vhost default { cache_fulfill * *; }");
	CHECK(goes("x", "/", "default") && found.cacheable);

	accept_text(GROUP("a") "vhost v { proxy_pass a; }");
	CHECK_EQ(try_route("x", "/"), -ENOENT);
}

TEST(bad_vhosts)
{
	refuse_text(GROUPS "vhost v {}", "2:1: the vhost \"v\" has no proxy_pass");
	refuse_text(GROUPS "proxy_pass a; vhost v {}", "2:15: the vhost \"v\" has no");
	refuse_text(GROUPS "vhost v { proxy_pass a; }\nvhost V {}",
		    "3:7: duplicate vhost \"V\"; the first is at t.conf:2:1");
	refuse_text("vhost v { proxy_pass a; }" GROUPS,
		    "1:22: no group named \"a\" is defined above");
	refuse_text(GROUPS "proxy_pass default;", "2:12: no group named \"default\"");
	refuse_text(GROUPS "proxy_pass a backup=A;", "2:21: a group can't be its own");
	refuse_text(GROUPS "proxy_pass a backup=d;", "2:21: no group named \"d\"");
	refuse_text(GROUPS "proxy_pass a; proxy_pass b;", "2:15: \"proxy_pass\" is already");
	refuse_text("vhost a:80 {}", "1:7: \"a:80\" can't name a vhost");
	refuse_text("vhost a. {}", "1:7: \"a.\" can't name a vhost");
	refuse_text("vhost *.a {}", "1:7: \"*.a\" can't name a vhost");
	refuse_text("vhost \"\" {}", "1:7: \"\" can't name a vhost");
	refuse_text(SERVER "location * * {}\nvhost default {}", "3:1: a top-level location");
	refuse_text(GROUPS "location * * { proxy_pass a; }",
		    "2:1: the vhost \"default\" needs a proxy_pass");
	refuse_text(GROUPS "vhost v { proxy_pass a; }\nvhost default {}",
		    "3:1: the vhost \"default\" needs a proxy_pass");
}

TEST(the_first_location_that_matches_wins)
{
	accept_text(GROUPS SERVER "location prefix /top { proxy_pass c; }\n"
		    "vhost v { location eq /Exact { proxy_pass b; }\n"
		    "location prefix /api/ {} location prefix /api/v2 { proxy_pass c; }\n"
		    "location SUFFIX .css { proxy_pass default; }\n"
		    "location prefix //%7Euser { proxy_pass b; } proxy_pass a; }");
	CHECK(goes("v", "/exact", "b") && goes("v", "/EXACT?x", "b"));
	CHECK(goes("v", "/exact/", "a") && goes("v", "/exac", "a"));
	CHECK(goes("v", "/api/v2", "a") && goes("v", "/api/a.css", "a"));
	CHECK(goes("v", "/a.css?v=1", "default") && goes("v", "/a?x=.css", "a"));
	CHECK(goes("v", "/~user/x", "b") && !copied);
	CHECK(goes("v", "//x/../%65xact", "b") && copied);
	CHECK(goes("v", "/top", "a") && goes("x", "/top", "c"));
}

TEST(a_pattern_may_have_a_query)
{
	accept_text(SERVER "cache_fulfill eq \"/e?A=1\"; cache_fulfill prefix /p?a;\n"
		    "cache_fulfill suffix \".css?v=1\";");
	CHECK(cacheable("", "/e?a=1") && !cacheable("", "/e?a=12"));
	CHECK(!cacheable("", "/e"));
	CHECK(cacheable("", "/p?ab") && !cacheable("", "/px?a"));
	CHECK(cacheable("", "/a.css?v=1") && !cacheable("", "/a.css?v=11"));
	CHECK(!cacheable("", "/account?x=.css?v=1"));
}

TEST(regular_expressions_search_path_and_query)
{
	accept_text(GROUPS SERVER "location ~ \"/^/a\\d+$/\" { proxy_pass a; }\n"
		    "location prefix /a { proxy_pass c; }\n"
		    "location regex \"/[?]B$/i\" { proxy_pass b; }\n"
		    "cache_bypass ~ /no/ /not/; cache_fulfill regex \"/\\.css$/\";");
	CHECK(goes("", "/a1", "a") && goes("", "//%61%31", "a"));
	CHECK(goes("", "/A1", "c") && goes("", "/a1?b", "c"));
	CHECK(goes("", "//x?b", "b") && goes("", "/x?bb", "default"));
	CHECK(cacheable("", "/x.css") && !cacheable("", "/xcss"));
	CHECK(!cacheable("", "/no.css") && !cacheable("", "/x/../x.css"));
}

TEST(bad_patterns)
{
	refuse_text("location ~ \"/(/\" {}", "1:12: regular expression \"(\", at byte");
	refuse_text("cache_bypass ~ a;", "1:16: \"a\" is not \"/EXPRESSION/\"");
	refuse_text("cache_bypass eq ~ /a/;", "1:17: unexpected \"~\"");
	refuse_text("location starts /a {}", "1:10: unknown operator \"starts\"");
	refuse_text("location * /a {}", "1:12: \"/a\" can't follow the operator *");
	refuse_text("location /a {}", "1:13: missing value");
	refuse_text("cache_bypass prefix /a api;", "1:24: \"api\" would never match");
	refuse_text("cache_bypass eq \"/a#b\";", "1:17: \"/a#b\" would never match");
	refuse_text("cache_bypass suffix \"\";", "1:21: \"\" is an empty pattern");
	refuse_text("location eq /a {}\nlocation eq /%41 {}",
		    "2:13: duplicate location \"/%41\"; the first is at t.conf:1:1");
	refuse_text("location * * { location * * {} }", "1:16: \"location\" belongs");
	accept_text(SERVER "location eq /a {} location prefix /a {} location eq /a? {}\n"
		    "vhost v { proxy_pass default; location eq /a {} }");
}

TEST(cache_rules_are_inherited)
{
	accept_text(GROUPS SERVER "vhost bare { proxy_pass a;\n"
		    "location prefix /l/ { cache_fulfill suffix .no1; } }\n"
		    "vhost own { proxy_pass a; cache_fulfill suffix .css;\n"
		    "location prefix /l/ { cache_bypass prefix /l/x; } }\n"
		    "cache_bypass suffix .no1 .no2; cache_fulfill * *;");
	CHECK(cacheable("x", "/") && !cacheable("x", "/a.no1"));
	CHECK(cacheable("bare", "/") && !cacheable("bare", "/a.no2"));
	CHECK(cacheable("bare", "/l/a.no1") && !cacheable("bare", "/l/a.no2"));
	CHECK(cacheable("bare", "/l/a"));
	CHECK(cacheable("own", "/a.css") && !cacheable("own", "/"));
	CHECK(cacheable("own", "/l/a.css") && !cacheable("own", "/l/x.css"));
	CHECK(!cacheable("own", "/l/a"));
}

TEST(patterns_are_not_deceived)
{
	accept_text(SERVER "cache_fulfill prefix /static/; cache_fulfill suffix .css;");
	CHECK(cacheable("", "/static/a") && cacheable("", "//%73tatic/a"));
	CHECK(!cacheable("", "/account/../static/a"));
	CHECK(!cacheable("", "/static/..%2Faccount"));
	CHECK(!cacheable("", "/account#.css") && !cacheable("", "/a.css#"));
	accept_text(SERVER "location prefix /static/ { cache_fulfill * *; }");
	CHECK(cacheable("", "/static/a") && !cacheable("", "/account/../static/a"));
}

TEST(without_patterns_the_target_is_not_read)
{
	accept_text(SERVER "cache_fulfill * *; cache_bypass prefix /a;");
	CHECK(cacheable("", "//a/../%61#") && !copied);
	accept_text(SERVER "cache_bypass * *; cache_fulfill * *;");
	CHECK(!cacheable("", "//a") && !copied);
	accept_text(SERVER "cache 0; cache_fulfill prefix /;");
	CHECK(!cacheable("", "//a") && !copied);
}

TEST(the_nearest_policy_is_used_alone)
{
	const struct tfw_cache_policy *p;

	accept_text(SERVER "vhost v { proxy_pass default;\n"
		    "location eq /own { cache_control_ignore Private; cache_use_stale 404;\n"
		    "cache_resp_hdr_del x; cache_key_ignore_query *; cache_with_cookies; }\n"
		    "location eq /bare {} cache_with_cookies off; cache_resp_hdr_del V; }\n"
		    "cache_control_ignore no-cache max-age; cache_control_ignore no-store;\n"
		    "cache_resp_hdr_del old; cache_resp_hdr_del Set-Cookie X-A X-B;\n"
		    "cache_key_ignore_query utm_* fbclid; cache_key_ignore_query Ref;\n"
		    "cache_use_stale 5* 400; cache_with_cookies on;");
	p = policy("x", "/");
	CHECK_EQ(p->ignored, TFW_CC(NO_CACHE) | TFW_CC(MAX_AGE) | TFW_CC(NO_STORE));
	CHECK(are(p->removed_fields, "set-cookie x-a x-b") && p->guess_with_cookies);

	p = policy("v", "/bare");
	CHECK_EQ(p->ignored, TFW_CC(NO_CACHE) | TFW_CC(MAX_AGE) | TFW_CC(NO_STORE));
	CHECK(are(p->removed_fields, "v") && !p->guess_with_cookies);
	CHECK(are(p->ignored_params, "utm_* fbclid Ref"));
	CHECK(test_bit(0, p->use_stale) && test_bit(199, p->use_stale));
	CHECK_EQ(find_next_bit(p->use_stale, 200, 1), 100);

	p = policy("v", "/own");
	CHECK(p->ignored == TFW_CC(PRIVATE) && p->guess_with_cookies);
	CHECK(are(p->removed_fields, "x") && are(p->ignored_params, "*"));
	CHECK_EQ(find_next_bit(p->use_stale, 200, 0), 4);
	CHECK_EQ(find_next_bit(p->use_stale, 200, 5), 200);
}

TEST(cache_defaults)
{
	const struct tfw_cache_policy none = {};

	accept_text(SERVER "cache_bypass * *;");
	CHECK(!config->cache.used && !config->cache.purge);
	CHECK_EQ(config->cache.size, SZ_256M);
	CHECK_EQ(config->cache.max_object, 32 * SZ_1M);
	CHECK_EQ(config->cache.methods, BIT(TFW_METHOD_GET) | BIT(TFW_METHOD_HEAD));
	CHECK(config->cache.ttl == TFW_NO_TTL);
	CHECK(!memcmp(policy("", "/"), &none, sizeof(none)));
}

TEST(cache_settings)
{
	struct tfw_addr client = tfw_addr_any_v4(1);

	accept_text(SERVER "cache 1; location * * { cache_fulfill * *; }\n"
		    "cache_size 128G; cache_max_object_size 1G; cache_methods post GET;\n"
		    "cache_ttl 2147483647; cache_purge; cache_purge_acl ::1 0.0.0.0/31;");
	CHECK(config->cache.used && config->cache.purge == TFW_PURGE_INVALIDATE);
	CHECK_EQ(config->cache.size, 128LL * SZ_1G);
	CHECK_EQ(config->cache.max_object, SZ_1G);
	CHECK_EQ(config->cache.methods, BIT(TFW_METHOD_GET) | BIT(TFW_METHOD_POST));
	CHECK_EQ(config->cache.ttl, 2147483647000);
	CHECK(tfw_addr_set_has(&config->cache.purge_acl, &client));
	client.ip[15] = 2;
	CHECK(!tfw_addr_set_has(&config->cache.purge_acl, &client));

	accept_text(SERVER "cache_purge_acl ::1; cache_purge Immediate; cache_ttl 0;\n"
		    "cache_size 16777217;");
	CHECK(config->cache.purge == TFW_PURGE_IMMEDIATE && !config->cache.ttl);
	accept_text(SERVER "cache_fulfill * *; cache 0;");
	CHECK(!config->cache.used);
}

TEST(bad_cache_settings)
{
	refuse_text("cache 3;", "1:7: \"3\" is out of range: it must be from 0 to 2");
	refuse_text("cache_size 15M;",
		    "1:12: \"15M\" is out of range: it must be from 16M to 128G");
	refuse_text("cache_max_object_size 1025M;", "1:23: \"1025M\" is out of range");
	refuse_text("cache_ttl 2147483648;", "1:11: \"2147483648\" is out of range");
	refuse_text("cache_methods GET PUT;", "1:19: \"PUT\" can't be cached");
	refuse_text("cache_purge now;", "1:13: \"now\" is neither");
	refuse_text("cache_purge_acl ::1 10.0.0.0/33;", "1:21: \"10.0.0.0/33\" is not");
	refuse_text(SERVER "cache_purge;", "2:1: \"cache_purge\" needs \"cache_purge_acl\"");
	refuse_text(SERVER "cache_purge_acl ::1;", "2:1: \"cache_purge_acl\" needs");
	refuse_text(SERVER "cache_purge; cache_purge_acl ::1; cache 0;",
		    "2:1: \"cache_purge\" needs the cache");
	refuse_text("cache_control_ignore max-stale;", "1:22: \"max-stale\" is not a");
	refuse_text("cache_control_ignore nocache;", "1:22: \"nocache\" is not a");
	refuse_text("cache_resp_hdr_del a:;", "1:20: \"a:\" is not the name");
	refuse_text("cache_resp_hdr_del \"\";", "1:20: \"\" is not the name");
	refuse_text("cache_key_ignore_query \"\";", "1:24: \"\" is not the name");
	refuse_text("cache_key_ignore_query a*b;", "1:24: \"a*b\" is not the name");
	refuse_text("cache_use_stale 399;", "1:17: \"399\" is not a status");
	refuse_text("cache_use_stale 600;", "1:17: \"600\" is not a status");
	refuse_text("cache_use_stale 50*;", "1:17: \"50*\" is not a status");
	refuse_text("cache_with_cookies maybe;", "1:20: \"maybe\" is neither");
	refuse_text("vhost v { cache_ttl 1; }", "1:11: \"cache_ttl\" belongs at the top");
}

static void write_many(const char *format, u32 n)
{
	FILE *file = create("t.conf");
	u32 i;

	fputs(GROUP("a") "\n", file);
	for (i = 1; i <= n; i++)
		fprintf(file, format, i);
	fclose(file);
}

TEST(limits)
{
	char host[32];
	u32 i;

	write_many("vhost h%u.example { proxy_pass a; }\n", 100000);
	accept_file("t.conf");
	for (i = 1; i <= 100000; i++) {
		sprintf(host, "H%u.Example", i);
		CHECK(tfw_text_is(route(host, "/")->vhost->name, host));
	}
	CHECK_EQ(try_route("h0.example", "/"), -ENOENT);
	write_many("vhost h%u { proxy_pass a; }\n", 100001);
	refuse_file("t.conf", "t.conf:100002:1: more than 100000 vhosts");
	write_many("location eq /%u { cache_fulfill * *; }\n", 125001);
	refuse_file("t.conf", "t.conf:125002:13: more than 250000 locations");
	write_many("cache_key_ignore_query a b c d e%u;\n", 50001);
	refuse_file("t.conf", "t.conf:50002:24: more than 250000 names");
}

TEST(any_allocation_may_fail)
{
	long n;

	put("t.conf", GROUPS "cache_purge; cache_purge_acl ::1 ::3 10.0.0.0/8;\n"
	    "vhost v { proxy_pass a; cache_resp_hdr_del a b; location eq /a {}\n"
	    "location eq /b { cache_fulfill suffix a b; cache_key_ignore_query c; } }");
	for (n = 1; ; n++) {
		int err;

		shim_fail_countdown = n;
		err = load("t.conf");
		if (shim_fail_countdown)
			break;
		CHECK_EQ(err, -ENOMEM);
	}
	shim_fail_countdown = 0;
	CHECK(n > 40 && cacheable("v", "/b"));
}

/* This comes last: load() would take the core's memory for a leak. */
TEST(normalising_may_run_out_of_memory)
{
	char target[SZ_8K] = "";

	accept_text(SERVER "cache_fulfill prefix /a;");
	memset(target, '/', sizeof(target) - 1);
	shim_core_start();
	shim_fail_countdown = 1;
	CHECK_EQ(try_route("", target), -ENOMEM);
}
