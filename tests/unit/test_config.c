// SPDX-License-Identifier: GPL-2.0
/* What each directive means, and what it refuses. */
#include "lib/log.h"
#include "tests/unit/test_config.h"

int tfw_log_level = TFW_LOG_NOTICE;
static char logged[512];
static int nr_logged;

void tfw_log(enum tfw_log_level level, enum tfw_log_limit limit, const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	vsnprintf(logged, sizeof(logged), fmt, args);
	va_end(args);
	nr_logged++;
}

static void check_listens(const char *expected)
{
	const struct tfw_listen_conf *listen;
	char text[256], *p = text;

	list_for_each_entry(listen, &config->listens, link) {
		*p++ = ' ';
		p += tfw_addr_format(&listen->addr, p);
	}
	CHECK_MSG(!strcmp(text + 1, expected), "listens on%s", text);
}

static const struct tfw_group_conf *group(const char *name)
{
	const struct tfw_group_conf *g;

	list_for_each_entry(g, &config->groups, link)
		if (!strcmp(g->name, name))
			return g;
	unit_fail(__FILE__, __LINE__, "%s is missing", name);
}

TEST(defaults)
{
	accept_text(SERVER);
	check_listens("0.0.0.0:80");
	check_ports("80");
	CHECK(config->default_group == group("default"));
	CHECK_EQ(config->default_group->servers->conns_n, 32);
	CHECK_EQ(config->default_group->connect_timeout, 10000);
	CHECK_EQ(config->default_group->read_timeout, 60000);
	CHECK_EQ(config->settings.keepalive_timeout, 75000);
	CHECK_EQ(config->settings.client_header_timeout, 60000);
	CHECK_EQ(config->settings.client_body_timeout, 60000);
	CHECK_EQ(config->settings.client_send_timeout, 60000);
	CHECK_EQ(config->request_buffer, SZ_1M);
	CHECK_EQ(config->response_buffer, SZ_1M);
	CHECK_EQ(config->settings.request.max_head, SZ_64K);
	CHECK(config->settings.response.max_head);
}

TEST(each_setting_has_its_member)
{
	accept_text(SERVER "keepalive_timeout 1; client_header_timeout 2ms;\n"
		    "client_body_timeout 3m; client_send_timeout 4h;\n"
		    "server_connect_timeout 0; server_read_timeout 24d;\n"
		    "request_buffer 0; response_buffer 1g;");
	CHECK_EQ(config->settings.keepalive_timeout, 1000);
	CHECK_EQ(config->settings.client_header_timeout, 2);
	CHECK_EQ(config->settings.client_body_timeout, 180000);
	CHECK_EQ(config->settings.client_send_timeout, 14400000);
	CHECK_EQ(config->default_group->connect_timeout, 0);
	CHECK_EQ(config->default_group->read_timeout, 2073600000);
	CHECK_EQ(config->request_buffer, 0);
	CHECK_EQ(config->response_buffer, SZ_1G);
}

TEST(numbers)
{
	accept_text(SERVER "keepalive_timeout 010; client_send_timeout 0x1d;\n"
		    "client_body_timeout 0b101s; request_buffer 0X10K;");
	CHECK_EQ(config->settings.keepalive_timeout, 10000);
	CHECK_EQ(config->settings.client_send_timeout, 29000);
	CHECK_EQ(config->settings.client_body_timeout, 5000);
	CHECK_EQ(config->request_buffer, SZ_16K);

	refuse_text("keepalive_timeout -1;", "1:19: \"-1\" is not a time");
	refuse_text("keepalive_timeout 1.5s;", "1:19: \"1.5s\" is not a time");
	refuse_text("keepalive_timeout 1M;", "1:19: \"1M\" is not a time");
	refuse_text("keepalive_timeout s;", "1:19: \"s\" is not a time");
	refuse_text("keepalive_timeout 0x;", "1:19: \"0x\" is not a time");
	refuse_text("keepalive_timeout \"\";", "1:19: \"\" is not a time");
	refuse_text("keepalive_timeout 2073600001ms;",
		    "1:19: \"2073600001ms\" is out of range: it must be from 0 to 24d");
	refuse_text("request_buffer 1MB;", "1:16: \"1MB\" is not a size");
	refuse_text("request_buffer 1073741825;",
		    "1:16: \"1073741825\" is out of range: it must be from 0 to 1G");
	refuse_text("request_buffer 18446744073709551617;",
		    "1:16: \"18446744073709551617\" is out of range");
	refuse_text("request_buffer 17179869184G;",
		    "1:16: \"17179869184G\" is out of range");
}

