// SPDX-License-Identifier: GPL-2.0
/*
 * The input is a host and a target, as in "example.org/a?b". The normaliser and
 * the router must agree with plain models of them.
 */
#include <sys/mman.h>
#include <unistd.h>

#include "fw/proxy/route.h"
#include "tests/unit/path_model.h"

#define REQUIRE(cond)	((cond) ? (void)0 : abort())

static const char conf[] =
	"srv_group site { server 192.0.2.1; }\n"
	"srv_group admin { server 192.0.2.2; }\n"
	"vhost a { proxy_pass site; cache_fulfill * *; }\n"
	"vhost www.example.org {\n"
	"    proxy_pass site;\n"
	"    location prefix /admin { proxy_pass admin; cache_bypass * *; }\n"
	"    cache_bypass prefix /a.css?fresh;\n"
	"    cache_fulfill suffix .css;\n"
	"    cache_fulfill eq /;\n"
	"}\n";
static struct tfw_config *config;

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	int fd = memfd_create("conf", 0);
	struct tfw_config_error error;
	char path[32];

	REQUIRE(write(fd, conf, strlen(conf)) == strlen(conf));
	sprintf(path, "/proc/self/fd/%d", fd);
	REQUIRE(!tfw_config_read(path, &config, &error));
	return close(fd);
}

static bool names(const char *authority, const char *name)
{
	if (strncasecmp(authority, name, strlen(name)))
		return false;
	authority += strlen(name);
	authority += *authority == '.';
	return !*authority ||
	       (*authority++ == ':' && !authority[strspn(authority, "0123456789")]);
}

static void check_site(const struct tfw_route *route, const char *target)
{
	bool admin, fulfilled;
	struct model m;
	size_t len;

	model_normalise(&m, target);
	len = strlen(m.path);
	admin = !strncasecmp(m.path, "/admin", 6);
	fulfilled = len == 1 || (len > 4 && !strcasecmp(m.path + len - 4, ".css"));
	if (admin || m.has_dots || m.has_fragment ||
	    (!strcasecmp(m.path, "/a.css") && !strncasecmp(m.query, "?fresh", 6)))
		fulfilled = false;

	REQUIRE(!strcmp(route->location->group->name, admin ? "admin" : "site"));
	REQUIRE(route->cacheable == fulfilled ||
		(fulfilled && strpbrk(target, "%;\\")));
}

static struct tfw_str exact_copy(const char *text)
{
	return tfw_str(memcpy(malloc(strlen(text)), text, strlen(text)), strlen(text));
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	char host[MODEL_MAX] = "", target[MODEL_MAX + 1];
	static u64 space[MODEL_MAX / 8];
	struct tfw_msg request = {};
	struct tfw_route route;
	struct tfw_arena arena;
	char *slash;
	int err;

	memcpy(host, data, min(size, sizeof(host) - 1));
	slash = strchrnul(host, '/');
	snprintf(target, sizeof(target), "%s", *slash ? slash : "/");
	*slash = '\0';
	REQUIRE(!model_check(target));

	request.authority = exact_copy(host);
	request.target = exact_copy(target);
	tfw_arena_init(&arena, space, sizeof(space));
	err = tfw_route(&route, config, &request, &arena);
	if (names(host, "www.example.org")) {
		REQUIRE(!err);
		check_site(&route, target);
	} else {
		REQUIRE(names(host, "a") ? !err && route.cacheable : err == -ENOENT);
	}
	free((void *)request.authority.data);
	free((void *)request.target.data);
	return 0;
}
