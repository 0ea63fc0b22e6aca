// SPDX-License-Identifier: GPL-2.0
#include "fw/date.h"
#include "fw/proxy/cache/body.h"
#include "fw/proxy/cache/entry.h"

/* Moves @s to @to. Without its bytes it only gets the room. */
static char *place(char *to, struct tfw_str *s)
{
	if (s->data)
		memcpy(to, s->data, s->len);
	s->data = to;
	return to + s->len;
}

struct tfw_entry *tfw_entry_copy(const struct tfw_entry *model)
{
	struct tfw_str head = tfw_str(model->head.data,
				      model->head.lines_len + model->head.block_len);
	size_t size = kmalloc_size_roundup(sizeof(*model) + model->key.text.len +
					   model->vary.len + model->variant.len +
					   model->reason.len + head.len +
					   model->small.len + model->etag.len +
					   model->tags.len);
	struct tfw_entry *entry;
	char *p;

	if (!tfw_store_charge(model->store, size))
		return NULL;
	entry = kmalloc(size, TFW_STORE_GFP);
	if (!entry) {
		tfw_store_uncharge(model->store, size);
		return NULL;
	}
	*entry = *model;
	p = place(entry->bytes, &entry->key.text);
	p = place(p, &entry->vary);
	p = place(p, &entry->variant);
	p = place(p, &entry->reason);
	p = place(p, &head);
	p = place(p, &entry->small);
	p = place(p, &entry->etag);
	place(p, &entry->tags);
	entry->head.data = head.data;
	entry->cost = size;
	refcount_set(&entry->refs, 1);
	if (entry->body)
		refcount_inc(&entry->body->refs);
	return entry;
}

static void read_validators(struct tfw_entry *model, const struct tfw_msg *response)
{
	const struct tfw_field *f;
	s64 date;

	tfw_for_each_field(f, response)
		if (!(f->flags & TFW_FIELD_DROPPED))
			model->present |= BIT_ULL(f->id);
	f = tfw_msg_find(response, TFW_FIELD_ETAG);
	if (f)
		model->etag = tfw_field_value(f);
	if (!tfw_date_of(response, TFW_FIELD_DATE, &date))
		date = ktime_get_real_seconds();
	if (!tfw_date_of(response, TFW_FIELD_LAST_MODIFIED, &model->modified))
		model->modified = date;
	model->modified_is_strong = model->modified < date;
}

struct tfw_entry *tfw_entry_make(struct tfw_entry *model,
				 const struct tfw_msg *response,
				 const struct tfw_buf *small)
{
	struct tfw_entry *entry = NULL;
	struct tfw_buf head = {};

	model->status = response->status;
	model->reason = response->reason;
	if (small)
		model->small = tfw_str(NULL, small->len);
	read_validators(model, response);
	if (!tfw_freeze(&model->head, &head, response) &&
	    head.len <= TFW_STORED_HEAD_MAX)
		entry = tfw_entry_copy(model);
	if (entry)
		tfw_buf_peek(&head, (char *)entry->head.data, head.len);
	if (entry && small)
		tfw_buf_peek(small, (char *)entry->small.data, small->len);
	tfw_buf_clear(&head);
	return entry;
}

/* Readers that hold no reference use the entry's own bytes, never its pages. */
void tfw_entry_put(struct tfw_entry *entry)
{
	if (!entry || !refcount_dec_and_test(&entry->refs))
		return;
	tfw_body_put(entry->body);
	tfw_store_uncharge(entry->store, entry->cost);
	kfree_rcu(entry, rcu);
}

bool tfw_entry_is_meant(const struct tfw_entry *entry, const struct tfw_msg *update)
{
	const struct tfw_field *f = tfw_msg_find(update, TFW_FIELD_ETAG);

	return !f || !entry->etag.len ||
	       tfw_str_eq(tfw_opaque_tag(tfw_field_value(f)), tfw_opaque_tag(entry->etag));
}

/* These describe the stored bytes, which a 304 does not change. */
static bool stays(const struct tfw_field *f, const struct tfw_entry *entry)
{
	return f->id == TFW_FIELD_CONTENT_ENCODING || f->id == TFW_FIELD_CONTENT_RANGE ||
	       (f->id == TFW_FIELD_ETAG && entry->etag.len) ||
	       tfw_str_ieq(tfw_field_name(f), TFW_STR("content-md5"));
}

int tfw_entry_merge(const struct tfw_entry *entry, struct tfw_msg *update,
		    struct tfw_arena *arena)
{
	unsigned int nr_new = update->nr_fields;
	struct tfw_field *f, *new;

	tfw_for_each_field(f, update)
		if (stays(f, entry))
			f->flags |= TFW_FIELD_DROPPED;
	if (tfw_thaw(&entry->head, update, arena) ||
	    (entry->tags.len && tfw_msg_add(update, arena, TFW_FIELD_SURROGATE_KEY,
					    TFW_STR("Surrogate-Key"), entry->tags)))
		return -ENOMEM;
	/* cache_resp_hdr_del may have kept Vary out of the head. It still holds. */
	if (entry->vary.len && !(entry->present & TFW_HAS(VARY)) &&
	    tfw_msg_add(update, arena, TFW_FIELD_VARY, TFW_STR("Vary"), entry->vary))
		return -ENOMEM;

	for (f = update->fields + nr_new; f < update->fields + update->nr_fields; f++)
		for (new = update->fields; new < update->fields + nr_new; new++)
			if (!(new->flags & TFW_FIELD_DROPPED) &&
			    tfw_str_case_eq(tfw_field_name(f), tfw_field_name(new)))
				f->flags |= TFW_FIELD_DROPPED;
	update->status = entry->status;
	update->reason = entry->reason;
	return 0;
}
