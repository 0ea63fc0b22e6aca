// SPDX-License-Identifier: GPL-2.0
#include <sanitizer/asan_interface.h>

#include "lib/regex/match.h"
#include "lib/text.h"
#include "tests/unit/unit.h"

static struct tfw_regex_source sources[TFW_REGEX_SET_MAX + 1];
static DECLARE_BITMAP(matched, TFW_REGEX_SET_MAX);
static const struct tfw_regex_set *set;
static struct tfw_regex_error error;
static struct tfw_region region, texts;
static u32 nr;

static void reset(void)
{
	tfw_region_free(&region);
	tfw_region_free(&texts);
	nr = 0;
}

/* The copy is exact, so that the sanitizer sees a read past its end. */
static struct tfw_str copy(const char *text)
{
	return tfw_str(tfw_region_dup(&texts, text, strlen(text)), strlen(text));
}

static __printf(1, 2) void add(const char *fmt, ...)
{
	static char pattern[2 * TFW_REGEX_PATTERN_MAX];
	va_list args;

	va_start(args, fmt);
	vsnprintf(pattern, sizeof(pattern), fmt, args);
	va_end(args);
	sources[nr++] = (struct tfw_regex_source){ copy(pattern) };
}

static int compile(void)
{
	return tfw_regex_compile(&set, &region, sources, nr, &error);
}

static void must_compile(void)
{
	CHECK_MSG(!compile(), "%.*s: %s", sources[error.index].pattern.len,
		  sources[error.index].pattern.data, error.why);
}

static void must_refuse(const char *why)
{
	CHECK_EQ(compile(), -EINVAL);
	CHECK_MSG(strstr(error.why, why), "\"%s\" lacks \"%s\"", error.why, why);
}

static void one(const char *pattern)
{
	reset();
	add("%s", pattern);
	must_compile();
}

/* Returns how many patterns match. */
static u32 count(struct tfw_str text)
{
	u32 n = 0, i;

	memset(matched, 0, sizeof(matched));
	tfw_regex_match(set, text, matched);
	for (i = 0; i < ARRAY_SIZE(matched); i++)
		n += __builtin_popcountl(matched[i]);
	return n;
}

static char *times(const char *text, u32 n)
{
	char *all = tfw_region_zalloc(&texts, strlen(text) * n + 1), *p = all;

	while (n--)
		p = stpcpy(p, text);
	return all;
}

TEST(syntax)
{
	/* A pattern, a text that it matches, and one that it does not. */
	static const char *const cases[][3] = {
		{ "abc", "xabcx", "abxc" },
		{ "aab", "aaab", "abab" },
		{ "^$", "", "a" },
		{ "^a|b$", "cb", "bab " },
		{ "a$", "a\n", "a\n\n" },
		{ "a\\Z", "a\n", "a\nb" },
		{ "a$\\n", "a\n", "a\nb" },
		{ "\\Aa\\z", "a", "a\n" },
		{ "^b", "b", "a\nb" },
		{ "\\b^a", "a", " a" },
		{ "a.b", "a\377b", "a\nb" },
		{ "(?s)a.b", "a\nb", "ab" },
		{ "\\bcat\\b", "a cat.", "cat_ scat" },
		{ "\\Bcat\\B", "scats", "cats scat" },
		{ "a\\b", "a\xe9", "a1" },
		{ "^\\x41\\x{2f}\\t\\n\\r\\f\\e\\a\\011[\\b]", "A/\t\n\r\f\033\a\t\b", "A/" },
		{ "\\.\\*\\/\\\\\\_\\ ", ".*/\\_ ", "a*/\\_ " },
		{ "[]a]", "]", "b" },
		{ "[^]a]", "\n", "]a" },
		{ "^[a-]+[-b]$", "a--", "a-c" },
		{ "^[\\w-.]+$", "a-b.c", "a,b" },
		{ "[\\x80-\\xff]", "\x80", "\x7f" },
		{ "[[:^alpha:][:upper:]]", "A", "a" },
		{ "[[]", "[", "]" },
		{ "^(a|)(?:b|c)(?<x>d)(?P<y>e)(?'z'f)$", "cdef", "adef" },
		{ "(?i)a[b-c]\\x44", "ACd", "AD" },
		{ "(?i)[^a]", "b", "aA" },
		{ "(?i)\\xe9|@", "\xe9", "\xc9`" },
		{ "(a(?i)b|c)d", "Cd", "CD Abd" },
		{ "(?i:a)b(?i)c(?-i)d", "AbCd", "ABCd AbCD" },
		{ "^a{2}b{2,}c{1,2}d{0}$", "aabbbcc", "aabbccc" },
		{ "^a*?b+?c??d{1,2}?$", "bdd", "add" },
		{ "^(a*)*(|b)+()*$", "aab", "aba" },
		{ "a{x}{,}{1", "a{x}{,}{1", "a" },
	};
	u32 i;

	for (i = 0; i < ARRAY_SIZE(cases); i++) {
		one(cases[i][0]);
		CHECK_MSG(count(copy(cases[i][1])), "%s misses", cases[i][0]);
		CHECK_MSG(!count(copy(cases[i][2])), "%s matches", cases[i][0]);
	}
	one("");
	CHECK(count(tfw_str(NULL, 0)) && count(TFW_STR("a")));
	one("a\\0b");
	CHECK(count(TFW_STR("\0a\0b")) && !count(TFW_STR("a0b")));
}

