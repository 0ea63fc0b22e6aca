// SPDX-License-Identifier: GPL-2.0
/* Blocks into requests. tests/property has the codec against another one. */
#include "fw/hpack/judge.h"
#include "tests/unit/hpack_feed.h"
#include "tests/unit/unit.h"

#define MALFORMED	1
/* GET, https, / and an authority. */
#define START		"\x82\x87\x84\x01\x01h"
#define HEAD		":method=GET|:scheme=http|:path=/|:authority=h|"
#define UPLOAD		"content-length=12|expect=100-continue|x_forwarded_host=y"

static struct tfw_hpack_decoder dec;
static struct tfw_syntax syntax;
static struct decoded out;
static char block[SZ_256K];
static u32 len;

static void reconnect(void)
{
	shim_core_start();
	tfw_arena_drop(&out.arena);
	tfw_hpack_decoder_free(&dec);
	tfw_hpack_decoder_init(&dec);
	tfw_syntax_init_request(&syntax);
	len = 0;
}

static void put(struct tfw_str bytes)
{
	memcpy(block + len, bytes.data, bytes.len);
	len += bytes.len;
}

#define PUT(literal)	put(TFW_STR(literal))

static void put_many(char c, u32 count)
{
	memset(block + len, c, count);
	len += count;
}

static void put_length(u32 n)
{
	block[len++] = min(n, 127);
	if (n < 127)
		return;
	for (n -= 127; n >= 128; n >>= 7)
		block[len++] = n | 0x80;
	block[len++] = n;
}

/* Takes name=value|..., and has each field added to the table. */
static void put_fields(const char *p)
{
	while (*p) {
		u32 name = strcspn(p, "="), value = strcspn(p + name + 1, "|");

		PUT("\x40");
		put_length(name);
		put(tfw_str(p, name));
		put_length(value);
		put(tfw_str(p + name + 1, value));
		p += name + 1 + value;
		p += !!*p;
	}
}

static struct feed take_feed(bool trailers)
{
	struct feed feed = {
		.syntax = &syntax, .data = block, .len = len, .trailers = trailers,
	};

	tfw_arena_drop(&out.arena);
	len = 0;
	return feed;
}

/* Returns an error, MALFORMED, or the status. */
static int decode(bool trailers)
{
	struct feed feed = take_feed(trailers);
	const char *differs = feed_all_ways(&dec, feed, feed.len / 100 + 1, &out);

	CHECK_MSG(!differs, "the result differs %s", differs);
	CHECK(out.err || !dec.status == !dec.error);
	return out.err ?: dec.malformed ? MALFORMED : dec.status;
}

/* Sends the fields as literals, and then again by their indexes. */
static int judge(const char *fields, bool trailers)
{
	int first, age;

	reconnect();
	put_fields(fields);
	first = decode(trailers);
	for (age = dec.table.count - 1; age >= 0; age--)
		put_many(0x80 + TFW_HPACK_FIRST_DYNAMIC + age, 1);
	CHECK_EQ(decode(trailers), first);
	return first;
}

static size_t charged(void)
{
	tfw_slab_trim();
	return atomic_long_read(&tfw_mem_used);
}

#define IS(str, literal)	tfw_str_eq(str, TFW_STR(literal))
#define VALUE(id)		tfw_field_value(tfw_msg_find(&out.msg, TFW_FIELD_##id))

TEST(request)
{
	CHECK_EQ(judge(":path=/a?b|:method=PUT|:authority=h:1|:scheme=https|" UPLOAD, false), 0);
	CHECK_EQ(out.msg.version, 20);
	CHECK_EQ(out.msg.method, TFW_METHOD_PUT);
	CHECK(IS(out.msg.method_name, "PUT") && IS(out.msg.target, "/a?b"));
	CHECK(IS(out.msg.authority, "h:1"));
	CHECK_EQ(out.msg.flags, TFW_MSG_LENGTH | TFW_MSG_CONTINUE);
	CHECK_EQ(out.msg.content_length, 12);
	CHECK_EQ(out.msg.nr_fields, 3);
	CHECK(IS(VALUE(X_FORWARDED), "y"));

	CHECK_EQ(judge(":method=BREW|:scheme=http|:path=/|host=g", false), 0);
	CHECK(out.msg.method == TFW_METHOD_OTHER && IS(out.msg.method_name, "BREW"));
	CHECK(IS(out.msg.authority, "g"));

	CHECK_EQ(judge(":method=CONNECT|:authority=h:443", false), 0);
	CHECK(out.msg.method == TFW_METHOD_CONNECT && IS(out.msg.target, "h:443"));
}

