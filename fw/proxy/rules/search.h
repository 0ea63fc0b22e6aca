/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What a pass over an ordered list of rules has found. Matches come in any
 * order, and it keeps those that a scan from the top would have acted on. The
 * caller owns it. Any context.
 */
#ifndef TFW_RULES_SEARCH_H
#define TFW_RULES_SEARCH_H

#include "lib/str.h"

enum tfw_match {
	TFW_MATCH_ANY,
	TFW_MATCH_EQ,
	TFW_MATCH_PREFIX,
	TFW_MATCH_SUFFIX,
	TFW_MATCH_CONTAINS,
	TFW_MATCH_REGEX,
};

/* A scan goes on past the rules that only set something. */
enum tfw_effect {
	TFW_SETS_MARK,
	TFW_SETS_BYPASS,
	TFW_SETS_TTL,
	TFW_NR_SETTINGS,
	TFW_BLOCKS = TFW_NR_SETTINGS,
	TFW_DECIDES,
};

#define TFW_EFFECT_BITS		3
#define TFW_NO_RULE		U32_MAX

/* Ids are in the order of their rules, and none is 0. */
static inline u32 tfw_rule_id(u32 position, enum tfw_effect effect)
{
	return (position + 1) << TFW_EFFECT_BITS | effect;
}

static inline u32 tfw_rule_position(u32 id)
{
	return (id >> TFW_EFFECT_BITS) - 1;
}

static inline enum tfw_effect tfw_rule_effect(u32 id)
{
	return id & (BIT(TFW_EFFECT_BITS) - 1);
}

struct tfw_search {
	u32 from;		/* lower ids are left out */
	bool past_blocks;	/* and so are the rules that block */

	u32 stop;		/* the first match that ends the scan */
	u32 settings[TFW_NR_SETTINGS];	/* the last of each before it, or 0 */
	struct tfw_str value;	/* what met @stop, as the client sent it */
};

static inline void tfw_search_note(struct tfw_search *search, u32 id)
{
	enum tfw_effect effect = tfw_rule_effect(id);

	if (id < search->from || id >= search->stop)
		return;
	if (effect < TFW_NR_SETTINGS)
		search->settings[effect] = max(search->settings[effect], id);
	else if (effect != TFW_BLOCKS || !search->past_blocks)
		search->stop = id;
}

#endif /* TFW_RULES_SEARCH_H */
