// SPDX-License-Identifier: GPL-2.0
#include "fw/frozen.h"
#include "fw/hpack/huffman.h"
#include "fw/hpack/table.h"

#define MAX_NUMBER	6	/* bytes that encode any u32 */
#define MAX_PROBES	4
/* A name=value pair of this length is taken to be beyond guessing. */
#define SAFE_COOKIE	32
#define MIXER		0x9e3779b97f4a7c15ULL

/* Indexes in the static table. */
#define FIRST_STATUS	8
#define AGE		21
#define CONTENT_LENGTH	28

#define FRAMING		(TFW_HAS(CONTENT_LENGTH) | TFW_HAS(TRANSFER_ENCODING))

void tfw_hpack_encoder_init(struct tfw_hpack_encoder *enc)
{
	*enc = (struct tfw_hpack_encoder){ .lowest = TFW_HPACK_TABLE_SIZE };
	tfw_hpack_table_init(&enc->table);
}

void tfw_hpack_encoder_free(struct tfw_hpack_encoder *enc)
{
	tfw_hpack_table_free(&enc->table);
}

void tfw_hpack_set_limit(struct tfw_hpack_encoder *enc, u32 limit)
{
	limit = min_t(u32, limit, TFW_HPACK_TABLE_SIZE);
	if (limit == enc->table.max_size)
		return;
	enc->owes_update = true;
	enc->lowest = min_t(u32, enc->lowest, limit);
	enc->table.max_size = limit;
	tfw_hpack_table_trim(&enc->table, limit);
}

static __always_inline void put_byte(struct tfw_gather *g, u8 byte)
{
	if (likely(g->end - g->pos > 1))
		*g->pos++ = byte;
	else
		tfw_gather_spill(g, &(char){ byte }, 1);
}

static noinline void put_rest(struct tfw_gather *g, u32 rest)
{
	for (; rest >= 0x80; rest >>= 7)
		put_byte(g, rest | 0x80);
	put_byte(g, rest);
}

static __always_inline void put_number(struct tfw_gather *g, u8 first, u32 mask,
				       u32 number)
{
	put_byte(g, first | min(number, mask));
	if (number >= mask)
		put_rest(g, number - mask);
}

/* With @lower, these take @text as if it were in lower case. */
static u64 coded_size(struct tfw_str text, bool lower)
{
	u64 bits = 0;
	u32 i;

	for (i = 0; i < text.len; i++) {
		u8 c = text.data[i];

		bits += tfw_huffman_lengths[lower ? tfw_lower(c) : c];
	}
	return DIV_ROUND_UP(bits, 8);
}

static void put_coded(struct tfw_gather *g, struct tfw_str text, bool lower)
{
	u32 count = 0, i;
	u64 bits = 0;
	u8 bytes[4];

	for (i = 0; i < text.len; i++) {
		u8 c = lower ? tfw_lower(text.data[i]) : text.data[i];

		bits = bits << tfw_huffman_lengths[c] | tfw_huffman_codes[c];
		count += tfw_huffman_lengths[c];
		if (count >= 32) {
			count -= 32;
			put_unaligned_be32(bits >> count, bytes);
			tfw_gather_copy(g, bytes, sizeof(bytes));
		}
	}
	put_unaligned_be32((bits << 32 | U32_MAX) >> count, bytes);
	for (i = 0; i < DIV_ROUND_UP(count, 8); i++)
		put_byte(g, bytes[i]);
}

static void put_string(struct tfw_gather *g, struct tfw_str text, bool lower)
{
	u64 size = coded_size(text, lower);
	u32 i;

	if (size < text.len) {
		put_number(g, TFW_HPACK_CODED, TFW_HPACK_LENGTH_MASK, size);
		put_coded(g, text, lower);
		return;
	}
	put_number(g, 0, TFW_HPACK_LENGTH_MASK, text.len);
	if (!lower) {
		tfw_gather_str(g, text);
		return;
	}
	for (i = 0; i < text.len; i++)
		put_byte(g, tfw_lower(text.data[i]));
}

