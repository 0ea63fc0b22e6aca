/* SPDX-License-Identifier: GPL-2.0 */
/* Sticky cookies. */
#ifndef TFW_STICKY_H
#define TFW_STICKY_H

#include "fw/proxy/request.h"

static inline enum tfw_verdict tfw_check_cookie(struct tfw_request *request)
{
	return TFW_PASS;
}

#endif /* TFW_STICKY_H */
