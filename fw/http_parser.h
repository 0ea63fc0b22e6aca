/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The HTTP/1 parser: heads, chunk framing and trailers. It runs in place on
 * received fragments, and stops and resumes at any byte. Its caller owns the
 * parser, the message and the bytes. With @simd, calls must be made inside an
 * FPU section.
 */
#ifndef TFW_HTTP_PARSER_H
#define TFW_HTTP_PARSER_H

#include "fw/field.h"
#include "fw/msg.h"

enum tfw_parse_kind {
	TFW_PARSE_REQUEST,
	TFW_PARSE_RESPONSE,
	TFW_PARSE_TRAILERS,
};

/* Besides these, a result may be the negated status that refuses the input. */
enum {
	TFW_PARSE_MORE,		/* all input is taken, and more is needed */
	TFW_PARSE_DONE,
};

struct tfw_parser {
	const char *error;	/* static text: why the input was refused */
	u64 chunk_size;
};

void tfw_parser_init(struct tfw_parser *parser, enum tfw_parse_kind kind);

/*
 * Parses the next fragment of a head or of trailers into @msg, and sets @used
 * to the bytes taken. @msg points into the fragments, except for a line that
 * straddles two of them, which is joined in @arena.
 */
int tfw_parse_head(struct tfw_parser *parser, struct tfw_msg *msg,
		   struct tfw_arena *arena, const struct tfw_syntax *syntax,
		   bool simd, const char *data, u32 len, u32 *used);

/* Prepares for the first chunk of a body. */
void tfw_parser_init_chunks(struct tfw_parser *parser);

/*
 * Parses what stands between the data of two chunks. After TFW_PARSE_DONE the
 * caller takes chunk_size bytes of data and calls again; trailers follow a
 * size of 0.
 */
int tfw_parse_chunk(struct tfw_parser *parser, const char *data, u32 len,
		    u32 *used);

#endif /* TFW_HTTP_PARSER_H */
