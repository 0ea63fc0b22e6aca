// SPDX-License-Identifier: GPL-2.0
#include "lib/dict.h"

struct tfw_dict_item {
	struct tfw_dict_item *next;
	void *value;
	u32 len;
	char key[];
};

static struct tfw_dict_item **bucket(const struct tfw_dict *dict,
				     struct tfw_str key)
{
	u64 hash = 0;
	u32 i;

	for (i = 0; i < key.len; i++) {
		hash = (hash + (u8)key.data[i] + 1) * 0x9e3779b97f4a7c15ULL;
		hash ^= hash >> 32;
	}
	return &dict->buckets[hash & (dict->nr_buckets - 1)];
}

static void insert(struct tfw_dict *dict, struct tfw_dict_item *item)
{
	struct tfw_dict_item **head = bucket(dict, tfw_str(item->key, item->len));

	item->next = *head;
	*head = item;
	dict->nr_items++;
}

static int grow(struct tfw_dict *dict, struct tfw_region *region)
{
	struct tfw_dict new = { .nr_buckets = dict->nr_buckets * 2 ?: 8 };
	struct tfw_dict_item *item, *next;
	u32 i;

	new.buckets = tfw_region_zalloc(region,
					new.nr_buckets * sizeof(*new.buckets));
	if (!new.buckets)
		return -ENOMEM;
	for (i = 0; i < dict->nr_buckets; i++) {
		for (item = dict->buckets[i]; item; item = next) {
			next = item->next;
			insert(&new, item);
		}
		cond_resched();
	}
	*dict = new;
	return 0;
}

void *tfw_dict_find(const struct tfw_dict *dict, struct tfw_str key)
{
	const struct tfw_dict_item *item;

	if (!dict->nr_items)
		return NULL;
	for (item = *bucket(dict, key); item; item = item->next)
		if (tfw_str_eq(tfw_str(item->key, item->len), key))
			return item->value;
	return NULL;
}

int tfw_dict_add(struct tfw_dict *dict, struct tfw_region *region,
		 struct tfw_str key, void *value)
{
	struct tfw_dict_item *item;

	if (dict->nr_items == dict->nr_buckets && grow(dict, region))
		return -ENOMEM;
	item = tfw_region_zalloc(region, sizeof(*item) + key.len);
	if (!item)
		return -ENOMEM;
	item->value = value;
	item->len = key.len;
	memcpy(item->key, key.data, key.len);
	insert(dict, item);
	return 0;
}
