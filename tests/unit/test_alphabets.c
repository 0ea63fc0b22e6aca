// SPDX-License-Identifier: GPL-2.0
/* Alphabets, on a mock transport: the parser and the filter must judge alike. */
#include "fw/proxy/filter/alphabets.h"
#include "lib/log.h"
#include "tests/mock/net.h"
#include "tests/unit/test_config.h"
#include "tools/shim/core.h"

/* Each directive below lists these, and so bars "!$%&'()*+" and more. */
#define PLAIN	" 0x2d-0x3a 0x41-0x5a 0x61-0x7a;"
#define GET	"GET / HTTP/1.1\r\nHost: a\r\n"
#define LINE	" HTTP/1.1\r\nHost: a"

/* A request with one byte of choice between @before and @after. */
static const struct part {
	const char *directives, *before, *after;
	const char *exempt;	/* bytes that end the part, or are not its own */
	bool by_parser;
} parts[] = {
	{ "http_uri_brange" PLAIN, "GET /0123456789012345678901234567890123", "x" LINE, "", true },
	{ "http_uri_brange" PLAIN, GET "Referer: x", "x", "", true },
	{ "http_path_brange" PLAIN, "GET /0123456789012345678901234567890123", "x?$" LINE, "?" },
	{ "http_query_brange" PLAIN, "GET /$?", "x" LINE, "" },
	{ "http_referer_brange" PLAIN, GET "Referer: x", "x", "", true },
	{ "http_field_brange User-Agent" PLAIN, GET "user-agent: x", "x", "", true },
	{ "http_field_brange X-A" PLAIN, GET "X-B: $\r\nx-a: x", "x", "" },
	{ "http_field_brange Cookie" PLAIN, GET "Cookie: x", "x", "" },
	{ "http_ctext_vchar_brange" PLAIN, GET "Accept: */*\r\nX-A: x", "x", "", true },
	{ "http_ctext_vchar_brange" PLAIN "http_field_brange X-B 36;",
	  GET "X-B: $\r\nX-A: x", "x", "" },
	{ "http_token_brange" PLAIN, GET "X", "X: $", "\"(),/:;<=>?@[\\]{}" },
	{ "http_token_brange" PLAIN, GET "Accept: a/b;c=\"$\",x", "x", ",;=" },
	{ "http_token_brange" PLAIN, GET "Cookie: a=$; x", "x=1", ";=" },
	{ "http_cookie_brange" PLAIN, GET "Cookie: $=\"1\"; b=x", "x", ";" },
	{ "http_etag_brange" PLAIN, GET "If-Match: *, W/\"a\", \"x", "x\"", "\"" },
	{ "http_xff_brange" PLAIN, GET "X-Forwarded-For: a, x", "x", "," },
	{ "http_xff_brange" PLAIN, GET "Forwarded: host=$;for=\"a\", By=x", "x", ",;" },
	{ "http_qetoken_brange" PLAIN, GET "Pragma: max-age=1, x", "x", "," },
	{ "http_nctl_brange" PLAIN, GET "Date: Sun, 06 Nov 1994 08:49:37 GMT", "x", "" },
	{ "http_nctl_brange" PLAIN, GET "X-Tempesta-Cache: get", "x", "" },
};

static bool is_plain(u8 c)
{
	return (c >= '-' && c <= ':') || (c < 0x80 && isalpha(c));
}

/* These two count allocations, so they come before the mock makes its slabs. */
TEST(what_the_parser_takes_is_not_checked_again)
{
	const struct part *part;
	char text[256];

	for (part = parts; part < parts + ARRAY_SIZE(parts); part++) {
		snprintf(text, sizeof(text), SERVER "%s", part->directives);
		accept_text(text);
		CHECK_MSG(config->edits.checks_alphabets != part->by_parser, "%s", text);
	}
}