TEST(verdicts)
{
	static const struct {
		int result;
		const char *fields;
	} cases[] = {
		{ 0, HEAD "host=H|te=Trailers|a=|b=x \ty|c=\xff" },
		{ 0, HEAD "content-length=1|content-length=1" },
		{ 0, ":method=OPTIONS|:scheme=http|:path=*|:authority=[::1]" },
		{ 400, HEAD "a=\x01" },
		{ 400, HEAD "host=h|host=h" },
		{ 400, ":method=GET|:scheme=http|:path=/" },
		{ 400, ":method=GET|:scheme=http|:path=/<|:authority=h" },
		{ 400, ":method=GET|:scheme=http|:path=/|:authority=u@h" },
		{ 400, ":method=GET|:scheme=http|:path=/|:authority=" },
		{ MALFORMED, "" },
		{ MALFORMED, HEAD "A=b" },
		{ MALFORMED, HEAD "a b=c" },
		{ MALFORMED, HEAD "a:=c" },
		{ MALFORMED, HEAD "=c" },
		{ MALFORMED, HEAD "a=\x01\r" },
		{ MALFORMED, HEAD "a=b\nc" },
		{ MALFORMED, HEAD "a= b" },
		{ MALFORMED, HEAD "cookie=a|cookie=b\t" },
		{ MALFORMED, HEAD "connection=close" },
		{ MALFORMED, HEAD "keep-alive=1" },
		{ MALFORMED, HEAD "proxy-connection=close" },
		{ MALFORMED, HEAD "transfer-encoding=chunked" },
		{ MALFORMED, HEAD "upgrade=h2c" },
		{ MALFORMED, HEAD "te=trailers, gzip" },
		{ MALFORMED, HEAD "host=g" },
		{ MALFORMED, HEAD "content-length=-1" },
		{ MALFORMED, HEAD "content-length=\x01" },
		{ MALFORMED, HEAD "content-length=1|content-length=2" },
		{ MALFORMED, HEAD ":status=200" },
		{ MALFORMED, HEAD ":protocol=websocket" },
		{ MALFORMED, HEAD ":method=POST" },
		{ MALFORMED, HEAD ":scheme=http" },
		{ MALFORMED, HEAD ":path=/" },
		{ MALFORMED, HEAD ":authority=h" },
		{ MALFORMED, ":method=GET|:scheme=http|:path=/|a=b|:authority=h" },
		{ MALFORMED, ":scheme=http|:path=/|:authority=h" },
		{ MALFORMED, ":method=GET|:path=/|:authority=h" },
		{ MALFORMED, ":method=GET|:scheme=http|:authority=h" },
		{ MALFORMED, ":method=|:scheme=http|:path=/|:authority=h" },
		{ MALFORMED, ":method=G T|:scheme=http|:path=/|:authority=h" },
		{ MALFORMED, ":method=GET|:scheme=ftp|:path=/|:authority=h" },
		{ MALFORMED, ":method=GET|:scheme=http|:path=|:authority=h" },
		{ MALFORMED, ":method=GET|:scheme=http|:path=*|:authority=h" },
		{ MALFORMED, ":method=GET|:scheme=http|:path=http://h/|:authority=h" },
		{ MALFORMED, ":method=GET|:scheme=http|:path=/ a|:authority=h" },
		{ MALFORMED, ":method=GET|:scheme=http|:path=/\x7f|:authority=h" },
		{ MALFORMED, ":method=GET|:scheme=http|:path=/|:authority=h\r\n" },
		{ MALFORMED, ":method=CONNECT|host=h:1" },
		{ MALFORMED, ":method=CONNECT|:authority=h" },
		{ MALFORMED, ":method=CONNECT|:authority=h:1|:path=/" },
	};
	u32 i;

	for (i = 0; i < ARRAY_SIZE(cases); i++)
		CHECK_MSG(judge(cases[i].fields, false) == cases[i].result,
			  "%s: %s", cases[i].fields, dec.error ?: "accepted");
}

TEST(bytes_of_a_name)
{
	u32 c;

	for (c = 0; c <= U8_MAX; c++) {
		reconnect();
		PUT(START "\x00\x02x");
		put_many(c, 1);
		put_length(0);
		CHECK_EQ(decode(false), tfw_is_tchar(c) && !isupper(c) ? 0 : MALFORMED);
	}
}

TEST(static_ids)
{
	u32 i;

	reconnect();
	for (i = 15; i <= TFW_HPACK_NR_STATIC; i++) {
		const struct tfw_hpack_static *f = &tfw_hpack_statics[i];

		CHECK_EQ(f->id, tfw_field_id(&syntax, tfw_str(f->name, f->name_len)));
	}
}

