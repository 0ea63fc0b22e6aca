// SPDX-License-Identifier: GPL-2.0
/* trusted_proxies: the two parsers, and what needs a clock or a reload. */
#include "fw/accept.h"
#include "fw/proxy/filter/clients.h"
#include "lib/log.h"
#include "lib/text.h"
#include "tests/mock/net.h"
#include "tests/unit/proxies_model.h"
#include "tests/unit/unit.h"
#include "tools/shim/block.h"

#define V2		"\r\n\r\n\0\r\nQUIT\n"
#define V2_ENDS		"\1\2\3\4\5\6\7\10\0\11\1\0"
#define BASE		"listen 80; server 192.0.2.1:9000; cache 0;"
#define TRUSTING	BASE "trusted_proxies 10.0.0.0/8;"
#define ANSWERING	"http_chain { -> respond = 200; }"
#define LINE		"PROXY TCP4 203.0.113.1 192.0.2.2 1 80\r\n"
#define GET		"GET / HTTP/1.1\r\nHost: a\r\n"
#define CASE(text, outcome)	{ TFW_STR_INIT(text), outcome }

static const struct {
	struct tfw_str text;
	const char *outcome;
} headers[] = {
	CASE("PROXY TCP4 1.2.3.4 5.6.7.8 0 65535\r\n", "1.2.3.4:0 5.6.7.8:65535"),
	CASE("PROXY TCP6 2001:DB8::1 ::ffff:1.2.3.4 1 2\r\n", "[2001:db8::1]:1 1.2.3.4:2"),
	CASE("PROXY UNKNOWN\r\n", "nobody"),
	CASE("PROXY UNKNOWN a b\r\n", "nobody"),
	CASE("PROXY UNKNOWNS\r\n", "unknown address family"),
	CASE("PROXY \r\n", "unknown address family"),
	CASE("PROXY UNKNOWN\n", "the line does not end in CR LF"),
	CASE("PROXY TCP4 ::1 ::1 1 2\r\n", "bad address"),
	CASE("PROXY TCP6 1.2.3.4 5.6.7.8 1 2\r\n", "bad address"),
	CASE("PROXY TCP6 [::1] ::1 1 2\r\n", "bad address"),
	CASE("PROXY TCP4  1.2.3.4 5.6.7.8 1 2\r\n", "bad address"),
	CASE("PROXY TCP4 1.2.3.4 5.6.7.8 01 2\r\n", "bad port"),
	CASE("PROXY TCP4 1.2.3.4 5.6.7.8 1 65536\r\n", "bad port"),
	CASE("PROXY TCP4 1.2.3.4 5.6.7.8 1 2 \r\n", "bad port"),
	CASE("PROXY TCP4 1.2.3.4 5.6.7.8 1\r\n", "bad port"),
	CASE("G", "the header is missing"),
	CASE("PO", "the header is missing"),
	CASE("\r\nG", "the header is missing"),
	CASE(V2 "\x21\x11\0\x0c" V2_ENDS, "1.2.3.4:9 5.6.7.8:256"),
	CASE(V2 "\x21\x11\0\x10" V2_ENDS "\4\0\1\n", "1.2.3.4:9 5.6.7.8:256"),
	CASE(V2 "\x21\x21\0\x24" V2_ENDS V2_ENDS V2_ENDS,
	     "[102:304:506:708:9:100:102:304]:9 [506:708:9:100:102:304:506:708]:256"),
	CASE(V2 "\x20\xff\0\0", "nobody"),
	CASE(V2 "\x20\x11\0\x0c" V2_ENDS, "nobody"),
	CASE(V2 "\x21\0\0\1x", "nobody"),
	CASE(V2 "\x21\x12\0\x0c" V2_ENDS, "nobody"),
	CASE(V2 "\x21\x11\0\x0b", "too short for its addresses"),
	CASE(V2 "\x21\x10\0\x0c", "unknown address family"),
	CASE(V2 "\x22\x11\0\x0c", "unknown version or command"),
	CASE(V2 "\x11\x11\0\x0c", "unknown version or command"),
};

static const char *outcome_of(const struct tfw_proxy_header *header)
{
	static char text[2 * TFW_ADDR_TEXT_MAX];
	u32 len;

	if (!header->names_client)
		return header->error ?: header->done ? "nobody" : "more";
	len = tfw_addr_format(&header->remote, text);
	text[len] = ' ';
	tfw_addr_format(&header->local, text + len + 1);
	return text;
}

