// SPDX-License-Identifier: GPL-2.0
/*
 * The input is read as a PROXY header and as X-Forwarded-For. Its first byte
 * chooses the size of a piece.
 */
#include "tests/unit/proxies_model.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	if (size < 2)
		return 0;
	check_header(tfw_str(data + 1, size - 1), data[0] + 1);
	check_forgery(tfw_str(data + 1, size - 1));
	return 0;
}
