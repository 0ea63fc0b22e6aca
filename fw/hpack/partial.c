// SPDX-License-Identifier: GPL-2.0
/*
 * Reads any representation, in pieces of any size. Its strings gather in the
 * decoder's own memory, since the table may need them after the arena has gone.
 */
#include "fw/hpack/decode.h"

#define MAX_SHIFT	28
#define PIECE		128
#define MIN_ROOM	256

void tfw_hpack_drop_text(struct tfw_hpack_partial *part)
{
	tfw_mem_free(part->text, part->room);
	part->text = NULL;
	part->room = 0;
}

static bool grow_text(struct tfw_hpack_partial *part, u32 need, u32 limit)
{
	u32 room = min_t(u64, max_t(u64, need * 2ULL, MIN_ROOM), limit);
	char *text = tfw_mem_alloc(room);

	if (!text)
		return false;
	if (part->len)
		memcpy(text, part->text, part->len);
	tfw_hpack_drop_text(part);
	part->text = text;
	part->room = room;
	return true;
}

/* Keeps decoded bytes if the message or the table can use them, and counts them. */
static void keep(struct tfw_hpack_decoder *dec, const struct tfw_syntax *syntax,
		 const char *data, u32 len)
{
	struct tfw_hpack_partial *part = &dec->partial;
	u64 need = part->len + len;
	u32 limit = 0;

	if (dec->msg || part->first & TFW_HPACK_ADD)
		limit = TFW_HPACK_TABLE_SIZE;
	if (dec->msg)
		limit = max(limit, syntax->max_head);
	if (len && !part->lost) {
		part->lost = need > limit ||
			     (need > part->room && !grow_text(part, need, limit));
		if (!part->lost)
			memcpy(part->text + part->len, data, len);
	}
	part->len = need;
	if (part->lost && !part->in_value)
		tfw_hpack_drop_text(part);
}

static noinline int end_literal(struct tfw_hpack_decoder *dec,
				const struct tfw_syntax *syntax, bool simd)
{
	struct tfw_hpack_partial *part = &dec->partial;
	struct tfw_str name = tfw_str(part->text ?: "", part->name_len), value;
	u32 verdict = TFW_HPACK_UNJUDGED;
	u8 id = TFW_FIELD_OTHER;
	const char *copy;

	part->state = AT_FIELD;
	count_field(dec, part->len);
	if (dec->msg && (!tfw_hpack_fits(dec, syntax, part->len) ||
			 part->name_len > U16_MAX))
		tfw_hpack_too_large(dec, part->text &&
				    tfw_str_eq(name, TFW_STR(":path")));
	if (part->lost) {
		if (dec->msg)
			tfw_hpack_no_memory(dec);
		return part->first & TFW_HPACK_ADD &&
		       table_takes(&dec->table, part->len) ? -ENOMEM : 0;
	}

	value = tfw_str(name.data + name.len, part->len - name.len);
	copy = dec->msg ? dup_exactly(dec, name.data, part->len) : NULL;
	if (copy) {
		id = tfw_hpack_identify(syntax, name);
		verdict = tfw_hpack_judge(syntax, simd, id, value);
		tfw_hpack_take(dec, syntax, verdict, id, tfw_str(copy, name.len),
			       tfw_str(copy + name.len, value.len));
	}
	if (part->first & TFW_HPACK_ADD && table_takes(&dec->table, part->len))
		return remember(&dec->table, verdict, id, name, value, false);
	return 0;
}

static void begin_value(struct tfw_hpack_partial *part)
{
	part->name_len = part->len;
	part->in_value = true;
	part->state = AT_STRING;
}

static int end_string(struct tfw_hpack_decoder *dec,
		      const struct tfw_syntax *syntax, bool simd)
{
	if (dec->partial.in_value)
		return end_literal(dec, syntax, simd);
	begin_value(&dec->partial);
	return 0;
}

