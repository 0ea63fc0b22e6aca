// SPDX-License-Identifier: GPL-2.0
#include "fw/proxy/filter/edits.h"
#include "fw/proxy/filter/refusal.h"
#include "fw/proxy/reply.h"

/* Of a head that was refused half way, nothing can be relied on. */
static struct tfw_str host_of(const struct tfw_stream *client)
{
	if (!(client->events & TFW_STREAM_HEAD))
		return TFW_STR("");
	return tfw_route_host(client->head.authority);
}

static char *put_variable(char *p, enum tfw_variable variable,
			  const struct tfw_stream *client, struct tfw_str id)
{
	struct tfw_str host;
	u32 i;

	switch (variable) {
	case TFW_VARIABLE_CLIENT_IP:
		return p + tfw_addr_format_ip(&client->peer.remote, p);
	case TFW_VARIABLE_HOST:
		host = host_of(client);
		for (i = 0; i < host.len; i++)
			*p++ = tfw_lower(host.data[i]);
		return p;
	case TFW_VARIABLE_SCHEME:
		return tfw_str_put(p, client->peer.secure ? TFW_STR("https") :
							    TFW_STR("http"));
	default:
		return tfw_str_put(p, id);
	}
}

static int expand(struct tfw_str *value, const struct tfw_template *template,
		  struct tfw_stream *client, struct tfw_str id)
{
	const struct tfw_template_piece *piece, *end;
	u32 size = template->rest.len;
	char *start, *p;

	static_assert(TFW_ADDR_TEXT_MAX >= TFW_REQUEST_ID_LEN);

	*value = template->rest;
	if (!template->nr_pieces)
		return 0;
	end = template->pieces + template->nr_pieces;
	for (piece = template->pieces; piece < end; piece++)
		size += piece->text.len + (piece->variable == TFW_VARIABLE_HOST ?
					   host_of(client).len : TFW_ADDR_TEXT_MAX);
	start = tfw_arena_alloc(&client->arena, size);
	if (!start)
		return -ENOMEM;
	for (p = start, piece = template->pieces; piece < end; piece++)
		p = put_variable(tfw_str_put(p, piece->text), piece->variable,
				 client, id);
	/* An empty host may leave a blank at one end, which HTTP/2 forbids. */
	*value = tfw_trim(tfw_str(start, tfw_str_put(p, template->rest) - start));
	return 0;
}

static int append(struct tfw_request *request, struct tfw_msg *head,
		  const struct tfw_field_edit *edit)
{
	struct tfw_stream *client = request->client;
	struct tfw_str value;
	u32 i;

	for (i = 0; i < edit->value.nr_pieces; i++)
		if (edit->value.pieces[i].variable == TFW_VARIABLE_REQUEST_ID &&
		    tfw_need_request_id(request))
			return -ENOMEM;
	return expand(&value, &edit->value, client, request->id) ?:
	       tfw_msg_add(head, &client->arena, edit->id, edit->name, value);
}

static u8 as_cgi(u8 c)
{
	return c == '_' ? '-' : tfw_lower(c);
}

/* To a CGI origin X_Real_IP is X-Real-IP, so in a request it is here too. */
static bool is_edited(const struct tfw_field *f, const struct tfw_field_edit *edit,
		      const struct tfw_msg *msg)
{
	u32 i;

	if (f->name_len != edit->name.len)
		return false;
	if (msg->status)
		return tfw_str_case_eq(tfw_field_name(f), edit->name);
	for (i = 0; i < f->name_len; i++)
		if (as_cgi(f->name[i]) != as_cgi(edit->name.data[i]))
			return false;
	return true;
}

static bool has_field(const struct tfw_msg *head, const struct tfw_field_edit *edit)
{
	const struct tfw_field *f;

	tfw_for_each_field(f, head)
		if (!(f->flags & TFW_FIELD_DROPPED) &&
		    tfw_str_case_eq(tfw_field_name(f), edit->name))
			return true;
	return false;
}

