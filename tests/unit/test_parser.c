// SPDX-License-Identifier: GPL-2.0
#include "tests/selftests/parser_cases.h"
#include "tests/unit/parser_feed.h"
#include "tests/unit/unit.h"

#define CHECK_STR(str, literal)	CHECK(tfw_str_eq(str, TFW_STR(literal)))

static struct tfw_syntax syntax;
static struct feed whole;
static char big[3 * SZ_64K];

static void start(void)
{
	shim_core_start();
	tfw_syntax_init_request(&syntax);
}

static int parse_whole(enum tfw_parse_kind kind, struct tfw_str text)
{
	feed_free(&whole);
	feed_head(&whole, kind, &syntax, false, text, text.len, text.len);
	return whole.out.result;
}

static struct tfw_msg *parse(enum tfw_parse_kind kind, const char *text)
{
	CHECK_EQ(parse_whole(kind, tfw_str(text, strlen(text))), OK);
	return &whole.out.msg;
}

/* Both builds must give what parse_whole() last gave. */
static void check_cut(struct tfw_str text, u32 first, u32 step)
{
	int simd;

	for (simd = 0; simd <= shim_simd; simd++) {
		struct feed cut;
		bool same;

		feed_head(&cut, whole.out.parser.kind, &syntax, simd, text, first, step);
		same = same_outcome(&whole.out, &cut.out);
		feed_free(&cut);
		CHECK_MSG(same, "simd %d, cut at %u and every %u: %d, not %d: %.*s",
			  simd, first, step, cut.out.result, whole.out.result,
			  (int)min(text.len, 200), text.data);
	}
}

static void check_some_cuts(enum tfw_parse_kind kind, struct tfw_str text,
			    int result)
{
	int i;

	CHECK_EQ(parse_whole(kind, text), result);
	check_cut(text, text.len, 1);
	check_cut(text, 1, 1);
	for (i = 0; i < 4; i++)
		check_cut(text, unit_random(text.len), 1 + unit_random(100));
}

static void check_every_cut(struct tfw_str text)
{
	u32 at;

	for (at = 0; at <= text.len; at++)
		check_cut(text, at, text.len);
	for (at = 1; at < 70; at++)
		check_cut(text, at, at);
}

TEST(verdicts_hold_at_every_cut)
{
	const struct head_case *c;

	start();
	for (c = head_cases; c < head_cases + ARRAY_SIZE(head_cases); c++) {
		CHECK_MSG(parse_whole(c->kind, c->text) == c->result, "%d for %s",
			  whole.out.result, c->text.data);
		check_every_cut(c->text);
	}
}

TEST(bytes_after_the_head_are_left)
{
	const struct head_case *c;

	start();
	for (c = head_cases; c < head_cases + ARRAY_SIZE(head_cases); c++) {
		if (c->result != OK)
			continue;
		memcpy(big, c->text.data, c->text.len);
		memset(big + c->text.len, '\n', 64);
		check_some_cuts(c->kind, tfw_str(big, c->text.len + 64), OK);
		CHECK_EQ(whole.out.used, c->text.len);
	}
}

TEST(sample_requests_hold_at_every_cut)
{
	static const char *const names[] = { "small", "browser", "long" };
	static const int fields[] = { 3, 15, 15 };
	size_t i;

	start();
	for (i = 0; i < ARRAY_SIZE(names); i++) {
		struct tfw_str text;
		FILE *file;

		sprintf(big, "../../bench/requests/%s.http", names[i]);
		file = fopen(big, "rb");
		CHECK(file);
		text = tfw_str(big, fread(big, 1, sizeof(big), file));
		fclose(file);
		CHECK_EQ(parse_whole(TFW_PARSE_REQUEST, text), OK);
		CHECK_EQ(whole.out.msg.nr_fields, fields[i]);
		CHECK_STR(whole.out.msg.authority, "shop.example");
		check_every_cut(text);
	}
}

TEST(damaged_heads_hold_at_random_cuts)
{
	static const char bytes[] = "\r\n \t:,/0a\0\xff";
	int i, n;

	start();
	for (i = 0; i < 20000; i++) {
		const struct head_case *c = &head_cases[unit_random(ARRAY_SIZE(head_cases))];
		struct tfw_str text = tfw_str(big, c->text.len);

		memcpy(big, c->text.data, text.len);
		for (n = unit_random(3); n >= 0; n--)
			big[unit_random(text.len)] = bytes[unit_random(sizeof(bytes) - 1)];
		parse_whole(c->kind, text);
		check_cut(text, unit_random(text.len), 1 + unit_random(64));
	}
}

