/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Tests that run inside the kernel, on code as kbuild compiles it. main.c runs
 * them one at a time in process context, and owns the pages that they get.
 */
#ifndef TFW_SELFTEST_H
#define TFW_SELFTEST_H

#include <linux/seq_file.h>

#include "lib/base.h"

struct selftest {
	struct seq_file *report;
	/* Two pages, each between unmapped ones. */
	char *page, *other_page;
};

struct selftest_case {
	const char *name;
	bool (*passes)(struct selftest *test);
};

struct selftest_suite {
	const char *name;
	const struct selftest_case *cases;
	unsigned int nr_cases;
};

#define SELFTEST_CASE(function)		{ #function, function }
#define SELFTEST_SUITE(name, cases)	{ name, cases, ARRAY_SIZE(cases) }

/* Reports why a case fails, and returns false. */
__printf(2, 3) bool selftest_fail(struct selftest *test, const char *fmt, ...);

extern const struct selftest_suite selftest_parser;
extern const struct selftest_suite selftest_str;

#endif /* TFW_SELFTEST_H */