/* Not merely dropped: the cache must not act on what the origin never gets. */
static void remove_fields(struct tfw_msg *msg, const struct tfw_field_edit *edit)
{
	struct tfw_field *f, *kept = msg->fields;

	msg->present &= ~BIT_ULL(edit->id);
	tfw_for_each_field(f, msg) {
		if (is_edited(f, edit, msg))
			continue;
		msg->present |= BIT_ULL(f->id);
		*kept++ = *f;
	}
	msg->nr_fields = kept - msg->fields;
}

static int apply(struct tfw_request *request, struct tfw_msg *head,
		 const struct tfw_field_edits *list)
{
	const struct tfw_field_edit *edit;

	for (edit = list->edits; edit < list->edits + list->nr; edit++) {
		if (edit->kind >= TFW_EDIT_SET)
			remove_fields(head, edit);
		if (edit->kind == TFW_EDIT_DELETE ||
		    (edit->kind == TFW_EDIT_ADD_IF_ABSENT && has_field(head, edit)))
			continue;
		if (append(request, head, edit))
			return -ENOMEM;
	}
	return 0;
}

void tfw_edit_trailers(const struct tfw_location_edits *edits,
		       struct tfw_msg *trailers)
{
	const struct tfw_field_edits *list = edits->request;
	u32 i;

	for (i = 0; list && i < list->nr; i++)
		if (list->edits[i].kind >= TFW_EDIT_SET)
			remove_fields(trailers, &list->edits[i]);
}

static enum tfw_verdict check_target(struct tfw_request *request,
				     const struct tfw_prefix_edit *prefix)
{
	struct tfw_stream *client = request->client;
	struct tfw_str target = client->head.target;
	const struct tfw_refusal refusal = {
		.reason = TFW_REASON_MALFORMED, .status = 400,
		.place = &prefix->place, .value = target,
		.cause = "the path can be read in two ways",
	};
	int err = tfw_prefix_replace(prefix, &target, &client->arena);

	if (err != -EINVAL)
		return err ? TFW_NO_MEMORY : TFW_PASS;
	/* There is no target to forward it with, even to see what happens. */
	if (!tfw_refuse_request(request, &refusal))
		tfw_reply(request, 400);
	return TFW_ANSWERED;
}

enum tfw_verdict __tfw_edit_request(struct tfw_request *request)
{
	const struct tfw_location_edits *edits = &request->route.location->edits;
	struct tfw_msg *head = &request->client->head;
	enum tfw_verdict verdict = TFW_PASS;

	if (edits->prefix)
		verdict = check_target(request, edits->prefix);
	if (!verdict && edits->post_validate && head->method == TFW_METHOD_POST)
		verdict = tfw_validate_post(request);
	if (!verdict && edits->request && apply(request, head, edits->request))
		verdict = TFW_NO_MEMORY;
	return verdict;
}

int tfw_edit_destination(struct tfw_destination *to,
			 const struct tfw_location_edits *edits,
			 struct tfw_stream *client)
{
	to->target = client->head.target;
	to->authority = client->head.authority;
	if (edits->host && expand(&to->authority, edits->host, client, TFW_STR("")))
		return -ENOMEM;
	return edits->prefix ?
	       tfw_prefix_replace(edits->prefix, &to->target, &client->arena) : 0;
}

static bool must_thaw(const struct tfw_frozen *frozen,
		      const struct tfw_field_edits *list)
{
	const struct tfw_field_edit *edit;

	for (edit = list->edits; edit < list->edits + list->nr; edit++)
		if (edit->kind != TFW_EDIT_ADD &&
		    tfw_name_filter_covers(&frozen->names, &edit->filter))
			return true;
	return false;
}

int __tfw_edit_response(struct tfw_request *request, struct tfw_msg *head,
			const struct tfw_field_edits *list)
{
	if (head->frozen && must_thaw(head->frozen, list) &&
	    tfw_thaw_in_place(head, &request->client->arena))
		return -ENOMEM;
	return apply(request, head, list);
}
