// SPDX-License-Identifier: GPL-2.0
#include "fw/hpack/table.h"

static_assert(sizeof(struct tfw_hpack_store) <= SZ_8K);

int tfw_hpack_table_alloc(struct tfw_hpack_table *table)
{
	table->store = tfw_mem_alloc(sizeof(*table->store));
	return table->store ? 0 : -ENOMEM;
}

void tfw_hpack_table_free(struct tfw_hpack_table *table)
{
	tfw_mem_free(table->store, sizeof(*table->store));
	tfw_hpack_table_init(table);
}

static __always_inline void trim(struct tfw_hpack_table *table, u32 size)
{
	while (table->size > size) {
		const struct tfw_hpack_entry *oldest =
			tfw_hpack_entry(table, --table->count);

		table->size -= oldest->name_len + oldest->value_len +
			       TFW_HPACK_OVERHEAD;
	}
}

void tfw_hpack_table_trim(struct tfw_hpack_table *table, u32 size)
{
	trim(table, size);
}

/* The spare room is half a table, so this moves two bytes for each one added. */
static noinline void compact(struct tfw_hpack_table *table)
{
	u32 live = table->size - table->count * TFW_HPACK_OVERHEAD;
	u32 dead = table->tail - live, age;

	memmove(table->store->bytes, table->store->bytes + dead, live);
	for (age = 0; age < table->count; age++)
		tfw_hpack_entry(table, age)->at -= dead;
	table->tail = live;
}

struct tfw_hpack_entry *tfw_hpack_table_add(struct tfw_hpack_table *table,
					    u32 name_len, u32 value_len)
{
	u32 len = name_len + value_len;
	struct tfw_hpack_entry *entry;

	trim(table, table->max_size - len - TFW_HPACK_OVERHEAD);
	if (table->tail + len > sizeof(table->store->bytes) - TFW_HPACK_SLACK)
		compact(table);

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
