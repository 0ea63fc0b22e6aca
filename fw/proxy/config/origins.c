// SPDX-License-Identifier: GPL-2.0
#include "fw/proxy/config/origins.h"
#include "fw/str.h"

#define SERVERS_MAX	10000
#define GROUP_NAME_MAX	128
#define DEFAULT_CONNS_N	32

struct server_key {
	const struct tfw_group_conf *group;
	struct tfw_addr addr;
} __packed;

int tfw_cfg_start_origins(struct tfw_cfg_reader *r)
{
	r->blocks->objects[TFW_CFG_OBJECT_group_conf] = &r->top_group;
	r->top_group.forward_timeout = TFW_UNSET;
	r->top_group.connect_retries = TFW_UNSET;
	r->top_group.forward_retries = TFW_UNSET;
	r->config->upstream.window = 300 * 1000;
	r->config->upstream.nr_slices = 5;
	return 0;
}

static int fail_two_defaults(struct tfw_cfg_reader *r,
			     const struct tfw_place *place,
			     const struct tfw_place *other)
{
	return tfw_cfg_fail(r, place,
			    "top-level servers and \"srv_group default\" are the same group: use one or the other (see %s)",
			    tfw_cfg_where(r, other));
}

static int claim_server(struct tfw_cfg_reader *r,
			const struct tfw_cfg_token *value,
			const struct tfw_server_conf *server)
{
	struct server_key id = { tfw_cfg_this_group(r), server->addr };
	struct tfw_str key = tfw_str((const char *)&id, sizeof(id));
	struct tfw_place *place = tfw_dict_find(&r->servers, key);

	if (place)
		return tfw_cfg_fail(r, &value->place,
				    "duplicate server %s; the first is at %s",
				    tfw_cfg_quote(r, value->text),
				    tfw_cfg_where(r, place));
	if (r->servers.nr_items == SERVERS_MAX)
		return tfw_cfg_fail(r, &server->place, "more than %d servers",
				    SERVERS_MAX);
	place = tfw_region_dup(&r->scratch, &server->place, sizeof(*place));
	if (!place)
		return -ENOMEM;
	return tfw_dict_add(&r->servers, &r->scratch, key, place);
}

int tfw_cfg_server(struct tfw_cfg_reader *r, const struct tfw_cfg_entry *entry)
{
	struct tfw_server_conf server = { .place = entry->place, .conns_n = DEFAULT_CONNS_N };
	struct tfw_group_conf *group = tfw_cfg_this_group(r);
	int err;

	if (group == &r->top_group && r->config->default_group)
		return fail_two_defaults(r, &entry->place,
					 &r->config->default_group->place);
	err = tfw_cfg_addr(r, entry->values, &server.addr) ?:
	      tfw_cfg_attr_integer(r, entry, "conns_n", 1, U16_MAX, &server.conns_n) ?:
	      tfw_cfg_attr_integer(r, entry, "max_conns", 0, U16_MAX, &server.max_conns) ?:
	      tfw_cfg_attr_integer(r, entry, "weight", 1, 100, &server.weight) ?:
	      claim_server(r, entry->values, &server);
	if (err)
		return err;

	group->servers = tfw_region_extend(&r->config->memory, group->servers,
					   group->nr_servers, sizeof(server));
	if (!group->servers)
		return -ENOMEM;
	group->servers[group->nr_servers++] = server;
	return 0;
}

/* The new group is a copy of the top level's, as that stands now. */
static struct tfw_group_conf *add_group(struct tfw_cfg_reader *r,
					struct tfw_str name,
					const struct tfw_place *place)
{
	struct tfw_config *config = r->config;
	struct tfw_group_conf *group;

	group = tfw_region_dup(&config->memory, &r->top_group, sizeof(*group));
	if (!group)
		return NULL;
	group->place = *place;
	group->name = tfw_region_strdup(&config->memory, name);
	if (!group->name)
		return NULL;
	list_add_tail(&group->link, &config->groups);
	if (tfw_text_is(name, "default"))
		config->default_group = group;
	return group;
}

/* It must be fit for a log line and for a directory in /proc. */
static bool is_group_name(struct tfw_str name)
{
	u32 i;

	if (!name.len || name.len > GROUP_NAME_MAX || name.data[0] == '.')
		return false;
	for (i = 0; i < name.len; i++)
		if ((u8)name.data[i] < ' ' || strchr("/\x7f", name.data[i]))
			return false;
	return true;
}

static struct tfw_str key_of(char *lower, struct tfw_str name)
{
	tfw_put_lower(lower, name);
	return tfw_str(lower, name.len);
}

struct tfw_group_conf *tfw_cfg_find_group(const struct tfw_cfg_reader *r,
					  struct tfw_str name)
{
	char lower[GROUP_NAME_MAX];

	if (name.len > GROUP_NAME_MAX)
		return NULL;
	return tfw_dict_find(&r->groups, key_of(lower, name));
}

int tfw_cfg_group(struct tfw_cfg_reader *r, const struct tfw_cfg_entry *entry)
{
	const struct tfw_cfg_token *name = entry->values;
	struct tfw_group_conf *group;
	char lower[GROUP_NAME_MAX];
	struct tfw_str key;

	if (!is_group_name(name->text))
		return tfw_cfg_fail(r, &name->place,
				    "%s can't name a group: use 1 to %d bytes, with no '/', control character or leading '.'",
				    tfw_cfg_quote(r, name->text), GROUP_NAME_MAX);
	key = key_of(lower, name->text);
	group = tfw_dict_find(&r->groups, key);
	if (group)
		return tfw_cfg_fail(r, &name->place,
				    "duplicate group %s; the first is at %s",
				    tfw_cfg_quote(r, name->text),
				    tfw_cfg_where(r, &group->place));
	if (r->top_group.nr_servers && tfw_text_is(key, "default"))
		return fail_two_defaults(r, &entry->place,
					 &r->top_group.servers->place);

	group = add_group(r, name->text, &entry->place);
	if (!group)
		return -ENOMEM;
	group->servers = NULL;
	group->nr_servers = 0;
	group->check = NULL;
	r->block->objects[TFW_CFG_OBJECT_group_conf] = group;
	return tfw_dict_add(&r->groups, &r->scratch, key, group);
}

int tfw_cfg_close_group(struct tfw_cfg_reader *r)
{
	const struct tfw_group_conf *group = tfw_cfg_this_group(r);

	if (group->nr_servers)
		return 0;
	return tfw_cfg_fail(r, &group->place, "the group %s has no server",
			    tfw_cfg_quote(r, tfw_text(group->name)));
}

int tfw_cfg_finish_origins(struct tfw_cfg_reader *r)
{
	struct tfw_config *config = r->config;
	struct tfw_group_conf *first;

	if (r->top_group.nr_servers &&
	    !add_group(r, TFW_STR("default"), &r->top_group.servers->place))
		return -ENOMEM;
	if (config->default_group)
		return 0;
	if (list_empty(&config->groups))
		return tfw_cfg_fail(r, &r->block->place,
				    "no server to pass requests to: add a line such as \"server 127.0.0.1:8080;\"");

	first = list_first_entry(&config->groups, struct tfw_group_conf, link);
	if (r->groups.nr_items > 1 && !r->has_proxy_pass)
		return tfw_cfg_fail(r, &list_next_entry(first, link)->place,
				    "there are several groups and none is named \"default\", the one that gets the requests");
	/* Beside named vhosts, a lone group is theirs and not for any Host. */
	if (r->groups.nr_items == 1 && !r->nr_named_vhosts)
		config->default_group = first;
	return 0;
}
