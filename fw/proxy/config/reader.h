/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The state of one reading of a configuration. tfw_config_read() owns it, and
 * everything in this folder runs in that call and may sleep. A function that
 * returns int returns 0 or a negative errno, having reported all but -ENOMEM.
 *
 *   source.c      which file comes next: !include
 *   lexer.c       a file's bytes into tokens
 *   reader.c      tokens into entries and blocks, checked against the table
 *   directives.c  the table, whose handlers are in one file a topic
 *   value.c       a token into a number, a time or an address
 *   pattern.c     two tokens into a pattern for targets
 */
#ifndef TFW_CONFIG_READER_H
#define TFW_CONFIG_READER_H

#include "fw/proxy/config.h"
#include "fw/proxy/config/directives.h"
#include "fw/proxy/config/lexer.h"
#include "fw/proxy/route.h"
#include "lib/dict.h"
#include "lib/text.h"

#define TFW_CFG_BLOCK_DEPTH_MAX	8
#define TFW_CFG_ATTRS_MAX	16
#define TFW_CFG_VALUES_MAX	250000

struct tfw_cfg_attr {
	struct tfw_cfg_token key, value;
};

/* It lasts until its handler returns, as does the text of its tokens. */
struct tfw_cfg_entry {
	const struct tfw_directive *directive;
	struct tfw_place place;
	struct tfw_cfg_token *values;
	u32 nr_values;
	u32 nr_attrs;
	struct tfw_cfg_attr attrs[TFW_CFG_ATTRS_MAX];
};

/* An open block, or the top level. */
struct tfw_cfg_block {
	const struct tfw_directive *directive;
	const struct tfw_cfg_source *source;
	struct tfw_place place;
	enum tfw_cfg_scope scope;
	/* What its directives set: the outer block's, unless replaced. */
	void *objects[TFW_CFG_NR_OBJECTS];
	DECLARE_BITMAP(seen, TFW_DIRECTIVES_MAX);
	struct tfw_place seen_at[TFW_DIRECTIVES_MAX];
};

/* The top level, a vhost or a location: what inherits when the file has ended. */
struct tfw_cfg_level {
	struct list_head link;
	const struct tfw_cfg_level *outer;
	struct tfw_place place;		/* at the top, of its first location */
	struct tfw_vhost *vhost;
	struct tfw_location *location;	/* what its directives set */
	bool passes;			/* it has a proxy_pass */
	bool sets_use_stale;
	bool sets_with_cookies;
	struct tfw_cfg_limits *limits;	/* these four are their handlers' own */
	struct tfw_cfg_edits *edits;
	struct tfw_cfg_sticky *sticky;
	struct tfw_cfg_tls *tls;
	struct {
		struct tfw_waf_exception *last;
		u32 nr_exceptions;
		u8 faults_set;
	} waf;
};

struct tfw_cfg_reader {
	const struct tfw_directive *directives;
	struct tfw_config *config;
	struct tfw_region scratch;	/* freed when the reading ends */

	struct tfw_cfg_source *source;	/* the innermost open file */
	u32 bytes_read;
	u32 names_seen;

	struct tfw_cfg_token token;	/* the next one to be dealt with */
	struct tfw_cfg_token previous;
	struct tfw_cfg_entry entry;
	bool near_secret;		/* "secret=" came earlier in the entry or its line */
	u32 most_values;		/* that an entry has had */
	struct tfw_cfg_block *block;	/* the innermost one */
	struct tfw_cfg_block blocks[TFW_CFG_BLOCK_DEPTH_MAX];

	struct tfw_dict listens;	/* by address */
	struct tfw_dict groups;		/* by name in lower case */
	struct tfw_dict servers;	/* places, by group and address */
	struct tfw_group_conf top_group; /* what the top level says of origins */
	struct tfw_dict checks;		/* by name in lower case */
	struct tfw_check_conf *check;	/* the open one */

	struct list_head levels;	/* each comes after its outer one */
	struct tfw_dict vhosts;		/* levels, by name */
	struct tfw_dict locations;	/* levels, by vhost and pattern */
	u32 nr_named_vhosts;		/* "default" is not counted */
	u32 nr_patterns;
	bool has_proxy_pass;

	bool access_log_is_off;

	bool cache_on;
	bool has_cache_fulfill;
	u32 nr_cache_names;
	struct tfw_place purge_place, purge_acl_place;

	struct tfw_cfg_rules *rules;	/* these two are their handlers' own */
	struct tfw_cfg_alphabets *alphabets;

	struct tfw_config_error *error;
	char phrases[4][192];
	u32 nr_phrases;
};

static inline struct tfw_cfg_level *tfw_cfg_level(const struct tfw_cfg_reader *r)
{
	return r->block->objects[TFW_CFG_OBJECT_cfg_level];
}

/* Applies the presets, then reads @path and all that it includes. */
int tfw_cfg_read(struct tfw_cfg_reader *r, const char *path);

/* Returns the value of the attribute @key, or NULL. */
const struct tfw_cfg_token *tfw_cfg_attr(const struct tfw_cfg_entry *entry,
					 const char *key);

/* Reports an error and returns -EINVAL. */
__printf(3, 4)
int tfw_cfg_fail(struct tfw_cfg_reader *r, const struct tfw_place *place,
		 const char *fmt, ...);
void tfw_cfg_report_no_memory(struct tfw_config_error *error,
			      const struct tfw_place *place);
/* Reports a word that names no directive, with the nearest that it could. */
int tfw_cfg_fail_unknown(struct tfw_cfg_reader *r,
			 const struct tfw_cfg_token *name);
/* Reports a directive that belongs in other scopes than the current one. */
int tfw_cfg_fail_misplaced(struct tfw_cfg_reader *r,
			   const struct tfw_cfg_token *name);

/*
 * Text from a file enters a message only through these, which escape and
 * shorten it. One message may use four of them.
 */
const char *tfw_cfg_quote(struct tfw_cfg_reader *r, struct tfw_str text);
const char *tfw_cfg_path(struct tfw_cfg_reader *r, const char *path);
const char *tfw_cfg_where(struct tfw_cfg_reader *r,
			  const struct tfw_place *place);

#endif /* TFW_CONFIG_READER_H */