TEST(request)
{
	struct tfw_msg *msg;

	start();
	msg = parse(TFW_PARSE_REQUEST,
		    "POST /a?b HTTP/1.2\r\nHOST: a.example:81\r\n"
		    "X-A: \t b  c \r\nX-B:\r\nX-C: d\nContent-Length: 012\r\n"
		    "Expect: 100-Continue\r\nConnection: Close, upgrade\r\n\r\n");
	CHECK_EQ(msg->method, TFW_METHOD_POST);
	CHECK_STR(msg->method_name, "POST");
	CHECK_STR(msg->target, "/a?b");
	CHECK_STR(msg->authority, "a.example:81");
	CHECK_EQ(msg->version, 11);
	CHECK_EQ(msg->content_length, 12);
	CHECK_EQ(msg->flags, TFW_MSG_LENGTH | TFW_MSG_CONTINUE | TFW_MSG_CLOSE |
			     TFW_MSG_UPGRADE);
	CHECK_EQ(msg->present, TFW_APPLIED_FIELDS | TFW_HAS(OTHER));
	CHECK_EQ(msg->nr_fields, 7);
	CHECK_STR(tfw_field_name(&msg->fields[0]), "HOST");
	CHECK_EQ(msg->fields[0].flags, TFW_FIELD_LINE);
	CHECK_STR(tfw_field_value(&msg->fields[1]), "b  c");
	CHECK_EQ(msg->fields[1].flags, 0);
	CHECK_STR(tfw_field_value(&msg->fields[2]), "");
	CHECK_EQ(msg->fields[2].flags, TFW_FIELD_LINE);
	CHECK_STR(tfw_field_value(&msg->fields[3]), "d");
	CHECK_EQ(msg->fields[3].flags, 0);

	msg = parse(TFW_PARSE_REQUEST,
		    "GETS / HTTP/1.0\r\nConnection: Keep-Alive\r\n"
		    "Expect: 100-continue\r\n\r\n");
	CHECK_EQ(msg->method, TFW_METHOD_OTHER);
	CHECK_STR(msg->method_name, "GETS");
	CHECK_EQ(msg->version, 10);
	CHECK_EQ(msg->flags, TFW_MSG_KEEP_ALIVE);
	CHECK_STR(msg->authority, "");

	msg = parse(TFW_PARSE_REQUEST, "PUT / HTTP/1.1\r\nHost: a\r\nExpect: b\r\n\r\n");
	CHECK_EQ(msg->flags, TFW_MSG_EXPECTS_OTHER);
}

TEST(every_name_is_known_anywhere_in_a_head)
{
	u32 id, pad;

	start();
	for (id = TFW_FIELD_OTHER + 1; id < TFW_FIELD_X_FORWARDED; id++) {
		for (pad = 1; pad < 48; pad++) {
			const char *name = tfw_field_names[id].data;
			struct tfw_str text = tfw_str(big, 0);

			text.len = sprintf(big, "GET /index.html HTTP/1.0\r\n%c%.*s!: a\r\n"
					   "X_Forwarded_A: a\r\n%c%s: %0*d\r\n\r\n",
					   *name, (int)strlen(name) - 2, name + 1,
					   toupper(*name), name + 1, pad, 1);
			parse_whole(TFW_PARSE_REQUEST, text);
			CHECK(whole.out.msg.fields[0].id != id);
			CHECK_EQ(whole.out.msg.fields[2].id, id);
			check_cut(text, text.len, 1);
		}
	}
}

/* Checks the last field line of a head, with the first fragment ending around it. */
static void check_line(const char *line)
{
	struct tfw_str text = tfw_str(big, 0);
	u32 cut, line_end;

	line_end = sprintf(big, "GET /a/path/as/long/as/a/vector HTTP/1.0\r\n%s\r\n", line);
	text.len = line_end + sprintf(big + line_end, "\r\n");
	parse_whole(TFW_PARSE_REQUEST, text);
	for (cut = line_end - 4; cut <= text.len; cut++)
		check_cut(text, cut, text.len);
}

TEST(lines_of_every_length_hold_with_an_odd_byte_anywhere)
{
	static const char odd[] = "a: \t\r\n\x7f\x80\xe1";
	char line[128];
	u32 name, len, at, i;

	start();
	for (name = 1; name < 36; name += name < 4 || name >= 28 ? 1 : 8) {
		for (len = name + 2; len < 72; len++) {
			for (i = 0; odd[i]; i++) {
				for (at = i ? 0 : len - 1; at < len; at++) {
					memset(line, 'a', len);
					memcpy(line, "Host", min(name, 4));
					memcpy(line + name, ": ", 2);
					line[at] = odd[i];
					line[len] = '\0';
					check_line(line);
				}
			}
		}
	}
}

