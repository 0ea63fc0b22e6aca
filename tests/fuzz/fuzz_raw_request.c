// SPDX-License-Identifier: GPL-2.0
/* Whatever "tempestactl explain" makes of a file has a head that ends, and a port. */
#include "tools/tempestactl/explain.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct tfw_ctl_question question = {};

	if (!tfw_ctl_request_of_text(&question, tfw_str(data, size))) {
		assert(memmem(question.request.data, question.request.len, "\r\n\r\n", 4));
		assert(question.peer.local.port);
	}
	free(question.request.data);
	return 0;
}
