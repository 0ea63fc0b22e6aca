// SPDX-License-Identifier: GPL-2.0
#include "fw/proxy/waf/xss_machine.h"

u32 tfw_xss_class_of(const struct tfw_xss_grammar *grammar, u8 c)
{
	u32 class;

	for (class = 1; c && class < grammar->nr_classes; class++)
		if (strchr(grammar->classes[class], c))
			return class;
	return 0;
}

u32 tfw_xss_follow(const struct tfw_xss_grammar *grammar, u32 states, u32 class)
{
	const struct tfw_xss_rule *rule;
	u32 next = 0;

	for (rule = grammar->rules; rule->from; rule++) {
		if (rule->from & states && rule->classes & BIT(class)) {
			next |= rule->to;
			states &= ~rule->from;
		}
	}
	return next;
}

void tfw_xss_machine_build(struct tfw_xss_machine *machine, struct tfw_xss_moves *moves,
			   const struct tfw_xss_grammar *grammar)
{
	u32 class, i;

	for (class = 0; class < grammar->nr_classes; class++) {
		for (i = 0; i < ARRAY_SIZE(moves->low); i++) {
			moves[class].low[i] = tfw_xss_follow(grammar, i, class);
			moves[class].high[i] = tfw_xss_follow(grammar, i << 8, class);
		}
	}
	for (i = 0; i < ARRAY_SIZE(machine->moves); i++)
		machine->moves[i] = &moves[tfw_xss_class_of(grammar, i)];
}
