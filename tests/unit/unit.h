/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Unit tests in user space. A test file holds TEST() functions; unit.c runs
 * them and reports in TAP.
 */
#ifndef TFW_UNIT_H
#define TFW_UNIT_H

#include "lib/base.h"

struct unit_test {
	const char *name;
	void (*run)(void);
	struct unit_test *next;
};

void unit_register(struct unit_test *test);
/* Ends the test that is running. */
_Noreturn __printf(3, 4) void unit_fail(const char *file, int line,
					const char *fmt, ...);
/* A number below @bound. Every test starts from the same seed. */
u32 unit_random(u32 bound);

#define TEST(id)							\
	static void test_##id(void);					\
	__attribute__((constructor)) static void register_##id(void)	\
	{								\
		static struct unit_test test = { #id, test_##id };	\
									\
		unit_register(&test);					\
	}								\
	static void test_##id(void)

#define CHECK_MSG(cond, ...) \
	((cond) ? (void)0 : unit_fail(__FILE__, __LINE__, __VA_ARGS__))
#define CHECK(cond)	CHECK_MSG(cond, "%s", #cond)
#define CHECK_EQ(a, b) do {						\
	long long got = (a), want = (b);				\
									\
	CHECK_MSG(got == want, "%s is %lld, not %lld", #a, got, want);	\
} while (0)

#endif /* TFW_UNIT_H */
