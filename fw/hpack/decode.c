// SPDX-License-Identifier: GPL-2.0
/* Fields that are all at hand and surely wanted go straight into the arena. */
#include "fw/hpack/decode.h"

void tfw_hpack_decoder_init(struct tfw_hpack_decoder *dec)
{
	*dec = (struct tfw_hpack_decoder){};
	tfw_hpack_table_init(&dec->table);
}

void tfw_hpack_decoder_free(struct tfw_hpack_decoder *dec)
{
	if (dec->partial.text)
		tfw_hpack_drop_text(&dec->partial);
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
				     const struct tfw_syntax *syntax, bool simd)
{
	u32 age;

	dec->serial = syntax->serial;
	memset(dec->static_verdicts, TFW_HPACK_UNJUDGED, sizeof(dec->static_verdicts));
	dec->static_names_pass = tfw_hpack_prejudge(syntax, simd, dec->static_verdicts);
	for (age = 0; age < dec->table.count; age++)
		tfw_hpack_entry(&dec->table, age)->verdict = TFW_HPACK_UNJUDGED;
}

static __always_inline u8 static_id(const struct tfw_hpack_decoder *dec,
				    const struct tfw_syntax *syntax,
				    const struct tfw_hpack_static *field)
{
	if (likely(dec->static_names_pass))
		return field->id;
	return tfw_hpack_identify(syntax, tfw_str(field->name, field->name_len));
}

static u32 judge_static(struct tfw_hpack_decoder *dec,
				 const struct tfw_syntax *syntax, u32 index)
{
	const struct tfw_hpack_static *field = &tfw_hpack_statics[index];

	dec->static_verdicts[index] =
		tfw_hpack_judge(syntax, false, static_id(dec, syntax, field),
				tfw_str(field->value, field->value_len));
	return dec->static_verdicts[index];
}

