// SPDX-License-Identifier: GPL-2.0
/*
 * The input is up to four files, parted by form feeds. They are served from
 * memory in place of tools/shim/file.c, so no !include reaches the host's.
 */
#include "fw/proxy/config/file.h"
#include "fw/proxy/rules.h"
#include "lib/text.h"

#define NR_FILES	4
#define REQUIRE(cond)	((cond) ? (void)0 : abort())

/* The files, then the directories. Paths resolve by their last name alone. */
static const struct {
	const char *name, *parent;
} nodes[] = {
	{ "main.conf", "." }, { "a.conf", "." }, { "b.conf", "d" },
	{ "c.conf", "e" }, { ".", "" }, { "d", "." }, { "e", "d" },
};

static struct tfw_str contents[NR_FILES];

static int find(const char *path)
{
	size_t end = strlen(path), start;
	int i;

	while (end && path[end - 1] == '/')
		end--;
	for (start = end; start && path[start - 1] != '/'; start--)
		;
	for (i = 0; i < ARRAY_SIZE(nodes); i++)
		if (tfw_str_eq(tfw_str(path + start, end - start),
			       tfw_text(nodes[i].name)))
			return i;
	return -ENOENT;
}

int tfw_file_stat(const char *path, struct tfw_file_info *info)
{
	int i = find(path);

	if (i < 0)
		return i;
	*info = (struct tfw_file_info){
		.kind = i < NR_FILES ? TFW_FILE_REGULAR : TFW_FILE_DIRECTORY,
		.inode = i,
		.size = i < NR_FILES ? contents[i].len : 0,
	};
	return 0;
}

int tfw_file_read(const char *path, char *data, u32 *size)
{
	memcpy(data, contents[find(path)].data, *size);
	return 0;
}

int tfw_file_list(const char *path,
		  int (*visit)(void *context, struct tfw_str name),
		  void *context)
{
	int i, err = 0;

	for (i = 0; i < ARRAY_SIZE(nodes) && !err; i++)
		if (!strcmp(nodes[i].parent, nodes[find(path)].name))
			err = visit(context, tfw_text(nodes[i].name));
	return err;
}

/* A client's request, with room enough that nothing is allocated. */
static struct tfw_stream *request_for(struct tfw_str host)
{
	static struct tfw_stream_space space;
	static struct tfw_stream client;
	static u64 room[SZ_256K];

	tfw_stream_init(&client, NULL, &space);
	tfw_arena_init(&client.arena, room, sizeof(room));
	client.peer = (struct tfw_peer){ tfw_addr_any_v4(1), tfw_addr_any_v4(80), .mark = 1 };
	client.head.method_name = TFW_STR("GET");
	client.head.authority = host;
	client.head.target = TFW_STR("//a?b=%63");
	tfw_msg_add(&client.head, NULL, TFW_FIELD_COOKIE, TFW_STR("Cookie"), TFW_STR("a=b; c"));
	return &client;
}

static void check_vhost(const struct tfw_config *config,
			const struct tfw_vhost *vhost)
{
	struct tfw_stream *client = request_for(vhost->name);
	const struct tfw_location *chosen = tfw_locate(config, &client->head, client);
	struct tfw_route route;
	u32 i;

	REQUIRE(vhost->rest.group);
	for (i = 0; i < vhost->nr_locations; i++)
		REQUIRE(vhost->locations[i]->group);
	REQUIRE(!tfw_route(&route, config, &client->head, &client->arena));
	REQUIRE(config->rules ? !chosen || chosen->group : chosen == route.location);
	REQUIRE(route.location->vhost == vhost);
	REQUIRE(config->cache.used || !route.cacheable);
}

static void check_config(const struct tfw_config *config)
{
	const struct tfw_group_conf *group;
	char text[TFW_ADDR_TEXT_MAX];
	struct tfw_addr addr;
	u32 i, len;

	REQUIRE(config->vhosts.fallback || config->vhosts.slots);
	if (config->vhosts.fallback)
		check_vhost(config, config->vhosts.fallback);
	for (i = 0; config->vhosts.slots && i <= config->vhosts.mask; i++)
		if (config->vhosts.slots[i])
			check_vhost(config, config->vhosts.slots[i]);
	REQUIRE(!list_empty(&config->listens));
	REQUIRE(config->request_buffer <= SZ_1G);
	list_for_each_entry(group, &config->groups, link) {
		REQUIRE(group->nr_servers && group->read_timeout <= INT_MAX);
		for (i = 0; i < group->nr_servers; i++) {
			len = tfw_addr_format(&group->servers[i].addr, text);
			REQUIRE(!tfw_addr_parse(&addr, tfw_str(text, len), 0));
			REQUIRE(tfw_addr_eq(&addr, &group->servers[i].addr));
		}
	}
}

static void check_error(const struct tfw_config_error *error)
{
	const char *p;

	REQUIRE(error->place.line && error->place.column);
	REQUIRE(find(error->place.file) >= 0);
	for (p = error->text; *p; p++)
		REQUIRE(*p >= ' ' && *p <= '~');
	REQUIRE(p > error->text && p < error->text + sizeof(error->text) - 1);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	const char *p = (const char *)data, *end = p + size;
	struct tfw_config_error error = {};
	struct tfw_config *config;
	int i;

	for (i = 0; i < NR_FILES; i++) {
		const char *cut = memchr(p, '\f', end - p) ?: end;

		contents[i] = tfw_str(p, cut - p);
		p = cut + (cut < end);
	}
	if (tfw_config_read("main.conf", &config, &error))
		check_error(&error);
	else
		check_config(config);
	tfw_config_free(config);
	REQUIRE(!shim_live_allocations);
	return 0;
}
