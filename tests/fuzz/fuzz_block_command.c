// SPDX-License-Identifier: GPL-2.0
/*
 * Commands must read alike whole and in pieces, and a client must be listed in
 * a form that reads back. The input's first byte chooses the size of a piece.
 */
#include "fw/proxy/filter/block_command.h"

static void check_listing(u64 key)
{
	char client[TFW_BLOCK_TEXT_MAX], line[TFW_BLOCK_LINE_MAX];
	struct tfw_block_reader reader = {};
	struct tfw_block_command command;
	struct tfw_str text;

	tfw_block_format(key, client);
	text = tfw_str(line, snprintf(line, sizeof(line), "del %s\n", client));
	assert(tfw_block_read(&reader, &text, &command) == 1);
	assert(tfw_block_key(&command.addr) == key);
}

static u64 digest(struct tfw_str text, u32 step)
{
	struct tfw_block_reader reader = {};
	struct tfw_block_command command;
	u64 sum = 0;
	int ret = 0;

	while (text.len && !ret) {
		struct tfw_str piece = tfw_str(text.data, min(step, text.len));

		text = tfw_str(text.data + piece.len, text.len - piece.len);
		while ((ret = tfw_block_read(&reader, &piece, &command)) > 0) {
			u64 key = tfw_block_key(&command.addr);

			assert(command.verb != TFW_BLOCK_ADD || command.ms >= 1000);
			check_listing(key);
			sum = ((sum * 31 + key) * 31 + command.ms) * 31 + command.verb;
		}
		assert(ret ? !!reader.error : !piece.len);
	}
	return sum * 31 + reader.number + (uintptr_t)reader.error;
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct tfw_str text;

	if (size < 2)
		return 0;
	text = tfw_str(data + 1, size - 1);
	assert(digest(text, text.len) == digest(text, data[0] + 1));
	return 0;
}
