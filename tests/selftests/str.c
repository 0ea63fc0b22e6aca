// SPDX-License-Identifier: GPL-2.0
#include <linux/prandom.h>
#include <asm/fpu/api.h>

#include "fw/str_simd.h"
#include "tests/selftests/selftest.h"

#define MAX_LEN	300

static bool spans_agree(const struct tfw_alphabet *alphabet, struct tfw_str str,
			u32 span)
{
	u32 vector;

	kernel_fpu_begin();
	vector = tfw_span_avx2(alphabet, str);
	kernel_fpu_end();
	return vector == span && tfw_span(alphabet, str) == span;
}

static bool span_at(struct selftest *test, char *data, u32 len)
{
	static struct tfw_alphabet alphabet;
	u32 stop;

	tfw_alphabet_init(&alphabet);
	tfw_alphabet_set_range(&alphabet, len, len, true);
	memset(data, len, len);
	if (!spans_agree(&alphabet, tfw_str(data, len), len))
		return selftest_fail(test, "%u bytes", len);
	for (stop = len; stop--;) {
		data[stop] ^= BIT(stop % 8);
		if (!spans_agree(&alphabet, tfw_str(data, len), stop))
			return selftest_fail(test, "byte %u of %u", stop, len);
	}
	return true;
}

static bool span_at_both_ends_of_a_page(struct selftest *test)
{
	u32 len;

	for (len = 0; len <= MAX_LEN; len++) {
		if (!span_at(test, test->page, len) ||
		    !span_at(test, test->page + PAGE_SIZE - len, len))
			return false;
		cond_resched();
	}
	return true;
}

static bool compares_agree(const char *data, const char *lower, u32 len,
			   bool equal)
{
	bool vector;

	kernel_fpu_begin();
	vector = tfw_mem_ieq_avx2(data, lower, len);
	kernel_fpu_end();
	return vector == equal && tfw_mem_ieq(data, lower, len) == equal;
}

static bool compare_at_the_end_of_a_page(struct selftest *test)
{
	struct rnd_state random;
	u32 len, at;

	prandom_seed_state(&random, 1);
	for (len = 0; len <= MAX_LEN; len++) {
		char *data = test->page + PAGE_SIZE - len;
		char *lower = test->other_page + PAGE_SIZE - len;

		prandom_bytes_state(&random, data, len);
		for (at = 0; at < len; at++)
			lower[at] = tfw_lower(data[at]);
		if (!compares_agree(data, lower, len, true))
			return selftest_fail(test, "%u bytes", len);
		for (at = 0; at < len; at++) {
			data[at] ^= 1;
			if (!compares_agree(data, lower, len, false))
				return selftest_fail(test, "byte %u of %u", at, len);
			data[at] ^= 1;
		}
		cond_resched();
	}
	return true;
}

static const struct selftest_case cases[] = {
	SELFTEST_CASE(span_at_both_ends_of_a_page),
	SELFTEST_CASE(compare_at_the_end_of_a_page),
};

const struct selftest_suite selftest_str = SELFTEST_SUITE("str", cases);
