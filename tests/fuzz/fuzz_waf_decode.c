// SPDX-License-Identifier: GPL-2.0
/* Each decoder. The first byte is the size of a step. */
#include "tests/waf/properties.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	enum tfw_waf_coding coding;

	if (size < 2)
		return 0;
	waf_start();
	for (coding = TFW_WAF_VERBATIM; coding <= TFW_WAF_DISGUISE; coding++)
		if (!waf_decodes_steadily(coding, tfw_str((const char *)data + 1, size - 1),
					  1 + data[0] % 16))
			abort();
	return 0;
}
