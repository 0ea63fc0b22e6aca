/* SPDX-License-Identifier: GPL-2.0 */
/*
 * HPACK (RFC 7541), between header blocks and messages. A connection owns one
 * decoder and one encoder, and uses them on its core. Their tables are
 * allocated when first needed. With @simd, calls are made in an FPU section.
 */
#ifndef TFW_HPACK_H
#define TFW_HPACK_H

#include "fw/field.h"
#include "fw/gather.h"

#define TFW_HPACK_TABLE_SIZE	4096
#define TFW_HPACK_NR_STATIC	61

/* A dynamic table: see fw/hpack/table.h. */
struct tfw_hpack_table {
	struct tfw_hpack_store *store;
	u16 size, max_size;	/* as the RFC counts them */
	u16 tail;		/* where the next entry's bytes go */
	u8 count, newest;
};

/* The bits of a Huffman string that have made no symbol yet. */
struct tfw_huffman {
	u64 bits;
	u32 count;
};

/* A representation that is read piece by piece. */
struct tfw_hpack_partial {
	char *text;		/* name and value, as far as they are decoded */
	u64 len, name_len;
	u64 number;		/* being read, or the bytes left of a string */
	struct tfw_huffman huffman;
	u32 room;
	u8 state, shift, first;
	bool coded, in_value;
	bool lost;		/* @text ends early */
};

struct tfw_hpack_decoder {
	/* Of the current block, as SETTINGS_MAX_HEADER_LIST_SIZE counts it. */
	u32 list_size;
	/* After tfw_hpack_end(): 0, or the status that refuses the message. */
	u16 status;
	bool malformed;		/* by RFC 9113, section 8.1.1 */
	const char *error;	/* static text that goes with @status */

	/* The rest is private. */
	struct tfw_msg *msg;	/* NULL once nothing more is to be stored */
	struct tfw_arena *arena;
	u32 head_size;		/* about what HTTP/1 would have taken */
	u32 cookie_room;
	u16 cookie_at;
	u8 pseudo;		/* a bit for each that may no longer come */
	bool trailers;
	struct tfw_hpack_table table;
	struct tfw_hpack_partial partial;
	/* The syntax under which all verdicts were reached. */
	u32 serial;
	bool static_names_pass;
	u8 static_verdicts[TFW_HPACK_NR_STATIC + 1];
};

void tfw_hpack_decoder_init(struct tfw_hpack_decoder *dec);
void tfw_hpack_decoder_free(struct tfw_hpack_decoder *dec);

/*
 * Starts a block, which is a request's head or its trailers. The strings of
 * @msg are put in @arena. Without @msg the block only keeps the table in step.
 */
void tfw_hpack_begin(struct tfw_hpack_decoder *dec, struct tfw_msg *msg,
		     struct tfw_arena *arena, bool trailers);
/* The message and the arena are gone: goes on as if there had been none. */
void tfw_hpack_abandon(struct tfw_hpack_decoder *dec);

/*
 * Take the next bytes of the block, and end it. Both return 0, -EBADMSG for a
 * COMPRESSION_ERROR, or -ENOMEM if the table could not be kept.
 */
int tfw_hpack_decode(struct tfw_hpack_decoder *dec,
		     const struct tfw_syntax *syntax, bool simd,
		     const char *data, u32 len);
int tfw_hpack_end(struct tfw_hpack_decoder *dec,
		  const struct tfw_syntax *syntax);

struct tfw_hpack_encoder {
	struct tfw_hpack_table table;
	u16 lowest;		/* of the sizes since the last block */
	bool owes_update;
};

void tfw_hpack_encoder_init(struct tfw_hpack_encoder *enc);
void tfw_hpack_encoder_free(struct tfw_hpack_encoder *enc);
/* The peer's SETTINGS_HEADER_TABLE_SIZE. */
void tfw_hpack_set_limit(struct tfw_hpack_encoder *enc, u32 limit);

/* Opens each block that is sent, with the size updates that are owed. */
void tfw_hpack_open_block(struct tfw_hpack_encoder *enc, struct tfw_gather *g);

/*
 * Writes :status if @msg has one, the fields that are not dropped, and the
 * length that TFW_MSG_LENGTH gives. Without @enc no dynamic table is used, so
 * the bytes are good for any connection at any time. Runs outside FPU sections.
 */
void tfw_hpack_encode(struct tfw_hpack_encoder *enc, struct tfw_gather *g,
		      const struct tfw_msg *msg);

/* Opening a block and encoding @msg writes no more than this. */
u32 tfw_hpack_bound(const struct tfw_msg *msg);

#endif /* TFW_HPACK_H */
