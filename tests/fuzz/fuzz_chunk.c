// SPDX-License-Identifier: GPL-2.0
/*
 * A chunked body must parse alike whole and in pieces. The input's first byte
 * chooses the distance between cuts.
 */
#include "tests/unit/parser_feed.h"

#include <assert.h>

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct chunks whole;
	struct tfw_str text;

	if (size < 2)
		return 0;
	text = tfw_str(data + 1, size - 1);
	whole = feed_chunks(text, text.len, 1);
	assert(same_chunks(whole, feed_chunks(text, 0, data[0] % 32 + 1)));
	if (whole.result == TFW_PARSE_DONE)
		assert(!memcmp(text.data + whole.used - 2, "\r\n", 2));
	return 0;
}
