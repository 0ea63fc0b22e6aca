/* SPDX-License-Identifier: GPL-2.0 */
/* What a configuration says of sticky cookies. */
#ifndef TFW_STICKY_CONF_H
#define TFW_STICKY_CONF_H

#include "fw/proxy/place.h"

struct tfw_sticky_conf;

#endif /* TFW_STICKY_CONF_H */
