// SPDX-License-Identifier: GPL-2.0
/* A whole scan. The first byte says what the rest is, and the second how it is cut. */
#include "tests/waf/properties.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct waf_request request;
	struct tfw_str text;

	if (size < 3)
		return 0;
	waf_start();
	text = tfw_str((const char *)data + 2, size - 2);
	request = waf_post(waf_types[data[0] % 8 % ARRAY_SIZE(waf_types)], text);
	request.limit = data[1] & 0x80 ? data[1] - 0x7f : 0;
	if (data[0] % 8 == 6)
		request.value = text;
	else if (data[0] % 8 == 7)
		request = (struct waf_request){ text, TFW_FIELD_COOKIE, TFW_STR("Cookie"), text };
	if (!waf_is_steady(request, data[1]))
		abort();
	return 0;
}
