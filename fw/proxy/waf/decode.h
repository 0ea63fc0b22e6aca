/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Undoing one layer of escapes, a block at a time. What is not an escape stays as it is.
 * The output is never longer than the input, and may lie over it. Any context.
 */
#ifndef TFW_WAF_DECODE_H
#define TFW_WAF_DECODE_H

#include "fw/proxy/waf/value.h"

enum tfw_waf_coding {
	TFW_WAF_VERBATIM,
	TFW_WAF_PERCENT,
	TFW_WAF_FORM,		/* and '+' for a space */
	TFW_WAF_JSON,
	TFW_WAF_XML,		/* entities, comments and CDATA sections */
	TFW_WAF_PRINTABLE,	/* quoted-printable */
	/* What an application or a browser may go on to undo, whatever the transport. */
	TFW_WAF_DISGUISE,
};

struct tfw_waf_decoder {
	const u8 *in, *end;
	u8 *out;
	u64 marks;		/* of the output */
	u32 nr_tries;		/* at what may have been an escape */
	u8 coding;
	u8 section;		/* of XML */
	bool changed;
};

/* The marks of the bytes that may start an escape. */
static __always_inline u64 tfw_waf_escapes(enum tfw_waf_coding coding)
{
	static const u64 escapes[] = {
		[TFW_WAF_PERCENT] = TFW_MARK('%'),
		[TFW_WAF_FORM] = TFW_MARK('%') | TFW_MARK('+'),
		[TFW_WAF_JSON] = TFW_MARK('\\'),
		[TFW_WAF_XML] = TFW_MARK('&') | TFW_MARK('<'),
		[TFW_WAF_PRINTABLE] = TFW_MARK('='),
		[TFW_WAF_DISGUISE] = TFW_MARK('%') | TFW_MARK('+') | TFW_MARK('&') |
				     TFW_MARK('\\') | TFW_MARK('\0') | TFW_MARK_LEAD,
	};

	return escapes[coding];
}

static inline void tfw_waf_decode_start(struct tfw_waf_decoder *d, enum tfw_waf_coding coding,
					const u8 *in, u32 len, u8 *out)
{
	*d = (struct tfw_waf_decoder){ .in = in, .end = in + len, .out = out, .coding = coding };
}

/* Takes about @len more bytes, and returns whether that was all. */
bool tfw_waf_decode(struct tfw_waf_decoder *d, u32 len);

void tfw_waf_decode_init(void);

#endif /* TFW_WAF_DECODE_H */
