// SPDX-License-Identifier: GPL-2.0
#include "fw/proxy/route.h"

#include "fw/path.h"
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

static bool part_matches(struct tfw_str part, enum tfw_match match,
			 struct tfw_str lower)
{
	if (match == TFW_MATCH_EQ ? part.len != lower.len : part.len < lower.len)
		return false;
	if (match == TFW_MATCH_SUFFIX)
		part.data += part.len - lower.len;
	return tfw_mem_ieq(part.data, lower.data, lower.len);
}

/* A pattern's '?' stands for the target's first, so no query poses as a path. */
static bool matches(const struct tfw_pattern *pattern,
		    const struct tfw_target *target)
{
	enum tfw_match match = pattern->match;
	bool prefix = match == TFW_MATCH_PREFIX;

	if (match == TFW_MATCH_ANY)
		return true;
	if (!pattern->query.len)
		return part_matches(target->path, match, pattern->path);
	return part_matches(target->path, prefix ? TFW_MATCH_EQ : match,
			    pattern->path) &&
	       part_matches(target->query, prefix ? match : TFW_MATCH_EQ,
			    pattern->query);
}

static const struct tfw_location *find_location(const struct tfw_vhost *vhost,
						const struct tfw_target *target)
{
	u32 i;

	for (i = 0; i < vhost->nr_locations; i++)
		if (matches(&vhost->locations[i]->pattern, target))
			return vhost->locations[i];
	return &vhost->rest;
}

static const struct tfw_cache_rule *find_rule(const struct tfw_location *location,
					      const struct tfw_target *target)
{
	const struct tfw_cache_rules *list = &location->cache_rules;
	u32 i;

	for (i = 0; i < list->nr; i++)
		if (matches(&list->rules[i].pattern, target))
			return &list->rules[i];
	return NULL;
}

static noinline int route_by_target(struct tfw_route *route,
				    const struct tfw_vhost *vhost,
				    struct tfw_str sent, struct tfw_arena *arena)
{
	const struct tfw_cache_rule *rule;
	struct tfw_target target;

	if (tfw_target_normalise(&target, sent, arena))
		return -ENOMEM;
	route->location = find_location(vhost, &target);
	rule = find_rule(route->location, &target);
	if (!rule && route->location != &vhost->rest)
		rule = find_rule(&vhost->rest, &target);
	route->cacheable = rule && rule->fulfill && !target.ambiguous;
	return 0;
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

	list = &vhost->rest.cache_rules;
	if (vhost->nr_locations ||
	    (list->nr && list->rules->pattern.match != TFW_MATCH_ANY))
		return route_by_target(route, vhost, request->target, arena);

	/* Every target fares alike, so there is no pattern to deceive. */
	route->location = &vhost->rest;
	route->cacheable = list->nr && list->rules->fulfill;
	return 0;
}
