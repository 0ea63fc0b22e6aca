// SPDX-License-Identifier: GPL-2.0
#include "fw/frozen.h"
#include "fw/hpack.h"
#include "fw/http1/internal.h"

int tfw_freeze(struct tfw_frozen *frozen, struct tfw_buf *bytes,
	       const struct tfw_msg *msg)
{
	struct tfw_msg fields = { .fields = msg->fields, .nr_fields = msg->nr_fields };
	struct tfw_gather g;

	tfw_gather_begin(&g, bytes);
	tfw_http1_write_fields(&g, &fields, NULL, TFW_HTTP1_FRAMING);
	if (tfw_gather_end(&g))
		return -ENOMEM;
	frozen->lines_len = bytes->len;

	tfw_gather_begin(&g, bytes);
	tfw_hpack_encode(NULL, &g, &fields);
	if (tfw_gather_end(&g))
		return -ENOMEM;
	frozen->block_len = bytes->len - frozen->lines_len;
	return 0;
}

int tfw_thaw(const struct tfw_frozen *frozen, struct tfw_msg *msg,
	     struct tfw_arena *arena)
{
	const struct tfw_syntax *syntax = &tfw_core()->settings->response;
	const char *line = frozen->data, *end = line + frozen->lines_len;

	while (line < end) {
		const char *colon = memchr(line, ':', end - line);
		const char *cr = memchr(colon, '\r', end - colon);
		struct tfw_str name = tfw_str(line, colon - line);
		const char *value = colon + 1;

		while (tfw_is_blank(*value))
			value++;
		if (tfw_msg_add(msg, arena, tfw_field_id(syntax, name), name,
				tfw_str(value, cr - value)))
			return -ENOMEM;
		line = cr + 2;
	}
	return 0;
}