static int isword(int c)
{
	return isalnum(c) || c == '_';
}

TEST(named_classes_are_those_of_the_c_locale)
{
	static const struct {
		const char *name;
		int (*has)(int c);
		char escape;
	} classes[] = {
		{ "alnum", isalnum }, { "alpha", isalpha }, { "ascii", isascii },
		{ "blank", isblank }, { "cntrl", iscntrl }, { "digit", isdigit, 'd' },
		{ "graph", isgraph }, { "lower", islower }, { "print", isprint },
		{ "punct", ispunct }, { "space", isspace, 's' }, { "upper", isupper },
		{ "word", isword, 'w' }, { "xdigit", isxdigit },
	};
	u32 i, c;

	for (i = 0; i < ARRAY_SIZE(classes); i++) {
		reset();
		add("[[:%s:]]", classes[i].name);
		add("[[:^%s:]]", classes[i].name);
		if (classes[i].escape) {
			add("\\%c", classes[i].escape);
			add("\\%c", toupper(classes[i].escape));
		}
		must_compile();
		for (c = 0; c < 256; c++) {
			count(tfw_str(&(char){ c }, 1));
			CHECK_EQ(matched[0], (classes[i].has(c) ? 5 : 10) & (BIT(nr) - 1));
		}
	}
}

TEST(errors_say_why_and_where)
{
	static const struct {
		const char *pattern;
		u32 offset;
		const char *why;
	} cases[] = {
		{ "(a)\\1", 3, "backreferences" },
		{ "a\\k<x>", 1, "backreferences" },
		{ "a(?P=x)", 1, "backreferences" },
		{ "a(?=b)", 1, "look-ahead" },
		{ "a(?!b)", 1, "look-ahead" },
		{ "(?<=a)b", 0, "look-behind" },
		{ "(?<!a)b", 0, "look-behind" },
		{ "(?>a)", 0, "atomic" },
		{ "a(?R)", 1, "recursion" },
		{ "(?(1)a)", 0, "conditions" },
		{ "a++", 1, "possessive" },
		{ "a{2}+", 1, "possessive" },
		{ "(?m)a", 0, "flags i and s" },
		{ "(?", 0, "flags i and s" },
		{ "(?<>a)", 0, "name" },
		{ "(?<a", 0, "name" },
		{ "\\p{L}", 0, "Unicode" },
		{ "a\\Q", 1, "escape" },
		{ "a\\", 1, "backslash" },
		{ "\\x4", 0, "hexadecimal" },
		{ "\\x{100}", 0, "hexadecimal" },
		{ "a(b(c)", 1, "( is never closed" },
		{ "a)", 1, "closes nothing" },
		{ "a[b-", 1, "[ is never closed" },
		{ "[]", 0, "[ is never closed" },
		{ "[z-a]", 3, "backwards" },
		{ "[a-\\d]", 3, "cannot end" },
		{ "[[:vowel:]]", 1, "no POSIX class" },
		{ "[[.a.]]", 1, "collating" },
		{ "[:digit:]", 0, "belongs in a class" },
		{ "*.php", 0, "nothing to repeat" },
		{ "a|+", 2, "nothing to repeat" },
		{ "a**", 2, "nothing to repeat" },
		{ "^?", 1, "nothing to repeat" },
		{ "a{2,1}", 1, "wrong order" },
		{ "a{,2}", 1, "{0,n}" },
		{ "a{4097}", 1, "at most 4096" },
		{ "a{1,4294967297}", 1, "at most 4096" },
		{ "(a{100}){100}", 8, "written out" },
		{ "a.{20}b", 0, "automaton is too large" },
	};
	u32 i;

	for (i = 0; i < ARRAY_SIZE(cases); i++) {
		reset();
		add("good");
		add("%s", cases[i].pattern);
		must_refuse(cases[i].why);
		CHECK_EQ(error.index, 1);
		CHECK_MSG(error.offset == cases[i].offset, "%s: at %u",
			  cases[i].pattern, error.offset);
		CHECK_EQ(tfw_regex_check(sources[1].pattern, false, &error), -EINVAL);
		CHECK(strstr(error.why, cases[i].why));
	}
	CHECK_EQ(tfw_regex_check(TFW_STR("good"), true, &error), 0);
}

