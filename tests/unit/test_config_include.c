// SPDX-License-Identifier: GPL-2.0
#include <fnmatch.h>

#include "tests/unit/test_config.h"

static void put_server(const char *path, u32 port)
{
	FILE *file = create(path);

	fprintf(file, "server 10.0.0.1:%u;", port);
	fclose(file);
}

TEST(paths_start_at_the_including_file)
{
	char text[128];

	put("r[1]/main.conf", "server 10.0.0.1:1;\r\n\t!include sub/a b.conf # c\r\n"
	    "server 10.0.0.1:4;\n!include empty.conf");
	put("r[1]/sub/a b.conf", "\xef\xbb\xbf!include ../any.txt\nserver 10.0.0.1:3;");
	put_server("r[1]/any.txt", 2);
	put("r[1]/empty.conf", "");
	accept_file("r[1]/main.conf");
	check_ports("1 2 3 4");

	snprintf(text, sizeof(text), "!include %s/r\\[1]/main.conf\n", directory);
	put("elsewhere/main.conf", text);
	accept_file("elsewhere/main.conf");
	check_ports("1 2 3 4");
}

TEST(directories_and_globs)
{
	put_server("d/z.conf", 5);
	put_server("d/b/site.conf", 3);
	put_server("d/10.conf", 1);
	put_server("d/c.conf/x.conf", 4);
	put_server("d/9.conf", 2);
	put("d/z.conf~", "?");
	put("d/README", "?");
	put("d/..data/x.conf", "?");
	CHECK(!symlink("nowhere", "d/.#z.conf") && !symlink("nowhere", "d/old"));

	accept_text("!include d");
	check_ports("1 2 3 4 5");
	accept_text("!include d/");
	check_ports("1 2 3 4 5");
	accept_text("!include d/*");
	check_ports("1 2 3 4 5");
	accept_text("!include d/[0-9]*.conf\n!include ?/z.*");
	check_ports("1 2 5");
	accept_text("!include d/*/site.conf");
	check_ports("3");
	accept_text("!include d/*/*.conf\n!include d/none*");
	check_ports("3 4");
}

TEST(inside_a_block)
{
	put_server("one.conf", 1);
	accept_text("srv_group a {\n!include one.conf\n}\n!include one.conf");
	check_ports("1");

	put("open.conf", "srv_group a {");
	put("t.conf", "!include open.conf\n}");
	refuse_file("t.conf", "open.conf:1:1: missing '}'");
	put("close.conf", "}");
	put("t.conf", "srv_group a {\n!include close.conf");
	refuse_file("t.conf", "close.conf:1:1: this '}' closes no block of this file");
}

TEST(errors_name_the_right_file)
{
	put("bad/x.conf", "\n  listen;");
	put("t.conf", "!include bad");
	refuse_file("t.conf", "bad/x.conf:2:9: missing value");
	CHECK(!strcmp(error.place.file, "bad/x.conf"));
	put("bad/x.conf", "listen 80;");
	refuse_text("!include bad\nlisten 80;",
		    "2:8: duplicate listener \"80\"; the first is at bad/x.conf:1:1");
}

TEST(bad_lines)
{
	refuse_text("!include\nx.conf", "1:1: !include needs a path");
	refuse_text("!include x.conf;", "1:16: !include takes no ';'");
	refuse_text("!include \"x.conf\"", "1:10: !include takes no quotes");
	refuse_text("listen 80; !include x", "1:12: !include must be on a line");
}

TEST(unreadable_files)
{
	char path[TFW_CONFIG_PATH_MAX + 16] = "!include ";

	enter_directory();
	CHECK(!mkfifo("fifo", 0600) && !mkdir("links", 0700));
	CHECK(!symlink("nowhere", "links/a.conf") && !symlink("loop", "loop"));
	refuse_file("none", "none: cannot read it: no such file");
	CHECK_EQ(load("none"), -ENOENT);
	CHECK_EQ(error.place.line, 0);
	refuse_file("links", "links: cannot read it: it is a directory");
	refuse_file("fifo", "fifo: cannot read it: it is not a regular file");
	refuse_text("\n!include none", "2:1: cannot include \"none\": no such file");
	refuse_text("!include none/*.conf", "1:1: cannot include \"none/\": no such");
	refuse_text("!include fifo", "1:1: cannot include \"fifo\": it is not a");
	refuse_text("!include links", "1:1: cannot include \"links/a.conf\": no such");
	refuse_text("!include loop", "1:1: cannot include \"loop\": too many symbolic");

	memset(path + 9, 'a', TFW_CONFIG_PATH_MAX);
	refuse_text(path, "1:1: the path is too long");
	CHECK_EQ(load(path), -ENAMETOOLONG);
}

TEST(cycles)
{
	refuse_text("!include ./t.conf", "1:1: \"./t.conf\" would include itself");
	put("cycle/a.conf", "!include b");
	put("cycle/b", "\n!include *.conf");
	refuse_file("cycle/a.conf", "cycle/b:2:1: \"cycle/a.conf\" would include itself");
	CHECK(!mkdir("ring", 0700) && !symlink(".", "ring/a") && !symlink(".", "ring/b"));
	refuse_text("!include ring", "1:1: directories are nested more than 16 deep");
}

/* The files n0 to n@last, each of which includes the next one @times over. */
static void put_chain(u32 last, u32 times, const char *end)
{
	char name[16];
	u32 i, n;

	for (i = 0; i <= last; i++) {
		FILE *file;

		snprintf(name, sizeof(name), "n%u", i);
		file = create(name);
		for (n = 0; i < last && n < times; n++)
			fprintf(file, "!include n%u\n", i + 1);
		fputs(i == last ? end : "", file);
		fclose(file);
	}
}

TEST(limits)
{
	put_chain(TFW_CFG_DEPTH_MAX, 1, SERVER);
	accept_file("n0");
	put_chain(TFW_CFG_DEPTH_MAX + 1, 1, SERVER);
	refuse_file("n0", "n16:1:1: includes are nested more than 16 deep");

	put_chain(TFW_CFG_DEPTH_MAX, 8, "");
	CHECK(load("n0") && strstr(error.text, "more than 100000 names"));

	put("big", "");
	CHECK(!truncate("big", TFW_CFG_BYTES_MAX - 11));
	refuse_text("!include big", "1:1: cannot include \"big\": the configuration is larger than 32 MiB");
	CHECK(!truncate("big", 1LL << 32));
	CHECK_EQ(load("big"), -EFBIG);
}

TEST(globs_match_as_in_libc)
{
	static const char *const parts[] = {
		"a", "b", "-", "]", "*", "*", "?", "[ab]", "[!a]", "[^b]", "[a-c]",
		"[]a]", "[a-]", "\\*", "\\[",
	};
	u32 round, n, matches = 0;

	for (round = 0; round < 50000; round++) {
		char pattern[32] = "", text[8] = "";
		bool match;

		for (n = unit_random(5); n; n--)
			strcat(pattern, parts[unit_random(ARRAY_SIZE(parts))]);
		for (n = unit_random(6); n; n--)
			text[n - 1] = "aabbc-]*["[unit_random(9)];
		match = tfw_text_glob(tfw_text(pattern), tfw_text(text));
		CHECK_MSG(match == !fnmatch(pattern, text, 0), "%s on %s", pattern,
			  text);
		matches += match;
	}
	CHECK(matches > 1000);
	CHECK(tfw_text_glob(TFW_STR("[a"), TFW_STR("[a")));
}
