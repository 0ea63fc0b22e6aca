// SPDX-License-Identifier: GPL-2.0
#include "fw/proxy/waf/xss_machine.h"

static u32 follow(const struct tfw_xss_rule *rule, u32 state, u32 class)
{
	for (; rule->from; rule++)
		if (rule->from & state && rule->classes & BIT(class))
			return rule->to;
	return 0;
}

static void build_moves(struct tfw_xss_moves *moves, const struct tfw_xss_rule *rules, u32 class)
{
	u32 set;

	for (set = 1; set < 256; set++) {
		u32 first = set & -set;

		moves->low[set] = moves->low[set - first] | follow(rules, first, class);
		moves->high[set] = moves->high[set - first] | follow(rules, first << 8, class);
	}
}

void tfw_xss_machine_build(struct tfw_xss_machine *machine, struct tfw_xss_moves *moves,
			   const struct tfw_xss_grammar *grammar)
{
	const char *bytes;
	u32 i;

	for (i = 0; i < ARRAY_SIZE(machine->moves); i++)
		machine->moves[i] = moves;
	for (i = 0; i < grammar->nr_classes; i++) {
		build_moves(&moves[i], grammar->rules, i);
		for (bytes = grammar->classes[i]; *bytes; bytes++)
			machine->moves[(u8)*bytes] = &moves[i];
	}
}