TEST(static_verdicts_are_the_judges)
{
	u32 c, i, known = 0;

	for (c = '!'; c <= '~'; c++) {
		u8 verdicts[TFW_HPACK_FIRST_DYNAMIC] = {};

		tfw_syntax_init_request(&syntax);
		tfw_alphabet_set_range(&syntax.token, c, c, false);
		tfw_alphabet_set_range(&syntax.target, c, c, false);
		tfw_hpack_prejudge(&syntax, false, verdicts);
		for (i = 0; i < ARRAY_SIZE(verdicts); i++) {
			const struct tfw_hpack_static *f = &tfw_hpack_statics[i];

			known += !!verdicts[i];
			CHECK(!verdicts[i] ||
			      verdicts[i] == tfw_hpack_judge(&syntax, false, f->id,
							     tfw_str(f->value, f->value_len)));
		}
	}
	CHECK(known);
}

TEST(runs_of_indexes_keep_the_limits)
{
	u32 over;

	for (over = 0; over <= 1; over++) {
		CHECK_EQ(judge(HEAD "a=b", false), 0);
		syntax.max_fields = 3 - over;
		PUT("\xc2\x86\x84\xbf\xbe\xbe\xbe");
		CHECK_EQ(decode(false), over ? 431 : 0);

		syntax.max_fields = 128;
		syntax.max_head = strlen(":method: GET:scheme: http:path: /:authority: h") +
				  20 * strlen("a: b");
		PUT("\xc2\x86\x84\xbf");
		put_many(0xbe, 20 + over);
		CHECK_EQ(decode(false), over ? 431 : 0);
	}
}

TEST(trailers)
{
	CHECK_EQ(judge("sum=1|content-length=x|cookie=a|cookie=b", true), 0);
	CHECK(IS(VALUE(OTHER), "1") && !out.msg.flags);
	CHECK(!tfw_msg_find(&out.msg, TFW_FIELD_CONTENT_LENGTH));
	CHECK(!tfw_msg_find(&out.msg, TFW_FIELD_COOKIE));
	CHECK_EQ(judge(":path=/", true), MALFORMED);
}

TEST(compression_errors)
{
	static const struct tfw_str blocks[] = {
		TFW_STR_INIT("\x80"),
		TFW_STR_INIT("\xbe"),
		TFW_STR_INIT("\x7e\x00"),
		TFW_STR_INIT("\xff\x80\xff\xff\xff\x0f"),	/* U32_MAX */
		TFW_STR_INIT("\xff\x83\xff\xff\xff\x0f"),	/* 2, if it wrapped */
		TFW_STR_INIT("\x3f\x80\x80\x80\x80\x80\x00"),
		TFW_STR_INIT("\x3f\xe2\x1f"),			/* a size of 4097 */
		TFW_STR_INIT("\x82\x20"),
		TFW_STR_INIT("\x04"),
		TFW_STR_INIT("\x04\x02/"),
		TFW_STR_INIT("\x04\x81\x60"),			/* padded with 0 */
		TFW_STR_INIT("\x04\x81\xff"),
		TFW_STR_INIT("\x04\x82\x63\xff"),
		TFW_STR_INIT("\x04\x84\xff\xff\xff\xff"),	/* EOS */
		TFW_STR_INIT("\x04\x89\xff\xff\xff\xfc\x00\x00\x00\x00\x07"),
	};
	u32 i;

	for (i = 0; i < ARRAY_SIZE(blocks); i++) {
		reconnect();
		put(blocks[i]);
		CHECK_MSG(decode(false) == -EBADMSG, "block %u passes", i);
	}
}

TEST(eviction)
{
	reconnect();
	PUT("\x20\x3f\x25" START);	/* room for two entries of 34 */
	put_fields("a=1|b=2");
	PUT("\x7f\x00\x01\x33");	/* takes the name of the one it evicts */
	CHECK_EQ(decode(false), 0);
	PUT(START "\xbe\xbf");
	CHECK_EQ(decode(false), 0);
	CHECK(IS(tfw_field_name(&out.msg.fields[0]), "a") && IS(VALUE(OTHER), "3"));
	CHECK(IS(tfw_field_name(&out.msg.fields[1]), "b"));

	PUT(START "\x7e\x24");
	put_many('x', 36);
	CHECK_EQ(decode(false), 0);
	CHECK_EQ(dec.table.count, 0);
}

TEST(crumbs)
{
	CHECK_EQ(judge(HEAD "cookie=|cookie=a=1|x=y|cookie=b=2|cookie=", false), 0);
	CHECK(out.msg.nr_fields == 2 && IS(VALUE(COOKIE), "a=1; b=2"));

	reconnect();
	syntax.max_fields = 1;
	PUT(START "\x60\x01x");
	put_many(0xbe, 20000);
	CHECK_EQ(decode(false), 0);
	CHECK_EQ(VALUE(COOKIE).len, 1 + 3 * 20000);
	CHECK(charged() < 4 * syntax.max_head);
	PUT(START);
	put_many(0xa0, 40000);
	CHECK_EQ(decode(false), 431);
}

