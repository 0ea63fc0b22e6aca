/* SPDX-License-Identifier: GPL-2.0 */
/* What a configuration says of logs and metrics. It owns all of this. */
#ifndef TFW_WATCH_CONF_H
#define TFW_WATCH_CONF_H

#include "fw/proxy/watch/record.h"

struct tfw_watch_conf {
	bool on;			/* any of the following is */
	bool timed;			/* something shows how long requests take */
	bool metrics;
	bool to_dmesg;
	u8 dmesg_format;
	u32 nr_logs;			/* that tempestad writes */
	struct tfw_log_target *logs;
};

#endif /* TFW_WATCH_CONF_H */
