// SPDX-License-Identifier: GPL-2.0
/* The daemon's answer. Each name that it gives a certificate is one that it serves. */
#include "fw/proxy/tls.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct tfw_str answer = tfw_str((const char *)data, size), key, value;
	struct tfw_shown shown = { .cert = -1 };

	if (tfw_cert_names_read(&shown.names, answer, 2))
		return 0;
	while (tfw_item_next(&answer, &key, &value)) {
		bool named = tfw_str_eq(key, TFW_STR("name")) && value.len && value.len <= 255;

		shown.cert += tfw_str_eq(key, TFW_STR("cert"));
		assert(tfw_cert_serves(&shown, value) || !named);
	}
	tfw_cert_names_put(shown.names);
	return 0;
}
