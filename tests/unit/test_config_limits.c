// SPDX-License-Identifier: GPL-2.0
/* Reading frang_limits. */
#include "tests/unit/test_config.h"

TEST(a_global_limit_stands_only_at_the_top)
{
	static const char *const names[] = {
		"tcp_connection_rate", "tcp_connection_burst", "concurrent_tcp_connections",
		"client_header_timeout", "client_body_timeout", "http_header_chunk_cnt",
		"http_body_chunk_cnt", "http_hdr_len", "http_header_cnt",
	};
	char text[128], message[128];
	u32 i;

	for (i = 0; i < ARRAY_SIZE(names); i++) {
		snprintf(text, sizeof(text), SERVER "frang_limits { %s 1; }", names[i]);
		accept_text(text);
		snprintf(text, sizeof(text),
			 SERVER "location eq / { frang_limits {\n%s 1; } }", names[i]);
		snprintf(message, sizeof(message), "3:1: \"%s\" acts before", names[i]);
		refuse_text(text, message);
	}
}

TEST(bad_values)
{
	refuse_text("frang_limits {\nhttp_methods get connect; }", "2:18: \"connect\" is no method");
	refuse_text("frang_limits {\nhttp_header_cnt 513; }", "2:17: \"513\" is out of range");
	refuse_text("frang_limits {\nhttp_hdr_len 129K; }", "2:14: \"129K\" is out of range");
	refuse_text("frang_limits {\nrequest_rate 1 0; }", "2:16: \"0\" is out of range");
	refuse_text("frang_limits {\nhttp_resp_code_block 100 1 1; }",
		    "2:22: \"100\" is not a final status");
	refuse_text("whitelist_mark 0;", "1:16: \"0\" is out of range");
}

TEST(only_limits_that_count_need_the_table)
{
	accept_text(SERVER "frang_limits { request_rate 0; http_uri_len 9;"
		    "concurrent_tcp_connections 0; http_resp_code_block 404 0 1; }");
	CHECK(!config->limits.counts_clients && !config->limits.before_routing);
	accept_text(SERVER "location eq / { frang_limits { request_burst 1; } }");
	CHECK(config->limits.counts_clients && !config->limits.before_routing);
}

TEST(a_long_field_raises_the_size_of_a_head_unless_that_is_set)
{
	accept_text(SERVER "frang_limits { http_hdr_len 100K; }");
	CHECK_EQ(config->settings.request.max_head, 132 * SZ_1K);
	accept_text(SERVER "frang_limits { http_hdr_len 100K; } http_max_header_list_size 64K;");
	CHECK_EQ(config->settings.request.max_head, SZ_64K);
}
