// SPDX-License-Identifier: GPL-2.0
#include "fw/proxy/config/limits.h"
#include "fw/proxy/config/origins.h"
#include "fw/proxy/config/rules.h"
#include "fw/proxy/config/sticky.h"

#define VHOSTS_MAX	100000
#define VHOST_NAME_MAX	255

struct location_key {
	const struct tfw_vhost *vhost;
	u8 match;
	char text[];
} __packed;

static struct tfw_cfg_level *top_level(const struct tfw_cfg_reader *r)
{
	return r->blocks->objects[TFW_CFG_OBJECT_cfg_level];
}

static bool is_vhost(const struct tfw_cfg_level *level)
{
	return level->location == &level->vhost->rest;
}

static bool is_default(const struct tfw_vhost *vhost)
{
	return tfw_str_eq(vhost->name, TFW_STR("default"));
}

/* Makes the block that has just opened a level. */
static int open_level(struct tfw_cfg_reader *r, struct tfw_vhost *vhost,
		      struct tfw_location *location)
{
	struct tfw_cfg_level *level;

	level = tfw_region_zalloc(&r->scratch, sizeof(*level));
	if (!level)
		return -ENOMEM;
	level->outer = tfw_cfg_level(r);
	level->place = r->block->place;
	level->vhost = vhost;
	level->location = location;
	location->vhost = vhost;
	list_add_tail(&level->link, &r->levels);
	r->block->objects[TFW_CFG_OBJECT_cfg_level] = level;
	return tfw_cfg_open_limits(r) ?: tfw_cfg_open_sticky(r);
}

static int open_vhost(struct tfw_cfg_reader *r, struct tfw_str name)
{
	struct tfw_vhost *vhost;

	vhost = tfw_region_zalloc(&r->config->memory, sizeof(*vhost));
	if (!vhost)
		return -ENOMEM;
	vhost->name = name;
	return open_level(r, vhost, &vhost->rest);
}

int tfw_cfg_start_vhosts(struct tfw_cfg_reader *r)
{
	INIT_LIST_HEAD(&r->levels);
	return open_vhost(r, TFW_STR("default"));
}

/* Host must be able to name it, and it must be fit for a log line. */
static bool is_vhost_name(struct tfw_str name)
{
	u32 i;

	if (!name.len || name.len > VHOST_NAME_MAX)
		return false;
	for (i = 0; i < name.len; i++)
		if ((u8)name.data[i] <= ' ' || strchr("*/\x7f", name.data[i]))
			return false;
	return tfw_route_host(name).len == name.len;
}

int tfw_cfg_vhost(struct tfw_cfg_reader *r, const struct tfw_cfg_entry *entry)
{
	const struct tfw_cfg_token *value = entry->values;
	const struct tfw_cfg_level *first;
	struct tfw_str name;

	if (!is_vhost_name(value->text))
		return tfw_cfg_fail(r, &value->place,
				    "%s can't name a vhost: use a host of 1 to %d bytes, with no port, wildcard or final '.'",
				    tfw_cfg_quote(r, value->text), VHOST_NAME_MAX);
	if (r->vhosts.nr_items == VHOSTS_MAX)
		return tfw_cfg_fail(r, &entry->place, "more than %d vhosts",
				    VHOSTS_MAX);
	if (tfw_cfg_keep_lower(r, value->text, &name))
		return -ENOMEM;
	first = tfw_dict_find(&r->vhosts, name);
	if (first)
		return tfw_cfg_fail(r, &value->place,
				    "duplicate vhost %s; the first is at %s",
				    tfw_cfg_quote(r, value->text),
				    tfw_cfg_where(r, &first->place));
	if (!tfw_str_eq(name, TFW_STR("default")))
		r->nr_named_vhosts++;
	return open_vhost(r, name) ?:
	       tfw_dict_add(&r->vhosts, &r->scratch, name, tfw_cfg_level(r));
}

int tfw_cfg_close_vhost(struct tfw_cfg_reader *r)
{
	const struct tfw_cfg_level *level = tfw_cfg_level(r);

	if (level->passes || is_default(level->vhost))
		return 0;
	return tfw_cfg_fail(r, &level->place, "the vhost %s has no proxy_pass",
			    tfw_cfg_quote(r, level->vhost->name));
}

static int claim_location(struct tfw_cfg_reader *r,
			  const struct tfw_cfg_token *value)
{
	struct tfw_cfg_level *level = tfw_cfg_level(r), *first;
	const struct tfw_pattern *pattern = &level->location->pattern;
	u32 len = pattern->path.len + pattern->query.len;
	struct location_key *id;
	struct tfw_str key;

	id = tfw_region_zalloc(&r->scratch, sizeof(*id) + len);
	if (!id)
		return -ENOMEM;
	id->vhost = level->vhost;
	id->match = pattern->match;
	memcpy(id->text, pattern->path.data, pattern->path.len);
	memcpy(id->text + pattern->path.len, pattern->query.data,
	       pattern->query.len);
	key = tfw_str((const char *)id, sizeof(*id) + len);

	first = tfw_dict_find(&r->locations, key);
	if (first)
		return tfw_cfg_fail(r, &value->place,
				    "duplicate location %s; the first is at %s",
				    tfw_cfg_quote(r, value->text),
				    tfw_cfg_where(r, &first->place));
	return tfw_dict_add(&r->locations, &r->scratch, key, level);
}

