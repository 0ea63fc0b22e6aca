// SPDX-License-Identifier: GPL-2.0
#include "tests/unit/parser_feed.h"
#include "tests/unit/unit.h"

static struct tfw_syntax syntax;

static struct tfw_str str(const char *text)
{
	return tfw_str(text, strlen(text));
}

TEST(names_are_known_in_any_case_and_only_exactly)
{
	u32 id, i, c;

	tfw_syntax_init_request(&syntax);
	for (id = TFW_FIELD_OTHER + 1; id < TFW_FIELD_X_FORWARDED; id++) {
		struct tfw_str known = tfw_field_names[id];
		char name[80] = {};

		memcpy(name, known.data, known.len);
		for (i = 0; i < known.len; i++) {
			for (c = 0; c < 256; c++) {
				name[i] = c;
				CHECK_EQ(tfw_field_id(&syntax, tfw_str(name, known.len)) == id,
					 tolower(c) == known.data[i]);
			}
			name[i] = toupper(known.data[i]);
		}
		for (i = 1; i < sizeof(name); i++)
			CHECK_EQ(tfw_field_id(&syntax, tfw_str(name, i)) == id,
				 i == known.len);
	}
}

TEST(families)
{
	static const struct {
		const char *name;
		enum tfw_field_id id;
	} cases[] = {
		{ "X-Forwarded-For", TFW_FIELD_X_FORWARDED_FOR },
		{ "X-Forwarded-Proto", TFW_FIELD_X_FORWARDED },
		{ "X_Forwarded_For", TFW_FIELD_X_FORWARDED },
		{ "x-forwarded_HOST", TFW_FIELD_X_FORWARDED },
		{ "X-HTTP-Method", TFW_FIELD_METHOD_OVERRIDE },
		{ "X_HTTP_Method_Override", TFW_FIELD_METHOD_OVERRIDE },
		{ "x-method-override", TFW_FIELD_METHOD_OVERRIDE },
		{ "X-HTTP-Methods", TFW_FIELD_OTHER },
		{ "X-Forwarder", TFW_FIELD_OTHER },
		{ "X", TFW_FIELD_OTHER },
	};
	size_t i;

	tfw_syntax_init_request(&syntax);
	for (i = 0; i < ARRAY_SIZE(cases); i++)
		CHECK_EQ(tfw_field_id(&syntax, str(cases[i].name)), cases[i].id);
}

TEST(methods)
{
	int id;

	for (id = TFW_METHOD_OTHER + 1; id < TFW_NR_METHODS; id++)
		CHECK_EQ(tfw_method_id(tfw_method_names[id]), id);
	CHECK_EQ(tfw_method_id(TFW_STR("PROPFIND")), TFW_METHOD_PROPFIND);
	CHECK_EQ(tfw_method_id(TFW_STR("get")), TFW_METHOD_OTHER);
	CHECK_EQ(tfw_method_id(TFW_STR("PO")), TFW_METHOD_OTHER);
}

TEST(default_alphabets)
{
	int c;

	tfw_syntax_init_request(&syntax);
	for (c = 0; c < 256; c++) {
		CHECK_EQ(syntax.token.has[c],
			 isalnum(c) || (c && strchr("!#$%&'*+-.^_`|~", c)));
		CHECK_EQ(syntax.value.has[c], c == '\t' || !iscntrl(c));
		CHECK_EQ(syntax.target.has[c], !iscntrl(c) && !strchr(" \"<>", c));
	}
}

TEST(lists)
{
	static const char *const cases[][2] = {
		{ "", "" },
		{ " ,\t,, ", "" },
		{ "a", "<a>" },
		{ ", a b\t,c,", "<a b><c>" },
		{ "a=\"b, c\", d", "<a=\"b, c\"><d>" },
		{ "\"a\\\", b\",\"c\\\\\",d", "<\"a\\\", b\"><\"c\\\\\"><d>" },
		{ "a\\,b", "<a\\><b>" },
		{ "\"open, \\", "<\"open, \\>" },
	};
	size_t i;

	for (i = 0; i < ARRAY_SIZE(cases); i++) {
		struct tfw_str list = str(cases[i][0]), element;
		char seen[64] = "", *p = seen;

		while (tfw_list_next(&list, &element))
			p += sprintf(p, "<%.*s>", (int)element.len, element.data);
		CHECK_MSG(!strcmp(seen, cases[i][1]), "%s, not %s", seen, cases[i][1]);
	}
}

static void check_kept(const char *fields, const char *names)
{
	char text[512], kept[128] = "", *p = kept;
	struct tfw_field *f;
	struct feed feed;

	shim_core_start();
	tfw_syntax_init_request(&syntax);
	sprintf(text, "GET / HTTP/1.1\r\nHost: a\r\n%s\r\n\r\n", fields);
	feed_head(&feed, TFW_PARSE_REQUEST, &syntax, false, str(text), U32_MAX, 1);
	tfw_msg_drop_hop_by_hop(&feed.out.msg);
	tfw_for_each_field(f, &feed.out.msg)
		if (!(f->flags & TFW_FIELD_DROPPED))
			p += sprintf(p, "%.*s ", f->name_len, f->name);
	feed_free(&feed);
	CHECK_EQ(feed.out.result, TFW_PARSE_DONE);
	CHECK_MSG(!strcmp(kept, names), "kept %s", kept);
}

TEST(hop_by_hop_fields_are_dropped)
{
	check_kept("Connection: keep-alive\r\nA: b", "Host A ");
	check_kept("Keep-Alive: a\r\nProxy-Connection: b\r\nTE: c\r\nUpgrade: d\r\n"
		   "HTTP2-Settings: e\r\nProxy-Authorization: f\r\nTrailer: g\r\n"
		   "Transfer-Encoding: chunked", "Host Trailer ");
	check_kept("a: 1\r\nConnection: A, cookie\r\nAB: 2\r\nCookie: 3\r\n"
		   "A: 4\r\nConnection: b\r\nB: 5", "Host AB ");
}

TEST(an_option_never_drops_host_or_length)
{
	check_kept("Connection: host, content-length\r\nContent-Length: 1",
		   "Host Content-Length ");
}
