/* SPDX-License-Identifier: GPL-2.0 */
/* What a configuration says of edits and alphabets. */
#ifndef TFW_EDITS_CONF_H
#define TFW_EDITS_CONF_H

#include "fw/proxy/place.h"

struct tfw_edits_conf {
	bool used;
};

struct tfw_location_edits {
	bool used;
};

#endif /* TFW_EDITS_CONF_H */
