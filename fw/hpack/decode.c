// SPDX-License-Identifier: GPL-2.0
/*
 * A field that is all at hand and surely wanted is decoded straight into the
 * arena. Any other is read piece by piece into the decoder's own memory, since
 * the table may need it after the arena has gone.
 */
#include "fw/hpack/huffman.h"
#include "fw/hpack/message.h"
#include "fw/hpack/table.h"

#define MAX_SHIFT	28
#define PIECE		128
#define MIN_ROOM	256

enum { AT_FIELD, AT_INDEX, AT_STRING, AT_LENGTH, AT_BYTES };

void tfw_hpack_decoder_init(struct tfw_hpack_decoder *dec)
{
	*dec = (struct tfw_hpack_decoder){};
	tfw_hpack_table_init(&dec->table);
}

static void drop_text(struct tfw_hpack_partial *part)
{
	tfw_mem_free(part->text, part->room);
	part->text = NULL;
	part->room = 0;
}

void tfw_hpack_decoder_free(struct tfw_hpack_decoder *dec)
{
	drop_text(&dec->partial);
	tfw_hpack_table_free(&dec->table);
}

void tfw_hpack_begin(struct tfw_hpack_decoder *dec, struct tfw_msg *msg,
		     struct tfw_arena *arena, bool trailers)
{
	dec->list_size = 0;
	dec->status = 0;
	dec->malformed = false;
	dec->error = NULL;
	dec->msg = msg;
	dec->arena = arena;
	dec->head_size = 0;
	dec->pseudo = trailers ? U8_MAX : 0;
	dec->trailers = trailers;
	if (msg)
		msg->version = 20;
}

void tfw_hpack_abandon(struct tfw_hpack_decoder *dec)
{
	dec->msg = NULL;
	dec->arena = NULL;
}

static noinline void forget_verdicts(struct tfw_hpack_decoder *dec,
				     const struct tfw_syntax *syntax)
{
	struct tfw_str letters = TFW_STR("abcdefghijklmnopqrstuvwxyz-");
	u32 age;

	dec->serial = syntax->serial;
	dec->static_names_pass = tfw_span(&syntax->token, letters) == letters.len;
	memset(dec->static_verdicts, TFW_HPACK_UNJUDGED, sizeof(dec->static_verdicts));
	for (age = 0; age < dec->table.count; age++)
		tfw_hpack_entry(&dec->table, age)->verdict = TFW_HPACK_UNJUDGED;
}

static __always_inline void count_field(struct tfw_hpack_decoder *dec, u64 len)
{
	dec->list_size = min_t(u64, dec->list_size + len + TFW_HPACK_OVERHEAD,
			       U32_MAX);
}

/* Reads and writes up to TFW_HPACK_SLACK bytes too many. */
static __always_inline void copy_over(char *to, const char *from, size_t len)
{
	size_t at = 0;

	do {
		__builtin_memcpy(to + at, from + at, TFW_HPACK_SLACK);
		at += TFW_HPACK_SLACK;
	} while (at < len);
}

static __always_inline size_t arena_room(const struct tfw_arena *arena)
{
	return arena->end - arena->pos;
}

static __always_inline u8 static_id(const struct tfw_hpack_decoder *dec,
				    const struct tfw_syntax *syntax,
				    const struct tfw_hpack_static *field)
{
	if (likely(dec->static_names_pass))
		return field->id;
	return tfw_hpack_identify(syntax, tfw_str(field->name, field->name_len));
}

static noinline u32 judge_static(struct tfw_hpack_decoder *dec,
				 const struct tfw_syntax *syntax, u32 index)
{
	const struct tfw_hpack_static *field = &tfw_hpack_statics[index];

	dec->static_verdicts[index] =
		tfw_hpack_judge(syntax, false, static_id(dec, syntax, field),
				tfw_str(field->value, field->value_len));
	return dec->static_verdicts[index];
}

