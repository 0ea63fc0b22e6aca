/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the codecs need of the configuration. It is part of a generation and
 * never changes; a task may use tfw_core()->settings until it returns.
 */
#ifndef TFW_SETTINGS_H
#define TFW_SETTINGS_H

#include "fw/field.h"

/* Times are in milliseconds, and 0 switches a timer, or keep-alive, off. */
struct tfw_settings {
	u32 keepalive_timeout;
	u32 client_header_timeout;
	u32 client_body_timeout;
	u32 client_send_timeout;
	u32 max_concurrent_streams;
	u32 ctrl_multiplier, window_update_multiplier;
	struct tfw_syntax request;
	struct tfw_syntax response;
};

#endif /* TFW_SETTINGS_H */
