// SPDX-License-Identifier: GPL-2.0
/* A command of the control file has a cause if it is refused, and is within bounds if not. */
#include "fw/proxy/command.h"

static void check_text(struct tfw_str text, const char *barred)
{
	for (u32 i = 0; i < text.len; i++)
		assert((u8)text.data[i] >= ' ' && !strchr(barred, text.data[i]));
}

static void check_purge(const struct tfw_recall *purge)
{
	check_text(purge->host, " /?#@");
	check_text(purge->text, purge->scope == TFW_RECALL_TAG ? " " : " #");
	if (purge->scope == TFW_RECALL_TAG)
		assert(purge->text.len && purge->text.len <= TFW_PURGE_TAGS_MAX);
	else if (purge->scope != TFW_RECALL_ALL)
		assert(purge->host.len && purge->text.len && purge->text.data[0] == '/');
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct tfw_command command;
	const char *error = tfw_command_parse(&command, tfw_str(data, size));
	struct tfw_str path = command.path;

	if (error) {
		assert(*error);
		return 0;
	}
	assert(size && size <= TFW_COMMAND_MAX);
	/* The module ends the line with a NUL, and so takes the path for a string. */
	if (path.len) {
		assert(path.data[0] == '/' && path.len < TFW_CONFIG_PATH_MAX);
		assert(path.data + path.len == (char *)data + size - (data[size - 1] == '\n'));
		check_text(path, "");
	}
	if (command.verb == TFW_COMMAND_PURGE)
		check_purge(&command.purge);
	return 0;
}
