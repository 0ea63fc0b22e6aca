// SPDX-License-Identifier: GPL-2.0
#include "fw/proxy/command.h"
#include "lib/text.h"

/* Takes @word and one space off @text, if it starts so. What is left may hold spaces. */
static bool take(struct tfw_str *text, const char *word)
{
	u32 len = strlen(word);

	if (text->len < len || memcmp(text->data, word, len) ||
	    (text->len > len && text->data[len] != ' '))
		return false;
	*text = tfw_str_from(*text, len + (text->len > len));
	return true;
}

/* What comes before the first of @stops. */
static struct tfw_str up_to(struct tfw_str text, const char *stops)
{
	u32 len = 0;

	while (len < text.len && !strchr(stops, text.data[len]))
		len++;
	return tfw_str(text.data, len);
}

static const char *parse_path(struct tfw_str *path, struct tfw_str text)
{
	if (text.len && text.data[0] != '/')
		return "the path must be absolute";
	if (text.len >= TFW_CONFIG_PATH_MAX)
		return "the path is longer than 511 bytes";
	*path = text;
	return NULL;
}

static const char *parse_url(struct tfw_recall *purge, struct tfw_str url)
{
	struct tfw_str scheme = up_to(url, "/");

	if (up_to(url, " ").len < url.len)
		return "a space in a URL is written %20";
	if ((!tfw_text_is(scheme, "http:") && !tfw_text_is(scheme, "https:")) ||
	    url.len < scheme.len + 2 || url.data[scheme.len + 1] != '/')
		return "the URL must start with http:// or https://";
	url = up_to(tfw_str_from(url, scheme.len + 2), "#");
	purge->host = up_to(url, "/?");
	purge->text = tfw_str_from(url, purge->host.len);
	if (!purge->host.len || up_to(purge->host, "@").len < purge->host.len)
		return "the URL must have a host, and no user";
	if (!purge->text.len)
		purge->text = TFW_STR("/");
	return purge->text.data[0] == '/' ? NULL : "the URL needs a / before its ?";
}

static const char *parse_purge(struct tfw_recall *purge, struct tfw_str text)
{
	if (take(&text, "url")) {
		purge->scope = TFW_RECALL_URL;
		return parse_url(purge, text);
	}
	if (take(&text, "prefix")) {
		purge->scope = TFW_RECALL_PREFIX;
		return parse_url(purge, text);
	}
	if (take(&text, "tag")) {
		purge->scope = TFW_RECALL_TAG;
		purge->text = text;
		if (!text.len || text.len > TFW_PURGE_TAGS_MAX || up_to(text, " ").len < text.len)
			return "a tag is one word of at most 1024 bytes";
		return NULL;
	}
	purge->scope = TFW_RECALL_ALL;
	if (!take(&text, "all") || text.len)
		return "expected url URL, prefix URL, tag TAG or all";
	return NULL;
}

static const char *parse_block(struct tfw_block_command *block, struct tfw_str text)
{
	struct tfw_block_reader reader = {};
	struct tfw_str end = TFW_STR("\n");

	tfw_block_read(&reader, &text, block);
	if (tfw_block_read(&reader, &end, block) > 0)
		return NULL;
	return reader.error ?: "expected add, del or flush";
}

const char *tfw_command_parse(struct tfw_command *command, struct tfw_str text)
{
	u32 i;

	memset(command, 0, sizeof(*command));
	if (text.len > TFW_COMMAND_MAX)
		return "the command is too long";
	if (text.len && text.data[text.len - 1] == '\n')
		text.len--;
	for (i = 0; i < text.len; i++)
		if ((u8)text.data[i] < ' ' || text.data[i] == 0x7f)
			return "a command is one line, with no control characters";

	if (take(&text, "start")) {
		command->verb = TFW_COMMAND_START;
		return parse_path(&command->path, text);
	}
	if (take(&text, "reload")) {
		command->verb = TFW_COMMAND_RELOAD;
		return parse_path(&command->path, text);
	}
	if (take(&text, "stop")) {
		command->verb = TFW_COMMAND_STOP;
		return text.len ? "stop takes nothing more" : NULL;
	}
	if (take(&text, "purge")) {
		command->verb = TFW_COMMAND_PURGE;
		return parse_purge(&command->purge, text);
	}
	if (take(&text, "blocked")) {
		command->verb = TFW_COMMAND_BLOCKED;
		return parse_block(&command->block, text);
	}
	return "expected start, reload, stop, purge or blocked";
}