TEST(listen)
{
	accept_text(SERVER "listen 81; listen [::]:81 PROTO = HTTP; listen 0xffff;\n"
		    "listen proto=http 10.0.0.1; listen [::1];");
	check_listens("0.0.0.0:81 [::]:81 0.0.0.0:65535 10.0.0.1:80 [::1]:80");

	refuse_text("listen 80;\nlisten 0.0.0.0;",
		    "2:8: duplicate listener \"0.0.0.0\"; the first is at t.conf:1:1");
	refuse_text("listen 0;", "1:8: \"0\" is a bad port");
	refuse_text("listen 65536;", "1:8: \"65536\" is a bad port");
	refuse_text("listen 443 proto=h2,https;" SERVER, "1:1: a TLS listener needs");
	refuse_text("listen 21 proto=ftp;", "1:17: unknown protocol \"ftp\"");
	refuse_text("listen 80 proxy_protocol;" SERVER,
		    "1:1: proxy_protocol needs \"trusted_proxies\", to say who may send the header");
}

TEST(server)
{
	accept_text("server 10.0.0.1:1 conns_n=65535; server [fd00::1]:2 conns_n=1;");
	check_ports("1 2");
	CHECK_EQ(config->default_group->servers[0].conns_n, 65535);
	CHECK_EQ(config->default_group->servers[1].conns_n, 1);
	CHECK_EQ(config->default_group->servers[1].place.column, 34);

	refuse_text(SERVER "server 192.0.2.1:80;",
		    "2:8: duplicate server \"192.0.2.1:80\"; the first is at t.conf:1:1");
	refuse_text("server 10.0.0.1 conns_n=0;",
		    "1:25: \"0\" is out of range: it must be from 1 to 65535");
	refuse_text("server 10.0.0.1 conns_n=1K;", "1:25: \"1K\" is not a whole");
	refuse_text("server 10.0.0.1 weight=101;",
		    "1:24: \"101\" is out of range: it must be from 1 to 100");
}

TEST(bad_addresses_are_explained)
{
	refuse_text("server localhost;", "1:8: \"localhost\" is a host name");
	refuse_text("server a-1.example:80;", "1:8: \"a-1.example:80\" is a host");
	refuse_text("server http://10.0.0.1;", "1:8: \"http://10.0.0.1\" is a URL");
	refuse_text("server 10.0.0.1:65536;", "1:8: \"10.0.0.1:65536\" has a bad port");
	refuse_text("server [::1]:0;", "1:8: \"[::1]:0\" has a bad port");
	refuse_text("server fd00::1;", "1:8: \"fd00::1\" is not an address: IPv6");
	refuse_text("server 10.0.0.256;", "1:8: \"10.0.0.256\" is not an address");
	refuse_text("server 8080;", "1:8: \"8080\" is not an address");
}

TEST(own_listeners_are_no_servers)
{
	refuse_text("server 10.0.0.1:81;\nlisten 10.0.0.1:81;",
		    "1:1: 10.0.0.1:81 is the proxy's own listener (t.conf:2:1)");
	refuse_text("server 127.0.0.1;",
		    "1:1: 127.0.0.1:80 is the proxy's own listener (the default");
	refuse_text("server 127.9.9.9:81; listen 81;", "1:1: 127.9.9.9:81 is the");
	refuse_text("server [::ffff:127.0.0.1];", "1:1: 127.0.0.1:80 is the");
	refuse_text("server [::1]; listen [::];", "1:1: [::1]:80 is the");
	refuse_text("server [::]; listen [::1];", "1:1: [::]:80 is the");
	refuse_text("server 0.0.0.0; listen 127.0.0.1;", "1:1: 0.0.0.0:80 is the");
	refuse_text(SERVER "srv_group a { server 127.0.0.1; }", "2:15: 127.0.0.1:80");

	accept_text("listen 80; server 127.0.0.1:81; server [::1]:80;");
	accept_text("listen 127.0.0.1; server 127.0.0.2;");
}

