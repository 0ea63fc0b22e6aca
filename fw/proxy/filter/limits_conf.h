/* SPDX-License-Identifier: GPL-2.0 */
/* What a configuration says of frang_limits. The configuration owns all of it. */
#ifndef TFW_LIMITS_CONF_H
#define TFW_LIMITS_CONF_H

#include "fw/proxy/filter/clients.h"
#include "fw/proxy/place.h"
#include "lib/dict.h"

#define TFW_STATUS_END	600

/* A switch is 1 while it refuses. 0 is no limit. */
struct tfw_limit {
	u64 value;
	struct tfw_place place;
};

struct tfw_rate_limit {
	struct tfw_meter meter;
	struct tfw_place rate_place, burst_place;
};

struct tfw_status_limit {
	struct tfw_meter meter;
	struct tfw_place place;
	DECLARE_BITMAP(statuses, TFW_STATUS_END);
};

/* The limits that a vhost or a location may have of its own. */
struct tfw_local_limits {
	struct tfw_rate_limit requests;
	struct tfw_limit uri_len, body_len;
	struct tfw_limit methods;		/* a bit for each that passes */
	struct tfw_str allow;			/* their names */
	struct tfw_limit strict_host, no_override, type_required;
	struct tfw_limit nr_types;
	const struct tfw_str *types;		/* in lower case */
	struct tfw_limit no_split;		/* the one that is on by default */
	const struct tfw_status_limit *statuses;
};

struct tfw_location_limits {
	const struct tfw_local_limits *own;	/* NULL for the defaults */
};

struct tfw_limits_conf {
	bool before_routing;			/* there is something to check */
	bool counts_clients;
	u32 nr_marks;
	const u32 *marks;			/* in ascending order */
	struct tfw_rate_limit requests, connections;
	struct tfw_rate_limit handshakes, unfinished;
	struct tfw_limit open_connections;
	struct tfw_limit head_pieces, body_pieces;
	struct tfw_limit field_len, nr_fields;
	struct tfw_limit no_idle_type;
	struct tfw_dict status_limits;		/* by the ids of their meters */
	struct tfw_clients *clients;		/* run time, if it counts them */
};

#endif /* TFW_LIMITS_CONF_H */