TEST(limits)
{
	u32 over, n;

	for (over = 0; over <= 1; over++) {
		reconnect();
		PUT(START);
		put_many(0x90, syntax.max_fields + over);
		CHECK_EQ(decode(false), over ? 431 : 0);

		n = syntax.max_target - strlen("GET  HTTP/1.1") + over;
		PUT("\x82\x87\x01\x01h\x04");
		put_length(n);
		put_many('/', n);
		CHECK_EQ(decode(false), over ? 414 : 0);

		n = syntax.max_head - strlen("GET / HTTP/1.1\r\nHost: h\r\na: \r\n\r\n");
		n = over ? n + 1 : n - 20;
		PUT(START "\x00\x01x");
		put_length(n);
		put_many('x', n);
		CHECK_EQ(decode(false), over ? 431 : 0);
	}
	PUT("\x82\x04");
	put_length(100000);
	put_many('/', 100000);
	CHECK_EQ(decode(false), 414);

	syntax.max_head = SZ_1M;
	PUT(START "\x00");
	put_length(SZ_64K + 1);
	put_many('a', SZ_64K + 1);
	put_length(0);
	CHECK_EQ(decode(false), 431);
}

TEST(expansion_is_counted_and_not_stored)
{
	u32 i;

	reconnect();
	PUT(START "\x40\x01x");
	put_length(4000);
	put_many('x', 4000);
	put_many(0xbe, 1000);
	CHECK_EQ(decode(false), 431);
	CHECK(dec.list_size > 1001 * 4033);
	CHECK(charged() < 2 * syntax.max_head);

	put_many(0xbe, sizeof(block));
	tfw_hpack_begin(&dec, NULL, NULL, false);
	for (i = 0; i < 5; i++)
		CHECK(!tfw_hpack_decode(&dec, &syntax, false, block, len));
	CHECK_EQ(dec.list_size, U32_MAX);
}

TEST(memory_follows_what_has_arrived)
{
	struct feed feed;
	size_t idle;

	reconnect();
	idle = charged();
	PUT(START "\x40\x01x\x7f\xff\xff\xff\x7f");
	put_many('x', 100);
	feed = take_feed(false);
	feed_block(&dec, &feed, &out);
	CHECK(charged() - idle < SZ_1K);
	for (feed.len = 0; feed.len < SZ_1M; feed.len += SZ_1K)
		CHECK(!tfw_hpack_decode(&dec, &syntax, false, block, SZ_1K));
	CHECK(charged() - idle <= syntax.max_head);
}

TEST(verdicts_end_with_their_syntax)
{
	static struct tfw_alphabet digits;

	tfw_alphabet_init(&digits);
	tfw_alphabet_set_range(&digits, '0', '9', true);
	CHECK_EQ(judge(HEAD "referer=x|a-b=c", false), 0);
	PUT(START "\x90");
	CHECK_EQ(decode(false), 0);

	tfw_syntax_init_request(&syntax);
	tfw_syntax_set_value(&syntax, TFW_FIELD_REFERER, &digits);
	tfw_syntax_set_value(&syntax, TFW_FIELD_ACCEPT_ENCODING, &digits);
	PUT(START "\xbf");
	CHECK_EQ(decode(false), 400);
	PUT(START "\x90");
	CHECK_EQ(decode(false), 400);

	tfw_syntax_init_request(&syntax);
	tfw_alphabet_set(&syntax.token, "-", false);
	PUT(START "\xbf");
	CHECK_EQ(decode(false), 0);
	PUT(START "\x0f\x2f\x00");
	CHECK_EQ(decode(false), 400);
	PUT(START "\x0f\x01\x00");
	CHECK_EQ(decode(false), 400);
}

TEST(every_allocation_may_fail)
{
	u32 step, nth, refused = 0, ended = 0;
	struct feed feed;
	size_t idle;

	reconnect();
	idle = charged();
	for (step = 0; step <= 1; step++) {
		for (nth = 1; ; nth++) {
			reconnect();
			CHECK_EQ(charged(), idle);
			PUT(START "\x60");
			put_length(3000);
			put_many('x', 3000);
			put_many(0xbe, 3);
			put_many(0x90, 100);
			feed = take_feed(false);
			feed.cut = step;
			feed.step = step;
			shim_fail_countdown = nth;
			feed_block(&dec, &feed, &out);
			if (xchg(&shim_fail_countdown, 0))
				break;
			CHECK(out.err == -ENOMEM || (!out.err && dec.status == 503));
			CHECK(out.err || dec.table.size == 3038);
			refused += !out.err;
			ended += !!out.err;
		}
		CHECK(!out.err && !dec.status && out.msg.nr_fields == 101);
	}
	CHECK(refused && ended);
}
