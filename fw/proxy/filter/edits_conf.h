/* SPDX-License-Identifier: GPL-2.0 */
/* What a configuration says of edits. It owns these, and never changes them. */
#ifndef TFW_EDITS_CONF_H
#define TFW_EDITS_CONF_H

#include "fw/proxy/place.h"

struct tfw_edits_conf {
	/* The top level's, for answers to requests that have no location. */
	const struct tfw_field_edits *response;
	const struct tfw_alphabets *alphabets;	/* or NULL */
	bool checks_alphabets;		/* the parser leaves some of them */
};

/* With all that the location inherits. Each pointer may be NULL. */
struct tfw_location_edits {
	const struct tfw_field_edits *request, *response;
	const struct tfw_template *host;
	const struct tfw_prefix_edit *prefix;
	const struct tfw_via *via;
	const struct tfw_place *post_validate;
	u8 replaced;			/* TFW_OWN_ fields that are set instead */
	bool used;			/* tfw_edit_request() has work to do */
};

#define TFW_OWN_VIA		BIT(0)
#define TFW_OWN_FOR		BIT(1)
#define TFW_OWN_PROTO		BIT(2)

/* What this hop adds to Via, by the version of the message. */
struct tfw_via {
	struct tfw_str v10, v11, v20;
};

#endif /* TFW_EDITS_CONF_H */
