// SPDX-License-Identifier: GPL-2.0
#include "fw/proxy/filter/block_command.h"
#include "lib/addr_set.h"

static bool is_blank(char c)
{
	return c == ' ' || c == '\t' || c == '\r';
}

static struct tfw_str take_word(struct tfw_str *line)
{
	const char *p = line->data, *end = p + line->len, *word;

	while (p < end && is_blank(*p))
		p++;
	word = p;
	while (p < end && !is_blank(*p))
		p++;
	*line = tfw_str(p, end - p);
	return tfw_str(word, p - word);
}

/* The parsers return what is wrong, or NULL. */
static const char *parse_addr(struct tfw_str word, struct tfw_addr *addr)
{
	struct tfw_cidr cidr;

	if (!word.len)
		return "the address is missing";
	if (tfw_cidr_parse(&cidr, word))
		return "that is not an IP address";
	if (cidr.len != 128 && (cidr.len != 64 || tfw_addr_is_v4(&cidr.addr)))
		return "only an IPv4 address or an IPv6 /64 can be blocked";
	if (cidr.addr.ip[0] == 0xff)
		return "an IPv6 multicast address is never a client";
	*addr = cidr.addr;
	return NULL;
}

static const char *parse_time(struct tfw_str word, u64 *ms)
{
	u64 seconds = 0;
	u32 i;

	*ms = TFW_BLOCK_FOREVER;
	if (!word.len || tfw_str_eq(word, TFW_STR("forever")))
		return NULL;
	for (i = 0; i < word.len && isdigit((u8)word.data[i]) &&
	     seconds <= TFW_BLOCK_SECONDS_MAX; i++)
		seconds = seconds * 10 + word.data[i] - '0';
	if (i < word.len || !seconds || seconds > TFW_BLOCK_SECONDS_MAX)
		return "the time must be from 1 to 315360000 seconds, or forever";
	*ms = seconds * 1000;
	return NULL;
}

static const char *parse_command(struct tfw_str verb, struct tfw_str rest,
				 struct tfw_block_command *command)
{
	const char *error = NULL;

	*command = (struct tfw_block_command){ .verb = TFW_BLOCK_FLUSH };
	if (tfw_str_eq(verb, TFW_STR("add"))) {
		command->verb = TFW_BLOCK_ADD;
		error = parse_addr(take_word(&rest), &command->addr) ?:
			parse_time(take_word(&rest), &command->ms);
	} else if (tfw_str_eq(verb, TFW_STR("del"))) {
		command->verb = TFW_BLOCK_DEL;
		error = parse_addr(take_word(&rest), &command->addr);
	} else if (!tfw_str_eq(verb, TFW_STR("flush"))) {
		error = "expected add ADDRESS [SECONDS], del ADDRESS or flush";
	}
	if (!error && take_word(&rest).len)
		return "there are too many words";
	return error;
}

/* Returns whether @c ends a line. */
static bool gather(struct tfw_block_reader *reader, char c)
{
	if (!reader->in_line) {
		reader->number++;
		reader->len = 0;
		reader->in_comment = false;
	}
	reader->in_line = c != '\n';
	reader->in_comment |= c == '#';
	if (!reader->in_line || reader->in_comment)
		return !reader->in_line;
	if (reader->len == TFW_BLOCK_LINE_MAX)
		reader->error = "the line is longer than 128 bytes";
	else
		reader->line[reader->len++] = c;
	return false;
}

int tfw_block_read(struct tfw_block_reader *reader, struct tfw_str *text,
		   struct tfw_block_command *command)
{
	while (text->len && !reader->error) {
		struct tfw_str rest, verb;

		text->len--;
		if (!gather(reader, *text->data++))
			continue;
		rest = tfw_str(reader->line, reader->len);
		verb = take_word(&rest);
		if (!verb.len)
			continue;
		reader->error = parse_command(verb, rest, command);
		if (!reader->error)
			return 1;
	}
	return reader->error ? -EINVAL : 0;
}
