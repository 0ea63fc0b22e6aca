/* SPDX-License-Identifier: GPL-2.0 */
/*
 * All that can be said of a field of an HTTP/2 request without the rest of its
 * message, and so can be remembered in a table. Any context; with @simd, an
 * FPU section.
 */
#ifndef TFW_HPACK_JUDGE_H
#define TFW_HPACK_JUDGE_H

#include "fw/syntax.h"

/* What a name is, if it is no enum tfw_field_id. */
enum {
	TFW_HPACK_ID_METHOD = TFW_NR_FIELDS,
	TFW_HPACK_ID_SCHEME,
	TFW_HPACK_ID_PATH,
	TFW_HPACK_ID_AUTHORITY,
	TFW_HPACK_ID_UNKNOWN_PSEUDO,
	TFW_HPACK_ID_NO_TOKEN,
	TFW_HPACK_ID_UNWANTED,	/* a token, but outside the syntax's alphabet */
};

enum tfw_hpack_verdict {
	TFW_HPACK_UNJUDGED,
	TFW_HPACK_PLAIN,
	TFW_HPACK_CRUMB,
	TFW_HPACK_APPLIED,	/* needs tfw_field_apply() */

	TFW_HPACK_SCHEME,
	TFW_HPACK_PATH,
	TFW_HPACK_AUTHORITY,
	TFW_HPACK_METHOD,	/* plus its enum tfw_method */

	/* These get 400. */
	TFW_HPACK_FIRST_FAULT = TFW_HPACK_METHOD + TFW_NR_METHODS,
	TFW_HPACK_UNWANTED_NAME = TFW_HPACK_FIRST_FAULT,
	TFW_HPACK_UNWANTED_VALUE,
	TFW_HPACK_UNWANTED_METHOD,
	TFW_HPACK_UNWANTED_PATH,
	TFW_HPACK_UNWANTED_AUTHORITY,

	TFW_HPACK_FIRST_MALFORMED,
	TFW_HPACK_BAD_NAME = TFW_HPACK_FIRST_MALFORMED,
	TFW_HPACK_BAD_VALUE,
	TFW_HPACK_BAD_METHOD,
	TFW_HPACK_BAD_SCHEME,
	TFW_HPACK_BAD_PATH,
	TFW_HPACK_UNKNOWN_PSEUDO,
	TFW_HPACK_HOP_BY_HOP,
	TFW_HPACK_NR_VERDICTS
};

u8 tfw_hpack_identify(const struct tfw_syntax *syntax, struct tfw_str name);
enum tfw_hpack_verdict tfw_hpack_judge(const struct tfw_syntax *syntax, bool simd,
				       u8 id, struct tfw_str value);

/*
 * Returns whether all static names keep their ids under @syntax, and spares a
 * new connection the judging of the usual static fields: @verdicts is by index.
 */
bool tfw_hpack_prejudge(const struct tfw_syntax *syntax, bool simd, u8 *verdicts);

#endif /* TFW_HPACK_JUDGE_H */
