// SPDX-License-Identifier: GPL-2.0
/* frang_limits on a mock transport: clocks, floods, reloads and log-only mode. */
#include "fw/http2/internal.h"
#include "fw/proxy/filter/limits.h"
#include "fw/proxy/generation.h"
#include "lib/log.h"
#include "lib/rate.h"
#include "tests/mock/net.h"
#include "tests/unit/unit.h"

#define BASE		"listen 80; server 192.0.2.1:9000; cache 0;"
#define FRANG(text)	BASE "frang_limits {" text "}"
#define HEAD(line)	line " HTTP/1.1\r\nHost: a\r\n"
#define CHUNKED		HEAD("POST /") "Transfer-Encoding: chunked\r\n\r\n"

static void start(const char *config)
{
	tfw_log_level = TFW_LOG_ERROR;
	mock_start(config);
	memset(tfw_core()->refusals, 0, sizeof(tfw_core()->refusals));
}

static int status_of(const struct mock_peer *client, u32 from)
{
	return client->got_len > from ? atoi(client->got + from + 9) : 0;
}

/* An origin that is asked for /NNN answers with that status, and else with 200. */
static int ask(struct mock_peer *client, const char *request)
{
	u32 from = client->got_len, i;
	int status = atoi(strchr(request, '/') + 1) ?: 200;
	char response[64];

	mock_say(client, request);
	snprintf(response, sizeof(response),
		 "HTTP/1.1 %d X\r\nContent-Length: 0\r\n\r\n", status);
	for (i = 0; i < mock_nr_peers && !status_of(client, from); i++) {
		if (!mock_peers[i].origin || !mock_peers[i].conn)
			continue;
		mock_connect(&mock_peers[i]);
		mock_say(&mock_peers[i], response);
	}
	return status_of(client, from);
}

#define get(client, target)	ask(client, HEAD("GET " target) "\r\n")

static u64 online(void)
{
	u64 nr;

	return tfw_clients_online(&nr) ? nr : U64_MAX;
}

static u32 count_since(const u64 *times, u32 nr, u64 since)
{
	u32 n = 0;

	while (n < nr && times[nr - 1 - n] > since)
		n++;
	return n;
}

TEST(a_rate_holds_in_every_window_and_its_wait_is_exact)
{
	static u64 passed[2000];
	u32 round, i;

	for (round = 0; round < 100; round++) {
		u32 window = 8 + unit_random(3000), limit = 1 + unit_random(20);
		struct tfw_rate rate = {}, later;
		u32 nr = 0, wait;
		u64 now = 1000000;

		for (i = 0; i < ARRAY_SIZE(passed); i++) {
			now += unit_random(unit_random(50) ? 1 + window / limit : 3 * window);
			tfw_rate_slide(&rate, window, now);
			wait = tfw_rate_wait(&rate, window, now, limit);
			if (!wait) {
				tfw_rate_add(&rate);
				passed[nr++] = now;
				CHECK(count_since(passed, nr, now - window) <= limit);
				continue;
			}
			CHECK(count_since(passed, nr, now - tfw_rate_span(window)) >= limit);
			later = rate;
			tfw_rate_slide(&later, window, now + wait - 1);
			CHECK_EQ(tfw_rate_wait(&later, window, now + wait - 1, limit), 1);
			tfw_rate_slide(&later, window, now + wait);
			CHECK_EQ(tfw_rate_wait(&later, window, now + wait, limit), 0);
		}
	}
}

TEST(a_client_that_waits_as_told_gets_in)
{
	struct mock_peer *client;

	start(FRANG("request_rate 3 8; request_burst 2;"));
	client = mock_client();
	CHECK(get(client, "/") == 200 && get(client, "/") == 200);
	CHECK_EQ(get(client, "/"), 429);
	CHECK(strstr(client->got, "Retry-After: 2\r\n"));
	mock_sleep(2000);
	CHECK(get(client, "/") == 200 && get(client, "/") == 429);
	CHECK(strstr(client->got, "Retry-After: 7\r\n"));
	mock_sleep(6999);
	CHECK_EQ(get(client, "/"), 429);
	mock_sleep(1);
	CHECK_EQ(get(client, "/"), 200);
	CHECK_EQ(tfw_core()->refusals[TFW_REASON_REQUEST_BURST], 1);
	CHECK_EQ(tfw_core()->refusals[TFW_REASON_REQUEST_RATE], 2);
	mock_stop();
}

