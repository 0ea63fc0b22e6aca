// SPDX-License-Identifier: GPL-2.0
/*
 * The input is a host and a target, as in "example.org/a?b". The normaliser and
 * the router must agree with plain models of them, and a redirect must keep its
 * site.
 */
#include <sys/mman.h>
#include <unistd.h>

#include "fw/proxy/rules.h"
#include "fw/proxy/rules/redirect.h"
#include "lib/text.h"
#include "tests/unit/path_model.h"
#include "tools/shim/core.h"

#define REQUIRE(cond)	((cond) ? (void)0 : abort())
/* Few words, so that most inputs make an arena grow. */
#define ROOM		4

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
	"}\n"
	"http_chain {\n"
	"    query q == *x* -> cache_disable;\n"
	"    cookie *c ~ /x+y/ -> mark = 1;\n"
	"    host == *:81 -> cache_ttl = 1;\n"
	"    uri == *a?b* -> mark = 2;\n"
	"    uri == *abab* -> a;\n"
	"    host == www.example.org -> www.example.org;\n"
	"}\n";
static struct tfw_config *config;

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	int fd = memfd_create("conf", 0);
	struct tfw_config_error error;
	char path[32];

	shim_core_start();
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

static void check_chain(const struct tfw_msg *request, const char *host,
			const char *target)
{
	const struct tfw_location *location;
	struct tfw_stream_space space;
	struct tfw_stream client;
	const char *vhost;
	u64 room[ROOM];
	struct model m;

	tfw_stream_init(&client, NULL, &space);
	tfw_arena_init(&client.arena, room, sizeof(room));
	client.head.authority = request->authority;
	client.head.target = request->target;
	tfw_msg_add(&client.head, NULL, TFW_FIELD_COOKIE, TFW_STR("Cookie"), request->target);
	location = tfw_locate(config, &client.head, &client);

	model_normalise(&m, target);
	vhost = strcasestr(m.path, "abab") ? "a" :
		names(host, "www.example.org") ? "www.example.org" : NULL;
	REQUIRE(vhost ? tfw_text_is(location->vhost->name, vhost) : !location);
	tfw_arena_drop(&client.arena);
}

/* What follows @site in the Location must be a path, with nothing to break it. */
static void check_redirect(const struct tfw_msg *request, const char *url,
			   const char *site)
{
	struct tfw_str location;
	struct tfw_arena arena;
	u32 i = strlen(site);
	u64 room[ROOM];

	tfw_arena_init(&arena, room, sizeof(room));
	REQUIRE(!tfw_redirect_expand(&location, tfw_text(url), request, &arena));
	REQUIRE(location.len > i && !memcmp(location.data, site, i));
	REQUIRE(location.data[i] == '/');
	REQUIRE(location.len == i + 1 || location.data[i + 1] != '/');
	for (; i < location.len; i++)
		REQUIRE(isgraph(location.data[i]) && location.data[i] != '\\');
	tfw_arena_drop(&arena);
}

static struct tfw_str exact_copy(const char *text)
{
	return tfw_str(memcpy(malloc(strlen(text)), text, strlen(text)), strlen(text));
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	char host[MODEL_MAX] = "", target[MODEL_MAX + 1];
	struct tfw_msg request = {};
	struct tfw_route route;
	struct tfw_arena arena;
	u64 room[ROOM];
	char *slash;
	int err;

	memcpy(host, data, min(size, sizeof(host) - 1));
	slash = strchrnul(host, '/');
	snprintf(target, sizeof(target), "%s", *slash ? slash : "/");
	*slash = '\0';
	REQUIRE(!model_check(target));

	request.authority = exact_copy(host);
	request.target = exact_copy(target);
	tfw_arena_init(&arena, room, sizeof(room));
	err = tfw_route(&route, config, &request, &arena);
	if (names(host, "www.example.org")) {
		REQUIRE(!err);
		check_site(&route, target);
	} else {
		REQUIRE(names(host, "a") ? !err && route.cacheable : err == -ENOENT);
	}
	check_chain(&request, host, target);
	check_redirect(&request, "$request_uri/$host", "");
	check_redirect(&request, "/$request_uri", "");
	check_redirect(&request, "/$host$request_uri", "");
	check_redirect(&request, "https://a$request_uri", "https://a");
	tfw_arena_drop(&arena);
	free((void *)request.authority.data);
	free((void *)request.target.data);
	return 0;
}
