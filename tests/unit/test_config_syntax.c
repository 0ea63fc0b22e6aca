// SPDX-License-Identifier: GPL-2.0
/* Tokens, entries and blocks, and the words for what is wrong with them. */
#include "tests/unit/test_config.h"

static void check_name(const char *written, const char *meant)
{
	char text[256];

	snprintf(text, sizeof(text), "srv_group %s{" SERVER "}", written);
	accept_text(text);
	CHECK_MSG(!strcmp(config->default_group->name, meant), "%s is read as %s",
		  written, config->default_group->name);
}

TEST(strings)
{
	check_name("'a'", "'a'");
	check_name("a~b-c!d>[*]$", "a~b-c!d>[*]$");
	check_name("a#b\n", "a");
	check_name("a\\ \\;\\n\\\\", "a ;n\\");
	check_name("\"a #{};= -> \\\"\"", "a #{};= -> \"");
	check_name("\"\xe2\x80\x9c\"", "\xe2\x80\x9c");
	check_name("caf\xc3\xa9", "caf\xc3\xa9");

	refuse_text("srv_group a->b {}", "1:12: unexpected \"->\"");
	refuse_text("srv_group a!=b {}", "1:12: unexpected \"!=\"");
	refuse_text("srv_group a==b {}", "1:12: unexpected \"==\"");
	refuse_text("srv_group ~a {}", "1:11: unexpected \"~\"");
	refuse_text("srv_group a\"b\" {}", "1:12: unexpected \"b\"");
	refuse_text("\ncache_db \"a;\n\\\"\\", "2:10: this quote is never closed");
	refuse_text("cache_db a\\", "1:11: the file ends in a backslash");
}

TEST(places_count_lines_and_characters)
{
	refuse_text("\xef\xbb\xbf\t?;", "1:2: unknown");
	refuse_text("#\r\n\r\n#\r ?;", "4:2: unknown");
	refuse_text("cache_db \"\n\xc3\xa9\xe2\x82\xac\"; ?;", "2:6: unknown");
	CHECK(!strcmp(error.place.file, "t.conf"));
	CHECK(error.place.line == 2 && error.place.column == 6);
}

TEST(missing_semicolon)
{
	refuse_text("listen 80\n" SERVER, "1:10: missing ';' after \"80\"");
	refuse_text("listen 80 " SERVER, "1:10: missing ';' after \"80\"");
	refuse_text("listen 80 # x;\nsevrer a;", "1:10: missing ';'");
	refuse_text("listen 80 proto=http\nvhost a {}", "1:21: missing ';'");
	refuse_text("listen 80", "1:10: missing ';'");
	refuse_text("listen 80\n!include a.conf", "1:10: missing ';'");
	refuse_text("srv_group a { server 10.0.0.1 }", "1:30: missing ';'");
	accept_text("server\n10.0.0.1\nconns_n\n=\n2\n;");
}

TEST(blocks)
{
	refuse_text("srv_group a\n" SERVER, "1:12: missing '{' after \"a\"");
	refuse_text("\nsrv_group a {\n" SERVER, "2:1: missing '}'");
	refuse_text("srv_group a {" SERVER "};", "2:2: stray ';': none follows a '}'");
	refuse_text("srv_group a;",
		    "1:12: unexpected \";\"; the syntax is: srv_group NAME { ... }");
	refuse_text("srv_group {", "1:11: missing value before \"{\"");
	refuse_text("server { listen 80; }", "1:8: unexpected \"{\"");
	refuse_text(SERVER "}", "2:1: this '}' closes no block");
	refuse_text("{", "1:1: expected a directive, not \"{\"");
	check_name("\nserver", "server");
}

TEST(arguments)
{
	refuse_text("listen;", "1:7: missing value before \";\"; the syntax is: listen PORT");
	refuse_text("listen 80 81;", "1:11: unexpected \"81\"");
	refuse_text("listen = 80;", "1:8: unexpected \"=\"");
	refuse_text("listen 80;;", "1:11: stray ';'");
	refuse_text("listen 80 prot=http;", "1:11: unknown attribute \"prot\"");
	refuse_text("listen 80 proto=;", "1:11: \"proto=\" has no value");
	refuse_text("listen 80 proto=\"\";", "1:11: \"proto=\" has no value");
	refuse_text("listen 80 proto=http Proto=http;", "1:22: \"proto\" is given twice");
	refuse_text("request_buffer 1;\n request_buffer 1;",
		    "2:2: \"request_buffer\" is already set at t.conf:1:1");
}

TEST(wrong_directives)
{
	refuse_text("lsiten 80;",
		    "1:1: unknown directive \"lsiten\"; did you mean \"listen\"?");
	refuse_text("LISTEN 80;",
		    "1:1: unknown directive \"LISTEN\"; did you mean \"listen\"?");
	refuse_text("keepalive 5;",
		    "1:1: unknown directive \"keepalive\"; did you mean \"keepalive_timeout\"?");
	refuse_text("include a;",
		    "1:1: unknown directive \"include\"; did you mean \"!include\"?");
	refuse_text("// a", "1:1: unknown directive \"//\"; a comment starts with '#'");
	refuse_text("xyzzy;", "1:1: unknown directive \"xyzzy\"");
	CHECK(!strstr(error.text, "did you mean"));
	refuse_text("srv_group a { listen 80; }",
		    "1:15: \"listen\" belongs at the top level, not in srv_group");
}