static __always_inline void take_static(struct tfw_hpack_decoder *dec,
					const struct tfw_syntax *syntax, u32 index)
{
	const struct tfw_hpack_static *field = &tfw_hpack_statics[index];
	u32 len = field->name_len + field->value_len, verdict;

	count_field(dec, len);
	if (unlikely(!dec->msg))
		return;
	if (!tfw_hpack_fits(dec, syntax, len)) {
		tfw_hpack_too_large(dec, field->id == TFW_HPACK_ID_PATH);
		return;
	}
	verdict = dec->static_verdicts[index];
	if (unlikely(verdict == TFW_HPACK_UNJUDGED))
		verdict = judge_static(dec, syntax, index);
	tfw_hpack_take(dec, syntax, verdict, field->id,
		       tfw_str(field->name, field->name_len),
		       tfw_str(field->value, field->value_len));
}

static noinline void judge_entry(struct tfw_hpack_decoder *dec,
				 const struct tfw_syntax *syntax,
				 struct tfw_hpack_entry *entry)
{
	const char *text = tfw_hpack_text(&dec->table, entry);

	entry->id = tfw_hpack_identify(syntax, tfw_str(text, entry->name_len));
	entry->verdict = tfw_hpack_judge(syntax, false, entry->id,
					 tfw_str(text + entry->name_len,
						 entry->value_len));
}

static noinline char *dup_exactly(struct tfw_hpack_decoder *dec, const char *text,
				  size_t len)
{
	char *copy = tfw_arena_alloc(dec->arena, len + 1);

	if (copy)
		return memcpy(copy, text, len);
	tfw_hpack_no_memory(dec);
	return NULL;
}

static __always_inline void take_dynamic(struct tfw_hpack_decoder *dec,
					 const struct tfw_syntax *syntax, u32 age)
{
	struct tfw_hpack_entry *entry = tfw_hpack_entry(&dec->table, age);
	size_t len = entry->name_len + entry->value_len;
	const char *text = tfw_hpack_text(&dec->table, entry);
	struct tfw_arena *arena = dec->arena;
	char *copy;

	count_field(dec, len);
	if (unlikely(!dec->msg))
		return;
	if (unlikely(entry->verdict == TFW_HPACK_UNJUDGED))
		judge_entry(dec, syntax, entry);
	if (!tfw_hpack_fits(dec, syntax, len)) {
		tfw_hpack_too_large(dec, entry->id == TFW_HPACK_ID_PATH);
		return;
	}
	if (tfw_hpack_joins(dec, entry->verdict)) {
		tfw_hpack_join(dec, syntax,
			       tfw_str(text + entry->name_len, entry->value_len));
		return;
	}
	if (likely(len + TFW_HPACK_SLACK <= arena_room(arena))) {
		copy = arena->pos;
		arena->pos += ALIGN(len, 8);
		copy_over(copy, text, len);
	} else {
		copy = dup_exactly(dec, text, len);
		if (!copy)
			return;
	}
	tfw_hpack_take(dec, syntax, entry->verdict, entry->id,
		       tfw_str(copy, entry->name_len),
		       tfw_str(copy + entry->name_len, entry->value_len));
}

static __always_inline int take_indexed(struct tfw_hpack_decoder *dec,
					const struct tfw_syntax *syntax, u32 index)
{
	if (index - TFW_HPACK_FIRST_DYNAMIC < dec->table.count &&
	    index >= TFW_HPACK_FIRST_DYNAMIC)
		take_dynamic(dec, syntax, index - TFW_HPACK_FIRST_DYNAMIC);
	else if (likely(index - 1 < TFW_HPACK_NR_STATIC))
		take_static(dec, syntax, index);
	else
		return -EBADMSG;
	return 0;
}

