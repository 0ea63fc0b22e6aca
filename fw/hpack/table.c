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

void tfw_hpack_table_trim(struct tfw_hpack_table *table, u32 size)
{
	while (table->size > size) {
		const struct tfw_hpack_entry *oldest =
			tfw_hpack_entry(table, --table->count);

		table->size -= oldest->name_len + oldest->value_len +
			       TFW_HPACK_OVERHEAD;
	}
}

/* The spare room is half a table, so this moves two bytes for each one added. */
void tfw_hpack_table_compact(struct tfw_hpack_table *table)
{
	u32 live = table->size - table->count * TFW_HPACK_OVERHEAD;
	u32 dead = table->tail - live, age;

	memmove(table->store->bytes, table->store->bytes + dead, live);
	for (age = 0; age < table->count; age++)
		tfw_hpack_entry(table, age)->at -= dead;
	table->tail = live;
}
