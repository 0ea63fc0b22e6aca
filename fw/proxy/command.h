/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What an operator writes to /proc/tempesta/control; docs/operating.md has the
 * grammar. A command points into the text that it was read from. Any context.
 */
#ifndef TFW_COMMAND_H
#define TFW_COMMAND_H

#include "fw/proxy/cache/recall.h"
#include "fw/proxy/filter/block_command.h"

/* Bytes. The longest URL that the cache stores fits. */
#define TFW_COMMAND_MAX		(TFW_KEY_MAX + 64)

struct tfw_command {
	enum {
		TFW_COMMAND_START,
		TFW_COMMAND_RELOAD,
		TFW_COMMAND_STOP,
		TFW_COMMAND_PURGE,
		TFW_COMMAND_BLOCKED,
	} verb;
	struct tfw_str path;		/* absolute, or empty */
	struct tfw_recall purge;
	struct tfw_block_command block;
};

/* @text is one line, with or without its newline. Returns what is wrong, or NULL. */
const char *tfw_command_parse(struct tfw_command *command, struct tfw_str text);

#endif /* TFW_COMMAND_H */
