// SPDX-License-Identifier: GPL-2.0
/* The input is read as an order, as a chain of certificates, and as a key. */
#include "tests/tempestad/readers_model.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	model_check_order((const char *)data, size);
	model_check_pem((const char *)data, size);
	return 0;
}