/* Takes some of a string's bytes, and returns how many, or an error. */
static noinline long read_bytes(struct tfw_hpack_decoder *dec,
				const struct tfw_syntax *syntax, bool simd,
				const u8 *p, size_t len)
{
	char text[TFW_HUFFMAN_ROOM(PIECE)] __tfw_uninitialized, *end;
	struct tfw_hpack_partial *part = &dec->partial;

	len = min_t(u64, len, part->number);
	if (part->coded) {
		len = min_t(size_t, len, PIECE);
		end = tfw_huffman_feed(&part->huffman, text, p, len);
		if (end && len == part->number)
			end = tfw_huffman_finish(&part->huffman, end);
		if (!end)
			return -EBADMSG;
		keep(dec, syntax, text, end - text);
	} else {
		keep(dec, syntax, p, len);
	}
	part->number -= len;
	return (part->number ? 0 : end_string(dec, syntax, simd)) ?: (long)len;
}

/* Acts on the number that opens a representation. */
static noinline int end_index(struct tfw_hpack_decoder *dec,
			      const struct tfw_syntax *syntax, u32 number)
{
	struct tfw_hpack_partial *part = &dec->partial;
	struct tfw_str name;

	part->state = AT_FIELD;
	if (part->first & TFW_HPACK_INDEXED)
		return tfw_hpack_take_indexed(dec, syntax, number);
	if (part->first & TFW_HPACK_RESIZE && !(part->first & TFW_HPACK_ADD)) {
		if (dec->list_size || number > TFW_HPACK_TABLE_SIZE)
			return -EBADMSG;
		dec->table.max_size = number;
		tfw_hpack_table_trim(&dec->table, number);
		return 0;
	}

	part->state = AT_STRING;
	part->len = 0;
	part->lost = false;
	part->in_value = false;
	if (!number)
		return 0;
	name = name_at(&dec->table, number);
	if (!name.data)
		return -EBADMSG;
	keep(dec, syntax, name.data, name.len);
	begin_value(part);
	return 0;
}

static u32 mask_of(u8 first)
{
	if (first & TFW_HPACK_INDEXED)
		return TFW_HPACK_INDEXED_MASK;
	if (first & TFW_HPACK_ADD)
		return TFW_HPACK_ADD_MASK;
	return first & TFW_HPACK_RESIZE ? TFW_HPACK_RESIZE_MASK :
					  TFW_HPACK_LITERAL_MASK;
}

/* Returns whether more bytes of the number follow. */
static bool begin_number(struct tfw_hpack_partial *part, u8 state, u8 byte, u32 mask)
{
	part->state = state;
	part->number = byte & mask;
	part->shift = 0;
	return part->number == mask;
}

long tfw_hpack_read_piece(struct tfw_hpack_decoder *dec,
			  const struct tfw_syntax *syntax, bool simd,
			  const u8 *p, const u8 *end)
{
	struct tfw_hpack_partial *part = &dec->partial;
	bool more;

	switch (part->state) {
	case AT_BYTES:
		return read_bytes(dec, syntax, simd, p, end - p);
	case AT_FIELD:
		part->first = *p;
		more = begin_number(part, AT_INDEX, *p, mask_of(*p));
		break;
	case AT_STRING:
		part->coded = *p & TFW_HPACK_CODED;
		more = begin_number(part, AT_LENGTH, *p, TFW_HPACK_LENGTH_MASK);
		break;
	default:
		more = *p & 0x80;
		part->number += (u64)(*p & 0x7f) << part->shift;
		if (part->number > U32_MAX || (more && part->shift == MAX_SHIFT))
			return -EBADMSG;
		part->shift += 7;
	}

	if (more)
		return 1;
	if (part->state == AT_INDEX)
		return end_index(dec, syntax, part->number) ?: 1;
	part->state = AT_BYTES;
	return (part->number ? 0 : end_string(dec, syntax, simd)) ?: 1;
}
