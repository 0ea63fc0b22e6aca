/* SPDX-License-Identifier: GPL-2.0 */
/* The handlers of rows/blocking.h. See reader.h for the context. */
#ifndef TFW_CONFIG_BLOCKING_H
#define TFW_CONFIG_BLOCKING_H

#include "fw/proxy/config/value.h"

static inline int tfw_cfg_finish_blocking(struct tfw_cfg_reader *r)
{
	return 0;
}

#endif /* TFW_CONFIG_BLOCKING_H */
