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

/* Empty lines that may come before a head. */
#define TFW_MAX_EMPTY_LINES	8

/*
 * Bytes of framing between the data of two chunks, at most. They are drawn
 * from an allowance that each chunk refills by its size and by
 * TFW_CHUNK_REFILL, so that a body cannot be mostly extensions.
 */
#define TFW_MAX_CHUNK_FRAMING	SZ_4K
#define TFW_CHUNK_REFILL	128

enum tfw_parse_kind {
	TFW_PARSE_REQUEST,
	TFW_PARSE_RESPONSE,
	TFW_PARSE_TRAILERS,
};

/*
 * Besides these, a result may be the negated status that refuses the input, as
 * a client would be told. The parser must then be initialised anew.
 */
enum {
	TFW_PARSE_MORE,		/* all input is taken, and more is needed */
	TFW_PARSE_DONE,
};

struct tfw_parser {
	u8 kind;
	u8 state;
	u8 field_id;
	u8 empty_lines;
	u32 taken;		/* bytes counted against the limit */
	u32 line_len;		/* bytes so far of an unfinished line */
	u32 line_room;
	u32 first_len;		/* of that line's name or method */
	u32 second_at;		/* where its value or version starts */
	char *line;		/* a copy of the unfinished line */
	const char *pos;	/* how far the machine has come */
	const char *error;	/* static text: why the input was refused */
	u64 chunk_size;
};

static inline void tfw_parser_init(struct tfw_parser *parser,
				   enum tfw_parse_kind kind)
{
	/* One by one: without SSE, GCC clears a struct with a slow rep stos. */
	parser->kind = kind;
	parser->state = 0;
	parser->empty_lines = 0;
	parser->taken = 0;
	parser->line_len = 0;
	parser->line_room = 0;
}

/*
 * Parses the next fragment of a head or of trailers into @msg, which starts out
 * fresh from tfw_msg_init(), and sets @used to the bytes taken. @msg points
 * into the fragments, except for a line that straddles two of them, which is
 * joined in @arena. A reload may change @syntax between fragments.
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
