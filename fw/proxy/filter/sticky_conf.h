/* SPDX-License-Identifier: GPL-2.0 */
/* What a configuration says of sticky cookies. It owns all of this. */
#ifndef TFW_STICKY_CONF_H
#define TFW_STICKY_CONF_H

#include "fw/proxy/place.h"
#include "lib/shared.h"

struct tfw_challenge {
	struct tfw_place place;
	u32 delay_min, delay_range;	/* ms; the range is at least 1 */
	u16 status;
	bool reads_timestamp;		/* the page's own script, from a cookie */
	struct tfw_str before, after;	/* the page, around the cookie */
};

struct tfw_sticky_conf {
	struct tfw_place place;		/* of the cookie directive */
	struct tfw_str name;
	struct tfw_str options;		/* each after a "; " */
	struct tfw_hmac *hmac;
	u64 lifetime;			/* ms, or 0 for no end */
	u32 max_misses;			/* or 0 for no limit */
	bool enforce;
	bool learns;			/* the cookie is the origins' own */
	bool pins, fails_over;		/* sticky_sessions, and its flag */
	hsiphash_key_t veil;		/* hides the server in a cookie */
	const struct tfw_challenge *challenge;	/* or NULL */
};

/* A configuration lists its keys, which its region cannot free. */
struct tfw_sticky_key {
	struct tfw_sticky_key *next;
	struct tfw_hmac *hmac;
};

#endif /* TFW_STICKY_CONF_H */
