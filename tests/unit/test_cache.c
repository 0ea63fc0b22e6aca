// SPDX-License-Identifier: GPL-2.0
/* The cache on a mock transport, and the parsers of what it reads. */
#include "fw/date.h"
#include "fw/proxy/cache.h"
#include "tests/mock/net.h"
#include "tests/unit/unit.h"

#define CONFIG	"listen 80; server 192.0.2.1:1; cache_size 16M; cache_fulfill * *;"
#define GET	"GET /a HTTP/1.1\r\nHost: a\r\n"
#define OK	"HTTP/1.1 200 OK\r\nConnection: close\r\n"
#define FRESH	OK "Cache-Control: max-age=60\r\n"

static struct mock_peer *ask(const char *request)
{
	struct mock_peer *client = mock_client();

	mock_say(client, request);
	return client;
}

/* The newest origin that is waiting to be connected, which it then is. */
static struct mock_peer *origin(void)
{
	struct mock_peer *peer = mock_peers + mock_nr_peers;

	while (peer-- > mock_peers)
		if (peer->origin && peer->conn && !peer->connected) {
			mock_connect(peer);
			return peer;
		}
	return NULL;
}

static const char *body_of(const struct mock_peer *client)
{
	const char *end = strstr(client->got, "\r\n\r\n");

	return end ? end + 4 : "";
}

TEST(dates_read_back_in_all_three_forms)
{
	static const char *const formats[] = {
		"%a, %d %b %Y %T GMT", "%A, %d-%b-%y %T GMT", "%a %b %e %T %Y",
	};
	char text[64], ours[TFW_DATE_LEN + 1];
	u32 i, len;
	s64 got_time;

	shim_real_seconds = 1800000000;
	for (i = 0; i < 3000; i++) {
		time_t time = 300000000ULL + unit_random(3000000000U);

		len = strftime(text, sizeof(text), formats[i % 3], gmtime(&time));
		CHECK_MSG(tfw_date_parse(tfw_str(text, len), &got_time), "%s", text);
		CHECK_EQ(got_time, time);
		CHECK(!tfw_date_parse(tfw_str(text, unit_random(len)), &got_time));
		tfw_date_format(time, ours);
		CHECK(i % 3 || !strcmp(ours, text));
		text[unit_random(len)] = '!';
		CHECK(!tfw_date_parse(tfw_str(text, len), &got_time));
	}
}

TEST(any_range_gives_its_bytes)
{
	static const u32 lengths[] = { 1, 700, 70000 };
	static char body[70000], text[128];
	struct mock_peer *client, *peer;
	u32 i, n, first, last, before;

	for (i = 0; i < sizeof(body); i++)
		body[i] = 'a' + unit_random(26);
	for (i = 0; i < ARRAY_SIZE(lengths); i++) {
		mock_start(CONFIG);
		client = ask(GET "\r\n");
		peer = origin();
		mock_say(peer, FRESH "\r\n");
		mock_send(peer, body, lengths[i]);
		mock_fin(peer);
		for (n = 0; n < 100; n++) {
			first = unit_random(lengths[i]);
			last = first + unit_random(lengths[i]);
			sprintf(text, GET "Range: bytes=%u-%u\r\n\r\n", first, last);
			before = client->got_len;
			mock_say(client, text);
			last = min(last, lengths[i] - 1);
			sprintf(text, "bytes %u-%u/%u\r\n", first, last, lengths[i]);
			CHECK(strstr(client->got + before, text));
			CHECK(!memcmp(strstr(client->got + before, "\r\n\r\n") + 4,
				      body + first, last - first + 1));
		}
		CHECK_EQ(mock_nr_peers, 2);
		mock_stop();
	}
}

TEST(codings_in_any_order_and_spelling_share_a_variant)
{
	static const char *const spellings[][3] = {
		{ "gzip", "GZip;q=1", "x-gzip" }, { "br", "br; q=1.0", "BR" },
		{ "zstd;q=0.5", "zstd ;Q=0.5", "Zstd;q=0.5" },
	};
	struct mock_peer *client;
	char text[256];
	u32 i, first;

	mock_start(CONFIG);
	client = ask(GET "Accept-Encoding: gzip, br, zstd;q=0.5\r\n\r\n");
	mock_say(origin(), FRESH "Vary: Accept-Encoding\r\nContent-Length: 0\r\n\r\n");
	for (i = 0; i < 200; i++) {
		first = unit_random(3);
		sprintf(text, GET "Accept-Encoding: %s,%s\r\naccept-encoding: %s , %s\r\n\r\n",
			spellings[first][unit_random(3)],
			spellings[(first + 2) % 3][unit_random(3)],
			spellings[unit_random(3)][unit_random(3)],
			spellings[(first + 1) % 3][unit_random(3)]);
		mock_say(client, text);
	}
	CHECK(!origin());
	ask(GET "Accept-Encoding: gzip, br, zstd\r\n\r\n");
	CHECK(origin());
	mock_stop();
}