/* The name at @index, which is not 0. Its data is NULL if there is none. */
static __always_inline struct tfw_str name_at(const struct tfw_hpack_table *table,
					      u32 index)
{
	const struct tfw_hpack_entry *entry;

	if (index < TFW_HPACK_FIRST_DYNAMIC)
		return tfw_str(tfw_hpack_statics[index].name,
			       tfw_hpack_statics[index].name_len);
	if (index - TFW_HPACK_FIRST_DYNAMIC >= table->count)
		return tfw_str(NULL, 0);
	entry = tfw_hpack_entry(table, index - TFW_HPACK_FIRST_DYNAMIC);
	return tfw_str(tfw_hpack_text(table, entry), entry->name_len);
}

/* A field too large for the table empties it. */
static __always_inline bool table_takes(struct tfw_hpack_table *table, u64 len)
{
	if (likely(len + TFW_HPACK_OVERHEAD <= table->max_size))
		return true;
	tfw_hpack_table_trim(table, 0);
	return false;
}

static __always_inline int remember(struct tfw_hpack_table *table, u32 verdict,
				    u8 id, struct tfw_str name, struct tfw_str value)
{
	struct tfw_hpack_entry *entry;
	char *text;

	if (unlikely(!table->store) && tfw_hpack_table_alloc(table))
		return -ENOMEM;
	entry = tfw_hpack_table_add(table, name.len, value.len);
	entry->id = id;
	entry->verdict = verdict;
	text = tfw_hpack_text(table, entry);
	memcpy(text, name.data, name.len);
	memcpy(text + name.len, value.data, value.len);
	return 0;
}

/* The whole-field path. */

struct wire_string {
	const u8 *data;
	size_t len;
	bool coded;
};

/* These two return NULL at what is cut short, or is a number of over 3 bytes. */
static __always_inline const u8 *scan_number(const u8 *p, const u8 *end, u32 mask,
					     size_t *number)
{
	*number = *p++ & mask;
	if (likely(*number < mask))
		return p;
	if (end - p < 2)
		return NULL;
	*number += p[0] & 0x7f;
	if (p[0] < 0x80)
		return p + 1;
	*number += p[1] << 7;
	return p[1] < 0x80 ? p + 2 : NULL;
}

static __always_inline const u8 *scan_string(const u8 *p, const u8 *end,
					     struct wire_string *string)
{
	if (unlikely(p == end))
		return NULL;
	string->coded = *p & TFW_HPACK_CODED;
	p = scan_number(p, end, TFW_HPACK_LENGTH_MASK, &string->len);
	if (unlikely(!p || string->len > (size_t)(end - p)))
		return NULL;
	string->data = p;
	return p + string->len;
}

static __always_inline char *unpack(char *to, const struct wire_string *string)
{
	if (string->coded)
		return tfw_huffman_decode(to, string->data, string->len);
	return (char *)memcpy(to, string->data, string->len) + string->len;
}

static __always_inline u8 name_id(const struct tfw_hpack_decoder *dec,
				  const struct tfw_syntax *syntax, u32 index,
				  struct tfw_str name)
{
	const struct tfw_hpack_entry *entry;

	if (index >= TFW_HPACK_FIRST_DYNAMIC) {
		entry = tfw_hpack_entry(&dec->table, index - TFW_HPACK_FIRST_DYNAMIC);
		if (entry->verdict != TFW_HPACK_UNJUDGED)
			return entry->id;
	} else if (index) {
		return static_id(dec, syntax, &tfw_hpack_statics[index]);
	}
	return tfw_hpack_identify(syntax, name);
}

