// SPDX-License-Identifier: GPL-2.0
/* The input is one record, which is given a size that fits. */
#include "tests/tempestad/lines_model.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	size_t len = ALIGN(size + 1, 8);
	struct tfw_record *record = calloc(1, len);
	bool in_order;

	memcpy(record, data, size);
	if (len >= sizeof(*record))
		record->size = len;
	if (count_tame_records((char *)record, len, &in_order) < 0)
		abort();
	free(record);
	return 0;
}
