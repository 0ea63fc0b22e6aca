/* SPDX-License-Identifier: GPL-2.0 */
/* Edits and alphabets. */
#ifndef TFW_EDITS_H
#define TFW_EDITS_H

#include "fw/proxy/request.h"

static inline enum tfw_verdict tfw_check_alphabets(struct tfw_request *request)
{
	return TFW_PASS;
}

static inline enum tfw_verdict tfw_edit_request(struct tfw_request *request)
{
	return TFW_PASS;
}

static inline int tfw_edit_response(struct tfw_request *request, struct tfw_msg *head)
{
	return 0;
}

#endif /* TFW_EDITS_H */
