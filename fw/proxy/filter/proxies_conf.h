/* SPDX-License-Identifier: GPL-2.0 */
/* What a configuration says of the proxies in front. It owns all of this. */
#ifndef TFW_PROXIES_CONF_H
#define TFW_PROXIES_CONF_H

#include "lib/addr_set.h"

struct tfw_proxies_conf {
	bool used;
	struct tfw_addr_set trusted;
};

/* Any context. */
static inline bool tfw_is_trusted(const struct tfw_proxies_conf *conf,
				  const struct tfw_addr *addr)
{
	return unlikely(conf->used) && tfw_addr_set_has(&conf->trusted, addr);
}

#endif /* TFW_PROXIES_CONF_H */
