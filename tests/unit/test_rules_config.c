// SPDX-License-Identifier: GPL-2.0
/* What http_chain refuses to load, and its limits. */
#include "fw/proxy/rules/chain.h"
#include "tests/unit/test_config.h"

#define CHAIN(rules)	SERVER "http_chain {\n" rules "\n}"
#define BAD(rule, start) refuse_text(CHAIN(rule), "3:" start)

TEST(bad_conditions)
{
	BAD("url == /a -> block;", "1: \"url\" is not one of the fields");
	BAD("uri /a -> block;", "5: expected ==, != or ~, not \"/a\"");
	BAD("uri == -> block;", "8: expected a pattern, not \"->\"");
	BAD("uri == /a block;", "11: expected ->, not \"block\"");
	BAD("uri == a* -> block;", "8: \"a*\" would never match");
	BAD("uri == \"\" -> block;", "8: \"\" is an empty pattern");
	BAD("host == . -> block;", "9: \".\" names no host");
	BAD("hdr == a -> block;", "5: expected a name");
	BAD("hdr a: == a -> block;", "5: \"a:\" is not the name of a field");
	BAD("cookie *a* == a -> block;", "8: \"*a*\" is not the name of a cookie");
	BAD("query \"\" == a -> block;", "7: \"\" is not the name of a parameter");
	BAD("method == gte -> block;", "11: \"gte\" is not a known method");
	BAD("method ~ /a/ -> block;", "8: expected == or !=");
	BAD("scheme == ftp -> block;", "11: \"ftp\" is neither http nor https");
	BAD("port == 65536 -> block;", "9: \"65536\" is out of range");
	BAD("mark == 0 -> block;", "9: \"0\" is out of range");
	BAD("client == \"::1 1.2.3\" -> block;", "16: \"1.2.3\" is not an address");
	BAD("client == \" \" -> block;", "11: the list has no address");
	BAD("uri ~ a -> block;", "7: \"a\" is not \"/EXPRESSION/\"");
	BAD("uri ~ /a/g -> block;", "7: \"/a/g\" is not \"/EXPRESSION/\"");
	BAD("uri ~ \"/(a)\\1/\" -> block;", "7: regular expression \"(a)\\\\1\", at byte");
}

TEST(bad_actions)
{
	BAD("-> ;", "4: expected an action");
	BAD("-> block", "9: missing ';' after \"block\"");
	BAD("-> nowhere;", "4: \"nowhere\" is no action, and no vhost or chain");
	BAD("-> 304 = /;", "4: \"304\" is not 301, 302");
	BAD("-> mark;", "8: expected '='");
	BAD("-> cache_disable = 2;", "20: \"2\" is neither");
	BAD("-> respond = 199;", "14: \"199\" is out of range");
	BAD("-> respond = 204 \"a\";", "18: a 204 has no body");
	BAD("-> respond = 200 \"a\" type=\"a/b\nc\";", "27: \"a/b\\x0ac\" is not a media type");
	BAD("-> 301 = \"/a\nb\";", "10: \"/a\\x0ab\" is no URL");
	BAD("-> 301 = /$host$host$host$host$host$host$host$host;", "10: \"/$host");
	BAD("-> 301 = https://$request_uri;", "10: \"https://$request_uri\" would let");
	BAD("-> 301 = https:$request_uri;", "10: \"https:$request_uri\" would let");
	BAD("-> 301 = ///$request_uri;", "10: \"///$request_uri\" would let");
	BAD("-> 301 = $host/;", "10: \"$host/\" would let");
	BAD("-> block; -> default;", "11: nothing gets here: the rule at t.conf:3:1");
	accept_text(CHAIN("-> mark = 1; -> cache_ttl = 1h; uri == * -> block; -> DEFAULT;"));
}

TEST(bad_chains)
{
	refuse_text(SERVER "http_chain a {}", "2:1: no request gets to this chain");
	refuse_text(SERVER "http_chain {} http_chain a {}", "2:15: the main chain, at");
	refuse_text(SERVER "http_chain a {} http_chain A {}", "2:28: duplicate chain");
	refuse_text(SERVER "http_chain a { -> a; }", "2:19: \"a\" is this chain");
	refuse_text(SERVER "http_chain { uri", "2:17: expected ==, != or ~, not the end");
	refuse_text("srv_group a { server 192.0.2.1; } vhost v { proxy_pass a; }\n"
		    "http_chain { -> default; }", "2:17: the vhost \"default\" needs");
}

