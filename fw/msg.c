// SPDX-License-Identifier: GPL-2.0
#include "fw/msg.h"

static_assert(TFW_NR_FIELDS <= 64);

int tfw_msg_grow(struct tfw_msg *msg, struct tfw_arena *arena)
{
	unsigned int max = max(msg->max_fields * 2, 8);
	struct tfw_field *fields;

	if (max > U16_MAX)
		return -ENOMEM;
	fields = tfw_arena_alloc(arena, max * sizeof(*fields));
	if (!fields)
		return -ENOMEM;
	if (msg->nr_fields)
		memcpy(fields, msg->fields, msg->nr_fields * sizeof(*fields));
	msg->fields = fields;
	msg->max_fields = max;
	return 0;
}

struct tfw_field *tfw_msg_find(const struct tfw_msg *msg, enum tfw_field_id id)
{
	struct tfw_field *f;

	if (!(msg->present & BIT_ULL(id)))
		return NULL;
	tfw_for_each_field(f, msg)
		if (f->id == id && !(f->flags & TFW_FIELD_DROPPED))
			return f;
	return NULL;
}

void tfw_msg_drop(struct tfw_msg *msg, u64 ids)
{
	struct tfw_field *f;

	if (!(msg->present & ids))
		return;
	tfw_for_each_field(f, msg)
		if (ids & BIT_ULL(f->id))
			f->flags |= TFW_FIELD_DROPPED;
}
