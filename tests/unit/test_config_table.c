// SPDX-License-Identifier: GPL-2.0
/* What a row of the directive table can ask for, on a table of its own. */
#include "tests/unit/test_config.h"

static struct {
	bool flag;
	u8 byte;
	u16 count;
	u64 size;
} object;
static char trace[256];

static void note(struct tfw_str text)
{
	size_t len = strlen(trace);

	snprintf(trace + len, sizeof(trace) - len, "<%.*s>", text.len, text.data);
}

static int note_values(struct tfw_cfg_reader *r, const struct tfw_cfg_entry *entry)
{
	u32 i;

	for (i = 0; i < entry->nr_values; i++)
		note(entry->values[i].text);
	object.size += entry->nr_values;
	return 0;
}

static int note_close(struct tfw_cfg_reader *r)
{
	note(TFW_STR("}"));
	return 0;
}

static int note_rule(struct tfw_cfg_reader *r)
{
	int err = 0;

	while (!err && r->token.kind != TFW_CFG_SEMICOLON) {
		CHECK(r->token.kind != TFW_CFG_END);
		note(r->token.raw);
		err = tfw_cfg_advance(r);
	}
	return err;
}

#define TOP		BIT(TFW_CFG_TOP)
#define VHOST		BIT(TFW_CFG_VHOST)
#define MEMBER(name)	.offset = offsetof(typeof(object), name), \
			.width = sizeof(object.name)

static const struct tfw_directive table[] = {
	{ "flag", TOP, TFW_CFG_BOOL, MEMBER(flag) },
	{ "n", TOP, TFW_CFG_INTEGER(1, 9), .preset = "3", MEMBER(byte) },
	{ "n", VHOST, TFW_CFG_INTEGER(0, 999), MEMBER(count) },
	{ "size", TOP, TFW_CFG_SIZE(0, U64_MAX), MEMBER(size) },
	{ "list", TOP, "X...", .repeats = true, .max_values = U32_MAX,
	  .read = note_values },
	{ "block", TOP | VHOST, "", .opens = TFW_CFG_VHOST, .read = note_values,
	  .close = note_close },
	{ "chain", TOP, "", .opens = TFW_CFG_CHAIN, .read = note_values,
	  .read_rule = note_rule },
	{}
};

/* Returns the error, or the trace. */
static const char *run_file(void)
{
	static struct tfw_cfg_reader r;
	struct tfw_config owner = {};
	int err;

	memset(&r, 0, sizeof(r));
	memset(&object, 0, sizeof(object));
	trace[0] = '\0';
	r.directives = table;
	r.config = &owner;
	r.error = &error;
	r.blocks->objects[0] = &object;
	err = tfw_cfg_read(&r, "t.conf");
	tfw_region_free(&r.scratch);
	tfw_region_free(&owner.memory);
	return err ? error.text : trace;
}

static void run(const char *text, const char *expected)
{
	const char *got;

	put("t.conf", text);
	got = run_file();
	CHECK_MSG(!strcmp(got, expected), "%s gives %s", text, got);
}

TEST(members_of_every_width)
{
	run("flag; size 5G; block { n 999; }", "<}>");
	CHECK(object.flag && object.byte == 3 && object.count == 999);
	CHECK_EQ(object.size, 5ULL << 30);
}

TEST(booleans)
{
	static const char *const words[2][6] = {
		{ "0", "n", "OFF", "no", "False", "disable" },
		{ "1", "y", "ON", "yes", "True", "enable" },
	};
	char text[32];
	u32 i;

	for (i = 0; i < 12; i++) {
		snprintf(text, sizeof(text), "flag %s;", words[i / 6][i % 6]);
		run(text, "");
		CHECK_EQ(object.flag, i / 6);
	}
	run("flag 2;", "t.conf:1:6: \"2\" is neither on nor off");
	run("flag\nsize 1;", "t.conf:1:5: missing ';' after \"flag\"");
}

TEST(lists)
{
	run("list a\nb size \"\" \"x\r\ny\"\n\"size\"; list; list c;",
	    "<a><b><size><><x\ny><size><c>");
	run("list a\nsize 1;", "t.conf:1:7: missing ';' after \"a\"");
}

static void write_list(u32 n)
{
	FILE *file = create("t.conf");

	fputs("list", file);
	while (n--)
		fputs("\n1", file);
	fputs(";", file);
	fclose(file);
}

TEST(long_lists)
{
	write_list(TFW_CFG_VALUES_MAX);
	run_file();
	CHECK_EQ(object.size, TFW_CFG_VALUES_MAX);
	write_list(TFW_CFG_VALUES_MAX + 1);
	CHECK(strstr(run_file(), "more than 250000 values"));
}

TEST(nested_blocks)
{
	run("n 1; block { n 2; block { n 4; } }", "<}><}>");
	CHECK(object.byte == 1 && object.count == 4);
	run("block { n 2; block { } n 2; }",
	    "t.conf:1:24: \"n\" is already set at t.conf:1:9");
	run("block{block{block{block{block{block{block{block{",
	    "t.conf:1:43: blocks are nested too deep");
}

TEST(rules_get_tokens_with_their_backslashes)
{
	put("rules.conf", "hdr a!=b~c->301=/x;");
	run("chain { uri==\"\\*\"->a;\n!include rules.conf\nuri ~x ->b; } list c;",
	    "<uri><==><\\*><->><a><hdr><a><!=><b~c><->><301><=></x><uri><~><x><->><b><c>");
}