void tfw_hpack_open_block(struct tfw_hpack_encoder *enc, struct tfw_gather *g)
{
	if (likely(!enc->owes_update))
		return;
	if (enc->lowest < enc->table.max_size)
		put_number(g, TFW_HPACK_RESIZE, TFW_HPACK_RESIZE_MASK, enc->lowest);
	put_number(g, TFW_HPACK_RESIZE, TFW_HPACK_RESIZE_MASK, enc->table.max_size);
	enc->lowest = TFW_HPACK_TABLE_SIZE;
	enc->owes_update = false;
}

/* Every byte of a text of up to 8 bytes, or the last 8 of a longer one. */
static __always_inline u64 last_word(struct tfw_str text)
{
	const u8 *p = text.data;

	if (text.len >= 8)
		return get_unaligned_le64(p + text.len - 8);
	if (text.len >= 4)
		return tfw_load_ends(p, text.len);
	return text.len ? p[0] | p[text.len / 2] << 8 | p[text.len - 1] << 16 : 0;
}

static __always_inline u64 hash_name(struct tfw_str name)
{
	return ((last_word(name) | 0x2020202020202020ULL) + name.len) * MIXER;
}

/* Only the top bits of a hash are well mixed. */
static __always_inline u64 hash_field(struct tfw_str name, struct tfw_str value)
{
	u64 hash = hash_name(name) + value.len;
	size_t at;

	for (at = 8; at < value.len; at += 8) {
		hash = (hash ^ get_unaligned_le64(value.data + at - 8)) * MIXER;
		hash = hash << 32 | hash >> 32;
	}
	return (hash ^ last_word(value)) * MIXER;
}

/* Looks at a few bytes only, since a hit is compared in full anyway. */
static __always_inline u8 bucket_of(struct tfw_str name, struct tfw_str value)
{
	u64 hash = last_word(value) + (name.len << 8) + value.len;

	if (value.len > 16)
		hash += get_unaligned_le64(value.data + value.len / 2 - 4) * 3;
	return hash * MIXER >> 56;
}

static __always_inline bool same_bytes(const char *text, struct tfw_str value)
{
	size_t at;

	for (at = 8; at < value.len; at += 8)
		if (get_unaligned_le64(text + at - 8) !=
		    get_unaligned_le64(value.data + at - 8))
			return false;
	return last_word(tfw_str(text, value.len)) == last_word(value);
}

static __always_inline u32 age_of(const struct tfw_hpack_table *table, u32 slot)
{
	return (table->newest - slot) % TFW_HPACK_MAX_ENTRIES;
}

/* These three return an index, or 0. */
static __always_inline u32 find_field(const struct tfw_hpack_table *table,
				      struct tfw_str name, struct tfw_str value)
{
	const struct tfw_hpack_store *store = table->store;
	u32 slot = store->hints.by_field[bucket_of(name, value)], probes;

	for (probes = 0; probes < MAX_PROBES; probes++) {
		const struct tfw_hpack_entry *entry = &store->entries[slot];
		const char *text;

		if (age_of(table, slot) >= table->count)
			break;
		text = tfw_hpack_text(table, entry);
		if (likely(entry->name_len == name.len &&
			   entry->value_len == value.len &&
			   same_bytes(text + name.len, value) &&
			   tfw_mem_ieq(name.data, text, name.len)))
			return TFW_HPACK_FIRST_DYNAMIC + age_of(table, slot);
		slot = store->hints.older[slot];
	}
	return 0;
}

static u32 find_static_name(struct tfw_str name)
{
	const struct tfw_hpack_static *field;
	u8 hash;

	if (!name.len)
		return 0;
	hash = name.len + tfw_lower(name.data[0]) * tfw_hpack_name_factors[0] +
	       tfw_lower(name.data[name.len - 1]) * tfw_hpack_name_factors[1];
	field = &tfw_hpack_statics[tfw_hpack_name_slots[hash]];
	return tfw_str_ieq(name, tfw_str(field->name, field->name_len)) ?
	       field - tfw_hpack_statics : 0;
}

