// SPDX-License-Identifier: GPL-2.0
/* What the encoder chooses to write. tests/property has a peer decode it. */
#include "tests/unit/hpack_feed.h"
#include "tests/unit/unit.h"

static struct tfw_hpack_encoder enc;
static struct tfw_field fields[16];
static struct tfw_msg msg;
static struct tfw_str block;

static void start(u16 status)
{
	tfw_msg_init(&msg, fields, ARRAY_SIZE(fields));
	msg.status = status;
}

static void reconnect(u16 status)
{
	shim_core_start();
	tfw_hpack_encoder_free(&enc);
	tfw_hpack_encoder_init(&enc);
	start(status);
}

static void add(enum tfw_field_id id, const char *name, const char *value)
{
	CHECK(!tfw_msg_add(&msg, NULL, id, tfw_str(name, strlen(name)),
			   tfw_str(value, strlen(value))));
}

static struct tfw_str encode(struct tfw_hpack_encoder *with)
{
	free((void *)block.data);
	block = encode_block(with, &msg);
	return block;
}

#define GIVES(with, bytes)	CHECK(tfw_str_eq(encode(with), TFW_STR(bytes)))

TEST(tables_and_huffman)
{
	reconnect(200);
	add(TFW_FIELD_CACHE_CONTROL, "Cache-Control", "no-cache");
	add(TFW_FIELD_OTHER, "X", "{}");
	GIVES(&enc, "\x88\x58\x86\xa8\xeb\x10\x64\x9c\xbf\x40\x01x\x02{}");
	GIVES(&enc, "\x88\xbf\xbe");
	GIVES(NULL, "\x88\x0f\x09\x86\xa8\xeb\x10\x64\x9c\xbf\x00\x01x\x02{}");
	start(0);
	add(TFW_FIELD_OTHER, "x", "<>");
	GIVES(&enc, "\x7e\x02<>");
}

TEST(every_static_name_is_found)
{
	u32 i;

	for (i = 15; i <= TFW_HPACK_NR_STATIC; i++) {
		start(0);
		add(TFW_FIELD_OTHER, tfw_hpack_statics[i].name, "");
		CHECK(encode(NULL).len == 3 && block.data[1] == i - 15);
	}
}

TEST(framing)
{
	reconnect(200);
	add(TFW_FIELD_CONTENT_LENGTH, "Content-Length", "1");
	add(TFW_FIELD_TRANSFER_ENCODING, "Transfer-Encoding", "chunked");
	add(TFW_FIELD_VARY, "Vary", "*");
	tfw_msg_drop(&msg, TFW_HAS(VARY));
	GIVES(NULL, "\x88");
	msg.flags = TFW_MSG_LENGTH;
	msg.content_length = 7;
	GIVES(NULL, "\x88\x0f\x0d\x01\x37");
	msg.status = 204;
	GIVES(NULL, "\x89");
	msg.status = 103;
	GIVES(NULL, "\x08\x82\x08\x19");
}

TEST(secrets_are_never_indexed)
{
	static const struct {
		enum tfw_field_id id;
		const char *value;
		bool secret;
	} cases[] = {
		{ TFW_FIELD_AUTHORIZATION, "Bearer 0123456789012345678901234567", true },
		{ TFW_FIELD_PROXY_AUTHORIZATION, "Basic YTpi", true },
		{ TFW_FIELD_COOKIE, "pin=1234", true },
		{ TFW_FIELD_SET_COOKIE, "pin=1234; Path=/; Secure; HttpOnly; Max-Age=9", true },
		{ TFW_FIELD_SET_COOKIE, "id=01234567890123456789012345678901; Secure" },
	};
	u32 i;

	for (i = 0; i < ARRAY_SIZE(cases); i++) {
		reconnect(0);
		add(cases[i].id, tfw_field_names[cases[i].id].data, cases[i].value);
		encode(&enc);
		CHECK_EQ(encode(&enc).data[0] >> 4 == 1, cases[i].secret);
		CHECK_EQ(enc.table.count, !cases[i].secret);
	}
}

TEST(size_updates)
{
	reconnect(200);
	add(TFW_FIELD_OTHER, "x", "y");
	tfw_hpack_set_limit(&enc, SZ_64K);
	GIVES(&enc, "\x88\x40\x01x\x01y");
	tfw_hpack_set_limit(&enc, 0);
	tfw_hpack_set_limit(&enc, U32_MAX);
	GIVES(&enc, "\x20\x3f\xe1\x1f\x88\x40\x01x\x01y");
	tfw_hpack_set_limit(&enc, 100);
	GIVES(&enc, "\x3f\x45\x88\xbe");
	GIVES(&enc, "\x88\xbe");
	tfw_hpack_set_limit(&enc, 0);
	GIVES(&enc, "\x20\x88\x00\x01x\x01y");
}

TEST(values_that_never_repeat_evict_nothing)
{
	u32 i, literals = 0;
	char id[48];

	reconnect(0);
	for (i = 0; i < 2000; i++) {
		start(0);
		snprintf(id, sizeof(id), "request-%08u-of-a-long-series", i);
		add(TFW_FIELD_OTHER, "X-Request-Id", id);
		encode(&enc);
		start(0);
		add(TFW_FIELD_OTHER, "Server", "origin");
		literals += encode(&enc).len > 2;
	}
	CHECK_EQ(literals, 1);

	/* One that does repeat still gets into the full table. */
	start(0);
	add(TFW_FIELD_OTHER, "X-Request-Id", "request-that-comes-again-and-again");
	encode(&enc);
	encode(&enc);
	GIVES(&enc, "\xbe");
}

TEST(goes_without_a_table)
{
	struct tfw_buf buf = {};
	struct tfw_gather g;

	reconnect(0);
	add(TFW_FIELD_OTHER, "x", "y");
	tfw_gather_begin(&g, &buf);
	shim_fail_countdown = 1;
	tfw_hpack_encode(&enc, &g, &msg);
	CHECK(!shim_fail_countdown && !tfw_gather_end(&g));
	CHECK(buf.len == 5 && !memcmp(buf.head->data, "\x00\x01x\x01y", 5));
	tfw_buf_clear(&buf);
	GIVES(&enc, "\x40\x01x\x01y");
}