TEST(a_client_is_an_address_or_a_slash_64)
{
	start(FRANG("concurrent_tcp_connections 1;"));
	CHECK(mock_client_from("[2001:db8:0:1::1]", 0)->conn);
	CHECK(mock_client_from("[2001:db8:0:1:8000::2]", 0)->got_rst);
	CHECK(mock_client_from("[2001:db8::1]", 0)->conn);
	CHECK(mock_client_from("198.51.100.1", 0)->conn);
	CHECK(mock_client_from("198.51.100.2", 0)->conn);
	CHECK(mock_client_from("198.51.100.2", 0)->got_rst);
	CHECK_EQ(online(), 4);
	mock_stop();
}

TEST(open_connections_stay_counted_across_reloads)
{
	struct mock_peer *first;

	start(BASE);
	first = mock_client();
	mock_client();
	CHECK_EQ(online(), U64_MAX);
	mock_reload(FRANG("concurrent_tcp_connections 2;"));
	CHECK(online() == 1 && mock_client()->got_rst);

	/* An unfinished request keeps the table's last generation alive. */
	mock_say(first, "GET /");
	mock_reload(BASE);
	CHECK(online() == U64_MAX && mock_client()->conn);
	mock_reload(FRANG("concurrent_tcp_connections 3;"));
	CHECK(mock_client()->got_rst);
	mock_rst(first);
	CHECK(mock_client()->conn && mock_client()->got_rst);
	mock_stop();
	CHECK_EQ(online(), U64_MAX);
}

#define LOGIN \
	"location eq /401 { http_resp_code_block 401 2 8; }" \
	"location eq /a { frang_limits { request_rate 1 1h; } }"

TEST(counts_and_bans_outlast_a_reload)
{
	struct mock_peer *client;

	start(BASE LOGIN);
	client = mock_client();
	CHECK_EQ(get(client, "/a"), 200);
	CHECK(get(client, "/401") == 401 && get(client, "/401") == 401);
	mock_reload(BASE "location eq /b { frang_limits { request_rate 1 1h; } }" LOGIN);
	CHECK(get(client, "/a") == 429 && get(client, "/b") == 200);
	CHECK(get(client, "/401") == 401 && get(client, "/") == 403);
	mock_reload(BASE LOGIN);
	mock_sleep(8000);
	CHECK_EQ(get(client, "/"), 403);
	mock_sleep(1000);
	CHECK_EQ(get(client, "/"), 200);
	mock_stop();
}

/* Has many addresses make @requests each, and returns how many were refused. */
static u32 flood(u32 first, u32 requests)
{
	const struct tfw_limits_conf *conf = &tfw_core()->generation->config->limits;
	struct tfw_addr addr = tfw_addr_any_v4(1);
	u32 i, wait, refused = 0;

	for (i = 0; i < 10000 * requests; i++) {
		put_unaligned_be32(0x0a000000 + first + i / requests, addr.ip + 12);
		refused += !!tfw_clients_count(conf->clients, &addr,
					       &conf->requests.meter, &wait);
	}
	return refused;
}

