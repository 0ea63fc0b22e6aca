// SPDX-License-Identifier: GPL-2.0
#include "fw/proxy/filter/block_table.h"

void tfw_block_format(u64 key, char *text)
{
	struct tfw_addr addr = {};

	if (key >> 32 == U32_MAX) {
		addr = tfw_addr_any_v4(0);
		put_unaligned_be32(key, addr.ip + 12);
		tfw_addr_format_ip(&addr, text);
	} else {
		put_unaligned_be32(key >> 32, addr.ip);
		put_unaligned_be32(key, addr.ip + 4);
		memcpy(text + tfw_addr_format_ip(&addr, text), "/64", 4);
	}
}

struct tfw_block_table *tfw_block_table_create(void)
{
	struct tfw_block_table *table = kzalloc(sizeof(*table), GFP_KERNEL);

	if (!table)
		return NULL;
	table->buckets = kvcalloc(TFW_BLOCKS_MAX, sizeof(*table->buckets),
				  GFP_KERNEL);
	if (!table->buckets) {
		kfree(table);
		return NULL;
	}
	get_random_bytes(table->secret, sizeof(table->secret));
	spin_lock_init(&table->lock);
	INIT_LIST_HEAD(&table->by_age);
	return table;
}

void tfw_block_table_free(struct tfw_block_table *table)
{
	if (!table)
		return;
	tfw_block_table_expire(table, TFW_BLOCK_FOREVER);
	kvfree(table->buckets);
	kfree(table);
}

/* The link that holds @key's block, or else the one that ends its chain. */
static struct tfw_block __rcu **link_of(struct tfw_block_table *table, u64 key)
{
	struct tfw_block __rcu **link = tfw_block_bucket(table, key);
	struct tfw_block *block;

	lockdep_assert_held(&table->lock);
	while ((block = rcu_dereference_raw(*link)) && block->key != key)
		link = &block->next;
	return link;
}

static void retire(struct tfw_block_table *table, struct tfw_block *block)
{
	list_del(&block->age);
	WRITE_ONCE(table->nr, table->nr - 1);
	kfree_rcu(block, rcu);
}

static void remove_at(struct tfw_block_table *table, struct tfw_block __rcu **link)
{
	struct tfw_block *block = rcu_dereference_raw(*link);

	if (!block)
		return;
	rcu_assign_pointer(*link, rcu_dereference_raw(block->next));
	retire(table, block);
}

static int insert(struct tfw_block_table *table, struct tfw_block *block)
{
	struct tfw_block __rcu **link = link_of(table, block->key);
	struct tfw_block *old = rcu_dereference_raw(*link), *oldest;
	bool by_operator = block->reason == TFW_BLOCK_BY_OPERATOR;

	if (old && old->until > block->since && !by_operator)
		return -EEXIST;
	if (!old && table->nr == TFW_BLOCKS_MAX) {
		if (list_empty(&table->by_age))
			return -ENOSPC;
		oldest = list_first_entry(&table->by_age, struct tfw_block, age);
		remove_at(table, link_of(table, oldest->key));
		link = link_of(table, block->key);
	}

	INIT_LIST_HEAD(&block->age);
	if (!by_operator)
		list_add_tail(&block->age, &table->by_age);
	RCU_INIT_POINTER(block->next, old ? rcu_dereference_raw(old->next) : NULL);
	rcu_assign_pointer(*link, block);
	if (old)
		retire(table, old);
	WRITE_ONCE(table->nr, table->nr + 1);
	return 0;
}

int tfw_block_table_add(struct tfw_block_table *table,
			const struct tfw_block *block)
{
	gfp_t gfp = block->reason == TFW_BLOCK_BY_OPERATOR ? GFP_KERNEL :
		    GFP_NOWAIT | __GFP_NOWARN;
	struct tfw_block *copy = kmalloc(sizeof(*copy), gfp);
	int err;

	if (!copy)
		return -ENOMEM;
	*copy = *block;
	spin_lock(&table->lock);
	err = insert(table, copy);
	spin_unlock(&table->lock);
	if (err)
		kfree(copy);
	return err;
}

void tfw_block_table_del(struct tfw_block_table *table, u64 key)
{
	spin_lock(&table->lock);
	remove_at(table, link_of(table, key));
	spin_unlock(&table->lock);
}

static void expire_chain(struct tfw_block_table *table,
			 struct tfw_block __rcu **link, u64 now)
{
	struct tfw_block *block;

	spin_lock(&table->lock);
	while ((block = rcu_dereference_raw(*link))) {
		if (block->until <= now)
			remove_at(table, link);
		else
			link = &block->next;
	}
	spin_unlock(&table->lock);
}

void tfw_block_table_expire(struct tfw_block_table *table, u64 now)
{
	u32 i;

	for (i = 0; i < TFW_BLOCKS_MAX && READ_ONCE(table->nr); i++) {
		if (!rcu_dereference_raw(table->buckets[i]))
			continue;
		expire_chain(table, &table->buckets[i], now);
		cond_resched();
	}
}
