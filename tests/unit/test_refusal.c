// SPDX-License-Identifier: GPL-2.0
/* What follows a refusal, where that depends on the clock. */
#include "lib/log.h"
#include "tests/mock/net.h"
#include "tests/unit/unit.h"
#include "tools/shim/block.h"

#define CONFIG		"listen 80; server 192.0.2.1:9000;"
#define RULE		"http_chain { uri == \"/bad\" -> block; -> default; }"
#define BAD		"GET /bad HTTP/1.1\r\nHost: a\r\n\r\n"
#define HALF_A_HEAD	"GET / HTTP/1.1\r\n"
#define HALF_A_BODY	"POST / HTTP/1.1\r\nHost: a\r\nContent-Length: 2\r\n\r\nx"

int tfw_log_level = TFW_LOG_NOTICE;
static unsigned int nr_lines;

void tfw_log(enum tfw_log_level level, enum tfw_log_limit limit, const char *fmt, ...)
{
	nr_lines++;
}

static bool gets_blocked(const char *config, const char *request, const char *status)
{
	struct mock_peer *client;
	bool blocked;

	shim_blocks = tfw_block_table_create();
	mock_start(config);
	client = mock_client();
	mock_say(client, request);
	mock_sleep(61000);
	CHECK_MSG(client->got_len && !strncmp(client->got + 9, status, 3), "%s",
		  client->got);
	blocked = shim_blocks->nr;
	tfw_block_table_expire(shim_blocks, TFW_BLOCK_FOREVER);
	mock_stop();
	tfw_block_table_free(shim_blocks);
	shim_blocks = NULL;
	return blocked;
}

TEST(only_a_timeout_in_frang_limits_blocks)
{
	const char *none = CONFIG "client_header_timeout 5; frang_limits { ip_block 9; }";
	const char *head = CONFIG "frang_limits { ip_block 9; client_header_timeout 5; }";
	const char *body = CONFIG "frang_limits { ip_block 9; client_body_timeout 5; }";

	CHECK(!gets_blocked(none, HALF_A_HEAD, "408"));
	CHECK(!gets_blocked(none, HALF_A_BODY, "408"));
	CHECK(gets_blocked(head, HALF_A_HEAD, "408"));
	CHECK(!gets_blocked(head, HALF_A_BODY, "408"));
	CHECK(gets_blocked(body, HALF_A_BODY, "408"));
}

TEST(log_mode_refuses_a_slow_client_and_blocks_nobody)
{
	CHECK(!gets_blocked(CONFIG "filter_mode log;"
			    "frang_limits { ip_block 9; client_header_timeout 5; }",
			    HALF_A_HEAD, "408"));
}

TEST(a_flood_logs_a_burst_and_then_four_lines_a_second)
{
	u64 before;
	struct mock_peer *client;
	unsigned int i;

	mock_start(CONFIG RULE);
	before = tfw_core()->refusals[TFW_REASON_RULE];
	client = mock_client();
	nr_lines = 0;
	for (i = 0; i < 100; i++)
		mock_say(client, BAD);
	CHECK_EQ(nr_lines, 20);
	mock_sleep(1000);
	for (i = 0; i < 100; i++)
		mock_say(client, BAD);
	CHECK_EQ(nr_lines, 24);
	CHECK_EQ(tfw_core()->refusals[TFW_REASON_RULE] - before, 200);

	/* It hides no other reason. */
	mock_say(client, "PURGE / HTTP/1.1\r\nHost: a\r\n\r\n");
	CHECK_EQ(nr_lines, 25);
	mock_stop();
}
