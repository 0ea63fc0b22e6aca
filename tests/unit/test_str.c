// SPDX-License-Identifier: GPL-2.0
#include <sys/mman.h>

#include "fw/str_simd.h"
#include "tests/unit/unit.h"
#include "tools/shim/core.h"

#define PAGE	SZ_4K
#define MAX_LEN	300

/* A page between two that fault. */
static char *guarded_page(void)
{
	char *p = mmap(NULL, 3 * PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	shim_core_start();
	CHECK(p != MAP_FAILED);
	CHECK(!mprotect(p + PAGE, PAGE, PROT_READ | PROT_WRITE));
	return p + PAGE;
}

/* Every alignment at the start of the page, and then flush with its end. */
static char *place(char *page, u32 len, u32 i)
{
	return i < TFW_VECTOR ? page + i : page + PAGE - len;
}

static void check_span(const struct tfw_alphabet *alphabet, const char *data,
		       u32 len, u32 span)
{
	CHECK_EQ(tfw_span(alphabet, tfw_str(data, len)), span);
	if (shim_simd)
		CHECK_EQ(tfw_span_avx2(alphabet, tfw_str(data, len)), span);
}

static void check_ieq(const char *data, const char *lower, u32 len, bool equal)
{
	CHECK_EQ(tfw_mem_ieq(data, lower, len), equal);
	if (shim_simd)
		CHECK_EQ(tfw_mem_ieq_avx2(data, lower, len), equal);
}

TEST(span_stops_anywhere_at_every_length_and_alignment)
{
	char *page = guarded_page();
	struct tfw_alphabet alphabet;
	u32 len, i, stop;

	tfw_alphabet_init(&alphabet);
	tfw_alphabet_set(&alphabet, "a", true);
	memset(page, 'a', PAGE);
	for (len = 0; len <= MAX_LEN; len++) {
		for (i = 0; i <= TFW_VECTOR; i++) {
			char *data = place(page, len, i);

			check_span(&alphabet, data, len, len);
			for (stop = 0; stop < len; stop++) {
				data[stop] = 'b';
				check_span(&alphabet, data, len, stop);
				data[stop] = 'a';
			}
		}
	}
	check_span(&alphabet, page, PAGE, PAGE);
}

TEST(span_serves_any_set)
{
	char *page = guarded_page();
	struct tfw_alphabet alphabet;
	u32 round, c, len, at;
	bool in[256];

	for (round = 0; round < 200; round++) {
		u8 filler = unit_random(256);

		tfw_alphabet_init(&alphabet);
		tfw_alphabet_set_range(&alphabet, 0, 255, round % 2);
		for (c = 0; c < 256; c++) {
			in[c] = c == filler || unit_random(199) < round;
			tfw_alphabet_set_range(&alphabet, c, c, in[c]);
		}
		for (c = 0; c < 256; c++) {
			len = 1 + unit_random(MAX_LEN);
			at = unit_random(len);
			memset(page, filler, len);
			page[at] = c;
			check_span(&alphabet, page, len, in[c] ? len : at);
		}
	}
}

TEST(compare_sees_any_place_at_every_length_and_alignment)
{
	char *page = guarded_page(), *other = guarded_page();
	u32 len, i, at;

	for (len = 0; len <= MAX_LEN; len++) {
		for (i = 0; i <= TFW_VECTOR; i++) {
			char *data = place(page, len, i);
			char *lower = place(other, len, TFW_VECTOR - i);

			for (at = 0; at < len; at++) {
				data[at] = unit_random(256);
				lower[at] = tolower(data[at]);
			}
			check_ieq(data, lower, len, true);
			for (at = 0; at < len; at++) {
				data[at] ^= 1;
				check_ieq(data, lower, len, false);
				data[at] ^= 1;
			}
		}
	}
}

TEST(compare_folds_only_letters)
{
	static const u32 lens[] = { 1, 5, 12, 20, 40 };
	char data[40], lower[40];
	u32 a, b, i;

	shim_core_start();
	for (a = 0; a < 256; a++) {
		for (b = 0; b < 256; b++) {
			bool equal = tolower(a) == tolower(b);

			memset(data, a, sizeof(data));
			memset(lower, b, sizeof(lower));
			CHECK_EQ(tfw_str_case_eq(tfw_str(data, 2), tfw_str(lower, 2)), equal);
			for (i = 0; i < ARRAY_SIZE(lens) && !isupper(b); i++)
				check_ieq(data, lower, lens[i], equal);
		}
	}
	CHECK(!tfw_str_ieq(TFW_STR("Hosts"), TFW_STR("host")));
	CHECK(tfw_str_iprefix(TFW_STR("Hosts"), TFW_STR("host")));
	CHECK(!tfw_str_iprefix(TFW_STR("Hos"), TFW_STR("host")));
}