TEST(limits_of_a_pattern)
{
	reset();
	add("%sa%s", times("(", 64), times(")+", 64));
	add("^%s", times("b", TFW_REGEX_PATTERN_MAX - 1));
	must_compile();
	CHECK_EQ(count(copy("a")), 1);
	CHECK_EQ(count(copy(times("b", TFW_REGEX_PATTERN_MAX - 1))), 1);
	CHECK_EQ(count(copy(times("b", TFW_REGEX_PATTERN_MAX - 2))), 0);

	reset();
	add("%s", times("(", 65));
	must_refuse("64 deep");
	reset();
	add("%s", times("b", TFW_REGEX_PATTERN_MAX + 1));
	must_refuse("4096 bytes");

	/* With the anchor and the match, these are 8192 steps and one more. */
	one("^(a?){4095}");
	reset();
	add("^(a?){4095}b");
	must_refuse("written out");

	/* Few enough states, but too many threads in each. */
	reset();
	add("(.{4000}){2}");
	must_refuse("automaton is too large");
}

TEST(a_bounded_gap_does_not_explode)
{
	char text[128];

	one("union.{1,100}select");
	sprintf(text, "union%100sselect", "");
	CHECK(count(copy(text)));
	sprintf(text, "union%101sselect", "");
	CHECK(!count(copy(text)));
	sprintf(text, "union%101sselect", "union ");
	CHECK(count(copy(text)));
}

TEST(a_match_is_found_at_any_offset)
{
	char text[40];
	u32 len, at;

	reset();
	add("ab");
	add("-");
	must_compile();
	for (len = 2; len < sizeof(text); len++) {
		for (at = 0; at + 2 <= len; at++) {
			memset(text, at % 2 ? '-' : 'a', len);
			text[len] = '\0';
			memcpy(text + at, "ab", 2);
			count(copy(text));
			CHECK_EQ(matched[0], at % 2 ? 3 : 1);
		}
	}
}

TEST(an_anchored_set_stops_reading)
{
	char *text;

	reset();
	add("^/admin");
	add("^/api/v\\d+/");
	must_compile();
	text = times("/admin/x", 32);
	ASAN_POISON_MEMORY_REGION(text + 16, 224);
	CHECK_EQ(count(tfw_str(text, 256)), 1);
	text[1] = 'b';
	CHECK_EQ(count(tfw_str(text, 256)), 0);
}

TEST(no_bit_is_cleared)
{
	unsigned long bits = 0xf0;

	one("a");
	tfw_regex_match(set, TFW_STR("a"), &bits);
	tfw_regex_match(set, TFW_STR("b"), &bits);
	CHECK_EQ(bits, 0xf1);
	reset();
	must_compile();
	CHECK_EQ(count(TFW_STR("a")), 0);
}