TEST(which_group_gets_the_requests)
{
	accept_text("srv_group web { server 10.0.0.1:1; server 10.0.0.1:2; }");
	CHECK(config->default_group == group("web"));
	check_ports("1 2");
	accept_text("srv_group a { " SERVER "} srv_group Default { " SERVER "}");
	CHECK(config->default_group == group("Default"));
	accept_text("server 10.0.0.1:1; srv_group a { " SERVER "} server 10.0.0.1:2;");
	check_ports("1 2");
	CHECK_EQ(group("a")->nr_servers, 1);

	refuse_text("", "1:1: no server");
	refuse_text("listen 80;", "1:1: no server");
	refuse_text("srv_group a { " SERVER "} srv_group b { " SERVER "}",
		    "2:3: there are several groups and none is named \"default\"");
	refuse_text(SERVER "srv_group default { " SERVER "}", "2:1: top-level servers");
	refuse_text("srv_group default { " SERVER "}" SERVER, "2:2: top-level servers");
}

TEST(bad_groups)
{
	refuse_text("srv_group a {}", "1:1: the group \"a\" has no server");
	refuse_text("srv_group a { " SERVER "} srv_group A {}",
		    "2:13: duplicate group \"A\"; the first is at t.conf:1:1");
	refuse_text("srv_group \"\" {}", "1:11: \"\" can't name a group");
	refuse_text("srv_group a/b {}", "1:11: \"a/b\" can't name a group");
	refuse_text("srv_group .. {}", "1:11: \"..\" can't name a group");
	refuse_text("srv_group \"a\nb\" {}", "1:11: \"a\\x0ab\" can't name a group");
}

TEST(groups_inherit_from_above)
{
	accept_text(SERVER "srv_group early { " SERVER "}\n"
		    "server_read_timeout 1;\n"
		    "srv_group own { server_read_timeout 2; " SERVER "}\n"
		    "srv_group late { " SERVER "server_connect_timeout 3; }\n");
	CHECK_EQ(group("default")->read_timeout, 1000);
	CHECK_EQ(group("default")->connect_timeout, 10000);
	CHECK_EQ(group("early")->read_timeout, 60000);
	CHECK_EQ(group("own")->read_timeout, 2000);
	CHECK_EQ(group("late")->read_timeout, 1000);
	CHECK_EQ(group("late")->connect_timeout, 3000);
}

TEST(ignored_directives_give_a_notice)
{
	nr_logged = 0;
	accept_text(SERVER "cache_db /a; filter_db /b; client_db /c; sessions_db /d;\n"
		    "filter_tbl_size 16M; client_tbl_size 8G; sessions_tbl_size 1;\n"
		    "client_lru_size 100;");
	CHECK_EQ(nr_logged, 8);
	CHECK(strstr(logged, "t.conf:4:1: \"client_lru_size\" is ignored"));
	refuse_text("client_tbl_size big;", "1:17: \"big\" is not a size");
}

static void write_many(const char *first, const char *format, u32 n)
{
	FILE *file = create("t.conf");
	u32 i;

	fputs(first, file);
	for (i = 1; i <= n; i++)
		fprintf(file, format, i);
	fclose(file);
}

TEST(limits)
{
	write_many("", "server 10.0.0.1:%u;\n", 10000);
	accept_file("t.conf");
	CHECK_EQ(config->default_group->servers[9999].addr.port, 10000);
	write_many(SERVER, "srv_group g%u { server 10.0.0.1; }\n", 10000);
	refuse_file("t.conf", "t.conf:10001:20: more than 10000 servers");
	write_many(SERVER, "listen %u;\n", 1024);
	accept_file("t.conf");
	write_many(SERVER, "listen %u;\n", 1025);
	refuse_file("t.conf", "t.conf:1026:1: more than 1024 listeners");
}

TEST(any_allocation_may_fail)
{
	long n;

	put("t.conf", "server 10.0.0.1:1;\n!include d\nsrv_group \\a {\n!include e/*/x.conf\n}");
	put("d/1.conf", "server 10.0.0.1:2; server 10.0.0.1:3;");
	put("d/2/3.conf", "cache_db x;\n!include ../../e/f/x.conf");
	put("e/f/x.conf", "server 10.0.0.1:4;");
	for (n = 1; ; n++) {
		int err;

		shim_fail_countdown = n;
		err = load("t.conf");
		if (shim_fail_countdown)
			break;
		CHECK_EQ(err, -ENOMEM);
		CHECK(strstr(error.text, ".conf") && strstr(error.text, "out of memory"));
	}
	CHECK(config && n > 40);
	check_ports("1 2 3 4");
}