TEST(private_is_found_among_any_other_directives)
{
	static const char *const others[] = {
		"max-age=60", "public", "x=\"a, b\"", "x=\"\\\"\"", "", "s-maxage=9", "x=\"",
	};
	char text[256];
	u32 i;

	for (i = 0; i < 100; i++) {
		mock_start(CONFIG);
		ask(GET "\r\n");
		sprintf(text, FRESH "Cache-Control: %s, %s ,%s\r\nContent-Length: 0\r\n\r\n",
			others[unit_random(7)], i % 2 ? "PRIVATE" : "private=\"x\"",
			others[unit_random(6)]);
		mock_say(origin(), text);
		ask(GET "\r\n");
		CHECK_MSG(origin(), "%s", text);
		mock_stop();
	}
}

/* A miss with a follower, a hit, and a validation with a follower. */
static void visit_in_turn(const char *body)
{
	struct mock_peer *peer;
	char text[256];
	u32 i;

	for (i = 0; i < 2; i++) {
		ask(GET "\r\n");
		ask(GET "\r\n");
		while ((peer = origin())) {
			sprintf(text, "%sETag: \"x\"\r\nVary: A\r\nSurrogate-Key: k\r\n\r\n",
				strstr(peer->got, "\"x\"") ? "HTTP/1.1 304 \r\n" : FRESH);
			mock_say(peer, text);
			if (text[9] == '2')
				mock_say(peer, body);
			mock_fin(peer);
		}
		ask(GET "\r\n");
		mock_sleep(i ? 0 : 61000);
	}
}

TEST(each_allocation_may_fail)
{
	static char body[SZ_8K];
	bool failed = true;
	u32 i, whole;
	long n;

	memset(body, 'x', sizeof(body) - 1);
	for (n = 1; failed; n++) {
		mock_start(CONFIG);
		shim_fail_countdown = n;
		visit_in_turn(body);
		failed = !shim_fail_countdown;
		shim_fail_countdown = 0;
		for (whole = 0, i = 0; i < mock_nr_peers; i++) {
			const struct mock_peer *client = &mock_peers[i];

			if (client->origin || strncmp(client->got, "HTTP/1.1 200", 12))
				continue;
			if (strstr(body_of(client), body))
				whole++;
			else
				CHECK_MSG(!strstr(body_of(client), "0\r\n\r\n") &&
					  (client->got_fin || client->got_rst),
					  "allocation %ld: %.300s", n, client->got);
		}
		CHECK(failed || whole == 6);
		mock_stop();
	}
	CHECK(n > 50);
}

TEST(a_body_that_outgrows_the_cache_reaches_every_reader)
{
	static char piece[SZ_64K];
	struct mock_peer *slow, *fast, *peer;
	u32 i;

	mock_start(CONFIG "cache_max_object_size 100K;");
	slow = ask("GET /a HTTP/1.0\r\nHost: a\r\n\r\n");
	fast = ask("GET /a HTTP/1.0\r\nHost: a\r\n\r\n");
	mock_set_room(slow, 0);
	peer = origin();
	mock_say(peer, FRESH "\r\n");
	for (i = 0; i < 200; i++) {
		memset(piece, 'A' + i % 26, sizeof(piece));
		mock_send(peer, piece, sizeof(piece));
	}
	mock_fin(peer);
	CHECK(atomic_long_read(&tfw_mem_used) < 3 * SZ_1M);
	mock_set_room(slow, U32_MAX);

	CHECK_EQ(strlen(body_of(fast)), 200 * sizeof(piece));
	CHECK(!strcmp(body_of(slow), body_of(fast)) && slow->got_fin && fast->got_fin);
	for (i = 0; i < 200; i++)
		CHECK_EQ(body_of(fast)[i * sizeof(piece) + i], 'A' + i % 26);
	CHECK_EQ(tfw_core()->generation->store->nr_objects, 0);
	mock_stop();
}
