// SPDX-License-Identifier: GPL-2.0
#include "tests/unit/test_config.h"

#define CHECK_OF(body)	SERVER "health_check c {" body "}"

TEST(sched_is_read_in_all_its_forms)
{
	static const struct {
		const char *text;
		u8 sched, measure;
	} forms[] = {
		{ "ratio", TFW_SCHED_STATIC }, { "RATIO static", TFW_SCHED_STATIC },
		{ "hash", TFW_SCHED_HASH }, { "least_conn", TFW_SCHED_LEAST_CONN },
		{ "ratio dynamic", TFW_SCHED_DYNAMIC, TFW_MEASURE_AVERAGE },
		{ "ratio dynamic minimum", TFW_SCHED_DYNAMIC, 0 },
		{ "ratio dynamic maximum", TFW_SCHED_DYNAMIC, 100 },
		{ "ratio dynamic percentile", TFW_SCHED_DYNAMIC, 90 },
		{ "ratio predict percentile 75 past=60 rate=5 ahead=2", TFW_SCHED_DYNAMIC, 75 },
	};
	char text[128];
	u32 i;

	for (i = 0; i < ARRAY_SIZE(forms); i++) {
		snprintf(text, sizeof(text), SERVER "sched %s;", forms[i].text);
		accept_text(text);
		CHECK_EQ(config->default_group->sched, forms[i].sched);
		CHECK_EQ(config->default_group->measure, forms[i].measure);
	}
}

TEST(a_group_inherits_all_but_its_check)
{
	accept_text("sched hash; health auto; server_queue_size 7; server_read_timeout 1;"
		    "srv_group a {" SERVER "} server_forward_retries 1;");
	CHECK(config->default_group->sched == TFW_SCHED_HASH && !config->default_group->check);
	CHECK_EQ(config->default_group->queue_size, 7);
	CHECK_EQ(config->default_group->forward_timeout, 61000);
	CHECK_EQ(config->default_group->forward_retries, TFW_UNSET);
}

TEST(a_request_ends_its_lines_in_any_way)
{
	const struct tfw_str sent = TFW_STR("GET /\"\\ HTTP/1.0\r\nA: b\r\n\r\n");

	accept_text(CHECK_OF("request \"GET /\\\"\\\\ HTTP/1.0\\r\\nA: b\n\\n\";"
			     "resp_code 2*; timeout 1;") "health C;");
	CHECK(tfw_str_eq(config->default_group->check->request, sent));
}

TEST(mistakes_are_named)
{
	refuse_text(SERVER "sched fair;", "2:7: unexpected \"fair\"; use ratio");
	refuse_text(SERVER "sched hash static;", "2:12: unexpected \"static\"");
	refuse_text(SERVER "sched ratio past=3;", "2:13: \"past\" is only for");
	refuse_text(SERVER "sched ratio dynamic percentile 100;", "2:32: \"100\" is out of range");
	refuse_text("server 10.0.0.1 weight=1; sched ratio dynamic;", "1:1: weight= has no place");
	refuse_text(SERVER "nonidempotent GOT * *;", "2:15: \"GOT\" is not a known method");
	refuse_text(SERVER "health c;", "2:8: no health_check named \"c\"");
	refuse_text(CHECK_OF("resp_code 200;"), "2:1: the check needs a \"timeout\"");
	refuse_text(CHECK_OF("resp_crc32 auto; timeout 1;"), "2:1: the check needs \"resp_code\"");
	refuse_text(CHECK_OF("request \"GET /\";"), "2:25: the request's head never ends");
	refuse_text(CHECK_OF("request_url ping;"), "2:29: \"ping\" is not a path");
	refuse_text(CHECK_OF("resp_code 99;"), "2:27: \"99\" is not a status");
	refuse_text(SERVER "server_failover_http 5* 0 1;", "2:25: \"0\" is out of range");
	refuse_text(SERVER "apm_stats scale=51;", "2:17: \"51\" is out of range");
}
