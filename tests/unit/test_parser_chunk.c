// SPDX-License-Identifier: GPL-2.0
#include "tests/unit/parser_feed.h"
#include "tests/unit/unit.h"

#define GOOD(text, data_len)	{ TFW_STR_INIT(text), TFW_PARSE_DONE, data_len }
#define BAD(text)		{ TFW_STR_INIT(text), -400 }

static const struct chunk_case {
	struct tfw_str text;
	int result;
	u64 data_len;
} cases[] = {
	GOOD("0\r\n", 0),
	GOOD("1\r\n\r\r\nA\r\n0123456789\r\nb\r\n0123456789a\r\n000\r\n", 22),
	GOOD("00000000000000000000002\r\nab\r\n0\r\n", 2),
	GOOD("2 \t\r\nab\r\n0\r\n", 2),
	GOOD("2;a;b=c;d=\"\"\r\nab\r\n0;last\r\n", 2),
	GOOD("2 ; a = \"; \\\" \\\\\xff\" ;b\r\nab\r\n0\r\n", 2),
	{ TFW_STR_INIT("7fffffffffffffff\r\n"), TFW_PARSE_MORE, S64_MAX },
	BAD("8000000000000000"),
	BAD("10000000000000000"),
	BAD("\r"),
	BAD(" "),
	BAD(";"),
	BAD("-"),
	BAD("0x"),
	BAD("1_"),
	BAD("1 1"),
	BAD("1g"),
	BAD("1\n"),
	BAD("1\ra"),
	BAD("1\r\na\n"),
	BAD("1\r\nab"),
	BAD("1\r\na\r0"),
	BAD("1\r\na\r\n\r"),
	BAD("1;\r"),
	BAD("1;="),
	BAD("1;a\n"),
	BAD("1;a\0"),
	BAD("1;a b"),
	BAD("1;a=\r"),
	BAD("1;a=b="),
	BAD("1;a=b\n"),
	BAD("1;a=b\""),
	BAD("1;a=\"\r"),
	BAD("1;a=\"\n"),
	BAD("1;a=\"\\\n"),
	BAD("1;a=\"b\"c"),
};

static char big[SZ_256K];

TEST(verdicts_hold_at_every_cut)
{
	const struct chunk_case *c;
	u32 at;

	for (c = cases; c < cases + ARRAY_SIZE(cases); c++) {
		struct chunks whole = feed_chunks(c->text, c->text.len, 1);

		CHECK_MSG(whole.result == c->result, "%d for %s", whole.result,
			  c->text.data);
		for (at = 1; at < c->text.len; at++) {
			CHECK(same_chunks(whole, feed_chunks(c->text, at, U32_MAX)));
			CHECK(same_chunks(whole, feed_chunks(c->text, at, at)));
		}
		if (c->result > 0 || c->data_len) {
			CHECK_EQ(whole.data_len, c->data_len);
			CHECK_EQ(whole.used, c->text.len);
			continue;
		}
		/* Each bad case ends with its first bad byte. */
		whole = feed_chunks(tfw_str(c->text.data, c->text.len - 1), 1, 1);
		CHECK_EQ(whole.result, TFW_PARSE_MORE);
	}
}

/* A body of @n chunks of @size bytes, each with @extension bytes more. */
static int parse_body(u32 n, u32 size, int extension)
{
	struct tfw_str text = tfw_str(big, 0);
	struct chunks whole;

	while (n--)
		text.len += sprintf(big + text.len, "%x;%0*d\r\n%*s\r\n", size,
				    extension - 1, 0, size, "");
	text.len += sprintf(big + text.len, "0\r\n");
	whole = feed_chunks(text, text.len, 1);
	CHECK(same_chunks(whole, feed_chunks(text, 1, 1)));
	CHECK(same_chunks(whole, feed_chunks(text, 1, 1 + unit_random(500))));
	return whole.result;
}

TEST(extensions_are_bounded)
{
	CHECK_EQ(parse_body(1, 1, TFW_MAX_CHUNK_FRAMING - 3), TFW_PARSE_DONE);
	CHECK_EQ(parse_body(1, 1, TFW_MAX_CHUNK_FRAMING - 2), -400);
	CHECK_EQ(parse_body(1000, 1, 100), TFW_PARSE_DONE);
	CHECK_EQ(parse_body(50, 1000, 1000), TFW_PARSE_DONE);
	CHECK_EQ(parse_body(50, 1, 1000), -400);
}

TEST(damaged_bodies_hold_at_random_cuts)
{
	static const char bytes[] = "\r\n ;=\"\\01a";
	int i;

	for (i = 0; i < 20000; i++) {
		struct tfw_str text = cases[unit_random(ARRAY_SIZE(cases))].text;

		text.data = memcpy(big, text.data, text.len);
		big[unit_random(text.len)] = bytes[unit_random(sizeof(bytes) - 1)];
		CHECK(same_chunks(feed_chunks(text, text.len, 1),
				  feed_chunks(text, unit_random(text.len),
					      1 + unit_random(8))));
	}
}
