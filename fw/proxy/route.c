// SPDX-License-Identifier: GPL-2.0
#include "fw/proxy/route.h"
#include "fw/proxy/witness.h"

#include "fw/str.h"

static __always_inline struct tfw_str host_of(struct tfw_str authority)
{
	u32 port = authority.len;

	while (port && tfw_is_digit(authority.data[port - 1]))
		port--;
	if (port && authority.data[port - 1] == ':')
		authority.len = port - 1;
	if (authority.len && authority.data[authority.len - 1] == '.')
		authority.len--;
	return authority;
}

struct tfw_str tfw_route_host(struct tfw_str authority)
{
	return host_of(authority);
}

static u64 mix(u64 hash, u64 word)
{
	hash = (hash ^ (word | 0x2020202020202020ULL)) * 0x9e3779b97f4a7c15ULL;
	return hash ^ hash >> 32;
}

/* Blind to case. It needs no secret, since only the operator adds names. */
static __always_inline u32 hash_host(struct tfw_str host)
{
	u64 hash = host.len, word = 0;
	u32 i;

	for (i = 0; i + 8 < host.len; i += 8)
		hash = mix(hash, get_unaligned_le64(host.data + i));
	if (host.len >= 8)
		word = get_unaligned_le64(host.data + host.len - 8);
	else
		for (i = 0; i < host.len; i++)
			word = word << 8 | (u8)host.data[i];
	return mix(hash, word);
}

void tfw_vhosts_add(struct tfw_vhosts *vhosts, const struct tfw_vhost *vhost)
{
	u32 i = hash_host(vhost->name);

	while (vhosts->slots[i & vhosts->mask])
		i++;
	vhosts->slots[i & vhosts->mask] = vhost;
}

static noinline const struct tfw_vhost *
find_vhost(const struct tfw_vhosts *vhosts, struct tfw_str authority)
{
	struct tfw_str host = host_of(authority);
	u32 i;

	if (vhosts->sole && tfw_str_ieq(host, vhosts->sole->name))
		return vhosts->sole;
	for (i = hash_host(host); ; i++) {
		const struct tfw_vhost *vhost = vhosts->slots[i & vhosts->mask];

		if (!vhost)
			return vhosts->fallback;
		if (tfw_str_ieq(host, vhost->name))
			return vhost;
	}
}

/* The position of the first pattern that matches, or a negative number. */
static int first_match(const struct tfw_index *index, struct tfw_facts *facts)
{
	struct tfw_search search = {};

	if (!index->nr_probes)
		return index->otherwise ? 0 : -ENOENT;
	tfw_index_search(index, facts, &search);
	return search.stop == TFW_NO_RULE ? -ENOENT : tfw_rule_position(search.stop);
}

static noinline bool is_once(const struct tfw_once_rules *once, struct tfw_facts *facts)
{
	const struct tfw_once_rule *rule;

	for (rule = once->rules; rule < once->rules + once->nr; rule++)
		if (rule->methods & BIT(facts->head->method) &&
		    first_match(&rule->index, facts) >= 0)
			return true;
	return false;
}

int tfw_route_within(struct tfw_route *route, const struct tfw_vhost *vhost,
		     struct tfw_facts *facts)
{
	int i = first_match(&vhost->index, facts);
	const struct tfw_location *location = i < 0 ? &vhost->rest : vhost->locations[i];
	const struct tfw_cache_rules *list = &location->cache_rules;

	i = first_match(&list->index, facts);
	if (i < 0 && location != &vhost->rest) {
		list = &vhost->rest.cache_rules;
		i = first_match(&list->index, facts);
	}
	route->once = unlikely(location->once.nr) && is_once(&location->once, facts);
	if (unlikely(facts->out_of_memory))
		return -ENOMEM;
	tfw_tell(location, location, i < 0 ? NULL : &list->rules[i]);
	route->location = location;
	route->disguised = facts->target.disguised;
	route->by_query = facts->joined.data || facts->split.data || facts->decoded;
	/* A target that nothing has read, here or in a chain, deceives nothing. */
	route->cacheable = i >= 0 && list->rules[i].fulfill && !facts->target.ambiguous &&
			   (!route->once || facts->head->method == TFW_METHOD_POST);
	return 0;
}

static noinline int route_by_target(struct tfw_route *route,
				    const struct tfw_vhost *vhost,
				    const struct tfw_msg *request,
				    struct tfw_arena *arena)
{
	struct tfw_facts facts = { .head = request, .arena = arena };

	return tfw_route_within(route, vhost, &facts);
}

int tfw_route(struct tfw_route *route, const struct tfw_config *config,
	      const struct tfw_msg *request, struct tfw_arena *arena)
{
	const struct tfw_vhost *vhost = config->vhosts.fallback;
	const struct tfw_cache_rules *list;

	if (config->vhosts.slots)
		vhost = find_vhost(&config->vhosts, request->authority);
	if (unlikely(!vhost))
		return -ENOENT;
	route->mark = 0;
	route->ttl = config->cache.ttl;
	list = &vhost->rest.cache_rules;
	if (vhost->nr_locations || list->index.nr_probes || vhost->rest.once.nr)
		return route_by_target(route, vhost, request, arena);

	/* Every target fares alike. */
	tfw_tell(location, &vhost->rest, list->nr ? list->rules : NULL);
	route->location = &vhost->rest;
	route->disguised = false;
	route->by_query = false;
	route->once = false;
	route->cacheable = list->nr && list->rules->fulfill;
	return 0;
}
