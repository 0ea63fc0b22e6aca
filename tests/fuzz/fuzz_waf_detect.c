// SPDX-License-Identifier: GPL-2.0
/* Each detector. The first byte chooses the place and the size of a step. */
#include "tests/waf/properties.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	waf_start();
	if (size && !waf_detects_steadily(tfw_str((const char *)data + 1, size - 1), data[0]))
		abort();
	return 0;
}