TEST(the_largest_set)
{
	char text[32];
	u32 i;

	reset();
	for (i = 0; i < TFW_REGEX_SET_MAX; i++)
		add("bot%u/", i);
	must_compile();
	CHECK_EQ(set->nr, 1);
	for (i = 0; i < TFW_REGEX_SET_MAX; i++) {
		sprintf(text, "a bot%u/1.0", i);
		CHECK(count(tfw_text(text)) == 1 && test_bit(i, matched));
	}
	add("one more");
	must_refuse("at most 1024");
	CHECK_EQ(error.index, TFW_REGEX_SET_MAX);
}

TEST(gaps_are_spread_over_automata)
{
	char text[32];
	u32 i;

	reset();
	for (i = 0; i < 26; i++)
		add("%c.*%c", 'a' + i, 'A' + i);
	must_compile();
	CHECK(set->nr > 1 && set->nr <= 4);
	for (i = 0; i < 26; i++) {
		sprintf(text, "%c, then %c", 'a' + i, 'A' + i);
		CHECK(count(tfw_text(text)) == 1 && test_bit(i, matched));
	}
}

TEST(too_many_automata)
{
	u32 i;

	/* No two of these fit in one automaton. */
	reset();
	for (i = 0; i < 64; i++)
		add("\\x%02x.{9}", 0x80 + i);
	must_compile();
	CHECK_EQ(set->nr, 64);
	add("a.{10}");
	add("small");
	must_refuse("64 automata");
	CHECK_EQ(error.index, 64);
}

TEST(too_much_memory)
{
	char all[128 * 4 + 1];
	u32 i;

	/* Each has over 1,000 states and 128 classes. */
	for (i = 0; i < 128; i++)
		sprintf(all + 4 * i, "\\x%02x", 0x80 + i);
	reset();
	for (i = 0; i < 64; i++)
		add("^(%s){0}a{1100}", all);
	must_refuse("too much memory");
	CHECK(error.index > 50 && error.index < 64);
}

TEST(any_allocation_may_fail)
{
	long nth, live;
	int err;

	reset();
	add("\\.(bak|sql)$");
	add("union.+select");
	add("^/a{40}\\b");
	live = shim_live_allocations;
	for (nth = 1; ; nth++) {
		shim_fail_countdown = nth;
		err = compile();
		if (shim_fail_countdown)
			break;
		CHECK_EQ(err, -ENOMEM);
		tfw_region_free(&region);
		CHECK_EQ(shim_live_allocations, live);
	}
	shim_fail_countdown = 0;
	CHECK(!err && nth > 20);
	CHECK_EQ(count(TFW_STR("union select.sql")), 2);
}

/* Reads those of the benchmark's expressions that are for @subject. */
static void add_from_benchmark(const char *subject)
{
	FILE *file = fopen("../../bench/load/regexes.txt", "r");
	char line[256], *start, *end;

	CHECK(file);
	reset();
	while (fgets(line, sizeof(line), file)) {
		if (strncmp(line, subject, strlen(subject)))
			continue;
		start = strchr(line, '/') + 1;
		end = strrchr(line, '/');
		add("%.*s", (int)(end - start), start);
		sources[nr - 1].ignore_case = end[1] == 'i';
	}
	fclose(file);
	CHECK_EQ(nr, 50);
	must_compile();
}

TEST(a_hundred_everyday_rules_need_three_automata)
{
	add_from_benchmark("uri ");
	CHECK(set->nr <= 2);
	CHECK_EQ(count(TFW_STR("/catalog/shoes/trail?size=42&sort=price&page=2")), 0);
	CHECK_EQ(count(TFW_STR("/wp-login.php?a=1+UNION+SELECT+x.bak")), 4);

	add_from_benchmark("user-agent ");
	CHECK_EQ(set->nr, 1);
	CHECK_EQ(count(TFW_STR("Mozilla/5.0 (X11; Linux x86_64) Chrome/140.0.0.0")), 0);
	CHECK_EQ(count(TFW_STR("Mozilla/5.0 (compatible; AhrefsBot/7.0)")), 1);
	reset();
}
