// SPDX-License-Identifier: GPL-2.0
#include <asm/fpu/api.h>

#include "tests/selftests/parser_cases.h"
#include "tests/selftests/parser_outcome.h"
#include "tests/selftests/selftest.h"

static struct tfw_syntax syntax;
static struct outcome whole, cut;
static u64 whole_space[SZ_1K], cut_space[SZ_1K];

static void feed(bool simd, const char *data, u32 len)
{
	if (simd)
		kernel_fpu_begin();
	outcome_feed(&cut, &syntax, simd, data, len);
	if (simd)
		kernel_fpu_end();
}

/* The first piece ends a page, and the second starts one. */
static bool same_when_cut(struct selftest *test, const struct head_case *c,
			  bool simd, u32 at)
{
	char *first = test->page + PAGE_SIZE - at, *second = test->other_page;

	memcpy(first, c->text.data, at);
	memcpy(second, c->text.data + at, c->text.len - at);
	outcome_init(&cut, c->kind, cut_space, sizeof(cut_space));
	feed(simd, first, at);
	feed(simd, second, c->text.len - at);
	return same_outcome(&whole, &cut);
}

static bool verdicts_hold(struct selftest *test, bool simd)
{
	size_t i;
	u32 at;

	tfw_syntax_init_request(&syntax);
	for (i = 0; i < ARRAY_SIZE(head_cases); i++) {
		const struct head_case *c = &head_cases[i];

		outcome_init(&whole, c->kind, whole_space, sizeof(whole_space));
		outcome_feed(&whole, &syntax, false, c->text.data, c->text.len);
		if (whole.result != c->result)
			return selftest_fail(test, "head %zu gives %d", i, whole.result);
		for (at = 0; at <= c->text.len; at++)
			if (!same_when_cut(test, c, simd, at))
				return selftest_fail(test, "head %zu cut at %u", i, at);
		cond_resched();
	}
	return true;
}

static bool scalar_heads_cut_at_every_byte(struct selftest *test)
{
	return verdicts_hold(test, false);
}

static bool vector_heads_cut_at_every_byte(struct selftest *test)
{
	return verdicts_hold(test, true);
}

static const struct selftest_case cases[] = {
	SELFTEST_CASE(scalar_heads_cut_at_every_byte),
	SELFTEST_CASE(vector_heads_cut_at_every_byte),
};

const struct selftest_suite selftest_parser = SELFTEST_SUITE("parser", cases);