TEST(headers_end_at_their_last_byte_however_they_are_split)
{
	u32 i, step;

	for (i = 0; i < ARRAY_SIZE(headers); i++) {
		struct tfw_str text = headers[i].text;

		/* The literal's NUL stands for what follows. */
		for (step = 1; step <= text.len; step++) {
			struct tfw_proxy_header header;

			header = check_header(tfw_str(text.data, text.len + 1), step);
			CHECK_MSG(!strcmp(outcome_of(&header), headers[i].outcome),
				  "%u: %s", i, outcome_of(&header));
			CHECK_EQ(header.len, text.len);
		}
	}
}

TEST(the_longest_headers)
{
	static char text[16 + U16_MAX + 1] = V2 "\x21\x11\xff\xff" V2_ENDS;
	struct tfw_proxy_header header = check_header(tfw_str(text, sizeof(text)), 1000);

	CHECK(header.names_client && header.len == 16 + U16_MAX);
	header = check_header(tfw_str(text, snprintf(text, 200, "PROXY UNKNOWN%92s\r\n", "")), 1);
	CHECK(!header.error && header.done && header.len == TFW_PROXY_LINE_MAX);
	header = check_header(tfw_str(text, snprintf(text, 200, "PROXY UNKNOWN%93s\r\n", "")), 1);
	CHECK(!strcmp(outcome_of(&header), "the line is too long"));
}

TEST(damaged_headers_read_alike_in_pieces)
{
	char text[256] = {};
	u32 i, n;

	for (i = 0; i < 20000; i++) {
		struct tfw_str from = headers[unit_random(ARRAY_SIZE(headers))].text;

		memcpy(text, from.data, from.len);
		for (n = unit_random(3); n; n--)
			text[unit_random(from.len)] = unit_random(256);
		check_header(tfw_str(text, sizeof(text)), 1 + unit_random(20));
	}
}

TEST(the_walk)
{
	static const char *const cases[][3] = {
		{ "1.1.1.1", "2.2.2.2", "2.2.2.2" },
		{ "1.1.1.1,2.2.2.2\t, 10.0.0.3", "10.0.0.2", "2.2.2.2" },
		{ "1.1.1.1", "2.2.2.2:4711", "2.2.2.2" },
		{ "1.1.1.1", "2.2.2.2:0", "2.2.2.2" },
		{ "1.1.1.1", "2001:db8::1:0", "2001:db8::1:0" },
		{ "1.1.1.1", "[2001:db8::1]", "2001:db8::1" },
		{ "1.1.1.1", "[2001:db8::1]:80", "2001:db8::1" },
		{ "::ffff:1.1.1.1", "[::ffff:10.0.0.2]:80", "1.1.1.1" },
		{ "10.0.0.3", "10.0.0.2", "10.0.0.3" },
		{ "1.1.1.1", "unknown", "10.0.0.1" },
		{ "1.1.1.1", "2.2.2.2 3.3.3.3, 10.0.0.2", "10.0.0.2" },
		{ "1.1.1.1", "2.2.2.2,", "10.0.0.1" },
		{ "1.1.1.1", ",10.0.0.2", "10.0.0.2" },
		{ "1.1.1.1", "", "10.0.0.1" },
	};
	u32 i;

	for (i = 0; i < ARRAY_SIZE(cases); i++) {
		const char *client = client_of(tfw_text(cases[i][0]), tfw_text(cases[i][1]));

		CHECK_MSG(!strcmp(client, cases[i][2]), "%u: %s", i, client);
	}
}

TEST(no_visitor_displaces_its_address)
{
	static const char *const words[] = {
		",", ", ", " ", "\"", "\\", "[", "]", ":", ":0", "::1", "10.0.0.7", "1.1.1.1",
	};
	char text[128];
	u32 i, n;

	for (i = 0; i < 3000; i++) {
		char *p = text;

		for (n = unit_random(8); n; n--)
			p = tfw_str_put(p, tfw_text(words[unit_random(ARRAY_SIZE(words))]));
		check_forgery(tfw_str(text, p - text));
	}
}

static void start(const char *config, u32 flags)
{
	tfw_log_level = TFW_LOG_ERROR;
	mock_protocols = TFW_PROTO_HTTP1 | flags;
	mock_start(config);
	memset(tfw_core()->refusals, 0, sizeof(tfw_core()->refusals));
}

static struct mock_peer *says(const char *address, const char *text)
{
	struct mock_peer *peer = mock_client_from(address, 0);

	mock_say(peer, text);
	return peer;
}

static int status_of(const struct mock_peer *peer)
{
	return peer->got_len ? atoi(peer->got + 9) : 0;
}

static bool is_leaving(const struct tfw_conn *conn)
{
	return true;
}

