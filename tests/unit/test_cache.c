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

#define EMPTY	"Content-Length: 0\r\n\r\n"
#define TAGGED	"ETag: \"x\"\r\n" EMPTY

/* Whether @second is answered with the @response that @first drew. */
static bool is_shared(const char *config, const char *first, const char *response,
		      const char *second)
{
	bool shared;

	mock_start(config);
	ask(first);
	mock_say(origin(), response);
	shared = strstr(ask(second)->got, "; hit");
	mock_stop();
	return shared;
}

TEST(what_never_was_fresh_is_not_used_stale)
{
	const char *stale = GET "Cache-Control: max-stale\r\n\r\n";

	CHECK(is_shared(CONFIG, GET "\r\n", FRESH TAGGED, stale));
	CHECK(!is_shared(CONFIG, GET "\r\n", OK "Expires: 0\r\n" TAGGED, stale));

	mock_start(CONFIG);
	ask(GET "Cookie: a=b\r\n\r\n");
	mock_say(origin(), OK "Cache-Control: max-age=0\r\n" TAGGED);
	CHECK_EQ(tfw_core()->generation->store->nr_objects, 0);
	mock_stop();
}

TEST(a_core_whose_clock_lags_still_validates)
{
	mock_start(CONFIG);
	mock_sleep(100);
	ask(GET "\r\n");
	mock_say(origin(), OK "Cache-Control: no-cache\r\n" TAGGED);
	tfw_core()->now -= 4;
	CHECK(!ask(GET "\r\n")->got_len && origin());
	mock_stop();
}

TEST(no_spelling_of_a_request_poisons_anothers_answer)
{
	const char *config = CONFIG "cache_key_ignore_query u;";
	const char *varies = FRESH "Vary: Accept-Language\r\n" EMPTY;

#define TARGET(t) "GET " t " HTTP/1.1\r\nHost: a\r\n\r\n"
	CHECK(is_shared(config, TARGET("/?u=1&id=5"), FRESH EMPTY, TARGET("/?id=5")));
	CHECK(!is_shared(config, TARGET("/?u=#&id=5"), FRESH EMPTY, TARGET("/?id=5")));
	CHECK(!is_shared(config, TARGET("/?u=1"),
			 "HTTP/1.1 414 \r\nCache-Control: max-age=9\r\n" EMPTY, TARGET("/")));
	CHECK(!is_shared(config, GET "Accept-Language: d e\r\n\r\n", varies,
			 GET "Accept-Language: de\r\n\r\n"));
	CHECK(!is_shared(config, GET "Via: 1.1 x\r\n\r\n", FRESH "Vary: Via\r\n" EMPTY,
			 GET "\r\n"));

	mock_start(CONFIG);
	ask("GET / HTTP/1.1\r\nHost: Shop.EXAMPLE.org\r\n\r\n");
	CHECK(strstr(origin()->got, "Host: shop.example.org\r\n"));
	mock_stop();
}

TEST(a_304_renews_only_what_it_is_about)
{
	mock_start(CONFIG "cache_resp_hdr_del vary;");
	ask(GET "A: 1\r\n\r\n");
	mock_say(origin(), FRESH "Vary: A\r\n" TAGGED);
	mock_sleep(61000);
	ask(GET "A: 1\r\n\r\n");
	mock_say(origin(), "HTTP/1.1 304 \r\nConnection: close\r\n\r\n");
	CHECK(!ask(GET "A: 2\r\n\r\n")->got_len && origin());

	CHECK(!ask(GET "A: 1\r\nPragma: no-cache\r\n\r\n")->got_len);
	mock_say(origin(), "HTTP/1.1 304 \r\nConnection: close\r\nETag: \"y\"\r\n\r\n");
	CHECK(!strstr(origin()->got, "If-None-Match"));
	mock_stop();
}

TEST(a_purged_response_stands_in_for_no_error)
{
	struct mock_peer *client;

	mock_start(CONFIG "cache_use_stale 404; cache_purge; cache_purge_acl 0.0.0.0/0;");
	ask(GET "\r\n");
	mock_say(origin(), FRESH TAGGED);
	ask("PURGE /a HTTP/1.1\r\nHost: a\r\n\r\n");
	client = ask(GET "\r\n");
	mock_say(origin(), "HTTP/1.1 404 \r\n" EMPTY);
	CHECK(!strncmp(client->got, "HTTP/1.1 404", 12));
	mock_stop();
}

TEST(a_partial_response_does_not_mark_its_url_as_uncacheable)
{
	mock_start(CONFIG);
	ask(GET "Range: bytes=0-0\r\nPragma: no-cache\r\n\r\n");
	mock_say(origin(), "HTTP/1.1 206 \r\nConnection: close\r\n" EMPTY);
	ask(GET "Range: bytes=0-0\r\n\r\n");
	CHECK(!strstr(origin()->got, "Range"));
	mock_stop();
}

TEST(bodies_in_transit_take_a_quarter_of_the_cache_at_most)
{
	char text[64];
	u32 i;

	mock_start(CONFIG);
	for (i = 0; i < 12; i++) {
		sprintf(text, TARGET("/%u"), i);
		ask(text);
		mock_say(origin(), FRESH "Content-Length: 2000000\r\n\r\n");
	}
	CHECK(tfw_store_in_transit(tfw_core()->generation->store) <= SZ_16M / 4);
	mock_stop();
}

TEST(only_so_many_fetches_outlive_their_clients)
{
	u32 before;

	for (before = 255; before <= 256; before++) {
		mock_start(CONFIG);
		tfw_core()->nr_abandoned += before;
		mock_rst(ask(GET "\r\n"));
		CHECK_EQ(!!origin(), before == 255);
		tfw_core()->nr_abandoned -= before;
		mock_stop();
	}
}

TEST(a_follower_that_leaves_last_does_not_lift_that_limit)
{
	struct mock_peer *leader, *follower, *fetch;

	mock_start(CONFIG);
	tfw_core()->nr_abandoned += 256;
	leader = ask(GET "\r\n");
	follower = ask(GET "\r\n");
	fetch = origin();
	mock_rst(leader);
	CHECK(fetch->conn);
	mock_rst(follower);
	CHECK(!fetch->conn);
	tfw_core()->nr_abandoned -= 256;
	mock_stop();
}
