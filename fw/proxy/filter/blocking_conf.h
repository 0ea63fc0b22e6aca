/* SPDX-License-Identifier: GPL-2.0 */
/* What a configuration says of refusals and blocks. It owns all of this. */
#ifndef TFW_BLOCKING_CONF_H
#define TFW_BLOCKING_CONF_H

#include "fw/proxy/place.h"
#include "lib/addr_set.h"

struct tfw_block_action {
	struct tfw_place place;		/* with no file until it is given */
	bool drop;
	bool nolog;
};

struct tfw_response_body {
	struct tfw_place place;
	struct tfw_str type, text;
};

struct tfw_blocking_conf {
	struct tfw_block_action error, attack;
	bool only_logs;
	/* Of the client timeouts, if they stand in frang_limits; else no file. */
	struct tfw_place header_timeout, body_timeout;
	u64 ip_block;			/* ms; 0 is off, and U64_MAX for ever */
	struct tfw_addr_set never;
	/* NULL, or by status; that of a class is at the class's digit. */
	const struct tfw_response_body **bodies;
};

#endif /* TFW_BLOCKING_CONF_H */
