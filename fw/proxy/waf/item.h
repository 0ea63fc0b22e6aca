/* SPDX-License-Identifier: GPL-2.0 */
/* What the parts of an inspection hand each other. */
#ifndef TFW_WAF_ITEM_H
#define TFW_WAF_ITEM_H

#include "fw/proxy/waf/classes.h"
#include "fw/proxy/waf/decode.h"

/* Work is done, and paid for from a turn's fuel, in blocks of this many bytes. */
#define TFW_WAF_BLOCK		SZ_4K
#define TFW_WAF_TURN		(8 * TFW_WAF_BLOCK)

/* The marks of a value that has not been sifted. */
#define TFW_WAF_UNSIFTED	U64_MAX

/* A value as it was sent. Its bytes last until the next item is asked for. */
struct tfw_waf_item {
	struct tfw_waf_value raw;
	struct tfw_str name;	/* decoded; lasts as long as the inspection */
	u8 coding;
	u8 classes;		/* a bit for each that it is judged for */
};

/* Why a part has returned. After all but the last two it is called again. */
enum tfw_waf_event {
	TFW_WAF_ITEM,
	TFW_WAF_FOUND,		/* an injection */
	TFW_WAF_FAULT,		/* a body that can't be read whole */
	TFW_WAF_HUNGRY,		/* for more input */
	TFW_WAF_TIRED,		/* its fuel is spent */
	TFW_WAF_DONE,
	TFW_WAF_NO_MEMORY,
};

#endif /* TFW_WAF_ITEM_H */
