/* SPDX-License-Identifier: GPL-2.0 */
/* What a configuration says of frang_limits. */
#ifndef TFW_LIMITS_CONF_H
#define TFW_LIMITS_CONF_H

#include "fw/proxy/place.h"

struct tfw_limits_conf {
	bool used;
};

struct tfw_location_limits {
	bool used;
};

#endif /* TFW_LIMITS_CONF_H */