TEST(absolute_target_wins_over_host)
{
	static const char *const cases[][3] = {
		{ "http://b:8/x?y", "b:8", "/x?y" },
		{ "http://b", "b", "/" },
		{ "hTTps://[::1]?y=/", "[::1]", "/?y=/" },
	};
	struct tfw_msg *msg;
	size_t i;

	start();
	for (i = 0; i < ARRAY_SIZE(cases); i++) {
		sprintf(big, "GET %s HTTP/1.1\r\nHost: a\r\n\r\n", cases[i][0]);
		msg = parse(TFW_PARSE_REQUEST, big);
		CHECK_EQ(msg->flags, TFW_MSG_ABSOLUTE);
		CHECK(tfw_str_eq(msg->authority, tfw_str(cases[i][1], strlen(cases[i][1]))));
		CHECK(tfw_str_eq(msg->target, tfw_str(cases[i][2], strlen(cases[i][2]))));
	}
}

TEST(response)
{
	struct tfw_msg *msg;

	start();
	msg = parse(TFW_PARSE_RESPONSE,
		    "HTTP/1.1 404 Not Found\r\nTransfer-Encoding: chunked\r\n\r\n");
	CHECK_EQ(msg->status, 404);
	CHECK_STR(msg->reason, "Not Found");
	CHECK_EQ(msg->flags, TFW_MSG_CHUNKED);
	CHECK_EQ(msg->fields[0].id, TFW_FIELD_TRANSFER_ENCODING);
	CHECK_STR(parse(TFW_PARSE_RESPONSE, "HTTP/1.0 204\r\n\r\n")->reason, "");
	CHECK_STR(parse(TFW_PARSE_RESPONSE, "HTTP/1.0 204 \r\n\r\n")->reason, "");
	CHECK_STR(parse(TFW_PARSE_RESPONSE, "HTTP/1.0 204 A\n\n")->reason, "A");
}

TEST(trailers_have_no_effect)
{
	struct tfw_field *f;
	struct tfw_msg *msg;

	start();
	msg = parse(TFW_PARSE_TRAILERS,
		    "grpc-status: 0\r\nContent-Length: 5\r\nHost: a\r\n"
		    "Transfer-Encoding: chunked\r\nConnection: close\r\n"
		    "X-Forwarded-Host: b\r\nAuthorization: c\r\nCookie: d\r\n\r\n");
	CHECK_EQ(msg->nr_fields, 8);
	CHECK_EQ(msg->flags, 0);
	CHECK_STR(msg->authority, "");
	tfw_for_each_field(f, msg)
		CHECK_EQ(!(f->flags & TFW_FIELD_DROPPED), f == msg->fields);
}

TEST(a_bad_byte_is_refused_as_it_arrives)
{
	static const char *const starts[] = {
		"\x16", "GE\x01", "GET /\x01", "GET / HTX", "GET / HTTP/1.1\rx",
		"GET / HTTP/1.1\r\nA ", "GET / HTTP/1.1\r\nA: b\x01",
		"GET / HTTP/1.1\r\nA: b\r\n ",
	};
	size_t i;

	start();
	for (i = 0; i < ARRAY_SIZE(starts); i++) {
		u32 len = strlen(starts[i]);

		check_some_cuts(TFW_PARSE_REQUEST, tfw_str(starts[i], len), -400);
		if (len > 1)
			check_some_cuts(TFW_PARSE_REQUEST, tfw_str(starts[i], len - 1),
					TFW_PARSE_MORE);
	}
}

static struct tfw_str repeat(const char *before, const char *unit, u32 times,
			     const char *after)
{
	char *p = stpcpy(big, before);

	while (times--)
		p = stpcpy(p, unit);
	return tfw_str(big, stpcpy(p, after) - big);
}

