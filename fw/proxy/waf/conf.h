/* SPDX-License-Identifier: GPL-2.0 */
/* What a configuration says of inspection. The configuration owns all of it. */
#ifndef TFW_WAF_CONF_H
#define TFW_WAF_CONF_H

#include "fw/proxy/place.h"

/* Of a parameter that an exception or a rule names. */
#define TFW_WAF_LONGEST_NAME	128

enum tfw_waf_mode { TFW_WAF_OFF, TFW_WAF_LOG, TFW_WAF_ON };

/* Why a body can't be read whole: X(id, its word in a directive's name). */
#define TFW_WAF_FAULTS(X)						\
	X(OVERSIZE, "oversize")						\
	X(ENCODED, "encoded")						\
	X(MALFORMED, "malformed")					\
	X(AMBIGUOUS, "ambiguous")	/* which no directive lets pass */

enum tfw_waf_fault {
#define X(id, word) TFW_WAF_##id,
	TFW_WAF_FAULTS(X)
#undef X
	TFW_WAF_NR_FAULTS
};

/* What an exception names: X(id, its key). */
#define TFW_WAF_SUBJECTS(X) X(PARAM, "param") X(FIELD, "field") X(COOKIE, "cookie")

enum tfw_waf_subject {
#define X(id, key) TFW_WAF_OF_##id,
	TFW_WAF_SUBJECTS(X)
#undef X
	TFW_WAF_NR_SUBJECTS
};

/* A block's list runs on into that of the block around it. */
struct tfw_waf_exception {
	const struct tfw_waf_exception *next;
	struct tfw_str name;		/* a field's is in lower case */
	u8 subject;
	u8 classes;
	bool is_prefix;
};

struct tfw_waf_policy {
	u8 mode;
	u8 excepted;			/* classes, everywhere */
	u8 refused;			/* a bit for each fault */
	u32 body_limit;
	const struct tfw_waf_exception *exceptions;
	const struct tfw_place *place;	/* of the mode */
};

#endif /* TFW_WAF_CONF_H */