TEST(every_unsupported_directive_says_so)
{
	const struct tfw_directive *d;
	char message[128];

	for (d = tfw_directives; d->name; d++) {
		if (d->read)
			continue;
		snprintf(message, sizeof(message), "1:1: \"%s\" is not supported",
			 d->name);
		refuse_text(d->name, message);
	}
}

static void refuse_bytes(struct tfw_str bytes, const char *start)
{
	put_bytes("t.conf", bytes.data, bytes.len);
	refuse_file("t.conf", start);
}

TEST(wrong_encodings_are_named)
{
	refuse_bytes(TFW_STR("\xff\xfel\0i\0"), "t.conf:1:1: the file is in UTF-16");
	refuse_bytes(TFW_STR("\xfe\xff\0l\0i"), "t.conf:1:1: the file is in UTF-16");
	refuse_bytes(TFW_STR("l\0i\0"), "t.conf:1:1: the file is in UTF-16");
	refuse_bytes(TFW_STR("\0l\0i"), "t.conf:1:1: the file is in UTF-16");
	refuse_bytes(TFW_STR(SERVER "# \0"), "t.conf:2:3: a NUL byte");
	refuse_bytes(TFW_STR("\0\0\0\0"), "t.conf:1:1: a NUL byte");
	refuse_text("listen\xc2\xa0 80;", "1:7: a no-break space");
	refuse_text("listen \xe2\x80\x9c", "1:8: a typographic quote");
	refuse_text("!include \xe2\x80\x9c", "1:10: a typographic quote");
	refuse_text(SERVER "\xef\xbb\xbf", "2:1: a byte-order mark");
	refuse_text("listen \x1b[0m;", "1:8: a control character, \\x1b");
}

TEST(messages_escape_and_shorten)
{
	char text[400] = "";

	refuse_text("\"%s\x1b\\\"\xff\";", "1:1: unknown directive \"%s\\x1b\\\"\\xff\"");
	refuse_text(memset(text, 0xff, sizeof(text) - 1), "1:1: unknown directive");
	CHECK(strstr(error.text, "\\xff...\""));

	text[200] = '\0';
	put(text, "listen 80; listen 80;");
	refuse_file(text, "...\\xff");
	CHECK(!strcmp(error.place.file, text) && strstr(error.text, "\\xff:1:19: "));
}

#define PICK(array)	((array)[unit_random(ARRAY_SIZE(array))])

TEST(layout_changes_nothing)
{
	static const char *const words[] = {
		"listen", "81", "proto", "=", "http", ";", "srv_group", "a", "{",
		"server", "10.0.0.1:1", "conns_n", "=", "7", ";", "server",
		"[::1]:2", ";", "server_read_timeout", "5s", ";", "}",
	};
	static const char *const gaps[] = {
		" ", "\t", "\n", "\r\n", "\r", " \f ", "#\n",
		" # \xd0\xb6 \xe2\x80\x9c\" ; } \\\r\n", "#!include a\n",
	};
	u32 round, i;

	for (round = 0; round < 300; round++) {
		FILE *file = create("t.conf");

		fputs(unit_random(2) ? "\xef\xbb\xbf" : "", file);
		for (i = 0; i < ARRAY_SIZE(words); i++) {
			bool mark = strchr("=;{}", *words[i]);

			if (!mark || unit_random(2))
				fputs(PICK(gaps), file);
			fprintf(file, mark || unit_random(3) ? "%s" : "\"%s\"",
				words[i]);
		}
		fputs(unit_random(2) ? "" : "# the end", file);
		fclose(file);
		accept_file("t.conf");
		check_ports("1 2");
		CHECK_EQ(config->default_group->servers->conns_n, 7);
		CHECK_EQ(config->default_group->read_timeout, 5000);
	}
}

TEST(damage_is_reported_inside_the_file)
{
	static const char clean[] = "listen 81 proto=http;\n# x\nsrv_group \"a\" {\n"
		"\tserver [::1]:2 conns_n=0x7;\n}\nrequest_buffer 1K;\n";
	static const char bytes[] = "\0\n\"#{};=!->~\\ 09az[]:\xc2\xff";
	u32 round, n, i, refused = 0;

	for (round = 0; round < 2000; round++) {
		u32 len = sizeof(clean) - 1, line = 1, width = 0;
		char text[sizeof(clean)];

		memcpy(text, clean, sizeof(clean));
		for (n = 1 + unit_random(3); n; n--)
			text[unit_random(len)] = PICK(bytes);
		if (!unit_random(4))
			len = unit_random(len);
		put_bytes("t.conf", text, len);
		if (!load("t.conf"))
			continue;
		refused++;
		for (i = 0; i < len; i++) {
			width += line == error.place.line && text[i] != '\n';
			line += text[i] == '\n';
		}
		CHECK(error.place.line >= 1 && error.place.line <= line);
		CHECK(error.place.column >= 1 && error.place.column <= width + 1);
	}
	CHECK(refused > 1500 && refused < 2000);
}
