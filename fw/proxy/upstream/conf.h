/* SPDX-License-Identifier: GPL-2.0 */
/* What a configuration says of origins. It owns all of this. */
#ifndef TFW_UPSTREAM_CONF_H
#define TFW_UPSTREAM_CONF_H

#include "fw/proxy/place.h"
#include "fw/stats.h"
#include "lib/addr.h"

#define TFW_MAX_STATUS_RANGES	32
#define TFW_MAX_FAILOVERS	16
#define TFW_MAX_SLICES		50
/* Of a group's limits, where the file gives none. */
#define TFW_UNSET		U32_MAX

struct tfw_status_range {
	u16 first, last;
};

struct tfw_status_list {
	u32 nr;
	struct tfw_status_range ranges[TFW_MAX_STATUS_RANGES];
};

static inline bool tfw_status_in(struct tfw_status_range range, u16 status)
{
	return status >= range.first && status <= range.last;
}

enum tfw_checksum {
	TFW_CHECKSUM_NONE,
	TFW_CHECKSUM_GIVEN,
	TFW_CHECKSUM_FIRST_SEEN,
};

struct tfw_check_conf {
	struct tfw_place place;
	struct tfw_str request;		/* as it is sent */
	struct tfw_str url;		/* whose visitors stand in for it, or empty */
	struct tfw_status_list statuses; /* if it is empty, any will do */
	enum tfw_checksum checksum;
	u32 crc;
	u32 interval;			/* ms */
};

struct tfw_failover {
	struct tfw_status_range statuses;
	u32 count;
	u32 window;			/* ms */
};

struct tfw_server_conf {
	struct tfw_place place;
	struct tfw_addr addr;
	u32 conns_n;
	u32 max_conns;			/* or 0 for no limit */
	u32 weight;			/* or 0 if it is not given */
};

enum tfw_sched {
	TFW_SCHED_STATIC,
	TFW_SCHED_DYNAMIC,
	TFW_SCHED_HASH,
	TFW_SCHED_LEAST_CONN,
};

#define TFW_MEASURE_AVERAGE	U8_MAX

/* Times are in milliseconds, and 0 is no limit. */
struct tfw_group_conf {
	struct list_head link;
	struct tfw_place place;
	const char *name;
	struct tfw_server_conf *servers;
	u32 nr_servers;
	u8 sched;
	u8 measure;			/* a percentile, or the average */
	bool retries_any;
	u32 connect_timeout, read_timeout, forward_timeout;
	u32 queue_size;			/* for each connection */
	u32 connect_retries, forward_retries;
	const struct tfw_check_conf *check;	/* or NULL */
	struct tfw_group *group;	/* run time */
};

struct tfw_upstream_conf {
	u32 grace;			/* ms, or 0 */
	u32 window, nr_slices;		/* of the servers' response times */
	u32 nr_failovers;
	struct tfw_failover failovers[TFW_MAX_FAILOVERS];
	struct tfw_status_list counted, counted_by_server;
	bool learns;			/* some vhost learns sessions */
};

/* Where a session's requests go. All zeroes is no session. */
struct tfw_affinity {
	u32 tag;			/* of its server, or 0 */
	u32 key;			/* picks one in place of that */
	bool strict;			/* but not because that is down */
};

#endif /* TFW_UPSTREAM_CONF_H */