/* Returns the bytes taken, 0 to leave the field to read_piece(), or an error. */
static noinline long take_literal(struct tfw_hpack_decoder *dec,
				  const struct tfw_syntax *syntax, bool simd,
				  const u8 *start, const u8 *end)
{
	struct wire_string wire_name = {}, wire_value;
	bool adds = *start & TFW_HPACK_ADD;
	struct tfw_arena *arena = dec->arena;
	struct tfw_str name = {}, value;
	size_t index, room;
	char *text, *to;
	const u8 *p;
	u32 verdict;
	u8 id;

	if (!dec->msg || (!adds && *start & TFW_HPACK_RESIZE))
		return 0;
	p = scan_number(start, end, adds ? TFW_HPACK_ADD_MASK : TFW_HPACK_LITERAL_MASK,
			&index);
	if (p && !index)
		p = scan_string(p, end, &wire_name);
	if (p)
		p = scan_string(p, end, &wire_value);
	if (unlikely(!p))
		return 0;
	if (index) {
		name = name_at(&dec->table, index);
		if (unlikely(!name.data))
			return -EBADMSG;
	}

	room = name.len + TFW_HUFFMAN_ROOM(wire_name.len + wire_value.len);
	if (!tfw_hpack_fits(dec, syntax, room))
		return 0;
	room = ALIGN(room, 8);
	text = tfw_arena_alloc(arena, room);
	if (unlikely(!text)) {
		tfw_hpack_no_memory(dec);
		return 0;
	}

	to = text;
	if (!index) {
		to = unpack(text, &wire_name);
		if (unlikely(!to))
			return -EBADMSG;
		name = tfw_str(text, to - text);
	} else if (index >= TFW_HPACK_FIRST_DYNAMIC) {
		name.data = memcpy(text, name.data, name.len);
		to += name.len;
	}
	value.data = to;
	to = unpack(to, &wire_value);
	if (unlikely(!to))
		return -EBADMSG;
	value.len = to - value.data;
	if (likely(arena->pos == text + room))
		arena->pos = text + ALIGN(to - text, 8);

	id = name_id(dec, syntax, index, name);
	verdict = tfw_hpack_judge(syntax, simd, id, value);
	count_field(dec, name.len + value.len);
	if (adds && table_takes(&dec->table, name.len + value.len) &&
	    remember(&dec->table, verdict, id, name, value))
		return -ENOMEM;
	tfw_hpack_take(dec, syntax, verdict, id, name, value);
	return p - start;
}

/* The piece-by-piece path. */

static bool grow_text(struct tfw_hpack_partial *part, u32 need, u32 limit)
{
	u32 room = min_t(u64, max_t(u64, need * 2ULL, MIN_ROOM), limit);
	char *text = tfw_mem_alloc(room);

	if (!text)
		return false;
	if (part->len)
		memcpy(text, part->text, part->len);
	drop_text(part);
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
		drop_text(part);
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
		return remember(&dec->table, verdict, id, name, value);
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
		return take_indexed(dec, syntax, number);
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

/* Takes at least a byte, and returns how many, or an error. */
static noinline long read_piece(struct tfw_hpack_decoder *dec,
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

int tfw_hpack_decode(struct tfw_hpack_decoder *dec,
		     const struct tfw_syntax *syntax, bool simd,
		     const char *data, u32 len)
{
	const u8 *p = data, *end = p + len;

	if (unlikely(dec->serial != syntax->serial))
		forget_verdicts(dec, syntax);
	while (p < end) {
		long taken = 0;

		if (likely(dec->partial.state == AT_FIELD)) {
			while (*p >= TFW_HPACK_INDEXED && *p != U8_MAX) {
				if (take_indexed(dec, syntax, *p - TFW_HPACK_INDEXED))
					return -EBADMSG;
				if (++p == end)
					return 0;
			}
			if (*p < TFW_HPACK_INDEXED)
				taken = take_literal(dec, syntax, simd, p, end);
		}
		if (unlikely(!taken))
			taken = read_piece(dec, syntax, simd, p, end);
		if (unlikely(taken < 0))
			return taken;
		p += taken;
	}
	return 0;
}

int tfw_hpack_end(struct tfw_hpack_decoder *dec, const struct tfw_syntax *syntax)
{
	if (unlikely(dec->partial.state != AT_FIELD))
		return -EBADMSG;
	if (unlikely(dec->partial.text))
		drop_text(&dec->partial);
	if (likely(dec->msg))
		tfw_hpack_finish(dec, syntax);
	tfw_hpack_abandon(dec);
	return 0;
}
