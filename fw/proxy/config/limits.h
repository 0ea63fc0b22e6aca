/* SPDX-License-Identifier: GPL-2.0 */
/* The handlers of rows/limits.h. See reader.h for the context. */
#ifndef TFW_CONFIG_LIMITS_H
#define TFW_CONFIG_LIMITS_H

#include "fw/proxy/config/value.h"

/* A level has just opened, and the outer one is as the lines above left it. */
static inline int tfw_cfg_open_limits(struct tfw_cfg_reader *r)
{
	return 0;
}

static inline int tfw_cfg_finish_limits(struct tfw_cfg_reader *r)
{
	return 0;
}

#endif /* TFW_CONFIG_LIMITS_H */
