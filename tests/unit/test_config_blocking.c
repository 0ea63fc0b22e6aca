// SPDX-License-Identifier: GPL-2.0
/* block_action, filter_mode, response_body and ip_block, as they are read. */
#include "tests/unit/test_config.h"

static u64 duration(const char *value)
{
	char text[128];

	sprintf(text, SERVER "frang_limits { ip_block %s; }", value);
	accept_text(text);
	return config->blocking.ip_block;
}

TEST(ip_block_takes_a_time_or_a_word)
{
	CHECK_EQ(duration("1"), 1000);
	CHECK_EQ(duration("10m"), 600000);
	CHECK(duration("forever") == U64_MAX && duration("true") == U64_MAX);
	CHECK(duration("") == U64_MAX && duration("on") == U64_MAX);
	CHECK(!duration("off") && !duration("false"));
	refuse_text("frang_limits { ip_block 0; }",
		    "1:25: \"ip_block 0\" has meant both: write off or forever");
	refuse_text("frang_limits { ip_block long; }",
		    "1:25: \"long\" is not a time, forever or off");
	refuse_text("frang_limits { ip_block 3651d; }", "1:25: \"3651d\" is out of range");
	refuse_text("vhost a { frang_limits { ip_block 5; } }",
		    "1:26: \"ip_block\" belongs in a frang_limits at the top level");
}

TEST(bad_actions_and_modes_are_named)
{
	refuse_text("block_action all drop;", "1:14: \"all\" is neither error nor attack");
	refuse_text("block_action error close;", "1:20: \"close\" is neither reply nor drop");
	refuse_text("block_action error drop log;", "1:25: expected nolog, not \"log\"");
	refuse_text("block_action error drop;\nblock_action error reply;",
		    "2:1: \"block_action error\" is already set at t.conf:1:1");
	refuse_text("filter_mode off;", "1:13: \"off\" is neither enforce nor log");
}

TEST(a_body_is_found_beside_the_file_that_names_it)
{
	const struct tfw_response_body **bodies;

	put("d/a.JSON", "{}");
	put("d/b", "");
	put("d/x.conf", "response_body 403 a.JSON; response_body 4* b;");
	accept_text(SERVER "!include d/x.conf\n");
	bodies = config->blocking.bodies;
	CHECK(tfw_str_eq(bodies[403]->text, TFW_STR("{}")));
	CHECK(tfw_str_eq(bodies[403]->type, TFW_STR("application/json")));
	CHECK(!bodies[4]->text.len && !bodies[404] && !bodies[5]);
}

TEST(bad_bodies_are_named)
{
	static const char zeros[SZ_256K + 1];

	put_bytes("full", zeros, SZ_256K);
	put_bytes("over", zeros, SZ_256K + 1);
	accept_text(SERVER "response_body 5* full;");
	refuse_text("response_body 5* over;", "1:18: \"over\" is larger than 262144 bytes");
	refuse_text("response_body 5* none;", "1:18: cannot read \"none\": no such file");
	refuse_text("response_body 5* .;", "1:18: cannot read \".\": it is a directory");
	refuse_text("response_body 3* full;", "1:15: \"3*\" is not a status from 200");
	refuse_text("response_body 100 full;", "1:15: \"100\" is not a status from 200");
	refuse_text("response_body 204 full;", "1:15: a 204 response has no body");
	refuse_text("response_body 4* full; response_body 4* full;",
		    "1:38: \"4*\" already has a body, from t.conf:1:1");
}