static u8 *name_hint(const struct tfw_hpack_table *table, struct tfw_str name)
{
	struct tfw_hpack_hints *hints = &table->store->hints;

	return &hints->by_name[(hash_name(name) >> 56) % ARRAY_SIZE(hints->by_name)];
}

static u32 find_dynamic_name(const struct tfw_hpack_table *table,
			     struct tfw_str name)
{
	u32 age = age_of(table, *name_hint(table, name));
	const struct tfw_hpack_entry *entry = tfw_hpack_entry(table, age);

	if (age < table->count &&
	    tfw_str_ieq(name, tfw_str(tfw_hpack_text(table, entry), entry->name_len)))
		return TFW_HPACK_FIRST_DYNAMIC + age;
	return 0;
}

/* One who can add fields and see sizes could guess these: RFC 7541, 7.1. */
static bool is_secret(u8 id, struct tfw_str value)
{
	if (id == TFW_FIELD_COOKIE || id == TFW_FIELD_SET_COOKIE)
		return value.len < SAFE_COOKIE || memchr(value.data, ';', SAFE_COOKIE);
	return id == TFW_FIELD_AUTHORIZATION || id == TFW_FIELD_PROXY_AUTHORIZATION;
}

/* Free room is for any field, but only one that has come before may evict. */
static bool is_worth_adding(struct tfw_hpack_table *table, struct tfw_str name,
			    struct tfw_str value)
{
	u64 size = (u64)name.len + value.len + TFW_HPACK_OVERHEAD, hash;
	struct tfw_hpack_hints *hints = &table->store->hints;
	u32 *seen;
	u16 tag;

	if (size > table->max_size / 4 * 3)
		return false;
	if (table->size + size <= table->max_size)
		return true;
	hash = hash_field(name, value);
	seen = &hints->seen[(hash >> 56) % ARRAY_SIZE(hints->seen)];
	tag = hash >> 40;
	if ((u16)*seen == tag || *seen >> 16 == tag)
		return true;
	*seen = *seen << 16 | tag;
	return false;
}

static void add(struct tfw_hpack_table *table, struct tfw_str name,
		struct tfw_str value)
{
	struct tfw_hpack_entry *entry = tfw_hpack_table_add(table, name.len, value.len);
	struct tfw_hpack_hints *hints = &table->store->hints;
	u8 *first = &hints->by_field[bucket_of(name, value)];
	u32 slot = entry - table->store->entries, i;
	char *text = tfw_hpack_text(table, entry);

	for (i = 0; i < name.len; i++)
		text[i] = tfw_lower(name.data[i]);
	if (value.len)
		memcpy(text + name.len, value.data, value.len);
	hints->older[slot] = *first;
	*first = slot;
	*name_hint(table, name) = slot;
}

static noinline void put_literal(struct tfw_hpack_table *table, struct tfw_gather *g,
				 const struct tfw_field *field)
{
	struct tfw_str name = tfw_field_name(field), value = tfw_field_value(field);
	u32 index = find_static_name(name);

	if (!index && table)
		index = find_dynamic_name(table, name);
	if (is_secret(field->id, value)) {
		put_number(g, TFW_HPACK_NEVER, TFW_HPACK_LITERAL_MASK, index);
	} else if (table && is_worth_adding(table, name, value)) {
		put_number(g, TFW_HPACK_ADD, TFW_HPACK_ADD_MASK, index);
		add(table, name, value);
	} else {
		put_number(g, TFW_HPACK_LITERAL, TFW_HPACK_LITERAL_MASK, index);
	}
	if (!index)
		put_string(g, name, true);
	put_string(g, value, false);
}