TEST(a_flood_flushes_neither_offenders_nor_the_connected)
{
	unsigned long limit = tfw_mem_limit;
	struct mock_peer *offender, *connected, *gone;
	long before;

	tfw_mem_limit = SZ_16M / 4;
	start(FRANG("request_rate 1 8;"));
	offender = mock_client_from("198.51.100.1", 0);
	connected = mock_client_from("198.51.100.2", 0);
	gone = mock_client_from("198.51.100.3", 0);
	CHECK(get(offender, "/") == 200 && get(offender, "/") == 429);
	CHECK(get(connected, "/") == 200 && get(gone, "/") == 200);
	mock_rst(offender);
	mock_rst(gone);

	before = atomic_long_read(&tfw_mem_used);
	CHECK_EQ(flood(0, 1), 0);
	CHECK(atomic_long_read(&tfw_mem_used) - before <= tfw_mem_limit / 16);
	CHECK_EQ(get(mock_client_from("198.51.100.1", 0), "/"), 429);
	CHECK_EQ(get(connected, "/"), 429);
	CHECK_EQ(get(mock_client_from("198.51.100.3", 0), "/"), 200);

	/* With offenders alone left, a newcomer passes until they have expired. */
	CHECK(flood(10000, 2) < 10000);
	gone = mock_client_from("198.51.100.4", 0);
	CHECK(get(gone, "/") == 200 && get(gone, "/") == 200);
	CHECK(tfw_core()->stats[TFW_STAT_CLIENT_UNCOUNTED]);
	CHECK_EQ(online(), U64_MAX);
	mock_rst(gone);
	CHECK_EQ(online(), 3);
	mock_sleep(9000);
	CHECK(flood(20000, 2) > 1000);
	mock_stop();
	tfw_mem_limit = limit;
}

TEST(levels_inherit_what_stands_above_them)
{
	struct mock_peer *client;

	start(BASE "location eq /a { }\n"
	      "frang_limits { http_methods post get; http_uri_len 3; }\n"
	      "location prefix /b { frang_limits { http_uri_len 0; } }\n"
	      "frang_limits { http_methods put; }");
	client = mock_client();
	CHECK_EQ(get(client, "/a?long"), 200);
	CHECK_EQ(get(client, "/b?long"), 200);
	CHECK_EQ(ask(client, HEAD("PUT /b") "\r\n"), 405);
	CHECK(strstr(client->got, "Allow: GET, POST\r\n"));
	CHECK(get(client, "/c") == 405 && strstr(client->got, "Allow: PUT\r\n"));
	CHECK_EQ(ask(client, HEAD("PUT /c?long") "\r\n"), 414);
	mock_stop();
}

TEST(strict_hosts)
{
	static const struct {
		const char *request;
		int status;
	} cases[] = {
		{ "GET / HTTP/1.0\r\n", 200 },
		{ "GET / HTTP/1.0\r\nHost: a\r\n", 403 },
		{ "GET http://a/ HTTP/1.1\r\nHost: A\r\n", 200 },
		{ "GET http://a/ HTTP/1.1\r\nHost: b\r\n", 403 },
		{ "GET http://127.0.0.1/ HTTP/1.0\r\n", 403 },
		{ "GET / HTTP/1.1\r\nHost:\r\n", 403 },
		{ "GET / HTTP/1.1\r\nHost: 0x7f.0X1.\r\n", 403 },
		{ "GET / HTTP/1.1\r\nHost: 2130706433\r\n", 403 },
		{ "GET / HTTP/1.1\r\nHost: 1.2.3.a4:080\r\n", 200 },
	};
	char text[80];
	u32 i;

	start(FRANG("http_strict_host_checking;"));
	for (i = 0; i < ARRAY_SIZE(cases); i++) {
		snprintf(text, sizeof(text), "%s\r\n", cases[i].request);
		CHECK_MSG(ask(mock_client(), text) == cases[i].status, "%s", text);
	}
	mock_stop();
}

#define STRICT \
	FRANG("http_header_cnt 1; http_hdr_len 9; http_body_len 1;" \
	      "http_header_chunk_cnt 1; http_body_chunk_cnt 1; http_methods get;" \
	      "concurrent_tcp_connections 1;")

static int break_every_limit(u32 mark)
{
	struct mock_peer *client;

	mock_client();
	client = mock_client_from("198.51.100.7", mark);
	mock_send(client, CHUNKED, 1);
	mock_send(client, &CHUNKED[1], 1);
	mock_say(client, &CHUNKED[2]);
	mock_say(client, "2\r\nab\r\n");
	mock_say(client, "1\r\nc\r\n");
	return ask(client, "1\r\n/\r\n0\r\n\r\n");
}

