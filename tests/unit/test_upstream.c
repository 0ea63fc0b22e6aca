// SPDX-License-Identifier: GPL-2.0
/* Failing servers, queues and reloads, on a mock transport and its clock. */
#include "fw/proxy/generation.h"
#include "tests/mock/net.h"
#include "tests/unit/unit.h"

#define ONE	"server 192.0.2.1:1;"
#define TWO	ONE "server 192.0.2.1:2;"
#define OK	"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok"
#define LAST	(&mock_peers[mock_nr_peers - 1])

static struct mock_peer *ask(const char *line)
{
	struct mock_peer *client = mock_client();

	mock_say(client, line);
	mock_say(client, " HTTP/1.1\r\nHost: a\r\nContent-Length: 0\r\n\r\n");
	return client;
}

static bool got(const struct mock_peer *client, const char *status)
{
	return client->got_len > 12 && !strncmp(client->got + 9, status, 3);
}

/* Refuses the connections to ports below @open, and lists those that were tried. */
static bool tries(const char *line, u16 open, const char *expected, const char *status)
{
	struct mock_peer *client = ask(line), *origin;
	char ports[32] = "";

	for (origin = client + 1; origin <= LAST; origin++) {
		sprintf(ports + strlen(ports), "%u", origin->port);
		if (origin->port < open) {
			mock_rst(origin);
		} else {
			mock_connect(origin);
			mock_say(origin, "HTTP/1.0 200 OK\r\nContent-Length: 0\r\n\r\n");
		}
	}
	CHECK_MSG(!strcmp(ports, expected), "%s tried %s", line, ports);
	return got(client, status);
}

TEST(the_backup_stands_in)
{
	mock_start("srv_group a {" TWO "} server 192.0.2.1:3;"
		   "vhost a { proxy_pass a backup=default;"
		   "location prefix /c { cache_fulfill * *; } location eq /own { proxy_pass a; } }");
	CHECK(tries("POST /", 3, "123", "200"));
	CHECK(tries("GET /c", 1, "3", "200"));
	CHECK(tries("GET /own", 3, "21", "502"));
	CHECK(tries("GET /", 4, "312", "502"));
	/* Requests that pass the servers by set off connections to them. */
	mock_sleep(100);
	CHECK(tries("GET /", 1, "2131", "200"));
	mock_stop();
}

TEST(reconnecting_backs_off)
{
	u32 ms, nr_tries = 0;

	mock_start(TWO);
	ask("GET /");
	mock_rst(LAST);
	mock_connect(LAST);
	mock_say(&mock_peers[2], OK);
	for (ms = 0; ms < 20000; ms += 50) {
		u32 before = mock_nr_peers;

		mock_say(mock_peers, "GET / HTTP/1.1\r\nHost: a\r\n\r\n");
		mock_say(&mock_peers[2], OK);
		if (mock_nr_peers > before) {
			CHECK(LAST->port == 1 && !LAST->got_len);
			mock_rst(LAST);
			nr_tries++;
		}
		mock_sleep(50);
	}
	/* After 0.1, 0.3, 0.7, 1.5, 3.1 and 6.3 s, and then every 3.2 s. */
	CHECK_EQ(nr_tries, 10);
	mock_stop();
}

TEST(a_server_that_dies_behind_its_head_is_replaced)
{
	struct mock_peer *client;

	mock_start(TWO);
	client = ask("GET /");
	mock_connect(LAST);
	mock_say(LAST, "HTTP/1.1 200 OK\r\nContent-Length: 2\r\nX-First: 1\r\n\r\n");
	mock_fin(LAST);
	mock_connect(LAST);
	mock_say(LAST, OK);
	CHECK(got(client, "200") && !strstr(client->got, "X-First") && LAST->port == 2);
	mock_stop();
}

TEST(a_head_is_not_held_for_long)
{
	struct mock_peer *client;

	mock_start(TWO);
	client = ask("GET /");
	mock_connect(LAST);
	mock_say(LAST, "HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\n");
	mock_sleep(48);
	CHECK(got(client, "200"));
	mock_stop();
}

