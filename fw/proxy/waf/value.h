/* SPDX-License-Identifier: GPL-2.0 */
/*
 * One decoded value of a request, as a detector gets it. The judge owns it.
 *
 * A detector NAME has a header of that name, with:
 *
 *   struct tfw_waf_NAME      its state, which starts as zeroes
 *   tfw_waf_NAME_init()      builds its tables, once
 *   tfw_waf_may_be_NAME()    an inline test of the marks, that dismisses most values
 *   tfw_waf_scan_NAME()      reads on until it has passed the offset @until
 *
 * A scan returns where an injection starts, or TFW_WAF_CLEAN if it has seen none so
 * far. @until grows from call to call, and at last is the value's length; the result
 * does not depend on the steps. A scan may look at any byte of the value, but goes
 * past @until only to finish a token. It runs inside an FPU section, and neither
 * allocates nor recurses. For all that is dearer than looking at each byte once, it
 * tells tfw_waf_spend() roughly how many instructions that took.
 */
#ifndef TFW_WAF_VALUE_H
#define TFW_WAF_VALUE_H

#include "fw/str.h"

#define TFW_WAF_CLEAN		(-1)
/* No injection is shorter, so detectors see no shorter value. */
#define TFW_WAF_SHORTEST	3

/* Where a value stands: X(id, its word in the log). */
#define TFW_WAF_PLACES(X)						\
	X(PATH, "path")		/* the whole of it */			\
	X(QUERY, "query")						\
	X(COOKIE, "cookie")						\
	X(FIELD, "field")						\
	X(FORM, "form")		/* URL-encoded or multipart */		\
	X(FILE, "file")		/* an upload's name */			\
	X(JSON, "json")							\
	X(XML, "xml")

enum tfw_waf_place {
#define X(id, word) TFW_WAF_IN_##id,
	TFW_WAF_PLACES(X)
#undef X
	TFW_WAF_NR_PLACES
};

/*
 * A value's marks are the set of those of its bytes that are not letters, digits or
 * '_'. Each punctuation mark, the space, CR, LF, NUL and 0x8a (see header.h) have a bit
 * of their own, and few other bytes above 0x7f have any.
 */
#define TFW_MARK(c)							\
	((c) >= ' ' && (c) <= '/' ? BIT_ULL(((c) - ' ') & 63) :		\
	 (c) >= ':' && (c) <= '@' ? BIT_ULL(((c) - ':' + 16) & 63) :	\
	 (c) >= '[' && (c) <= '`' && (c) != '_' ? BIT_ULL(((c) - '[' + 23) & 63) : \
	 (c) >= '{' && (c) <= '~' ? BIT_ULL(((c) - '{' + 29) & 63) :	\
	 (c) == '\r' ? BIT_ULL(33) : (c) == '\n' ? BIT_ULL(34) :	\
	 (c) == 0 ? BIT_ULL(35) : (c) == 0x8a ? BIT_ULL(38) :		\
	 (c) < ' ' || (c) == 0x7f ? TFW_MARK_CONTROL :			\
	 (c) == 0xc0 || (c) == 0xc1 || (c) == 0xe0 || (c) == 0xf0 ? TFW_MARK_LEAD : 0)
/* Any other control character, the tab among them. */
#define TFW_MARK_CONTROL	BIT_ULL(36)
/* A byte that may start overlong UTF-8. */
#define TFW_MARK_LEAD		BIT_ULL(37)

/* TFW_MARK() of each byte. */
extern const u64 tfw_waf_marks[256];

struct tfw_waf_value {
	const u8 *data;
	u32 len;
	u8 place;
	bool is_name;		/* of a parameter or cookie, and not its value */
	u64 marks;
	s64 *credit;		/* see judge.c */
};

static __always_inline void tfw_waf_spend(const struct tfw_waf_value *value, u32 instructions)
{
	*value->credit -= instructions;
}

#endif /* TFW_WAF_VALUE_H */
