/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The table of directives, which is static, and their handlers. A new directive
 * is a row in directives.c and one in docs/configuration.md, and a handler if
 * it does more than store one value. See reader.h for the context.
 */
#ifndef TFW_CONFIG_DIRECTIVES_H
#define TFW_CONFIG_DIRECTIVES_H

#include "lib/str.h"

#define TFW_DIRECTIVES_MAX	256

struct tfw_cfg_entry;
struct tfw_cfg_reader;

enum tfw_cfg_scope {
	TFW_CFG_TOP = 1,
	TFW_CFG_GROUP,
	TFW_CFG_VHOST,
	TFW_CFG_LOCATION,
	TFW_CFG_FRANG,
	TFW_CFG_STICKY,
	TFW_CFG_HEALTH,
	TFW_CFG_CHAIN,
	TFW_CFG_NR_SCOPES
};

/* The structures that a row can store its value in. */
enum tfw_cfg_object {
	TFW_CFG_OBJECT_config,
	TFW_CFG_OBJECT_group_conf,
	TFW_CFG_OBJECT_cfg_level,
	TFW_CFG_NR_OBJECTS
};

/* Rows may share a name if they share no scope. */
struct tfw_directive {
	const char *name;
	u32 scopes;			/* a bit for each */
	const char *syntax;		/* what follows the name */
	const char *preset;		/* its value until a file gives one */
	bool repeats;			/* within one block */
	bool takes_tilde;		/* as its first value */
	u32 min_values, max_values;
	const char *flag;		/* all that its optional value may be */
	const char *const *attrs;	/* NULL ends this list and the next */
	const char *const *unsupported;	/* the dialect's other keys and flags */

	/*
	 * Gets an entry that agrees with all of the above; a block's handler
	 * runs inside the new block. NULL if the directive is not supported.
	 */
	int (*read)(struct tfw_cfg_reader *r, const struct tfw_cfg_entry *entry);

	/* For a block: */
	enum tfw_cfg_scope opens;
	int (*close)(struct tfw_cfg_reader *r);
	/* In a grammar of its own, reads from r->token and stops on the ';'. */
	int (*read_rule)(struct tfw_cfg_reader *r);

	/* For the tfw_cfg_set_*() handlers: */
	enum tfw_cfg_object object;
	u32 offset, width;
	u64 min, max;
};

/* A row with no name ends it. */
extern const struct tfw_directive tfw_directives[];

/* listen.c */
int tfw_cfg_listen(struct tfw_cfg_reader *r, const struct tfw_cfg_entry *entry);
int tfw_cfg_metrics_listen(struct tfw_cfg_reader *r, const struct tfw_cfg_entry *entry);
int tfw_cfg_finish_listens(struct tfw_cfg_reader *r);

/* access_log.c */
int tfw_cfg_access_log(struct tfw_cfg_reader *r, const struct tfw_cfg_entry *entry);

/* vhosts.c */
int tfw_cfg_start_vhosts(struct tfw_cfg_reader *r);
int tfw_cfg_vhost(struct tfw_cfg_reader *r, const struct tfw_cfg_entry *entry);
int tfw_cfg_close_vhost(struct tfw_cfg_reader *r);
int tfw_cfg_location(struct tfw_cfg_reader *r,
		     const struct tfw_cfg_entry *entry);
int tfw_cfg_proxy_pass(struct tfw_cfg_reader *r,
		       const struct tfw_cfg_entry *entry);
int tfw_cfg_finish_vhosts(struct tfw_cfg_reader *r);

/* caching.c */
int tfw_cfg_cache(struct tfw_cfg_reader *r, const struct tfw_cfg_entry *entry);
int tfw_cfg_cache_methods(struct tfw_cfg_reader *r,
			  const struct tfw_cfg_entry *entry);
int tfw_cfg_cache_purge(struct tfw_cfg_reader *r,
			const struct tfw_cfg_entry *entry);
int tfw_cfg_cache_purge_acl(struct tfw_cfg_reader *r,
			    const struct tfw_cfg_entry *entry);
int tfw_cfg_cache_fulfill(struct tfw_cfg_reader *r,
			  const struct tfw_cfg_entry *entry);
int tfw_cfg_cache_bypass(struct tfw_cfg_reader *r,
			 const struct tfw_cfg_entry *entry);
int tfw_cfg_cache_control_ignore(struct tfw_cfg_reader *r,
				 const struct tfw_cfg_entry *entry);
int tfw_cfg_cache_resp_hdr_del(struct tfw_cfg_reader *r,
			       const struct tfw_cfg_entry *entry);
int tfw_cfg_cache_key_ignore_query(struct tfw_cfg_reader *r,
				   const struct tfw_cfg_entry *entry);
int tfw_cfg_cache_use_stale(struct tfw_cfg_reader *r,
			    const struct tfw_cfg_entry *entry);
int tfw_cfg_cache_with_cookies(struct tfw_cfg_reader *r,
			       const struct tfw_cfg_entry *entry);
int tfw_cfg_finish_cache(struct tfw_cfg_reader *r);

/* tls.c */
int tfw_cfg_certificate(struct tfw_cfg_reader *r, const struct tfw_cfg_entry *entry);
int tfw_cfg_certificate_key(struct tfw_cfg_reader *r, const struct tfw_cfg_entry *entry);
int tfw_cfg_tickets(struct tfw_cfg_reader *r, const struct tfw_cfg_entry *entry);
int tfw_cfg_finish_tls(struct tfw_cfg_reader *r);

/* ignored.c */
int tfw_cfg_ignore(struct tfw_cfg_reader *r, const struct tfw_cfg_entry *entry);
int tfw_cfg_ignore_size(struct tfw_cfg_reader *r,
			const struct tfw_cfg_entry *entry);
int tfw_cfg_ignore_integer(struct tfw_cfg_reader *r,
			   const struct tfw_cfg_entry *entry);

#endif /* TFW_CONFIG_DIRECTIVES_H */
