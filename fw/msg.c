// SPDX-License-Identifier: GPL-2.0
#include "fw/msg.h"

static_assert(TFW_NR_FIELDS <= 64);

struct tfw_field tfw_no_fields[1];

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

static bool copy_str(struct tfw_str *s, struct tfw_arena *arena)
{
	s->data = s->len ? tfw_arena_dup(arena, s->data, s->len) : "";
	return s->data;
}

int tfw_msg_add_copy(struct tfw_msg *msg, struct tfw_arena *arena,
		     const struct tfw_field *field)
{
	struct tfw_str name = tfw_field_name(field), value = tfw_field_value(field);

	if (!copy_str(&name, arena) || !copy_str(&value, arena))
		return -ENOMEM;
	return tfw_msg_add(msg, arena, field->id, name, value);
}

int tfw_msg_copy_request(struct tfw_msg *msg, struct tfw_arena *arena,
			 const struct tfw_msg *from)
{
	const struct tfw_field *f;

	msg->method = from->method;
	msg->version = from->version;
	msg->present = from->present;
	msg->method_name = from->method_name;
	msg->target = from->target;
	msg->authority = from->authority;
	if (!copy_str(&msg->method_name, arena) || !copy_str(&msg->target, arena) ||
	    !copy_str(&msg->authority, arena))
		return -ENOMEM;
	tfw_for_each_field(f, from)
		if (!(f->flags & TFW_FIELD_DROPPED) && tfw_msg_add_copy(msg, arena, f))
			return -ENOMEM;
	return 0;
}

u32 tfw_msg_values_len(const struct tfw_msg *msg, enum tfw_field_id id)
{
	const struct tfw_field *f;
	u32 len = 0;

	tfw_for_each_field(f, msg)
		if (f->id == id)
			len += f->value_len + 1;
	return len;
}
