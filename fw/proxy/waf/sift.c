// SPDX-License-Identifier: GPL-2.0
#include "fw/proxy/waf/sift.h"

#define FOUR(c)		TFW_MARK(c), TFW_MARK((c) + 1), TFW_MARK((c) + 2), TFW_MARK((c) + 3)
#define SIXTEEN(c)	FOUR(c), FOUR((c) + 4), FOUR((c) + 8), FOUR((c) + 12)
#define QUARTER(c)	SIXTEEN(c), SIXTEEN((c) + 16), SIXTEEN((c) + 32), SIXTEEN((c) + 48)

const u64 tfw_waf_marks[256] = { QUARTER(0), QUARTER(64), QUARTER(128), QUARTER(192) };

struct tfw_alphabet tfw_waf_plain, tfw_waf_dotted, tfw_waf_usual;

void tfw_waf_sift_init(void)
{
	u32 c;

	tfw_alphabet_init(&tfw_waf_plain);
	for (c = 0; c < ARRAY_SIZE(tfw_waf_marks); c++)
		tfw_alphabet_set_range(&tfw_waf_plain, c, c, !tfw_waf_marks[c]);
	tfw_waf_dotted = tfw_waf_plain;
	tfw_alphabet_set(&tfw_waf_dotted, ".", true);
	tfw_alphabet_set_range(&tfw_waf_usual, 0, U8_MAX, true);
	tfw_alphabet_set(&tfw_waf_usual, "{'<`$\\%|&(", false);
}