TEST(log_only_mode_reports_each_limit_once)
{
	static const enum tfw_reason reasons[] = {
		TFW_REASON_FIELD_COUNT, TFW_REASON_FIELD_LEN, TFW_REASON_BODY_LEN,
		TFW_REASON_HEADER_CHUNKS, TFW_REASON_BODY_CHUNKS, TFW_REASON_METHOD,
		TFW_REASON_CONNECTIONS,
	};
	u32 i;

	start(STRICT "filter_mode log;");
	CHECK_EQ(break_every_limit(0), 200);
	for (i = 0; i < ARRAY_SIZE(reasons); i++)
		CHECK_EQ(tfw_core()->refusals[reasons[i]], 1);
	mock_stop();
}

TEST(a_whitelisted_mark_skips_every_limit)
{
	start(STRICT "whitelist_mark 9 7 3;");
	CHECK_EQ(break_every_limit(7), 200);
	CHECK(mock_client_from("198.51.100.7", 8)->got_rst);
	mock_stop();
}

TEST(each_trailer_is_held_against_each_field)
{
	char text[256];
	u32 i;

	start(BASE);
	for (i = 0; i < 9; i++) {
		snprintf(text, sizeof(text),
			 HEAD("POST /") "X-%u: 1\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n"
			 "x-5: 1\r\nx-1: 1\r\nlong-name: 1\r\nx-7: 1\r\nx-3: 1\r\nb: 1\r\n\r\n", i);
		CHECK_EQ(ask(mock_client(), text), i % 2 ? 403 : 200);
	}
	mock_stop();
}

TEST(each_allocation_may_fail)
{
	bool failed = true;
	long n;

	for (n = 1; failed; n++) {
		int status;

		start(FRANG("request_rate 9; http_resp_code_block 200 1 1;"));
		shim_fail_countdown = n;
		status = ask(mock_client(), CHUNKED "0\r\nX: 1\r\n\r\n");
		failed = !shim_fail_countdown;
		shim_fail_countdown = 0;
		CHECK(status == 200 || (failed && (!status || status >= 500)));
		mock_stop();
	}
}

/* Lists the types of the frames that follow @from, each with its stream. */
static const char *frames_since(const struct mock_peer *client, u32 from)
{
	const u8 *p = (u8 *)client->got + from, *end = (u8 *)client->got + client->got_len;
	static char text[64];
	char *to = text;

	for (*to = 0; p < end; p += 9 + (get_unaligned_be32(p) >> 8))
		to += sprintf(to, "%u/%u ", p[3], get_unaligned_be32(p + 5));
	return text;
}

#define send_bytes(peer, text)	mock_send(peer, text, sizeof(text) - 1)
#define H2_GET(id)		"\0\0\6\1\5\0\0\0" id "\x82\x86\x84\x01\x01x"

TEST(a_hang_up_lets_begun_streams_end_and_takes_no_more)
{
	struct mock_peer *client;
	struct tfw_h2_stream *s;
	u32 from;

	start(BASE);
	client = mock_client();
	send_bytes(client, TFW_HTTP2_PREFACE "\0\0\0\4\0\0\0\0\0" H2_GET("\1") H2_GET("\3"));
	from = client->got_len;
	s = tfw_h2_find(((struct tfw_conn *)client->conn)->state, 1);
	tfw_stream_hang_up(s->stream, false);
	send_bytes(client, H2_GET("\5"));
	CHECK(!strcmp(frames_since(client, from), "3/5 "));

	mock_connect(&mock_peers[1]);
	mock_say(&mock_peers[1], "HTTP/1.1 204 X\r\n\r\n");
	CHECK(!strcmp(frames_since(client, from), "3/5 1/1 7/0 ") && !client->got_fin);
	mock_connect(&mock_peers[2]);
	mock_say(&mock_peers[2], "HTTP/1.1 204 X\r\n\r\n");
	CHECK(!strcmp(frames_since(client, from), "3/5 1/1 7/0 1/3 7/0 ") && client->got_fin);
	CHECK_EQ(get_unaligned_be32(client->got + client->got_len - 8), 3);
	mock_stop();
}
