/* SPDX-License-Identifier: GPL-2.0 */
/* The rules of http_chain. The configuration owns them, and they never change. */
#ifndef TFW_RULES_CHAIN_H
#define TFW_RULES_CHAIN_H

#include "fw/proxy/route.h"
#include "fw/proxy/rules/redirect.h"

enum tfw_action {
	TFW_ACTION_VHOST,
	TFW_ACTION_JUMP,
	TFW_ACTION_BLOCK,
	TFW_ACTION_REDIRECT,
	TFW_ACTION_RESPOND,
	TFW_ACTION_SET,		/* the rule's id says what */
};

struct tfw_rule {
	struct tfw_place place;
	enum tfw_action action;
	u16 status;
	union {
		const struct tfw_vhost *vhost;	/* NULL for "default" */
		const struct tfw_chain *chain;
		struct tfw_str url;
		struct {
			struct tfw_str body, content_type;
		};
		u64 setting;
	};
};

/* It jumps only to chains that were complete before it, so no walk is endless. */
struct tfw_chain {
	struct tfw_index index;
	struct tfw_rule *rules;
	struct tfw_place place;
	u32 nr_jumps;		/* on the longest way from here */
};

struct tfw_rules {
	const struct tfw_chain *main;
	struct tfw_dict params;	/* the number of each that a "body" rule names */
	u32 longest_param;
};

#endif /* TFW_RULES_CHAIN_H */
