// SPDX-License-Identifier: GPL-2.0
/* Reading /proc/tempesta_selftest runs every suite, and gives KTAP. */
#include <linux/module.h>
#include <linux/proc_fs.h>
#include <linux/vmalloc.h>
#include <asm/fpu/api.h>

#include "tests/selftests/selftest.h"

#define PROC_NAME	"tempesta_selftest"

static const struct selftest_suite *const suites[] = {
	&selftest_str,
	&selftest_parser,
};

static DEFINE_MUTEX(running);

bool selftest_fail(struct selftest *test, const char *fmt, ...)
{
	va_list args;

	seq_puts(test->report, "  # ");
	va_start(args, fmt);
	seq_vprintf(test->report, fmt, args);
	va_end(args);
	seq_putc(test->report, '\n');
	return false;
}

static bool run_suite(struct selftest *test, const struct selftest_suite *suite)
{
	bool all = true;
	unsigned int i;

	seq_printf(test->report, "  KTAP version 1\n  # Subtest: %s\n  1..%u\n",
		   suite->name, suite->nr_cases);
	for (i = 0; i < suite->nr_cases; i++) {
		bool ok = suite->cases[i].passes(test);

		seq_printf(test->report, "  %sok %u %s\n", ok ? "" : "not ",
			   i + 1, suite->cases[i].name);
		all &= ok;
	}
	return all;
}

static int run_suites(struct seq_file *report, void *unused)
{
	struct selftest test = {
		.report = report,
		.page = vzalloc(PAGE_SIZE),
		.other_page = vzalloc(PAGE_SIZE),
	};
	int err = -ENOMEM;
	size_t i;

	if (!test.page || !test.other_page)
		goto out;
	seq_printf(report, "KTAP version 1\n1..%zu\n", ARRAY_SIZE(suites));
	mutex_lock(&running);
	for (i = 0; i < ARRAY_SIZE(suites); i++) {
		bool ok = run_suite(&test, suites[i]);

		seq_printf(report, "%sok %zu %s\n", ok ? "" : "not ", i + 1,
			   suites[i]->name);
	}
	mutex_unlock(&running);
	err = 0;
out:
	vfree(test.other_page);
	vfree(test.page);
	return err;
}

static int __init selftest_init(void)
{
	if (!boot_cpu_has(X86_FEATURE_AVX2) || !boot_cpu_has(X86_FEATURE_BMI1) ||
	    !boot_cpu_has(X86_FEATURE_BMI2) ||
	    !cpu_has_xfeatures(XFEATURE_MASK_SSE | XFEATURE_MASK_YMM, NULL)) {
		pr_err(PROC_NAME ": the tests need a CPU with AVX2 and BMI2\n");
		return -ENODEV;
	}
	return proc_create_single(PROC_NAME, 0400, NULL, run_suites) ? 0 : -ENOMEM;
}

static void __exit selftest_exit(void)
{
	remove_proc_entry(PROC_NAME, NULL);
}

module_init(selftest_init);
module_exit(selftest_exit);
MODULE_DESCRIPTION("Self-tests for tempesta.ko");
MODULE_LICENSE("GPL");
