/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The lines that an operator writes to /proc/tempesta/blocked, in pieces of any
 * size. The caller owns the reader, which starts zeroed. Any context.
 */
#ifndef TFW_BLOCK_COMMAND_H
#define TFW_BLOCK_COMMAND_H

#include "fw/proxy/filter/block_table.h"

/* Bytes, not counting a comment. */
#define TFW_BLOCK_LINE_MAX	128

struct tfw_block_command {
	enum { TFW_BLOCK_ADD, TFW_BLOCK_DEL, TFW_BLOCK_FLUSH } verb;
	struct tfw_addr addr;
	u64 ms;				/* or TFW_BLOCK_FOREVER */
};

/* @number and @line describe the last line until the next one begins. */
struct tfw_block_reader {
	u64 number;
	const char *error;		/* static text */
	bool in_line, in_comment;
	u32 len;
	char line[TFW_BLOCK_LINE_MAX];
};

/*
 * Takes bytes off @text. Returns 1 with the next command, 0 when none is left,
 * or -EINVAL with @reader->error, as it then does for all further text.
 */
int tfw_block_read(struct tfw_block_reader *reader, struct tfw_str *text,
		   struct tfw_block_command *command);

#endif /* TFW_BLOCK_COMMAND_H */
