/* SPDX-License-Identifier: GPL-2.0 */
/*
 * For the tests of the configuration reader: files in a temporary directory,
 * which becomes the current one, and checks on what is read from them.
 */
#ifndef TFW_TEST_CONFIG_H
#define TFW_TEST_CONFIG_H

#include <ftw.h>
#include <sys/stat.h>
#include <unistd.h>

#include "fw/proxy/config/value.h"
#include "tests/unit/unit.h"

#define SERVER	"server 192.0.2.1;\n"

static char directory[32] = "/tmp/tfw-config-XXXXXX";
static struct tfw_config *config;
static struct tfw_config_error error;

static inline int remove_one(const char *path, const struct stat *st, int type,
			     struct FTW *walk)
{
	return remove(path);
}

static inline void clean_up(void)
{
	tfw_config_free(config);
	nftw(directory, remove_one, 16, FTW_DEPTH | FTW_PHYS);
}

static inline void enter_directory(void)
{
	static bool entered;

	if (entered)
		return;
	CHECK(mkdtemp(directory) && !chdir(directory) && !atexit(clean_up));
	entered = true;
}

/* Opens a new file for writing, and makes the directories above it. */
static inline FILE *create(const char *path)
{
	const char *slash;
	FILE *file;

	enter_directory();
	for (slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/')) {
		char *parent = strndup(path, slash - path);

		mkdir(parent, 0700);
		free(parent);
	}
	unlink(path);
	file = fopen(path, "w");
	CHECK_MSG(file, "cannot write %s", path);
	return file;
}

static inline void put_bytes(const char *path, const char *data, size_t len)
{
	FILE *file = create(path);

	CHECK(fwrite(data, 1, len, file) == len && !fclose(file));
}

static inline void put(const char *path, const char *text)
{
	put_bytes(path, text, strlen(text));
}

/* Reads into @config or @error, and checks what must hold for any file. */
static inline int load(const char *path)
{
	const char *p;
	int err;

	tfw_config_free(config);
	config = NULL;
	CHECK_EQ(shim_live_allocations, 0);
	memset(&error, 0xff, sizeof(error));
	err = tfw_config_read(path, &config, &error);
	if (!err) {
		CHECK(config->vhosts.fallback || config->vhosts.slots);
		CHECK(!config->default_group || config->default_group->nr_servers);
		CHECK(!list_empty(&config->listens));
		return 0;
	}
	CHECK(!config && error.place.file == error.file);
	CHECK_EQ(shim_live_allocations, 0);
	CHECK(strnlen(error.text, sizeof(error.text)) < sizeof(error.text) - 1);
	for (p = error.text; *p; p++)
		CHECK_MSG(*p >= ' ' && *p <= '~', "unescaped: %s", error.text);
	return err;
}

static inline void accept_file(const char *path)
{
	CHECK_MSG(!load(path), "refused: %s", error.text);
}

static inline void accept_text(const char *text)
{
	put("t.conf", text);
	CHECK_MSG(!load("t.conf"), "%s refused: %s", text, error.text);
}

/* The error must begin with @start. */
static inline void refuse_file(const char *path, const char *start)
{
	CHECK_MSG(load(path), "accepted, but expected: %s", start);
	CHECK_MSG(!strncmp(error.text, start, strlen(start)),
		  "\n#   got: %s\n#   not: %s", error.text, start);
}

/* The same, where @start begins with the line number. */
static inline void refuse_text(const char *text, const char *start)
{
	char full[sizeof(error.text)];

	put("t.conf", text);
	snprintf(full, sizeof(full), "t.conf:%s", start);
	refuse_file("t.conf", full);
}

/* The ports of the servers that get the requests, in order: "80 81". */
static inline void check_ports(const char *expected)
{
	const struct tfw_group_conf *group = config->default_group;
	char ports[256];
	u32 i, len = 0;

	for (i = 0; i < group->nr_servers && len < sizeof(ports); i++)
		len += snprintf(ports + len, sizeof(ports) - len, " %u",
				group->servers[i].addr.port);
	CHECK_MSG(!strcmp(ports + 1, expected), "ports%s, not %s", ports,
		  expected);
}

#endif /* TFW_TEST_CONFIG_H */
