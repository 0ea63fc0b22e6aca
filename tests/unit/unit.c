// SPDX-License-Identifier: GPL-2.0
#include <setjmp.h>

#include "tests/unit/unit.h"

static struct unit_test *tests, **last = &tests;
static jmp_buf failure;
static u64 seed;

void unit_register(struct unit_test *test)
{
	*last = test;
	last = &test->next;
}

void unit_fail(const char *file, int line, const char *fmt, ...)
{
	va_list args;

	printf("# %s:%d: ", file, line);
	va_start(args, fmt);
	vprintf(fmt, args);
	va_end(args);
	putchar('\n');
	longjmp(failure, 1);
}

u32 unit_random(u32 bound)
{
	seed = seed * 6364136223846793005ULL + 1442695040888963407ULL;
	return (seed >> 32) * bound >> 32;
}

static bool passes(const struct unit_test *test)
{
	seed = 1;
	shim_fail_countdown = 0;
	if (setjmp(failure))
		return false;
	test->run();
	return true;
}

/* An argument picks the tests that have it in their name. */
int main(int argc, char **argv)
{
	const struct unit_test *test;
	int n = 0, failed = 0;

	setvbuf(stdout, NULL, _IOLBF, 0);
	for (test = tests; test; test = test->next) {
		bool ok;

		if (argc > 1 && !strstr(test->name, argv[1]))
			continue;
		ok = passes(test);
		failed += !ok;
		printf("%sok %d - %s\n", ok ? "" : "not ", ++n, test->name);
	}
	printf("1..%d\n", n);
	return failed || !n;
}
