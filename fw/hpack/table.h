/* SPDX-License-Identifier: GPL-2.0 */
/*
 * HPACK's static table, and the dynamic one that a decoder or an encoder owns
 * and uses on its core. An entry's value follows its name, in one piece; adding
 * an entry may move the bytes of all.
 */
#ifndef TFW_HPACK_TABLE_H
#define TFW_HPACK_TABLE_H

#include "fw/hpack.h"

/* The first byte of each representation, and the bits that start its number. */
#define TFW_HPACK_INDEXED	0x80
#define TFW_HPACK_INDEXED_MASK	0x7f
#define TFW_HPACK_ADD		0x40
#define TFW_HPACK_ADD_MASK	0x3f
#define TFW_HPACK_RESIZE	0x20
#define TFW_HPACK_RESIZE_MASK	0x1f
#define TFW_HPACK_NEVER		0x10
#define TFW_HPACK_LITERAL	0x00
#define TFW_HPACK_LITERAL_MASK	0x0f
/* The same for a string. */
#define TFW_HPACK_CODED		0x80
#define TFW_HPACK_LENGTH_MASK	0x7f

#define TFW_HPACK_OVERHEAD	32
#define TFW_HPACK_MAX_ENTRIES	(TFW_HPACK_TABLE_SIZE / TFW_HPACK_OVERHEAD)
#define TFW_HPACK_FIRST_DYNAMIC	(TFW_HPACK_NR_STATIC + 1)
/* So many bytes past the end of an entry may be read and written. */
#define TFW_HPACK_SLACK		32

struct tfw_hpack_static {
	char name[TFW_HPACK_SLACK], value[29];
	u8 name_len, value_len, id;
};

extern const struct tfw_hpack_static tfw_hpack_statics[TFW_HPACK_FIRST_DYNAMIC];
/* A perfect hash of the static names: their length, first and last byte. */
extern const u8 tfw_hpack_name_factors[2], tfw_hpack_name_slots[256];

struct tfw_hpack_entry {
	u16 at, name_len, value_len;
	u8 id, verdict;		/* the decoder's */
};

/* The encoder's way to its entries. A slot that it names may be stale. */
struct tfw_hpack_hints {
	u8 by_field[256];
	u8 older[TFW_HPACK_MAX_ENTRIES];	/* with the same hash */
	u8 by_name[64];
	u32 seen[128];		/* two 16-bit hashes of fields not added */
};

struct tfw_hpack_store {
	struct tfw_hpack_entry entries[TFW_HPACK_MAX_ENTRIES];
	char bytes[TFW_HPACK_TABLE_SIZE * 3 / 2 + TFW_HPACK_SLACK];
	struct tfw_hpack_hints hints;
};

static inline void tfw_hpack_table_init(struct tfw_hpack_table *table)
{
	*table = (struct tfw_hpack_table){ .max_size = TFW_HPACK_TABLE_SIZE };
}

/* Returns 0 or -ENOMEM. */
int tfw_hpack_table_alloc(struct tfw_hpack_table *table);
void tfw_hpack_table_free(struct tfw_hpack_table *table);
/* Evicts entries until the rest take no more than @size. */
void tfw_hpack_table_trim(struct tfw_hpack_table *table, u32 size);
void tfw_hpack_table_compact(struct tfw_hpack_table *table);

/* The newest entry has the age 0. */
static inline struct tfw_hpack_entry *
tfw_hpack_entry(const struct tfw_hpack_table *table, u32 age)
{
	return &table->store->entries[(table->newest - age) % TFW_HPACK_MAX_ENTRIES];
}

static inline char *tfw_hpack_text(const struct tfw_hpack_table *table,
				   const struct tfw_hpack_entry *entry)
{
	return table->store->bytes + entry->at;
}

/*
 * Adds an entry, which must fit max_size, to a table that has its store. The
 * caller fills in the bytes.
 */
static __always_inline struct tfw_hpack_entry *
tfw_hpack_table_add(struct tfw_hpack_table *table, u32 name_len, u32 value_len)
{
	u32 len = name_len + value_len;
	struct tfw_hpack_entry *entry;

	if (table->size + len + TFW_HPACK_OVERHEAD > table->max_size)
		tfw_hpack_table_trim(table, table->max_size - len - TFW_HPACK_OVERHEAD);
	if (table->tail + len > sizeof(table->store->bytes) - TFW_HPACK_SLACK)
		tfw_hpack_table_compact(table);

	table->newest++;
	table->count++;
	entry = tfw_hpack_entry(table, 0);
	entry->at = table->tail;
	entry->name_len = name_len;
	entry->value_len = value_len;
	table->size += len + TFW_HPACK_OVERHEAD;
	table->tail += len;
	return entry;
}

#endif /* TFW_HPACK_TABLE_H */
