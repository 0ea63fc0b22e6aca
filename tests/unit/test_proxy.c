// SPDX-License-Identifier: GPL-2.0
/* The proxy on a mock transport: what is hard to bring about in a guest. */
#include "tests/mock/net.h"
#include "tests/unit/unit.h"

#define CONFIG	"listen 80; server 192.0.2.1:9000;"
#define DATE	"Date: Fri, 15 Jan 2027 08:00:00 GMT\r\n"

static const char request[] =
	"POST /p HTTP/1.1\r\nHost: a\r\nX-One: 1\r\nConnection: x-two\r\n"
	"X-Two: 2\r\nTransfer-Encoding: chunked\r\n\r\n3\r\nabc\r\n2\r\nde\r\n0\r\n\r\n";
static const char forwarded[] =
	"POST /p HTTP/1.1\r\nHost: a\r\nX-One: 1\r\nVia: 1.1 tempesta\r\n"
	"X-Forwarded-For: 198.51.100.7\r\nX-Forwarded-Proto: http\r\n"
	"Content-Length: 5\r\n\r\nabcde";
static const char response[] =
	"HTTP/1.1 200 OK\r\nContent-Length: 5\r\nKeep-Alive: max=9\r\n\r\nhello";
static const char delivered[] =
	"HTTP/1.1 200 OK\r\n" DATE "Via: 1.1 tempesta\r\n"
	"Content-Length: 5\r\n\r\nhello";

static void say_split(struct mock_peer *peer, const char *text, u32 at)
{
	at = min(at, strlen(text));
	mock_send(peer, text, at);
	mock_say(peer, text + at);
}

static struct mock_peer *exchange(u32 split)
{
	struct mock_peer *client = mock_client();

	say_split(client, request, split);
	if (mock_nr_peers > 1) {
		mock_connect(&mock_peers[1]);
		say_split(&mock_peers[1], response, split);
	}
	return client;
}

TEST(any_split_gives_the_same_bytes)
{
	u32 split;

	for (split = 0; split < sizeof(request); split++) {
		mock_start(CONFIG);
		CHECK(!strcmp(exchange(split)->got, delivered));
		CHECK(!strcmp(mock_peers[1].got, forwarded));
		mock_stop();
	}
}

TEST(each_allocation_may_fail)
{
	bool failed = true;
	long n;

	for (n = 1; failed; n++) {
		const struct mock_peer *client;

		mock_start(CONFIG);
		shim_fail_countdown = n;
		client = exchange(30);
		failed = !shim_fail_countdown;
		shim_fail_countdown = 0;

		/* A 502 would blame the origin. */
		if (!strncmp(client->got, "HTTP/1.1 503", 12))
			CHECK(failed);
		else if (strcmp(client->got, delivered))
			CHECK(failed && (client->got_fin || client->got_rst) &&
			      !strncmp(client->got, delivered, client->got_len));
		mock_stop();
	}
	CHECK(n > 10);
}

TEST(no_memory_for_late_trailers_is_answered)
{
	bool failed = true;
	long n;

	for (n = 1; failed; n++) {
		struct mock_peer *client;
		u32 i;

		mock_start(CONFIG);
		client = mock_client();
		mock_say(client, "PUT / HTTP/1.1\r\nHost: a\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n");
		for (i = 0; i < 120; i++)
			mock_say(client, "T: 1\r\n");
		shim_fail_countdown = n;
		mock_say(client, "\r\n");
		failed = !shim_fail_countdown;
		shim_fail_countdown = 0;
		CHECK(client->got_len || client->got_rst || !client->got_fin);
		mock_stop();
	}
	CHECK(n > 2);
}

TEST(an_origin_connection_that_is_done_with_leaves_no_time_wait)
{
	struct mock_peer *client, *origin = &mock_peers[1];

	mock_start(CONFIG);
	client = mock_client();
	mock_say(client, "GET / HTTP/1.1\r\nHost: a\r\nAuthorization: NTLM x\r\n\r\n");
	mock_connect(origin);
	mock_say(origin, response);
	CHECK(!strcmp(client->got, delivered));
	CHECK(origin->got_rst);
	mock_stop();
}

