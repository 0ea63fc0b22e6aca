/* SPDX-License-Identifier: GPL-2.0 */
/* What a configuration says of the proxies in front. It owns all of this. */
#ifndef TFW_PROXIES_CONF_H
#define TFW_PROXIES_CONF_H

#include "lib/addr_set.h"

struct tfw_proxies_conf {
	struct tfw_addr_set trusted;
};

#endif /* TFW_PROXIES_CONF_H */
