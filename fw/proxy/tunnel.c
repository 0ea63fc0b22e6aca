// SPDX-License-Identifier: GPL-2.0
#include "fw/field.h"
#include "fw/proxy/reply.h"
#include "fw/proxy/tunnel.h"

/* These would carry further requests past the filter. */
static bool is_http(struct tfw_str protocol)
{
	return tfw_str_iprefix(protocol, TFW_STR("h2")) ||
	       tfw_str_iprefix(protocol, TFW_STR("http")) ||
	       tfw_str_iprefix(protocol, TFW_STR("tls"));
}

/* With several fields, origins differ on which counts. */
static struct tfw_field *sole_upgrade(const struct tfw_msg *msg)
{
	struct tfw_field *f, *found = NULL;

	tfw_for_each_field(f, msg) {
		if (f->id != TFW_FIELD_UPGRADE)
			continue;
		if (found)
			return NULL;
		found = f;
	}
	return found;
}

static int restore(struct tfw_stream *stream, struct tfw_field *upgrade)
{
	upgrade->flags &= ~TFW_FIELD_DROPPED;
	return tfw_msg_add(&stream->head, &stream->arena, TFW_FIELD_CONNECTION,
			   TFW_STR("Connection"), TFW_STR("Upgrade"));
}

static bool is_protocol(struct tfw_str name)
{
	u32 i;

	for (i = 0; i < name.len; i++)
		if (!tfw_is_tchar(name.data[i]) && name.data[i] != '/')
			return false;
	return true;
}

int tfw_offer_upgrade(struct tfw_stream *client)
{
	struct tfw_field *upgrade = sole_upgrade(&client->head);
	struct tfw_str list, protocol;

	if (!upgrade || !upgrade->value_len || !client->ops->upgrade ||
	    client->head.version == 10)
		return 0;
	for (list = tfw_field_value(upgrade); tfw_list_next(&list, &protocol);)
		if (!is_protocol(protocol) || is_http(protocol))
			return 0;
	client->head.flags |= TFW_MSG_OFFERS;
	return restore(client, upgrade);
}

bool tfw_upgrade_was_offered(const struct tfw_msg *request, const struct tfw_msg *response)
{
	const struct tfw_field *offer = sole_upgrade(request), *taken = sole_upgrade(response);
	struct tfw_str list, protocol;

	if (!(request->flags & TFW_MSG_OFFERS) || !offer || !taken)
		return false;
	for (list = tfw_field_value(offer); tfw_list_next(&list, &protocol);)
		if (tfw_str_case_eq(protocol, tfw_field_value(taken)))
			return true;
	return false;
}

int tfw_tunnel_open(struct tfw_tunnel *tunnel, struct tfw_request *request,
		    struct tfw_stream *origin)
{
	struct tfw_stream *client = request->client;

	if (restore(origin, sole_upgrade(&origin->head)) ||
	    tfw_finish_head(request, &origin->head))
		return -ENOMEM;
	tfw_stream_send_head(client, &origin->head, NULL, false);
	tfw_stream_upgrade(client);
	tfw_stream_upgrade(origin);
	*tunnel = (struct tfw_tunnel){ .timeout = request->config->tunnel_timeout };
	tfw_task_set_deadline(client->owner, tfw_deadline(tfw_core()->now, tunnel->timeout));
	return 0;
}

static void pass(struct tfw_stream *from, struct tfw_stream *to, bool *ended, bool force)
{
	tfw_stream_send_data(to, &from->body);
	if (!*ended && (force || from->events & TFW_STREAM_END)) {
		*ended = true;
		tfw_stream_send_end(to, NULL);
	}
	tfw_stream_want(from, tfw_stream_room(to, 0));
}

bool tfw_tunnel_run(struct tfw_tunnel *tunnel, struct tfw_stream *client,
		    struct tfw_stream *origin)
{
	struct tfw_task *task = client->owner;
	u64 now = tfw_core()->now;

	/* A peer that takes nothing meets its send timeout. */
	if (client->body.len || origin->body.len || client->unsent || origin->unsent)
		tfw_task_set_deadline(task, tfw_deadline(now, tunnel->timeout));
	pass(client, origin, &tunnel->client_ended, now >= task->deadline);
	pass(origin, client, &tunnel->origin_ended, now >= task->deadline);
	return !(tunnel->client_ended && tunnel->origin_ended) &&
	       !((client->events | origin->events) & TFW_STREAM_RESET);
}
