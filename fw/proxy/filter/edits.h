/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The operator's changes to messages. These run on a core, never sleep while it
 * is atomic, and allocate from a stream's arena only.
 *
 * A request's fields are edited before the cache sees them, so that a variant is
 * made of what the origin gets. Its target and authority stay the client's: only
 * a fetch knows what they become. Responses are edited as they are sent.
 *
 *   edits.c            fields and their variables
 *   edits_prefix.c     replace_prefix, there and back
 *   edits_multipart.c  http_post_validate
 */
#ifndef TFW_EDITS_H
#define TFW_EDITS_H

#include "fw/frozen.h"
#include "fw/proxy/request.h"

#define TFW_VARIABLES(X)						\
	X(CLIENT_IP, "client_ip") X(HOST, "host") X(SCHEME, "scheme")	\
	X(REQUEST_ID, "request_id")

enum tfw_variable {
#define X(id, name) TFW_VARIABLE_##id,
	TFW_VARIABLES(X)
#undef X
	TFW_NR_VARIABLES
};

#define TFW_TEMPLATE_VARIABLES_MAX	8

/* A value: each piece's text and then its variable, and at last @rest. */
struct tfw_template {
	struct tfw_template_piece {
		struct tfw_str text;
		enum tfw_variable variable;
	} *pieces;
	u32 nr_pieces;
	struct tfw_str rest;
};

enum tfw_edit_kind {
	TFW_EDIT_ADD,
	TFW_EDIT_ADD_IF_ABSENT,
	TFW_EDIT_SET,
	TFW_EDIT_DELETE,
};

struct tfw_field_edit {
	struct tfw_str name;
	struct tfw_template value;
	struct tfw_name_filter filter;	/* of its name alone */
	u8 id;
	u8 kind;
};

struct tfw_field_edits {
	struct tfw_field_edit *edits;
	u32 nr;
};

/* Neither ends in a slash, so the root is empty. */
struct tfw_prefix_edit {
	struct tfw_str from, to;
	struct tfw_place place;
};

/* What an origin is asked for. */
struct tfw_destination {
	struct tfw_str target, authority;
};

enum tfw_verdict __tfw_edit_request(struct tfw_request *request);
int __tfw_edit_response(struct tfw_request *request, struct tfw_msg *head,
			const struct tfw_field_edits *list);

static inline enum tfw_verdict tfw_edit_request(struct tfw_request *request)
{
	if (likely(!request->route.location->edits.used))
		return TFW_PASS;
	return __tfw_edit_request(request);
}

/* The functions that return int return 0 or -ENOMEM. */
static inline int tfw_edit_response(struct tfw_request *request, struct tfw_msg *head)
{
	const struct tfw_location *location = request->route.location;
	const struct tfw_field_edits *list = location ? location->edits.response :
							request->config->edits.response;

	return list ? __tfw_edit_response(request, head, list) : 0;
}

/* Keeps a client from sending after the body what an edit took from the head. */
void tfw_edit_trailers(const struct tfw_location_edits *edits,
		       struct tfw_msg *trailers);

static inline bool tfw_edits_divert(const struct tfw_location_edits *edits)
{
	return edits->host || edits->prefix;
}

/* For a request that tfw_edit_request() has passed. */
int tfw_edit_destination(struct tfw_destination *to,
			 const struct tfw_location_edits *edits,
			 struct tfw_stream *client);

/* edits_prefix.c */

/* Replaces @target. -EINVAL if an origin could read it as another path. */
int tfw_prefix_replace(const struct tfw_prefix_edit *prefix,
		       struct tfw_str *target, struct tfw_arena *arena);
/* Puts the Location and Content-Location of @origin in the terms of @client. */
int tfw_prefix_restore(const struct tfw_prefix_edit *prefix,
		       struct tfw_stream *origin, const struct tfw_stream *client,
		       struct tfw_str origins_authority);

/* edits_multipart.c */

/* Leaves a multipart type only its boundary. -EINVAL if that is in doubt. */
int tfw_multipart_reduce(struct tfw_str *type, struct tfw_arena *arena);
enum tfw_verdict tfw_validate_post(struct tfw_request *request);

#endif /* TFW_EDITS_H */
