// SPDX-License-Identifier: GPL-2.0
/* Rules and backup groups on a mock transport: marks, clocks and odd bytes. */
#include "tests/mock/net.h"
#include "tests/unit/unit.h"

#define SERVER	"server 192.0.2.1:9000; "
#define OK	"HTTP/1.1 200 OK\r\nContent-Length: 0\r\nConnection: close\r\n\r\n"

static struct mock_peer *client;

/* Returns the connection that the request opens to an origin, or NULL. */
static struct mock_peer *send(const char *start, const char *host)
{
	u32 nr_peers = mock_nr_peers;
	char text[256];

	client->got_len = 0;
	snprintf(text, sizeof(text), "%s HTTP/1.1\r\nHost: %s\r\n\r\n", start, host);
	mock_say(client, text);
	return mock_nr_peers > nr_peers ? &mock_peers[mock_nr_peers - 1] : NULL;
}

static const struct tfw_peer *ends_of(const struct mock_peer *origin)
{
	CHECK(origin && origin->conn);
	return &((const struct tfw_conn *)origin->conn)->peer;
}

/* Returns the mark of the request's packets, or -1 if no origin got it. */
static int fetch(const char *start, const char *response)
{
	struct mock_peer *origin = send(start, "a");
	int mark;

	if (!origin)
		return -1;
	mock_connect(origin);
	mark = ends_of(origin)->mark;
	mock_say(origin, response);
	return mark;
}

static bool is_hit(const char *start)
{
	return fetch(start, OK) < 0 && strstr(client->got, "tempesta; hit");
}

static void start(const char *config, u32 mark)
{
	mock_start(config);
	client = mock_client_from("198.51.100.7", mark);
}

TEST(only_a_rule_marks_what_is_forwarded)
{
	start(SERVER, 5);
	CHECK_EQ(fetch("GET /", OK), 0);
	mock_stop();

	start(SERVER "cache_fulfill prefix /c; http_chain five {\n"
	      "uri == */m -> mark = 7; -> default; } http_chain { mark == 5 -> five; }", 5);
	CHECK_EQ(fetch("GET /", OK), 0);
	CHECK_EQ(fetch("GET /m", OK), 7);
	CHECK_EQ(fetch("GET /c", OK), 0);
	CHECK_EQ(fetch("GET /c/m", OK), 7);
	mock_stop();
}

TEST(cache_ttl_replaces_the_global_one)
{
	start(SERVER "cache_fulfill * *; cache_ttl 10; http_chain {\n"
	      "uri == /long -> cache_ttl = 30; -> default; }", 0);
	CHECK(!is_hit("GET /long") && !is_hit("GET /short"));
	mock_sleep(20000);
	CHECK(is_hit("GET /long") && !is_hit("GET /short"));
	mock_sleep(11000);
	CHECK(!is_hit("GET /long"));
	mock_stop();
}

TEST(a_chain_that_reads_the_path_is_not_deceived)
{
	start(SERVER "cache_ttl 10; vhost files { proxy_pass default; cache_fulfill * *; }\n"
	      "http_chain { uri == /static/* -> files; -> default; }", 0);
	CHECK(!is_hit("GET /static/a") && is_hit("GET /static/a"));
	CHECK(!is_hit("GET /static/..%2Fme") && !is_hit("GET /static/..%2Fme"));
	CHECK(!is_hit("GET /me/../static/a") && !is_hit("GET /me/../static/a"));
	mock_stop();
}

TEST(invalidation_finds_the_vhost_of_a_get)
{
	start(SERVER "cache_ttl 10; cache_fulfill * *; vhost w { proxy_pass default; }\n"
	      "vhost r { proxy_pass default; } http_chain { method == post -> w;\n"
	      "uri == /no -> block; uri == /r* -> r; -> default; }", 0);
	CHECK(!is_hit("GET /r") && !is_hit("GET /own") && !is_hit("GET /r2"));
	fetch("POST /own", "HTTP/1.1 303 \r\nLocation: /r\r\nContent-Location: /no\r\n"
	      "Content-Length: 0\r\nConnection: close\r\n\r\n");
	CHECK(!strncmp(client->got, "HTTP/1.1 303", 12));
	CHECK(!is_hit("GET /r") && !is_hit("GET /own") && is_hit("GET /r2"));
	CHECK_EQ(tfw_core()->refusals[TFW_REASON_RULE], 0);
	mock_stop();
}

static void check_redirect(const char *url, const char *line, const char *host,
			   const char *expected)
{
	char text[256];

	snprintf(text, sizeof(text), SERVER "http_chain { -> 302 = \"%s\"; }", url);
	start(text, 0);
	send(line, host);
	snprintf(text, sizeof(text), "\r\nLocation: %s\r\n", expected);
	CHECK_MSG(strstr(client->got, text), "%s: %s", url, client->got);
	mock_stop();
}

TEST(a_redirect_stays_on_its_site)
{
	check_redirect("$request_uri", "GET ///b.test/x?//y", "a", "/b.test/x?//y");
	check_redirect("$request_uri", "GET /\\b.test", "a", "/%5Cb.test");
	check_redirect("/$request_uri", "GET /b.test", "a", "/b.test");
	check_redirect("$request_uri/$host", "GET /", "b.test", "/b.test");
	check_redirect("https://a$request_uri", "OPTIONS *", "a", "https://a/");
	check_redirect("https://$host$request_uri", "GET /b.test", ".", "https://./b.test");
	check_redirect("//$host.a/", "GET /", "b.test;:81", "//b.test%3B.a/");
	check_redirect("//$host:8/$x", "GET /", "[::1]:81", "//[::1]:8/$x");
	check_redirect("$request_uri", "GET /\xc3\xa9%20", "a", "/%C3%A9%20");
}
