// SPDX-License-Identifier: GPL-2.0
/*
 * Times an empty FPU section in a kernel thread, as a worker is, and logs the
 * result. In a guest run with --icount, a nanosecond is an instruction.
 */
#include <linux/ktime.h>
#include <linux/module.h>
#include <linux/workqueue.h>

#include <asm/fpu/api.h>

#define ROUNDS	100
#define TURNS	1000

static __always_inline u64 best_time(bool section, unsigned int mask)
{
	u64 best = U64_MAX;
	int round, turn;

	for (round = 0; round < ROUNDS; round++) {
		u64 start = ktime_get_ns();

		for (turn = 0; turn < TURNS; turn++) {
			if (section) {
				kernel_fpu_begin_mask(mask);
				kernel_fpu_end();
			}
			/* Keeps the empty loop, whose time is taken off. */
			barrier();
		}
		best = min(best, ktime_get_ns() - start);
	}
	return best;
}

static void report(const char *how, unsigned int mask)
{
	u64 ns = best_time(true, mask) - best_time(false, 0);

	pr_info("FPU section: %-36s %4llu\n", how, DIV_ROUND_CLOSEST(ns, TURNS));
}

static long measure(void *unused)
{
	report("as the module opens it", 0);
	report("setting MXCSR, as kernel_fpu_begin()", KFPU_MXCSR);
	return 0;
}

static int __init tfw_fpu_init(void)
{
	return work_on_cpu(0, measure, NULL);
}
module_init(tfw_fpu_init);

static void __exit tfw_fpu_exit(void)
{
}
module_exit(tfw_fpu_exit);

MODULE_DESCRIPTION("Times an FPU section");
MODULE_LICENSE("GPL");
