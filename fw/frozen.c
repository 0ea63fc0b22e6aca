// SPDX-License-Identifier: GPL-2.0
#include "fw/frozen.h"
#include "fw/hpack.h"
#include "fw/http1/internal.h"

/* With four bits a name, a dozen names let in about one other in a hundred. */
void tfw_name_filter_add(struct tfw_name_filter *filter, struct tfw_str name)
{
	u64 hash = 0;
	u32 i;

	for (i = 0; i < name.len; i++)
		hash = (hash ^ hash >> 32 ^ tfw_lower(name.data[i])) * 0x9e3779b97f4a7c15ULL;
	for (i = 0; i < 4; i++, hash <<= 6)
		filter->bits[i % 2] |= BIT_ULL(hash >> 58);
}

int tfw_freeze(struct tfw_frozen *frozen, struct tfw_buf *bytes,
	       const struct tfw_msg *msg)
{
	struct tfw_msg fields = { .fields = msg->fields, .nr_fields = msg->nr_fields };
	const struct tfw_field *f;
	struct tfw_gather g;

	frozen->names = (struct tfw_name_filter){};
	tfw_for_each_field(f, msg)
		if (!(f->flags & TFW_FIELD_DROPPED))
			tfw_name_filter_add(&frozen->names, tfw_field_name(f));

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

int tfw_thaw_in_place(struct tfw_msg *msg, struct tfw_arena *arena)
{
	const struct tfw_field *f;
	struct tfw_msg own = *msg;

	msg->frozen = NULL;
	msg->nr_fields = 0;
	msg->max_fields = 0;
	if (tfw_thaw(own.frozen, msg, arena))
		return -ENOMEM;
	tfw_for_each_field(f, &own)
		if (!(f->flags & TFW_FIELD_DROPPED) &&
		    tfw_msg_add(msg, arena, f->id, tfw_field_name(f), tfw_field_value(f)))
			return -ENOMEM;
	return 0;
}