static __always_inline void put_field(struct tfw_hpack_table *table,
				      struct tfw_gather *g,
				      const struct tfw_field *field)
{
	u32 index = table ? find_field(table, tfw_field_name(field),
				       tfw_field_value(field)) : 0;

	if (likely(index))
		put_number(g, TFW_HPACK_INDEXED, TFW_HPACK_INDEXED_MASK, index);
	else
		put_literal(table, g, field);
}

/* Begins a field that seldom comes again, and is cheaper to spell out than to look up. */
static __always_inline void put_fleeting(struct tfw_gather *g, u8 index, u8 len)
{
	char *to = tfw_gather_gap(g, 3);

	if (unlikely(!to))
		return;
	to[0] = TFW_HPACK_LITERAL | TFW_HPACK_LITERAL_MASK;
	to[1] = index - TFW_HPACK_LITERAL_MASK;
	to[2] = len;
}

static noinline void put_rare_status(struct tfw_hpack_table *table, struct tfw_gather *g,
				     u16 status)
{
	char text[TFW_NUMBER_MAX];
	struct tfw_str value = tfw_str_number(text + sizeof(text), status, 10);

	put_field(table, g, &(struct tfw_field){
		.name = ":status", .name_len = strlen(":status"),
		.value = value.data, .value_len = value.len,
	});
}

static void put_status(struct tfw_hpack_table *table, struct tfw_gather *g,
		       u16 status)
{
	static const u16 statics[] = { 200, 204, 206, 304, 400, 404, 500 };
	u32 i;

	for (i = 0; i < ARRAY_SIZE(statics); i++) {
		if (status == statics[i]) {
			put_byte(g, TFW_HPACK_INDEXED | (FIRST_STATUS + i));
			return;
		}
	}
	put_rare_status(table, g, status);
}

static struct tfw_hpack_table *table_of(struct tfw_hpack_encoder *enc)
{
	if (!enc)
		return NULL;
	if (unlikely(!enc->table.store)) {
		if (!enc->table.max_size || tfw_mem_tight() ||
		    tfw_hpack_table_alloc(&enc->table))
			return NULL;
		memset(&enc->table.store->hints, 0, sizeof(struct tfw_hpack_hints));
	}
	return &enc->table;
}

void tfw_hpack_encode(struct tfw_hpack_encoder *enc, struct tfw_gather *g,
		      const struct tfw_msg *msg)
{
	struct tfw_hpack_table *table = table_of(enc);
	const struct tfw_field *f;

	if (msg->status)
		put_status(table, g, msg->status);
	if (msg->status && msg->frozen)
		tfw_gather_copy(g, msg->frozen->data + msg->frozen->lines_len,
				msg->frozen->block_len);
	tfw_for_each_field(f, msg) {
		if (f->flags & TFW_FIELD_DROPPED || FRAMING & BIT_ULL(f->id))
			continue;
		if (f->id == TFW_FIELD_AGE && f->value_len <= TFW_NUMBER_MAX) {
			put_fleeting(g, AGE, f->value_len);
			tfw_gather_str(g, tfw_field_value(f));
		} else {
			put_field(table, g, f);
		}
	}
	if (msg->flags & TFW_MSG_LENGTH && msg->status / 100 != 1 && msg->status != 204) {
		put_fleeting(g, CONTENT_LENGTH, tfw_nr_digits(msg->content_length, 10));
		tfw_gather_number(g, msg->content_length, 10);
	}
}

u32 tfw_hpack_bound(const struct tfw_msg *msg)
{
	/* Two size updates, the status and the length. */
	u64 bound = 2 * MAX_NUMBER + 2 * (2 * MAX_NUMBER + TFW_NUMBER_MAX);
	const struct tfw_field *f;

	if (msg->status && msg->frozen)
		bound += msg->frozen->block_len;
	tfw_for_each_field(f, msg)
		bound += 1ULL + 2 * MAX_NUMBER + f->name_len + f->value_len;
	return min_t(u64, bound, U32_MAX);
}
