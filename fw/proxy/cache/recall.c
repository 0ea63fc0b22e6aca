// SPDX-License-Identifier: GPL-2.0
#include "fw/proxy/cache/internal.h"
#include "fw/proxy/cache/recall.h"

struct by_url {
	struct tfw_store *store;
	struct tfw_msg request;
	long count;
	/* Any key fits, so its arena never asks a core for more. */
	u64 room[TFW_KEY_MAX / sizeof(u64)];
};

struct by_search {
	struct tfw_wide_purge purge;
	const struct tfw_recall *what;
	long *count;
};

static void recall_at(struct by_url *url, const struct tfw_location *location)
{
	const struct tfw_entry *entry;
	struct tfw_arena arena;
	struct tfw_key key;

	cond_resched();
	tfw_arena_init(&arena, url->room, sizeof(url->room));
	if (tfw_key_text(&key.text, &arena, location->vhost->name, &url->request,
			 &location->cache.ignored_params))
		return;
	tfw_store_hash(url->store, &key);
	rcu_read_lock();
	tfw_for_each_in_bucket(entry, url->store, key.hash)
		url->count += entry->kind == TFW_ENTRY_OBJECT && tfw_entry_has_url(entry, &key);
	rcu_read_unlock();
	tfw_store_purge(url->store, &key, false);
}

static void recall_in(struct by_url *url, const struct tfw_vhost *vhost)
{
	u32 i;

	if (!vhost)
		return;
	recall_at(url, &vhost->rest);
	for (i = 0; i < vhost->nr_locations; i++)
		recall_at(url, vhost->locations[i]);
}

/* Rules may send a URL anywhere, so this tries the key that each location would give it. */
static long recall_url(const struct tfw_generation *gen, const struct tfw_recall *what)
{
	const struct tfw_vhosts *vhosts = &gen->config->vhosts;
	struct by_url *url = kvzalloc(sizeof(*url), GFP_KERNEL);
	long count;
	u32 i;

	if (!url)
		return -ENOMEM;
	url->store = gen->store;
	url->request.authority = what->host;
	url->request.target = what->text;
	recall_in(url, vhosts->fallback);
	for (i = 0; vhosts->slots && i <= vhosts->mask; i++)
		recall_in(url, vhosts->slots[i]);
	count = url->count;
	kvfree(url);
	return count;
}

static bool has_prefix(struct tfw_str key, const struct tfw_recall *what)
{
	u32 host = strlen(key.data) + 1, target = host + what->host.len + 1;

	return key.len >= target + what->text.len && !key.data[target - 1] &&
	       !strncasecmp(key.data + host, what->host.data, what->host.len) &&
	       tfw_str_eq(tfw_str(key.data + target, what->text.len), what->text);
}

static bool matches(const struct tfw_wide_purge *purge, const struct tfw_entry *entry)
{
	const struct by_search *search = container_of(purge, struct by_search, purge);
	const struct tfw_recall *what = search->what;

	if (what->scope == TFW_RECALL_PREFIX && !has_prefix(entry->key.text, what))
		return false;
	if (what->scope == TFW_RECALL_TAG && !tfw_has_any_tag(entry->tags, what->text))
		return false;
	*search->count += entry->kind == TFW_ENTRY_OBJECT;
	return true;
}

long tfw_recall(const struct tfw_generation *gen, const struct tfw_recall *what)
{
	long count = 0;
	struct by_search search = { .purge.matches = matches, .what = what, .count = &count };

	if (!gen->store)
		return 0;
	if (what->scope == TFW_RECALL_URL)
		return recall_url(gen, what);
	while (!tfw_store_purge_wide(gen->store, &search.purge))
		cond_resched();
	return count;
}