TEST(the_queue_is_first_come_first_served_and_outlasts_a_reload)
{
	const char *config = "server 192.0.2.1:1 max_conns=1; server_queue_size 3;";
	struct mock_peer *origin = &mock_peers[1], *waiting[3];
	u32 i;

	mock_start(config);
	ask("GET /");
	mock_connect(origin);
	for (i = 0; i < 3; i++)
		waiting[i] = ask("GET /");
	mock_reload(config);
	CHECK(got(ask("GET /"), "503"));
	mock_rst(waiting[1]);
	mock_say(origin, OK);
	mock_say(origin, OK);
	CHECK(got(waiting[0], "200") && !waiting[2]->got_len);
	mock_say(origin, OK);
	CHECK(got(waiting[2], "200"));
	CHECK_EQ(mock_nr_peers, 6);

	/* Nobody watches it now, and still its close is noticed. */
	mock_fin(origin);
	mock_sleep(600);
	CHECK(!origin->conn);
	mock_stop();
}

TEST(those_who_wait_for_a_server_that_dies_go_elsewhere)
{
	struct mock_peer *client;

	mock_start("server 192.0.2.1:1 max_conns=1; server 192.0.2.1:2 max_conns=1;");
	ask("GET /a");
	ask("GET /b");
	client = ask("POST /c");
	mock_connect(&mock_peers[3]);
	mock_rst(&mock_peers[1]);
	mock_say(&mock_peers[3], OK);
	mock_say(&mock_peers[3], OK);
	mock_say(&mock_peers[3], OK);
	CHECK(got(client, "200") && got(mock_peers, "200"));
	CHECK_EQ(mock_nr_peers, 5);
	mock_stop();
}

TEST(a_stop_ends_fetches_that_have_no_client)
{
	mock_start("server 192.0.2.1:1 max_conns=1; server_connect_retries 0; cache_fulfill * *;");
	ask("GET /a");
	mock_rst(LAST);
	ask("GET /b");
	ask("GET /c");
	mock_stop();
	CHECK(!atomic_long_read(&tfw_nr_generations));
}

static void everything(void)
{
	struct mock_peer *peer;

	mock_say(mock_client(), "GET / HTTP/1.1\r\nHost: a\r\nCookie: s=1\r\n"
				"Connection: upgrade\r\nUpgrade: x\r\n\r\nearly");
	ask("GET /");
	ask("GET /");
	for (peer = mock_peers; peer <= LAST; peer++) {
		if (!peer->origin)
			continue;
		mock_connect(peer);
		mock_say(peer, strstr(peer->got, "Upgrade") ?
			 "HTTP/1.1 101 OK\r\nUpgrade: x\r\nSet-Cookie: s=2\r\n\r\nlate" : OK);
	}
}

TEST(each_allocation_may_fail)
{
	bool failed = true;
	long n;

	for (n = 1; failed; n++) {
		mock_start("server 192.0.2.1:1 max_conns=1; server 192.0.2.1:2 max_conns=1;"
			   "health auto; sticky { learn name=s; }");
		shim_fail_countdown = n;
		everything();
		failed = !shim_fail_countdown;
		shim_fail_countdown = 0;
		CHECK(failed || strstr(mock_peers[2].got, "\r\n\r\nlate"));
		mock_stop();
	}
	CHECK(n > 20);
}

TEST(a_tunnel_keeps_every_byte_at_any_split)
{
	const char *asked = "GET / HTTP/1.1\r\nHost: a\r\nConnection: upgrade\r\nUpgrade: x\r\n\r\n"
			    "GET /not/a/request";
	const char *answered = "HTTP/1.1 101 OK\r\nUpgrade: X\r\n\r\n\r\nHTTP/1.1 200";
	u32 at;

	for (at = 0; at < strlen(asked); at++) {
		u32 cut = min(at, strlen(answered));
		struct mock_peer *client, *origin = &mock_peers[1];

		mock_start(ONE);
		client = mock_client();
		mock_send(client, asked, at);
		mock_say(client, asked + at);
		mock_connect(origin);
		CHECK(!strstr(origin->got, "/not/"));
		mock_send(origin, answered, cut);
		mock_say(origin, answered + cut);
		CHECK(!strcmp(strstr(origin->got, "\r\n\r\n"), "\r\n\r\nGET /not/a/request"));
		CHECK(!strcmp(strstr(client->got, "\r\n\r\n"), "\r\n\r\n\r\nHTTP/1.1 200"));
		mock_stop();
	}
}

