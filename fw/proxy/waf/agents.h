/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A User-Agent has marks enough to keep five detectors busy, and most clients send one of
 * a few. So each core keeps the text of those that it has lately found clean.
 */
#ifndef TFW_WAF_AGENTS_H
#define TFW_WAF_AGENTS_H

#include "fw/core.h"
#include "lib/str.h"

#define TFW_AGENT_MIXER	0x61c8864680b583ebULL

/* They differ in the system near their start and the versions near their end. May be NULL. */
static inline struct tfw_clean_text *tfw_agent_slot(struct tfw_str agent)
{
	struct tfw_clean_text *slots = tfw_core()->agents;
	u64 hash = agent.len, i;

	if (agent.len < 32 || agent.len > sizeof(slots->text))
		return NULL;
	for (i = 16; i <= 32; i += 8)
		hash = (hash ^ get_unaligned_le64(agent.data + agent.len - i)) * TFW_AGENT_MIXER;
	hash = (hash ^ get_unaligned_le64(agent.data + 16)) * TFW_AGENT_MIXER;
	return &slots[hash >> (64 - TFW_AGENT_BITS)];
}

static inline bool tfw_agent_is_clean(struct tfw_str agent, u32 classes)
{
	const struct tfw_clean_text *slot = tfw_agent_slot(agent);

	return slot && !(classes & ~slot->classes) &&
	       tfw_str_eq(agent, tfw_str(slot->text, slot->len));
}

static inline void tfw_agent_remember(struct tfw_str agent, u32 classes)
{
	struct tfw_clean_text *slot = tfw_agent_slot(agent);

	if (!slot)
		return;
	slot->classes = classes;
	slot->len = agent.len;
	memcpy(slot->text, agent.data, agent.len);
}

#endif /* TFW_WAF_AGENTS_H */
