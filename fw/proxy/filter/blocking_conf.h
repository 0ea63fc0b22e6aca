/* SPDX-License-Identifier: GPL-2.0 */
/* What a configuration says of refusals and blocks. */
#ifndef TFW_BLOCKING_CONF_H
#define TFW_BLOCKING_CONF_H

#include "fw/proxy/place.h"

struct tfw_blocking_conf {
	bool used;
};

#endif /* TFW_BLOCKING_CONF_H */