TEST(limits)
{
	const enum tfw_parse_kind request = TFW_PARSE_REQUEST;
	const char *line = "GET / HTTP/1.0\r\n", *field = "GET / HTTP/1.0\r\nA:";
	const char *status = "HTTP/1.1 200\r\n", *rest = " HTTP/1.0\r\n\r\n";

	start();
	check_some_cuts(request, repeat(line, "A: b\r\n", 128, "\r\n"), OK);
	check_some_cuts(request, repeat(line, "A: b\r\n", 129, "\r\n"), -431);
	check_some_cuts(request, repeat(field, "b", SZ_64K - 22, "\r\n\r\n"), OK);
	CHECK_EQ(whole.out.used, SZ_64K);
	check_some_cuts(request, repeat(field, "b", SZ_64K - 21, "\r\n\r\n"), -431);
	check_some_cuts(request, repeat("GET ", "/", SZ_32K - 13, rest), OK);
	check_some_cuts(request, repeat("GET ", "/", SZ_32K - 12, rest), -414);
	check_some_cuts(request, repeat("GET ", "/", SZ_32K, "\x01"), -414);
	check_some_cuts(request, repeat("GET ", "/", SZ_128K, ""), -414);
	check_some_cuts(request, repeat("", "A", SZ_128K, ""), -414);
	check_some_cuts(TFW_PARSE_TRAILERS, repeat("", "A", SZ_128K, ""), -431);

	/* The length of a name has 16 bits. */
	syntax.max_head = SZ_128K;
	check_some_cuts(request, repeat(line, "A", U16_MAX, ":\r\n\r\n"), OK);
	check_some_cuts(request, repeat(line, "A", SZ_64K, ":\r\n\r\n"), -431);

	tfw_syntax_init_response(&syntax);
	check_some_cuts(TFW_PARSE_RESPONSE, repeat(status, "A:\r\n", 512, "\r\n"), OK);
	check_some_cuts(TFW_PARSE_RESPONSE, repeat(status, "A:\r\n", 513, "\r\n"), -431);
}

TEST(a_head_sent_byte_by_byte_takes_linear_memory)
{
	struct tfw_str text = repeat("GET / HTTP/1.0\r\nA:", "b", 60000, "\r\n\r\n");
	static u64 space[SZ_512K / 8];
	struct outcome out;
	u32 i;

	start();
	outcome_init(&out, TFW_PARSE_REQUEST, space, sizeof(space));
	for (i = 0; i < text.len; i++)
		outcome_feed(&out, &syntax, shim_simd, text.data + i, 1);
	CHECK_EQ(out.result, OK);
	CHECK(!out.arena.blocks);
	CHECK(out.arena.pos - (char *)space < 4 * text.len);
}

TEST(a_whole_head_is_parsed_in_place)
{
	struct tfw_str text = TFW_STR("GET /index.html HTTP/1.1\r\nHost: a\r\n\r\n");
	struct outcome out;
	u64 space[32];

	start();
	outcome_init(&out, TFW_PARSE_REQUEST, space, sizeof(space));
	outcome_feed(&out, &syntax, shim_simd, text.data, text.len);
	CHECK_EQ(out.result, OK);
	CHECK(out.arena.pos == (char *)space);
	CHECK(out.msg.target.data == text.data + 4);
	CHECK(out.first_field.name == text.data + 26);
}

TEST(out_of_memory_is_503)
{
	struct tfw_str text = repeat("GET http://a?", "b", 9000, " HTTP/1.0\r\n");
	int n, result;

	start();
	tfw_syntax_init_response(&syntax);
	for (n = 0; n < 400; n++)
		text.len += sprintf(big + text.len, "A: b\r\n");
	text.len += sprintf(big + text.len, "\r\n");
	for (n = 1;; n++) {
		struct feed feed;

		shim_fail_countdown = n;
		feed_head(&feed, TFW_PARSE_REQUEST, &syntax, shim_simd, text, 5000, 1000);
		result = feed.out.result;
		feed_free(&feed);
		if (shim_fail_countdown)
			break;
		CHECK_EQ(result, -503);
	}
	CHECK_EQ(result, OK);
	CHECK(n > 4);
}

TEST(alphabets_can_be_replaced)
{
	const enum tfw_parse_kind kind = TFW_PARSE_REQUEST;
	struct tfw_alphabet agent;

	start();
	agent = syntax.value;
	tfw_alphabet_set(&agent, "$", false);
	tfw_syntax_set_value(&syntax, TFW_FIELD_USER_AGENT, &agent);
	tfw_alphabet_set(&syntax.value, "A:-~", false);
	tfw_alphabet_set(&syntax.target, "{", false);

	check_some_cuts(kind, TFW_STR("GET / HTTP/1.0\r\nUser-Agent: A~\r\nA-B: $\r\n\r\n"), OK);
	check_some_cuts(kind, TFW_STR("GET / HTTP/1.0\r\nUser-Agent: ${a}\r\n\r\n"), -400);
	check_some_cuts(kind, TFW_STR("GET / HTTP/1.0\r\nAccept: text/html~\r\n\r\n"), -400);
	check_some_cuts(kind, TFW_STR("GET /{ HTTP/1.0\r\nAccept: text/html\r\n\r\n"), -400);
}
