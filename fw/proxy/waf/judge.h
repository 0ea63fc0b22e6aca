/* SPDX-License-Identifier: GPL-2.0 */
/*
 * One item before the detectors: first as the application gets it, and then, if that
 * differs, with every disguise taken off. On a core, inside an FPU section or not.
 */
#ifndef TFW_WAF_JUDGE_H
#define TFW_WAF_JUDGE_H

#include "fw/proxy/waf/gate.h"
#include "fw/proxy/waf/room.h"

/* The instructions that a request may cost for each of its bytes. */
#define TFW_WAF_CREDIT		320

struct tfw_waf_judge {
	struct tfw_waf_value value;	/* as far as it is decoded */
	u8 stage, coding;
	u8 classes;			/* that have not been found */
	u8 suspects;			/* whose detectors have yet to finish */
	u8 layers;			/* of disguise, that were looked for */
	bool unmasked;			/* some were there */
	s64 credit;			/* instructions; its owner sets the first */
	u32 done;			/* bytes, in this stage */

	u8 found;			/* after TFW_WAF_FOUND: the class, */
	u32 found_at;			/* and where in @value */

	union {
		struct tfw_waf_decoder decoder;
		struct tfw_waf_jndi jndi;
		struct tfw_waf_header header;
		struct tfw_waf_xss xss;
		struct tfw_waf_template template;
		struct tfw_waf_sql sql;
		struct tfw_waf_shell shell;
		struct tfw_waf_path path;
	};
	struct tfw_waf_room room;
};

/* Builds the tables of all parts, the first time. Calls must not overlap. */
void tfw_waf_init(void);

/*
 * These return TFW_WAF_DONE, TFW_WAF_NO_MEMORY, or TFW_WAF_FOUND or TFW_WAF_TIRED,
 * after which the second goes on. A class is found once in an item.
 */
enum tfw_waf_event tfw_waf_judge(struct tfw_waf_judge *judge, const struct tfw_waf_item *item,
				 int *fuel);
enum tfw_waf_event tfw_waf_judge_on(struct tfw_waf_judge *judge, int *fuel);

#endif /* TFW_WAF_JUDGE_H */