static bool is_listed(const char *ip)
{
	struct tfw_addr addr;

	CHECK(!tfw_addr_parse(&addr, tfw_text(ip), 1));
	return tfw_addr_set_has(config->rules->main->index.probes->source.clients, &addr);
}

TEST(a_list_of_clients_in_a_file)
{
	put("d/main.conf", CHAIN("client == file=bad.txt -> block;"));
	refuse_file("d/main.conf", "d/main.conf:3:16: cannot read \"d/bad.txt\": no such");
	put("d/bad.txt", "\xef\xbb\xbf# Bad.\r\n10.0.0.0/8\r\n\r\n  ::1# Too.\n192.0.2.1");
	accept_file("d/main.conf");
	CHECK(is_listed("10.9.9.9") && is_listed("[::1]") && is_listed("192.0.2.1"));
	CHECK(!is_listed("11.0.0.0") && !is_listed("[::2]"));
	put("d/bad.txt", "# Bad.\n10.0.0.0/8\n 10.0.0.0/33\n");
	refuse_file("d/main.conf", "d/bad.txt:3:2: \"10.0.0.0/33\" is not an address");
	put("d/bad.txt", "");
	accept_file("d/main.conf");
	CHECK(!is_listed("10.9.9.9"));
}

static void write_many(const char *path, const char *start, const char *format,
		       u32 n, const char *end)
{
	FILE *file = create(path);
	u32 i;

	fputs(start, file);
	for (i = 1; i <= n; i++)
		fprintf(file, format, i >> 16, i & 0xffff, (i & 0xffff) - 1);
	fputs(end, file);
	fclose(file);
}

TEST(limits)
{
	const char *open = SERVER "http_chain {\n";

	put("t.conf", CHAIN("client == file=many -> block;"));
	write_many("many", "", "::%x:%x\n", 1000000, "");
	accept_file("t.conf");
	CHECK(is_listed("[::f:4240]") && !is_listed("[::f:4241]"));
	write_many("many", "", "::%x:%x\n", 1000001, "");
	refuse_file("t.conf", "many:1000001:1: more than 1000000 addresses");

	write_many("t.conf", open, "uri == /%u/%u -> block;\n", 250000, "}");
	refuse_file("t.conf", "t.conf:250002:1: more than 250000 rules");
	write_many("t.conf", open, "uri == */%u/%05000u* -> block;\n", 1700, "}");
	refuse_file("t.conf", "t.conf:1679:8: the patterns are larger than 8 MiB");
	write_many("t.conf", open, "uri ~ /^%u-%u$/ -> block;\n", 1025, "}");
	refuse_file("t.conf", "t.conf:1027:7: regular expression \"^0-1025$\": more than 1024");
	write_many("t.conf", SERVER "http_chain 0 {}\n", "http_chain %.0u%u { -> %u; }\n", 33, "");
	refuse_file("t.conf", "t.conf:35:20: more than 32 jumps");
}

TEST(any_allocation_may_fail)
{
	long n;

	put("list", "::1\n10.0.0.0/8\n");
	put("t.conf", SERVER "location ~ /a/ { cache_fulfill eq /a?b; }\n"
	    "http_chain a { uri == *a* -> 301 = /; hdr a ~ /a/ -> respond = 200 \"a\"; }\n"
	    "http_chain { client == file=list -> block; client != ::1 -> a; port == 1 -> a;\n"
	    "cookie a == b -> mark = 1; query a == b -> a; host == a:1 -> default; }");
	for (n = 1; ; n++) {
		int err;

		shim_fail_countdown = n;
		err = load("t.conf");
		if (shim_fail_countdown)
			break;
		CHECK_EQ(err, -ENOMEM);
	}
	shim_fail_countdown = 0;
	CHECK(n > 80 && config->rules);
}
