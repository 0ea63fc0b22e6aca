/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Header injection: a value that adds a field or a body if an application copies it into
 * the head of a response or of a mail. value.h has the contract.
 */
#ifndef TFW_WAF_HEADER_H
#define TFW_WAF_HEADER_H

#include "fw/proxy/waf/value.h"

/* Ends U+560A and U+010A, which turn into LF where characters are cut to bytes. */
#define TFW_HEADER_WIDE_LF	0x8a

struct tfw_waf_header {
	u32 at;
	u32 nr_looks;	/* at lines that may be fields */
	u8 shape;	/* of the lines so far; 0 in the first */
	bool in_body;
};

void tfw_waf_header_init(void);

static inline bool tfw_waf_may_be_header(const struct tfw_waf_value *value)
{
	return value->marks & (TFW_MARK('\r') | TFW_MARK('\n') | TFW_MARK(TFW_HEADER_WIDE_LF));
}

int tfw_waf_scan_header(struct tfw_waf_header *header, const struct tfw_waf_value *value,
			u32 until);

#endif /* TFW_WAF_HEADER_H */
