// SPDX-License-Identifier: GPL-2.0
/* Ways round the filter, on a mock transport. */
#include "fw/http2.h"
#include "fw/proxy/filter/clients.h"
#include "tests/mock/net.h"
#include "tests/unit/unit.h"

#define BASE		"listen 80; server 192.0.2.1:9000;"
#define HEAD(line)	line " HTTP/1.1\r\nHost: a\r\n"
#define GET(target)	HEAD("GET " target) "\r\n"
#define ANSWER(status) \
	"HTTP/1.1 " status " \r\nCache-Control: max-age=9\r\nConnection: close\r\n" \
	"Content-Length: 0\r\n\r\n"
#define BANS(window)	BASE "frang_limits { http_resp_code_block 401 1 " window "; }"

static struct mock_peer *ask(const char *request)
{
	struct mock_peer *client = mock_client();

	mock_say(client, request);
	return client;
}

static int status_of(const struct mock_peer *client)
{
	return client->got_len ? atoi(client->got + 9) : 0;
}

static void answer(struct mock_peer *origin, const char *response)
{
	mock_connect(origin);
	mock_say(origin, response);
}

static int exchange(const char *request, const char *response)
{
	struct mock_peer *client = ask(request);

	if (!client->got_len)
		answer(client + 1, response);
	return status_of(client);
}

TEST(a_disguised_path_does_not_get_past_a_rule)
{
	mock_start(BASE "http_chain { uri == \"/admin*\" -> block; -> default; }");
	CHECK_EQ(status_of(ask(GET("/x/..%2Fadmin"))), 400);
	CHECK_EQ(status_of(ask(GET("/x/..;/admin"))), 400);
	CHECK_EQ(status_of(ask(GET("/x\\..\\admin"))), 400);
	CHECK_EQ(status_of(ask(GET("/x#/../admin"))), 400);
	CHECK_EQ(status_of(ask(GET("/x/../admin"))), 403);
	CHECK_EQ(exchange(GET("/x/../a%2Fb..c"), ANSWER("200")), 200);
	mock_stop();
}

TEST(a_parameter_outside_the_key_plants_no_other_locations_answer)
{
	mock_start(BASE "cache_fulfill * *; cache_key_ignore_query u;"
		   "location ~ \"/css$/\" { }");
	CHECK_EQ(exchange(GET("/?u=css"), ANSWER("203")), 203);
	CHECK_EQ(exchange(GET("/"), ANSWER("200")), 200);
	mock_stop();
}

TEST(guesses_that_were_let_in_before_a_ban_learn_nothing)
{
	struct mock_peer *held, *sent;

	mock_start(BANS("1h"));
	held = ask(HEAD("POST /") "Content-Length: 1\r\n\r\n");
	sent = ask(GET("/"));
	CHECK(exchange(GET("/"), ANSWER("401")) == 401 &&
	      exchange(GET("/"), ANSWER("401")) == 401);
	mock_say(held, "x");
	answer(sent + 1, ANSWER("200"));
	CHECK(status_of(held) == 403 && status_of(sent) == 403);
	mock_stop();
}

TEST(a_lifted_ban_can_be_earned_again_or_forgiven)
{
	u32 round;

	mock_start(BANS("1d"));
	for (round = 0; round < 2; round++) {
		CHECK(exchange(GET("/"), ANSWER("401")) == 401 &&
		      exchange(GET("/"), ANSWER("401")) == 401);
		CHECK_EQ(status_of(ask(GET("/"))), 403);
		mock_reload(BANS("10m"));
	}
	tfw_clients_forgive(&((struct tfw_conn *)mock_peers->conn)->peer.remote);
	CHECK_EQ(exchange(GET("/"), ANSWER("200")), 200);
	mock_stop();
}

TEST(requests_that_are_refused_early_count_towards_the_rate)
{
	mock_start(BASE "frang_limits { request_rate 2 1h; }");
	CHECK_EQ(status_of(ask(HEAD("CONNECT a:1") "\r\n")), 405);
	CHECK_EQ(status_of(ask("GET / HTTP/1.1\r\n\r\n")), 400);
	CHECK_EQ(status_of(ask(GET("/"))), 429);
	mock_stop();
}

TEST(a_slow_header_block_is_counted_like_a_slow_head)
{
	static const char bytes[] = TFW_HTTP2_PREFACE "\0\0\0\4\0\0\0\0\0"
				    "\0\0\1\1\0\0\0\0\1\x82";
	struct mock_peer *client;
	u64 before;

	mock_start(BASE);
	before = tfw_core()->refusals[TFW_REASON_HEADER_TIMEOUT];
	client = mock_client();
	mock_send(client, bytes, sizeof(bytes) - 1);
	mock_sleep(61000);
	CHECK(client->got_fin);
	CHECK_EQ(tfw_core()->refusals[TFW_REASON_HEADER_TIMEOUT] - before, 1);
	mock_stop();
}

TEST(a_mark_is_on_the_handshake_too)
{
	mock_start(BASE "http_chain { -> mark = 7; -> default; }");
	ask(GET("/"));
	CHECK_EQ(((struct tfw_conn *)mock_peers[1].conn)->peer.mark, 7);
	mock_stop();
}