TEST(a_header_is_awaited_for_a_time)
{
	struct mock_peer *peer;

	start(TRUSTING "client_header_timeout 5; filter_mode log;", TFW_PROTO_RELAYED);
	peer = says("10.0.0.1", "PROXY");
	mock_sleep(4000);
	mock_say(peer, " ");
	CHECK(peer->conn);
	mock_sleep(1100);
	CHECK(peer->got_rst);

	peer = says("10.0.0.1", "PROXY");
	tfw_conn_dismiss_clients(is_leaving);
	mock_sleep(0);
	mock_sleep(1100);
	CHECK(!peer->conn);
	CHECK_EQ(tfw_core()->refusals[TFW_REASON_PROXY_PROTOCOL], 1);
	CHECK(says("203.0.113.1", LINE GET "\r\n")->got_rst);
	mock_stop();
}

TEST(the_connection_rate_is_the_named_clients)
{
	start(TRUSTING ANSWERING "frang_limits { tcp_connection_rate 1 1h; }", TFW_PROTO_RELAYED);
	CHECK_EQ(status_of(says("10.0.0.1", LINE GET "\r\n")), 200);
	CHECK(says("10.0.0.2", LINE GET "\r\n")->got_rst);
	CHECK_EQ(status_of(says("10.0.0.1", "PROXY UNKNOWN\r\n" GET "\r\n")), 200);
	CHECK_EQ(status_of(says("10.0.0.1", "PROXY UNKNOWN\r\n" GET "\r\n")), 200);
	mock_stop();
}

static u64 online(void)
{
	u64 nr;

	CHECK(tfw_clients_online(&nr));
	return nr;
}

TEST(a_reload_counts_those_that_it_does_not_trust)
{
	start(TRUSTING, 0);
	mock_client_from("10.0.0.1", 0);
	mock_client_from("203.0.113.1", 0);
	mock_reload(TRUSTING "frang_limits { concurrent_tcp_connections 1; }");
	CHECK_EQ(online(), 1);
	mock_reload(BASE "frang_limits { concurrent_tcp_connections 1; }");
	CHECK_EQ(online(), 2);
	mock_reload(TRUSTING "frang_limits { concurrent_tcp_connections 1; }");
	CHECK_EQ(online(), 1);
	mock_stop();
}

TEST(half_a_head_blames_nobody)
{
	struct mock_peer *peer;

	shim_blocks = tfw_block_table_create();
	start(TRUSTING ANSWERING
	      "frang_limits { ip_block 9; client_header_timeout 5; request_rate 1 1h; }", 0);
	peer = says("10.0.0.1", GET "X-Forwarded-For: 203.0.113.1\r\nA: b\r\n");
	mock_sleep(6000);
	CHECK_EQ(status_of(peer), 408);
	CHECK_EQ(status_of(says("10.0.0.1", GET "X-Forwarded-For: 203.0.113.1\r\n:\r\n")), 400);
	CHECK_EQ(status_of(says("10.0.0.1", GET "X-Forwarded-For: 203.0.113.1\r\n\r\n")), 200);
	CHECK_EQ(shim_blocks->nr, 0);
	mock_stop();
	tfw_block_table_free(shim_blocks);
	shim_blocks = NULL;
}

TEST(a_bad_body_counts_against_its_client)
{
	start(TRUSTING ANSWERING "frang_limits { request_rate 1 1h; }", 0);
	CHECK_EQ(status_of(says("10.0.0.1", GET "X-Forwarded-For: 203.0.113.1\r\n"
				"Transfer-Encoding: chunked\r\n\r\nz")), 400);
	CHECK_EQ(status_of(says("10.0.0.1", GET "X-Forwarded-For: 203.0.113.1\r\n\r\n")), 429);
	mock_stop();
}

static void check_forwarded(const char *config, const char *field)
{
	const char *first;

	start(config, 0);
	says("10.0.0.1", GET "Connection: x-forwarded-for, x-forwarded-proto\r\n"
	     "X-Forwarded-For: 203.0.113.1\r\nX-Forwarded-Proto: http, HTTPS\r\n\r\n");
	mock_connect(&mock_peers[1]);
	first = strstr(mock_peers[1].got, "X-Forwarded-For");
	CHECK_MSG(first && first == strstr(mock_peers[1].got, field) &&
		  !strstr(first + 1, "X-Forwarded-For"), "%s", mock_peers[1].got);
	CHECK(strstr(mock_peers[1].got, "X-Forwarded-Proto: https\r\n"));
	mock_stop();
}

TEST(connection_hides_no_client_but_an_edit_can)
{
	check_forwarded(TRUSTING, "X-Forwarded-For: 203.0.113.1, 10.0.0.1\r\n");
	check_forwarded(TRUSTING "req_hdr_set X-Forwarded-For $client_ip;",
			"X-Forwarded-For: 203.0.113.1\r\n");
}