int tfw_cfg_location(struct tfw_cfg_reader *r, const struct tfw_cfg_entry *entry)
{
	struct tfw_vhost *vhost = tfw_cfg_level(r)->vhost;
	struct tfw_region *memory = &r->config->memory;
	const struct tfw_cfg_token *op = entry->values;
	struct tfw_location *location;

	location = tfw_region_zalloc(memory, sizeof(*location));
	if (!location)
		return -ENOMEM;
	vhost->locations = tfw_region_extend(memory, vhost->locations,
					     vhost->nr_locations,
					     sizeof(*vhost->locations));
	if (!vhost->locations)
		return -ENOMEM;
	vhost->locations[vhost->nr_locations++] = location;
	if (tfw_cfg_level(r) == top_level(r) && vhost->nr_locations == 1)
		top_level(r)->place = entry->place;

	return tfw_cfg_pattern(r, op, op + 1, &location->pattern) ?:
	       open_level(r, vhost, location) ?:
	       claim_location(r, op + 1);
}

/* r->top_group stands in for the group that the top-level servers will be. */
static int find_group(struct tfw_cfg_reader *r, const struct tfw_cfg_token *name,
		      const struct tfw_group_conf **group)
{
	*group = tfw_cfg_find_group(r, name->text);
	if (!*group && r->top_group.nr_servers && tfw_text_is(name->text, "default"))
		*group = &r->top_group;
	if (*group)
		return 0;
	return tfw_cfg_fail(r, &name->place,
			    "no group named %s is defined above this line",
			    tfw_cfg_quote(r, name->text));
}

int tfw_cfg_proxy_pass(struct tfw_cfg_reader *r,
		       const struct tfw_cfg_entry *entry)
{
	const struct tfw_cfg_token *backup = tfw_cfg_attr(entry, "backup");
	struct tfw_cfg_level *level = tfw_cfg_level(r);
	struct tfw_location *location = level->location;
	int err;

	level->passes = true;
	r->has_proxy_pass = true;
	err = find_group(r, entry->values, &location->group);
	if (err || !backup)
		return err;
	err = find_group(r, backup, &location->backup);
	if (!err && location->backup == location->group)
		return tfw_cfg_fail(r, &backup->place,
				    "a group can't be its own backup");
	return err;
}

static void inherit_group(struct tfw_cfg_reader *r, struct tfw_cfg_level *level)
{
	struct tfw_location *location = level->location;

	if (!level->passes && !is_vhost(level)) {
		location->group = level->outer->location->group;
		location->backup = level->outer->location->backup;
	}
	if (!location->group || location->group == &r->top_group)
		location->group = r->config->default_group;
	if (location->backup == &r->top_group)
		location->backup = r->config->default_group;
}

/* The top level is the vhost "default", unless that is written out. */
static int choose_fallback(struct tfw_cfg_reader *r)
{
	const struct tfw_cfg_level *top = top_level(r), *level;

	level = tfw_dict_find(&r->vhosts, TFW_STR("default"));
	if (level && (top->passes || top->vhost->nr_locations))
		return tfw_cfg_fail(r, &level->place,
				    "a top-level location or proxy_pass makes the vhost \"default\" too: use one or the other");
	level = level ?: top;
	if (level->location->group)
		r->config->vhosts.fallback = level->vhost;
	else if (level != top || top->vhost->nr_locations)
		return tfw_cfg_fail(r, &level->place,
				    "the vhost \"default\" needs a proxy_pass, or a group named \"default\"");
	return 0;
}

static int index_vhosts(struct tfw_cfg_reader *r)
{
	struct tfw_vhosts *vhosts = &r->config->vhosts;
	const struct tfw_cfg_level *level;
	u32 nr_slots = 4;

	if (!r->nr_named_vhosts)
		return 0;
	while (nr_slots < 4 * r->nr_named_vhosts)
		nr_slots *= 2;
	vhosts->mask = nr_slots - 1;
	vhosts->slots = tfw_region_zalloc(&r->config->memory,
					  nr_slots * sizeof(*vhosts->slots));
	if (!vhosts->slots)
		return -ENOMEM;
	list_for_each_entry(level, &r->levels, link) {
		cond_resched();
		if (!is_vhost(level) || is_default(level->vhost))
			continue;
		tfw_vhosts_add(vhosts, level->vhost);
		if (r->nr_named_vhosts == 1)
			vhosts->sole = level->vhost;
	}
	return 0;
}

int tfw_cfg_finish_vhosts(struct tfw_cfg_reader *r)
{
	struct tfw_cfg_level *level;

	list_for_each_entry(level, &r->levels, link) {
		int err = is_vhost(level) ? tfw_cfg_index_locations(r, level->vhost) : 0;

		if (err)
			return err;
		inherit_group(r, level);
		cond_resched();
	}
	return choose_fallback(r) ?: index_vhosts(r);
}
