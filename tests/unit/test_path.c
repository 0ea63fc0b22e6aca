// SPDX-License-Identifier: GPL-2.0
#include "lib/text.h"
#include "tests/unit/path_model.h"
#include "tests/unit/unit.h"

static struct tfw_target normalise(const char *sent)
{
	static u64 space[32];
	struct tfw_target target;
	struct tfw_arena arena;

	tfw_arena_init(&arena, space, sizeof(space));
	CHECK_EQ(tfw_target_normalise(&target, tfw_text(sent), &arena), 0);
	return target;
}

TEST(spellings_of_a_path)
{
	static const char *const cases[][2] = {
		{ "/", "/" }, { "*", "*" }, { "/Admin/", "/Admin/" },
		{ "//admin", "/admin" }, { "/a///b//", "/a/b/" },
		{ "/%61dmin", "/admin" }, { "/%7e%2D%5f%39%5A", "/~-_9Z" },
		{ "/a%2Fb%20%25%c3%a9%00", "/a%2Fb%20%25%c3%a9%00" },
		{ "/%2561", "/%2561" }, { "/%", "/%" }, { "/%6", "/%6" },
		{ "/%6g", "/%6g" }, { "/a/../admin", "/admin" },
		{ "/a/b/c/./../../g", "/a/g" }, { "/a/%2e%2E/b", "/b" },
		{ "/a//../b", "/b" }, { "/../../a", "/a" }, { "/..", "/" },
		{ "/a/.", "/a/" }, { "/a/b/..", "/a/" },
		{ "/.git/.../a..", "/.git/.../a.." },
		{ "/a?/../b", "/a" }, { "/a#/../b", "/a" }, { "/a/..?b", "/" },
	};
	u32 i;

	for (i = 0; i < ARRAY_SIZE(cases); i++) {
		struct tfw_str path = normalise(cases[i][0]).path;

		CHECK_MSG(tfw_str_eq(path, tfw_text(cases[i][1])), "%s gives %.*s",
			  cases[i][0], path.len, path.data);
	}
}

TEST(the_query_is_as_sent)
{
	CHECK(tfw_str_eq(normalise("//a?%61=//?b#c").query, TFW_STR("?%61=//?b")));
	CHECK(tfw_str_eq(normalise("/a?").query, TFW_STR("?")));
	CHECK_EQ(normalise("/a#?b").query.len, 0);
}

TEST(what_an_origin_might_read_otherwise)
{
	static const char *const ambiguous[] = {
		"/a#", "/a?b#c", "/a/./b", "/a/..", "/a/%2e%2e/b", "/a/..%2fb",
		"/a%2F..%2Fb", "/a/..\\b", "/a\\..\\b", "/a%5c.%2E%5Cb", "/a/..;/b",
	};
	static const char *const clear[] = {
		"/", "//a", "/%61", "/.well-known/a", "/a/.../b", "/a../b",
		"/a%2Fb", "/a;..", "/a?/../b", "/a%23", "/a\\b",
	};
	u32 i;

	for (i = 0; i < ARRAY_SIZE(ambiguous); i++)
		CHECK_MSG(normalise(ambiguous[i]).ambiguous, "%s", ambiguous[i]);
	for (i = 0; i < ARRAY_SIZE(clear); i++)
		CHECK_MSG(!normalise(clear[i]).ambiguous, "%s", clear[i]);
}

TEST(random_targets_agree_with_the_model)
{
	static const char *const pieces[] = {
		"/", "/", "/", "/", ".", ".", "..", "a", "B", "%2e", "%2E", "%2f",
		"%61", "%25", "%", "2", "e", "\\", ";", "?", "#", "\xe9",
	};
	u32 round, n;

	for (round = 0; round < 100000; round++) {
		char text[64] = "/", *p = text + 1;
		const char *fault;

		for (n = unit_random(16); n; n--)
			p = stpcpy(p, pieces[unit_random(ARRAY_SIZE(pieces))]);
		fault = model_check(text);
		CHECK_MSG(!fault, "%s: %s", text, fault);
	}
}
