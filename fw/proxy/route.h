/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Which vhost and location a request is for. The configuration owns them, and
 * they never change. Runs on a core, outside FPU sections.
 */
#ifndef TFW_ROUTE_H
#define TFW_ROUTE_H

#include "fw/msg.h"
#include "fw/proxy/config.h"
#include "fw/proxy/rules/index.h"

/*
 * Its parts are those of a struct tfw_target, in lower case. For a regular
 * expression, the path is the whole of "/RE/FLAGS".
 */
struct tfw_pattern {
	struct tfw_str path, query;
	enum tfw_match match;
	struct tfw_place place;
};

struct tfw_cache_rule {
	struct tfw_pattern pattern;
	bool fulfill;
};

struct tfw_cache_rules {
	struct tfw_cache_rule *rules;
	u32 nr;
	struct tfw_index index;
};

/* The targets that are nonidempotent with one method, or with all. */
struct tfw_once_rule {
	u32 methods;
	u32 nr_patterns;
	struct tfw_pattern *patterns;
	struct tfw_index index;
};

struct tfw_once_rules {
	struct tfw_once_rule *rules;
	u32 nr;
};

/* A vhost has one of these for requests that match none of its own. */
struct tfw_location {
	const struct tfw_vhost *vhost;
	const struct tfw_group_conf *group;
	const struct tfw_group_conf *backup;	/* or NULL */
	struct tfw_cache_policy cache;
	struct tfw_location_limits limits;
	struct tfw_location_edits edits;
	struct tfw_waf_policy waf;
	struct tfw_pattern pattern;
	struct tfw_cache_rules cache_rules;	/* tried before the vhost's */
	struct tfw_once_rules once;
};

struct tfw_vhost {
	struct tfw_str name;		/* in lower case */
	const struct tfw_location **locations;
	u32 nr_locations;
	struct tfw_index index;		/* of the locations */
	const struct tfw_sticky_conf *sticky;	/* or NULL */
	struct tfw_vhost_counts *counts;	/* run time; or NULL */
	struct tfw_location rest;	/* its cache rules are the vhost's */
};

struct tfw_route {
	const struct tfw_location *location;
	bool disguised;			/* patterns have read such a target */
	bool by_query;			/* they have read the query */
	bool cacheable;			/* by cache_fulfill and cache_bypass */
	bool once;			/* by nonidempotent */
	u32 mark;			/* for the packets to an origin */
	struct tfw_affinity affinity;	/* the sticky cookie's to set */
	u64 ttl;			/* as in struct tfw_cache_conf */
};

/* By host alone. Returns 0, -ENOENT if no vhost takes @request, or -ENOMEM. */
int tfw_route(struct tfw_route *route, const struct tfw_config *config,
	      const struct tfw_msg *request, struct tfw_arena *arena);

/* Finds the location, and leaves the mark and the ttl to its caller. */
int tfw_route_within(struct tfw_route *route, const struct tfw_vhost *vhost,
		     struct tfw_facts *facts);

/* What a vhost's name is compared with: no port, and no final dot. */
struct tfw_str tfw_route_host(struct tfw_str authority);

/* For the reader, which has left most of the slots free. */
void tfw_vhosts_add(struct tfw_vhosts *vhosts, const struct tfw_vhost *vhost);

#endif /* TFW_ROUTE_H */
