/* SPDX-License-Identifier: GPL-2.0 */
/*
 * An ordered list of conditions on a request, compiled so that each part of the
 * request is read once for all that test it. Chains, locations and the cache's
 * patterns all use it. An index belongs to a region, and a zeroed one is empty.
 * Building may sleep; searching runs on a core.
 */
#ifndef TFW_RULES_INDEX_H
#define TFW_RULES_INDEX_H

#include "fw/msg.h"
#include "fw/path.h"
#include "fw/proxy/place.h"
#include "fw/proxy/rules/trie.h"
#include "lib/addr_set.h"

struct tfw_peer;
struct tfw_regex_error;

enum tfw_part {
	TFW_PART_NOTHING,	/* an empty text, for a rule with no condition */
	TFW_PART_PATH,
	TFW_PART_TARGET,	/* path and query */
	TFW_PART_SPLIT_TARGET,	/* the same, with TFW_QUERY_MARK */
	TFW_PART_HOST,
	TFW_PART_HOST_AND_PORT,
	TFW_PART_AUTHORITY,	/* as sent */
	TFW_PART_FIELD,
	/* In these, case matters. */
	TFW_PART_COOKIE,
	TFW_PART_PARAM,
	TFW_PART_BODY_PARAM,
	TFW_PART_METHOD,
	TFW_PART_SCHEME,
	TFW_PART_PORT,		/* in decimal, like the next */
	TFW_PART_MARK,
	TFW_PART_CLIENT,
};

/* It stands for the '?' that starts a query, so that no later one passes for it. */
#define TFW_QUERY_MARK		'#'

/* What a condition reads. */
struct tfw_source {
	enum tfw_part part;
	enum tfw_match name_match;	/* only a cookie's is not TFW_MATCH_EQ */
	struct tfw_str name;		/* a field's is in lower case */
	const struct tfw_addr_set *clients;
	u32 number;			/* of a body's parameter */
};

/* The decoded values of one parameter of a body. */
struct tfw_param {
	const struct tfw_param *next;
	u32 len;
	u8 value[];
};

struct tfw_condition {
	struct tfw_source source;
	struct tfw_needle needle;
	bool ignore_case;		/* of a regular expression */
	bool negated;
	struct tfw_place place;
};

/* The conditions that read one source. A negated one has a probe to itself. */
struct tfw_probe {
	struct tfw_source source;
	u32 first;			/* the lowest id */
	bool negated;
	struct tfw_trie trie;
	const struct tfw_regex_set *regexes;
	u32 *regex_ids;
	u32 nr_regexes;
};

struct tfw_index {
	struct tfw_probe *probes;	/* by their first id */
	u32 nr_probes;
	u32 otherwise;			/* decides with no condition; or 0 */
};

/* A request, and what searches have worked out about it so far. */
struct tfw_facts {
	const struct tfw_msg *head;
	struct tfw_arena *arena;
	const struct tfw_peer *peer;	/* only chains need these two */
	u32 mark;
	const struct tfw_param **params; /* by number; NULL if they are not read */
	bool wants_params;		/* a test of one has had to do without */
	bool out_of_memory;		/* so no result can be trusted */
	struct tfw_target target;	/* its path has no data until it is read */
	struct tfw_str joined, split, host_and_port;
	char *decoded;			/* room for a parameter */
};

/*
 * Takes @conditions in the order of their ids. Returns 0, -ENOMEM, or -EINVAL
 * with the index of the condition at fault in @error.
 */
int tfw_index_build(struct tfw_index *index, struct tfw_region *region,
		    const struct tfw_condition *conditions, u32 nr,
		    struct tfw_regex_error *error);

/* The caller sets @search->from and @search->past_blocks. */
void tfw_index_search(const struct tfw_index *index, struct tfw_facts *facts,
		      struct tfw_search *search);

#endif /* TFW_RULES_INDEX_H */
