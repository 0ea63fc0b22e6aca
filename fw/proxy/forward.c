// SPDX-License-Identifier: GPL-2.0
#include "fw/date.h"
#include "fw/field.h"
#include "fw/proxy/forward.h"

#define add(stream, id, name, value)					\
	tfw_msg_add(&(stream)->head, &(stream)->arena, TFW_FIELD_##id,	\
		    TFW_STR(name), value)

static int add_via(struct tfw_stream *stream, const struct tfw_via *via)
{
	u8 version = stream->head.version;

	if (likely(!via))
		return add(stream, VIA, "Via", tfw_msg_via(&stream->head));
	return add(stream, VIA, "Via",
		   version == 20 ? via->v20 : version == 11 ? via->v11 : via->v10);
}

/* A request that names no host is for the address that it was sent to. */
static int supply_authority(struct tfw_stream *client)
{
	char *text = tfw_arena_alloc(&client->arena, TFW_ADDR_TEXT_MAX);

	if (!text)
		return -ENOMEM;
	client->head.authority = tfw_str(text,
					 tfw_addr_format(&client->peer.local, text));
	return 0;
}

int tfw_forward_scrub(struct tfw_stream *client)
{
	const u64 claims = TFW_HAS(FORWARDED) | TFW_HAS(X_FORWARDED_FOR) |
			   TFW_HAS(X_FORWARDED);
	struct tfw_msg *head = &client->head;

	tfw_msg_drop_hop_by_hop(head);
	if (head->present & claims)
		tfw_msg_drop(head, claims);
	return likely(head->authority.len) ? 0 : supply_authority(client);
}

int tfw_forward_chain(struct tfw_stream *client, const struct tfw_addr *hop,
		      bool trusted)
{
	struct tfw_msg *head = &client->head;
	u32 room = tfw_msg_values_len(head, TFW_FIELD_X_FORWARDED_FOR) + head->nr_fields;
	char *start = tfw_arena_alloc(&client->arena, room + TFW_ADDR_TEXT_MAX), *p = start;
	struct tfw_field *f;

	if (!start)
		return -ENOMEM;
	tfw_for_each_field(f, head) {
		if (!trusted || f->id != TFW_FIELD_X_FORWARDED_FOR || !f->value_len)
			continue;
		p = tfw_str_put(tfw_str_put(p, tfw_field_value(f)), TFW_STR(", "));
		f->flags |= TFW_FIELD_DROPPED;
	}
	p += tfw_addr_format_ip(hop, p);
	return add(client, X_FORWARDED_FOR, "X-Forwarded-For", tfw_str(start, p - start));
}

static int add_for(struct tfw_stream *client)
{
	char *ip;

	if (unlikely(client->peer.relayed))
		return 0;
	ip = tfw_arena_alloc(&client->arena, TFW_ADDR_TEXT_MAX);
	if (!ip)
		return -ENOMEM;
	return add(client, X_FORWARDED_FOR, "X-Forwarded-For",
		   tfw_str(ip, tfw_addr_format_ip(&client->peer.remote, ip)));
}

static int add_proto(struct tfw_stream *client)
{
	struct tfw_msg *head = &client->head;

	if (add(client, X_FORWARDED, "X-Forwarded-Proto",
		client->peer.secure ? TFW_STR("https") : TFW_STR("http")))
		return -ENOMEM;
	head->fields[head->nr_fields - 1].flags = TFW_FIELD_LATE;
	return 0;
}

int tfw_forward_request(struct tfw_stream *client,
			const struct tfw_location_edits *edits)
{
	u8 replaced = edits->replaced;

	return (replaced & TFW_OWN_VIA ? 0 : add_via(client, edits->via)) ?:
	       (replaced & TFW_OWN_FOR ? 0 : add_for(client)) ?:
	       (replaced & TFW_OWN_PROTO ? 0 : add_proto(client));
}

static int supply_date(struct tfw_stream *origin)
{
	struct tfw_str date = tfw_date_now();

	date.data = tfw_arena_dup(&origin->arena, date.data, date.len);
	return date.data ? add(origin, DATE, "Date", date) : -ENOMEM;
}

int tfw_forward_response(struct tfw_stream *origin,
			 const struct tfw_location_edits *edits)
{
	struct tfw_msg *head = &origin->head;

	tfw_msg_drop_hop_by_hop(head);
	if (unlikely(!(head->present & TFW_HAS(DATE))) && head->status >= 200 &&
	    supply_date(origin))
		return -ENOMEM;
	return add_via(origin, edits->via);
}
