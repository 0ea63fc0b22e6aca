// SPDX-License-Identifier: GPL-2.0
/*
 * The input is up to four patterns, one a line, and then a text. Their set must
 * agree with a plain search through each pattern's program.
 */
#include "lib/regex/program.h"

#define REQUIRE(cond)	((cond) ? (void)0 : abort())
#define PATTERNS	4
#define TEXT_MAX	100
/* Larger programs are only parsed: instrumented, they take seconds to compile. */
#define STEPS_MAX	256

static struct tfw_regex_program program;
static struct tfw_str text;

static bool word_at(u32 at)
{
	return at < text.len && (isalnum(text.data[at]) || text.data[at] == '_');
}

static bool holds(enum tfw_regex_op op, u32 at)
{
	switch (op) {
	case TFW_REGEX_AT_START:
		return !at;
	case TFW_REGEX_AT_END:
		return at == text.len;
	case TFW_REGEX_AT_END_OR_LAST_NEWLINE:
		return at == text.len || (at + 1 == text.len && text.data[at] == '\n');
	case TFW_REGEX_AT_BOUNDARY:
		return word_at(at - 1) != word_at(at);
	default:
		return word_at(at - 1) == word_at(at);
	}
}

/* Follows one thread at offset @at, noting in @next where it gets a byte on. */
static bool follow(u32 i, u32 at, bool *seen, bool *next)
{
	const struct tfw_regex_step *step = &program.steps[i];

	REQUIRE(i < program.nr_steps);
	if (seen[i])
		return false;
	seen[i] = true;
	switch (step->op) {
	case TFW_REGEX_MATCH:
		return true;
	case TFW_REGEX_BYTE:
		next[i + 1] = at < text.len && test_bit(text.data[at], program.sets[step->arg].map);
		return false;
	case TFW_REGEX_FORK:
		return follow(i + step->arg, at, seen, next) || follow(i + 1, at, seen, next);
	case TFW_REGEX_JUMP:
		return follow(i + step->arg, at, seen, next);
	default:
		return holds(step->op, at) && follow(i + 1, at, seen, next);
	}
}

static bool search(void)
{
	static bool threads[2][TFW_REGEX_PROGRAM_MAX], seen[TFW_REGEX_PROGRAM_MAX];
	u32 at, i;

	memset(threads[0], 0, program.nr_steps);
	for (at = 0; at <= text.len; at++) {
		bool *now = threads[at % 2], *next = threads[!(at % 2)];

		memset(next, 0, program.nr_steps);
		memset(seen, 0, program.nr_steps);
		now[0] = true;
		for (i = 0; i < program.nr_steps; i++)
			if (now[i] && follow(i, at, seen, next))
				return true;
	}
	return false;
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct tfw_regex_source sources[PATTERNS];
	const u8 *end = data + size, *newline;
	struct tfw_regex_error error = {};
	const struct tfw_regex_set *set;
	struct tfw_region region = {};
	unsigned long matched = 0;
	u32 nr, i;
	int err;

	for (nr = 0; nr < PATTERNS && (newline = memchr(data, '\n', end - data)); nr++) {
		u32 len = newline - data;

		sources[nr].pattern = tfw_str(tfw_region_dup(&region, data, len), len);
		sources[nr].ignore_case = nr % 2;
		data = newline + 1;
		if (!tfw_regex_parse(&program, &region, &sources[nr], &error) &&
		    program.nr_steps > STEPS_MAX)
			sources[nr].pattern.len = 0;
	}
	text.len = min(end - data, TEXT_MAX);
	text.data = tfw_region_dup(&region, data, text.len);

	err = tfw_regex_compile(&set, &region, sources, nr, &error);
	if (err) {
		REQUIRE(err == -EINVAL && error.why && error.index < nr);
		REQUIRE(error.offset <= sources[error.index].pattern.len);
	} else {
		tfw_regex_match(set, text, &matched);
		REQUIRE(!(matched >> nr));
	}
	for (i = 0; !err && i < nr; i++) {
		REQUIRE(!tfw_regex_parse(&program, &region, &sources[i], &error));
		REQUIRE(search() == test_bit(i, &matched));
	}
	tfw_region_free(&region);
	REQUIRE(!shim_live_allocations);
	return 0;
}
