/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Files and their tokens. The reader owns the stack of open files; a token's
 * text lasts as long as its file is open. See reader.h for the context.
 */
#ifndef TFW_CONFIG_LEXER_H
#define TFW_CONFIG_LEXER_H

#include "fw/proxy/config.h"
#include "fw/proxy/config/file.h"

#define TFW_CFG_BYTES_MAX	(32 * SZ_1M)	/* in all files together */
#define TFW_CFG_NAMES_MAX	100000		/* that includes look at */
#define TFW_CFG_DEPTH_MAX	16		/* of includes; of directories */

struct tfw_cfg_reader;

enum tfw_cfg_token_kind {
	TFW_CFG_END,		/* of the current file */
	TFW_CFG_STRING,
	TFW_CFG_INCLUDE,	/* a whole line, whose path is the text */
	TFW_CFG_OPEN,		/* { */
	TFW_CFG_CLOSE,		/* } */
	TFW_CFG_SEMICOLON,
	TFW_CFG_ASSIGN,		/* = */
	TFW_CFG_EQUAL,		/* == */
	TFW_CFG_NOT_EQUAL,	/* != */
	TFW_CFG_ARROW,		/* -> */
	TFW_CFG_TILDE,
};

struct tfw_cfg_token {
	enum tfw_cfg_token_kind kind;
	bool quoted;
	bool starts_line;
	struct tfw_str text;
	struct tfw_str raw;	/* the same with its backslashes */
	struct tfw_place place;
	struct tfw_place end;	/* just past it */
};

struct tfw_cfg_source {
	struct tfw_cfg_source *parent;
	struct tfw_file_info info;
	u32 depth;
	const char *pos, *end;
	struct tfw_place place;		/* of @pos */
	struct tfw_place include;	/* of its latest !include */
	struct list_head pending;	/* the paths that this has yet to give */
	char data[];
};

/* Checks the encoding of a new file, and makes its line ends plain. */
int tfw_cfg_lexer_start(struct tfw_cfg_reader *r, u32 size);
/* Moves r->token on, within the current file. */
int tfw_cfg_advance(struct tfw_cfg_reader *r);

/* An error of file.h, in words. */
const char *tfw_cfg_file_fault(int err);

int tfw_cfg_open_main(struct tfw_cfg_reader *r, const char *path);
/* Enters the first file, if any, of the !include that is r->token. */
int tfw_cfg_include(struct tfw_cfg_reader *r);
/* Leaves an included file, for the next one or for the including file. */
int tfw_cfg_next_file(struct tfw_cfg_reader *r);
void tfw_cfg_close_files(struct tfw_cfg_reader *r);

/* The path of @name, in r->scratch, or NULL. A relative one is as in !include. */
char *tfw_cfg_resolve(struct tfw_cfg_reader *r, struct tfw_str name);
/* Fails for all but a regular file, and reports nothing. */
int tfw_cfg_stat_file(const char *path, struct tfw_file_info *info);
/* Reads the file that @name names into @region. */
int tfw_cfg_load(struct tfw_cfg_reader *r, const struct tfw_cfg_token *name,
		 u32 max, struct tfw_region *region, struct tfw_str *text);

#endif /* TFW_CONFIG_LEXER_H */