static void take_static(struct tfw_hpack_decoder *dec,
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

static void take_dynamic(struct tfw_hpack_decoder *dec,
			 const struct tfw_syntax *syntax, u32 age)
{
	struct tfw_hpack_entry *entry = tfw_hpack_entry(&dec->table, age);
	size_t len = entry->name_len + entry->value_len;
	const char *text = tfw_hpack_text(&dec->table, entry);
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
	copy = dup_exactly(dec, text, len);
	if (!copy)
		return;
	tfw_hpack_take(dec, syntax, entry->verdict, entry->id,
		       tfw_str(copy, entry->name_len),
		       tfw_str(copy + entry->name_len, entry->value_len));
}

noinline int tfw_hpack_take_indexed(struct tfw_hpack_decoder *dec,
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

/*
 * A shortcut for the usual request: takes plain and pseudo-fields whose indexes
 * are one byte, just as tfw_hpack_take_indexed() would, and returns where it left off.
 * Each is charged enough for both the head and the arena.
 */
static noinline const u8 *take_run(struct tfw_hpack_decoder *dec,
				   const struct tfw_syntax *syntax,
				   const u8 *p, const u8 *end)
{
	const struct tfw_hpack_table table = dec->table;
	struct tfw_msg *msg = dec->msg;
	struct tfw_field *field = msg->fields + msg->nr_fields;
	long room = min_t(long, (long)syntax->max_head - dec->head_size,
			  dec->arena->end - dec->arena->pos - TFW_HPACK_SLACK);
	long slots = min(msg->max_fields, syntax->max_fields) - msg->nr_fields;
	char *to = dec->arena->pos;
	const u8 *start = p;
	long left = room;

	for (; p < end; p++) {
		u32 age = *p - (TFW_HPACK_INDEXED + TFW_HPACK_FIRST_DYNAMIC);
		const struct tfw_hpack_static *known;
		struct tfw_hpack_entry *entry;
		size_t len, name_len;
		u32 verdict;

		if (age >= table.count || unlikely(*p == U8_MAX)) {
			u32 index = *p - TFW_HPACK_INDEXED;

			if (index > TFW_HPACK_NR_STATIC)
				break;
			known = &tfw_hpack_statics[index];
			verdict = dec->static_verdicts[index];
			len = known->name_len + known->value_len;
			if (!tfw_hpack_is_pseudo(verdict) || (long)len + 8 > left ||
			    !tfw_hpack_set_pseudo(dec, msg, verdict,
						  tfw_str(known->value, known->value_len)))
				break;
			left -= len + 8;
			continue;
		}

		entry = tfw_hpack_entry(&table, age);
		verdict = entry->verdict;
		name_len = entry->name_len;
		len = name_len + entry->value_len;
		if (unlikely((long)len + 8 > left))
			break;
		if (likely(verdict == TFW_HPACK_PLAIN && slots > 0)) {
			slots--;
			msg->present |= BIT_ULL(entry->id);
			*field++ = (struct tfw_field){
				.name = to, .name_len = name_len, .id = entry->id,
				.value = to + name_len, .value_len = len - name_len,
			};
			msg->nr_fields++;
		} else if (!tfw_hpack_is_pseudo(verdict) ||
			   !tfw_hpack_set_pseudo(dec, msg, verdict,
						 tfw_str(to + name_len, len - name_len))) {
			break;
		}
		copy_over(to, tfw_hpack_text(&table, entry), len);
		to += ALIGN(len, 8);
		left -= len + 8;
	}

	room -= left + (p - start) * 8;
	dec->arena->pos = to;
	dec->head_size += room + (p - start) * TFW_HPACK_LINE_COST;
	add_to_list(dec, room + (p - start) * TFW_HPACK_OVERHEAD);
	return p;
}

/* Whether the shortcut is likely to be worth setting up. */
static __always_inline bool starts_run(const struct tfw_hpack_decoder *dec, u8 first)
{
	u32 index = first - TFW_HPACK_INDEXED, age = index - TFW_HPACK_FIRST_DYNAMIC;

	if (index <= TFW_HPACK_NR_STATIC)
		return tfw_hpack_is_pseudo(dec->static_verdicts[index]);
	return age < dec->table.count &&
	       tfw_hpack_entry(&dec->table, age)->verdict != TFW_HPACK_CRUMB;
}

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

/* Returns the bytes taken, 0 to leave the field to partial.c, or an error. */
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
	room = ALIGN(room + TFW_HPACK_SLACK, 8);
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
		copy_over(text, name.data, name.len);
		name.data = text;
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
	    remember(&dec->table, verdict, id, name, value, true))
		return -ENOMEM;
	tfw_hpack_take(dec, syntax, verdict, id, name, value);
	return p - start;
}

int tfw_hpack_decode(struct tfw_hpack_decoder *dec,
		     const struct tfw_syntax *syntax, bool simd,
		     const char *data, u32 len)
{
	const u8 *p = data, *end = p + len;

	if (unlikely(dec->serial != syntax->serial))
		forget_verdicts(dec, syntax, simd);
	while (p < end) {
		long taken = 0;
		u8 index;

		if (likely(dec->partial.state == AT_FIELD)) {
			if (dec->msg && starts_run(dec, *p)) {
				p = take_run(dec, syntax, p, end);
				if (p == end)
					break;
			}
			index = *p & TFW_HPACK_INDEXED_MASK;
			if (*p < TFW_HPACK_INDEXED)
				taken = take_literal(dec, syntax, simd, p, end);
			else if (index < TFW_HPACK_INDEXED_MASK)
				taken = tfw_hpack_take_indexed(dec, syntax, index) ?: 1;
		}
		if (unlikely(!taken))
			taken = tfw_hpack_read_piece(dec, syntax, simd, p, end);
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
		tfw_hpack_drop_text(&dec->partial);
	if (likely(dec->msg))
		tfw_hpack_finish(dec, syntax);
	tfw_hpack_abandon(dec);
	return 0;
}