TEST(bad_lists_are_explained)
{
	static const char *const barred[] = {
		"uri_brange 32", "path_brange 0", "query_brange 32", "referer_brange 9",
		"token_brange 44", "token_brange 59", "qetoken_brange 34",
		"qetoken_brange 92", "qetoken_brange 127", "qetoken_brange 10",
		"nctl_brange 31", "ctext_vchar_brange 9", "xff_brange 33-45",
		"cookie_brange 59", "cookie_brange 61", "etag_brange 34",
		"field_brange a 13",
	};
	char text[64];
	u32 i;

	for (i = 0; i < ARRAY_SIZE(barred); i++) {
		snprintf(text, sizeof(text), SERVER "http_%s;", barred[i]);
		refuse_text(text, "2:");
		CHECK_MSG(strstr(error.text, "may not list the byte"), "%s", error.text);
	}
	refuse_text(SERVER "http_uri_brange 99-98;", "2:17: the range \"99-98\" does not rise");
	refuse_text(SERVER "http_uri_brange 99-256;", "2:17: \"256\" is out of range");
	refuse_text(SERVER "http_uri_brange a-z;", "2:17: \"a\" is not a whole number");
	refuse_text(SERVER "http_field_brange a: 99;", "2:19: \"a:\" can't name a field");
	refuse_text(SERVER "http_referer_brange 99;\nhttp_field_brange referer 99;",
		    "3:1: \"referer\" already has an alphabet, at t.conf:2:1");
}

/* Returns whether the request was counted as outside an alphabet. */
static bool is_outside(const char *directives, const char *request, bool enforced)
{
	u64 before, count;
	char text[256];
	bool simd;

	snprintf(text, sizeof(text), SERVER "filter_mode %s; %s",
		 enforced ? "enforce" : "log", directives);
	mock_start(text);
	before = tfw_core()->refusals[TFW_REASON_ALPHABET];
	simd = shim_simd;
	shim_simd = simd && unit_random(2);
	mock_say(mock_client(), request);
	shim_simd = simd;
	count = tfw_core()->refusals[TFW_REASON_ALPHABET] - before;
	if (count && enforced)
		CHECK(!strncmp(mock_peers[0].got, "HTTP/1.1 400", 12) && mock_nr_peers == 1);
	else
		CHECK_MSG(mock_nr_peers == 2, "%s was not forwarded", request);
	mock_stop();
	return count;
}

TEST(each_part_takes_just_its_bytes_in_both_modes)
{
	const struct part *part;
	char request[256];
	u32 c, enforced;

	tfw_log_level = TFW_LOG_ERROR;
	for (part = parts; part < parts + ARRAY_SIZE(parts); part++) {
		for (c = '!'; c <= '~'; c++) {
			/* By default a target has none of these three. */
			if (strchr(part->exempt, c) ||
			    (strchr("\"<>", c) && strstr(part->after, LINE)))
				continue;
			snprintf(request, sizeof(request), "%s%c%s\r\n\r\n",
				 part->before, c, part->after);
			for (enforced = 0; enforced < 2; enforced++)
				CHECK_MSG(is_outside(part->directives, request, enforced) !=
					  is_plain(c), "%s %s", part->directives, request);
		}
	}
}

TEST(escapes_are_judged_by_what_they_stand_for)
{
	char request[64];
	u32 c;

	for (c = 0; c <= U8_MAX; c++) {
		sprintf(request, "GET /%%%02x?%%" LINE "\r\n\r\n", c);
		CHECK(is_outside("http_path_decoded_brange" PLAIN, request, 1) != is_plain(c));
		sprintf(request, "GET /%%?%%41%%%02X" LINE "\r\n\r\n", c);
		CHECK(is_outside("http_query_decoded_brange" PLAIN, request, 1) != is_plain(c));
	}
	CHECK(is_outside("http_path_decoded_brange 0-255;", "GET /%4?1" LINE "\r\n\r\n", 1));
	CHECK(is_outside("http_query_decoded_brange 0-255;", "GET /?%g1" LINE "\r\n\r\n", 1));
}

TEST(a_list_may_be_wider_than_the_default)
{
	CHECK(!is_outside("http_uri_brange 33-126;", "GET /<" LINE "\r\n\r\n", 1));
	CHECK(!is_outside("http_uri_brange 33-126;", "GET /<" LINE "\r\n\r\n", 0));
	CHECK(!is_outside("http_query_brange 33-126;", "GET /?<" LINE "\r\n\r\n", 1));
	CHECK(is_outside("http_query_brange 33-126;", "GET /<" LINE "\r\n\r\n", 1));
}