TEST(a_head_sent_byte_by_byte_holds_little)
{
	struct mock_peer *client;
	u32 i;

	mock_start(CONFIG);
	client = mock_client();
	mock_say(client, "GET / HTTP/1.1\r\nHost: a\r\nX-Long: ");
	for (i = 0; i < 60000; i++)
		mock_say(client, "x");
	CHECK(atomic_long_read(&tfw_mem_used) < SZ_1M);
	mock_say(client, "\r\n\r\n");
	mock_connect(&mock_peers[1]);
	CHECK_EQ(strspn(strstr(mock_peers[1].got, "xx"), "x"), 60000);
	mock_stop();
}

TEST(bytes_after_a_response_spoil_its_connection)
{
	struct mock_peer *client, *origin = &mock_peers[1];

	mock_start(CONFIG);
	client = exchange(0);
	CHECK(origin->conn);
	mock_say(origin, response);
	CHECK(!origin->conn);
	CHECK(!strcmp(client->got, delivered));
	mock_stop();
}

TEST(a_client_that_keeps_talking_is_closed_in_the_end)
{
	struct mock_peer *client;
	u32 seconds = 0;

	mock_start(CONFIG);
	client = mock_client();
	mock_say(client, "GET / HTTP/1.1\r\n\r\n");
	CHECK(!strncmp(client->got, "HTTP/1.1 400", 12) && client->got_fin);
	for (; client->conn && seconds < 100; seconds++) {
		mock_say(client, "more");
		mock_sleep(1000);
	}
	CHECK(seconds >= 30 && seconds <= 31);
	mock_stop();
}

static bool origin_is_kept(const char *req, const char *resp)
{
	bool kept;

	mock_start(CONFIG);
	mock_say(mock_client(), req);
	mock_connect(&mock_peers[1]);
	mock_say(&mock_peers[1], resp);
	CHECK(!strncmp(mock_peers[0].got, "HTTP/1.1 20", 11));
	kept = mock_peers[1].conn;
	mock_stop();
	return kept;
}

#define GET	"GET / HTTP/1.1\r\nHost: a\r\n"

TEST(a_connection_that_could_mix_clients_up_is_not_kept)
{
	CHECK(origin_is_kept(GET "Authorization: Basic eDp5\r\n\r\n", response));
	CHECK(!origin_is_kept(GET "Authorization: NTLM eA==\r\n\r\n", response));
	CHECK(!origin_is_kept(GET "Authorization: negotiate eA==\r\n\r\n", response));
	CHECK(!origin_is_kept(GET "Content-Length: 1\r\n\r\nx", response));
	CHECK(origin_is_kept(GET "\r\n", "HTTP/1.1 204 \r\nContent-Length: 0\r\n\r\n"));
	CHECK(!origin_is_kept(GET "\r\n", "HTTP/1.1 204 \r\nContent-Length: 9\r\n\r\n"));
}

TEST(a_server_of_a_missing_family_is_passed_over)
{
	mock_start("server [2001:db8::1]:1; server 192.0.2.1:1;");
	mock_no_ipv6 = true;
	mock_say(mock_client(), request);
	mock_no_ipv6 = false;
	CHECK_EQ(mock_nr_peers, 3);
	mock_connect(&mock_peers[2]);
	CHECK(!strcmp(mock_peers[2].got, forwarded));
	mock_stop();
}

TEST(keep_alive_may_be_switched_off_under_a_request)
{
	mock_start(CONFIG);
	mock_say(mock_client(), request);
	mock_reload(CONFIG "keepalive_timeout 0;");
	mock_connect(&mock_peers[1]);
	mock_say(&mock_peers[1], response);
	CHECK(mock_peers[0].got_fin);
	mock_stop();
}

TEST(the_last_memory_goes_to_requests_that_have_begun)
{
	unsigned long limit = tfw_mem_limit;
	struct mock_peer *late;

	mock_start(CONFIG);
	mock_say(mock_client(), request);
	mock_connect(&mock_peers[1]);
	late = mock_client();
	tfw_mem_force_charge(limit / 10 * 9);
	mock_say(late, request);
	mock_say(&mock_peers[1], response);
	tfw_mem_uncharge(limit / 10 * 9);
	CHECK(!strncmp(late->got, "HTTP/1.1 503", 12));
	CHECK(!strcmp(mock_peers[0].got, delivered));
	mock_stop();
}
