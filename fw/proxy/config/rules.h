/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The reading of rules and patterns. See reader.h for the context.
 *
 *   chains.c      http_chain, and a rule's action
 *   conditions.c  a rule's condition
 *   networks.c    the addresses of a "client" condition
 *   pattern.c     patterns, and a list of them into an index
 */
#ifndef TFW_CONFIG_RULES_H
#define TFW_CONFIG_RULES_H

#include "fw/proxy/config/value.h"
#include "fw/proxy/rules/chain.h"

struct tfw_cfg_rules {
	struct tfw_dict chains;		/* the complete ones, by name */
	struct tfw_dict networks;	/* address sets, by their file's path */
	struct tfw_rules kept;		/* what the configuration will have */
	u32 nr_rules, nr_regexes, nr_networks;
	u32 pattern_bytes, network_bytes;
	struct tfw_place default_place;	/* of a rule that names that vhost */

	/* The open chain: */
	struct tfw_chain *chain;
	struct tfw_str name;
	struct tfw_cfg_rule *drafts;
	u32 nr_drafts;
};

/* Makes r->rules, unless it is there. */
int tfw_cfg_need_rules(struct tfw_cfg_reader *r);

int tfw_cfg_chain(struct tfw_cfg_reader *r, const struct tfw_cfg_entry *entry);
int tfw_cfg_rule(struct tfw_cfg_reader *r);
int tfw_cfg_close_chain(struct tfw_cfg_reader *r);
int tfw_cfg_finish_rules(struct tfw_cfg_reader *r);

/* Reports that @what should stand where r->token does. */
int tfw_cfg_fail_expected(struct tfw_cfg_reader *r, const char *what);
/* Moves past r->token, which must be a string, and leaves it in r->previous. */
int tfw_cfg_take_string(struct tfw_cfg_reader *r, const char *what);

/* These two read from r->token on, and stop behind what they have read. */
int tfw_cfg_condition(struct tfw_cfg_reader *r, struct tfw_condition *condition);
int tfw_cfg_networks(struct tfw_cfg_reader *r, const struct tfw_addr_set **set);

/* Checks that @token is "/RE/FLAGS". */
int tfw_cfg_check_regex(struct tfw_cfg_reader *r,
			const struct tfw_cfg_token *token);
/* Takes apart a @text that passed that check, and refers to it. */
void tfw_cfg_regex_condition(struct tfw_condition *condition, struct tfw_str text);
/* Checks @text and brings it, in @memory, to the form of a normalised target. */
int tfw_cfg_target_pattern(struct tfw_cfg_reader *r, struct tfw_region *memory,
			   const struct tfw_cfg_token *token, struct tfw_str text,
			   struct tfw_pattern *pattern);
int tfw_cfg_target_condition(struct tfw_cfg_reader *r,
			     struct tfw_condition *condition,
			     const struct tfw_pattern *pattern);

int tfw_cfg_index(struct tfw_cfg_reader *r, struct tfw_index *index,
		  const struct tfw_condition *conditions, u32 nr);
int tfw_cfg_index_once_rule(struct tfw_cfg_reader *r, struct tfw_once_rule *rule);
int tfw_cfg_index_locations(struct tfw_cfg_reader *r, struct tfw_vhost *vhost);
int tfw_cfg_index_cache_rules(struct tfw_cfg_reader *r,
			      struct tfw_cache_rules *list);

#endif /* TFW_CONFIG_RULES_H */