#define AGAIN	"GET / HTTP/1.1\r\nHost: a\r\n\r\n"

TEST(a_stale_connection_is_not_held_against_its_server)
{
	mock_start("srv_group a {" ONE "} server 192.0.2.1:2; proxy_pass a backup=default;");
	ask("GET /");
	mock_connect(LAST);
	mock_say(LAST, OK);
	mock_say(mock_peers, AGAIN);
	mock_fin(LAST);
	CHECK(mock_nr_peers == 3 && LAST->port == 1);
	mock_stop();
}

TEST(a_sessions_dead_server_fails_no_other_client)
{
	struct mock_peer *other;

	mock_start(TWO "sticky { learn name=s; } cache_fulfill prefix /c;");
	ask("GET /");
	mock_connect(LAST);
	mock_say(LAST, "HTTP/1.0 200 OK\r\nSet-Cookie: s=1\r\nContent-Length: 0\r\n\r\n");
	mock_say(mock_peers, "GET /c HTTP/1.1\r\nHost: a\r\nCookie: s=1\r\n\r\n");
	other = ask("GET /c");
	mock_rst(&mock_peers[2]);
	mock_connect(LAST);
	mock_say(LAST, OK);
	CHECK(strstr(mock_peers->got, " 502 ") && got(other, "200"));
	mock_stop();
}

TEST(raising_max_conns_lets_the_queue_in)
{
	mock_start("server 192.0.2.1:1 max_conns=1;");
	ask("GET /");
	ask("GET /");
	mock_reload("server 192.0.2.1:1 max_conns=2;");
	CHECK(mock_nr_peers == 4 && LAST->origin);
	mock_stop();
}

TEST(a_tunnel_reads_what_came_before_a_reset)
{
	static char block[SZ_64K];
	struct mock_peer *client, *origin = &mock_peers[1];
	u32 i, head;

	mock_start(ONE);
	client = mock_client();
	mock_say(client, "GET / HTTP/1.1\r\nHost: a\r\nConnection: upgrade\r\nUpgrade: x\r\n\r\n");
	mock_connect(origin);
	mock_say(origin, "HTTP/1.1 101 OK\r\nUpgrade: x\r\n\r\n");
	head = client->got_len;
	mock_set_room(client, 0);
	for (i = 0; i < 16; i++)
		mock_send(origin, block, sizeof(block));
	mock_rst(origin);
	mock_set_room(client, U32_MAX);
	CHECK_EQ(client->got_len, head + SZ_1M);
	CHECK(client->got_rst);
	mock_stop();
}

TEST(connect_retries_outlast_a_suspension)
{
	struct mock_peer *client;

	mock_start(ONE "health auto; server_connect_retries 10;");
	mock_rst(LAST);
	client = ask("POST /");
	mock_sleep(120);
	mock_connect(LAST);
	mock_say(LAST, OK);
	mock_sleep(300);
	mock_connect(LAST);
	mock_say(LAST, OK);
	CHECK(got(client, "200"));
	mock_stop();
}

static bool is_any(const struct tfw_conn *conn)
{
	return true;
}

TEST(a_client_that_pipelines_is_dismissed_too)
{
	struct mock_peer *client, *origin = &mock_peers[1];
	u32 n;

	mock_start(ONE);
	client = mock_client();
	mock_say(client, AGAIN AGAIN AGAIN AGAIN AGAIN AGAIN);
	mock_connect(origin);
	tfw_conn_dismiss_clients(is_any);
	for (n = 0; !client->got_fin && n < 6; n++) {
		mock_sleep(400);
		mock_say(origin, OK);
	}
	CHECK_EQ(n, 3);
	mock_stop();
}
