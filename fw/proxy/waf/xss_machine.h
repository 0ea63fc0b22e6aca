/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A tokeniser that is in several states at once. Nobody knows where a page will put a
 * value, and this reads it for every place at the price of one.
 */
#ifndef TFW_WAF_XSS_MACHINE_H
#define TFW_WAF_XSS_MACHINE_H

#include "fw/str.h"

/* States are the low 16 bits of a set. Those above are signals, and last for one byte. */
#define TFW_XSS_STATES		U16_MAX

/* In each of the states @from, the first rule that has a byte's class says what follows. */
struct tfw_xss_rule {
	u16 from;
	u32 classes;
	u32 to;
};

/* What a class of bytes makes of the low and of the high half of a set of states. */
struct tfw_xss_moves {
	u32 low[256], high[256];
};

struct tfw_xss_machine {
	const struct tfw_xss_moves *moves[256];
};

struct tfw_xss_grammar {
	/* The bytes of each class. Class 0 takes those that no other has. */
	const char *const *classes;
	u32 nr_classes;
	/* They end in one that is from no state. */
	const struct tfw_xss_rule *rules;
};

u32 tfw_xss_class_of(const struct tfw_xss_grammar *grammar, u8 c);
/* What a byte of @class makes of @states. It is slow, and meant for building tables. */
u32 tfw_xss_follow(const struct tfw_xss_grammar *grammar, u32 states, u32 class);

/* @moves has an element for each class, and outlives @machine. */
void tfw_xss_machine_build(struct tfw_xss_machine *machine, struct tfw_xss_moves *moves,
			   const struct tfw_xss_grammar *grammar);

static __always_inline u32 tfw_xss_step(const struct tfw_xss_machine *machine, u32 states, u8 c)
{
	const struct tfw_xss_moves *moves = machine->moves[c];

	return moves->low[(u8)states] | moves->high[(u8)(states >> 8)];
}

#endif /* TFW_WAF_XSS_MACHINE_H */
