/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A configuration, as read from its files. It is immutable once read, but for
 * the run-time objects that are attached before it is put to use. Reading and
 * freeing may sleep.
 */
#ifndef TFW_CONFIG_H
#define TFW_CONFIG_H

#include "fw/accept.h"
#include "fw/proxy/cache/conf.h"
#include "fw/proxy/filter/blocking_conf.h"
#include "fw/proxy/filter/edits_conf.h"
#include "fw/proxy/filter/limits_conf.h"
#include "fw/proxy/filter/proxies_conf.h"
#include "fw/proxy/filter/sticky_conf.h"
#include "fw/proxy/upstream/conf.h"
#include "fw/proxy/waf/conf.h"
#include "fw/proxy/watch/conf.h"
#include "fw/settings.h"
#include "lib/addr.h"
#include "lib/region.h"

/* Bytes in the path of a file, with its NUL. */
#define TFW_CONFIG_PATH_MAX	512

struct tfw_listen_conf {
	struct list_head link;
	struct tfw_place place;
	struct tfw_addr addr;
	u32 protocols;			/* TFW_PROTO_ bits */
};

struct tfw_tls_conf {
	struct tfw_str order;		/* for tempestad; empty without a TLS listener */
	u32 nr_certs;
	u32 handshake_timeout;		/* ms */
	bool matches_any;
};

/* See route.h. */
struct tfw_vhosts {
	const struct tfw_vhost *fallback;	/* "default", if it has a group */
	const struct tfw_vhost **slots;		/* the others, hashed; or NULL */
	const struct tfw_vhost *sole;		/* if there is one other */
	u32 mask;
};

struct tfw_config {
	struct tfw_settings settings;
	struct list_head listens;
	struct list_head groups;
	struct tfw_group_conf *default_group;	/* or NULL */
	struct tfw_upstream_conf upstream;
	struct tfw_vhosts vhosts;
	struct tfw_cache_conf cache;
	const struct tfw_rules *rules;		/* NULL without an http_chain */
	struct tfw_tls_conf tls;
	struct tfw_limits_conf limits;
	struct tfw_blocking_conf blocking;
	struct tfw_proxies_conf proxies;
	struct tfw_edits_conf edits;
	const struct tfw_waf_policy *waf;	/* the top level's */
	struct tfw_watch_conf watch;
	struct tfw_sticky_key *sticky_keys;
	u32 request_buffer;
	u32 response_buffer;
	u32 tunnel_timeout;
	struct tfw_region memory;	/* holds all that the above point to */
};

/*
 * @text is "file:line:column: cause", with any bytes from the file escaped. If
 * the main file can't be read it is "file: cause", and the line is 0.
 */
struct tfw_config_error {
	struct tfw_place place;
	char text[512];
	char file[TFW_CONFIG_PATH_MAX];	/* what place.file points to */
};

/* Returns 0, or a negative errno with @error filled in. */
int tfw_config_read(const char *path, struct tfw_config **config,
		    struct tfw_config_error *error);
void tfw_config_free(struct tfw_config *config);

#endif /* TFW_CONFIG_H */
