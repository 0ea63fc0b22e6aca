// SPDX-License-Identifier: GPL-2.0
/* The input is read as Cookie fields, as Accept fields, and as a challenge's page. */
#include "tests/unit/cookie_model.h"

static void build_page(struct tfw_str template)
{
	struct tfw_challenge c = { .delay_min = 100, .delay_range = 50 };
	struct tfw_region memory = {};
	struct tfw_str bad;

	if (tfw_challenge_build(&c, &memory, template, TFW_STR("id"), &bad))
		assert(bad.len >= 2 && !memcmp(bad.data, "[%", 2) &&
		       bad.data + bad.len <= template.data + template.len);
	else
		assert(c.before.data[c.before.len - 1] == '\'' && c.after.data[0] == '\'');
	tfw_region_free(&memory);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	char *text = strndup((const char *)data, min_t(size_t, size, U16_MAX));

	model_check(text);
	build_page(tfw_str(data, size));
	free(text);
	return 0;
}
