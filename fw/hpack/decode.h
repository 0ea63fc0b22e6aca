/* SPDX-License-Identifier: GPL-2.0 */
/* What decode.c and partial.c share, private to them. Runs on the decoder's core. */
#ifndef TFW_HPACK_DECODE_H
#define TFW_HPACK_DECODE_H

#include "fw/hpack/huffman.h"
#include "fw/hpack/message.h"
#include "fw/hpack/table.h"

enum { AT_FIELD, AT_INDEX, AT_STRING, AT_LENGTH, AT_BYTES };

/* Returns 0 or -EBADMSG. */
int tfw_hpack_take_indexed(struct tfw_hpack_decoder *dec,
			   const struct tfw_syntax *syntax, u32 index);
/* Takes at least a byte, and returns how many, or an error. */
long tfw_hpack_read_piece(struct tfw_hpack_decoder *dec,
			  const struct tfw_syntax *syntax, bool simd,
			  const u8 *p, const u8 *end);
void tfw_hpack_drop_text(struct tfw_hpack_partial *part);

static __always_inline void add_to_list(struct tfw_hpack_decoder *dec, u64 size)
{
	dec->list_size = min_t(u64, dec->list_size + size, U32_MAX);
}

static __always_inline void count_field(struct tfw_hpack_decoder *dec, u64 len)
{
	add_to_list(dec, len + TFW_HPACK_OVERHEAD);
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

static inline char *dup_exactly(struct tfw_hpack_decoder *dec, const char *text,
				size_t len)
{
	char *copy = tfw_arena_alloc(dec->arena, len + 1);

	if (copy)
		return memcpy(copy, text, len);
	tfw_hpack_no_memory(dec);
	return NULL;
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

/* With @slack, TFW_HPACK_SLACK bytes after each string may be read. */
static __always_inline int remember(struct tfw_hpack_table *table, u32 verdict,
				    u8 id, struct tfw_str name, struct tfw_str value,
				    bool slack)
{
	struct tfw_hpack_entry *entry;
	char *text;

	if (unlikely(!table->store) && tfw_hpack_table_alloc(table))
		return -ENOMEM;
	entry = tfw_hpack_table_add(table, name.len, value.len);
	entry->id = id;
	entry->verdict = verdict;
	text = tfw_hpack_text(table, entry);
	if (slack) {
		copy_over(text, name.data, name.len);
		copy_over(text + name.len, value.data, value.len);
	} else {
		memcpy(text, name.data, name.len);
		memcpy(text + name.len, value.data, value.len);
	}
	return 0;
}

#endif /* TFW_HPACK_DECODE_H */
