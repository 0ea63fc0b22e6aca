/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What fields mean: the part of parsing that every HTTP version shares. The
 * caller owns the message. Any context.
 *
 * A codec sets the version, and a response's status. For each field it checks
 * the bytes against the syntax, finds the id, calls tfw_field_apply() and
 * appends the field. At the end it calls tfw_msg_finish(). Both return 0, or a
 * negated status with its cause, a static text, in @error.
 */
#ifndef TFW_FIELD_H
#define TFW_FIELD_H

#include "fw/syntax.h"

/* Connection options other than close, keep-alive and upgrade. */
#define TFW_MAX_CONN_OPTIONS	16

/* The fields for which tfw_field_apply() does anything. */
#define TFW_APPLIED_FIELDS						\
	(TFW_HAS(CONNECTION) | TFW_HAS(CONTENT_LENGTH) |		\
	 TFW_HAS(EXPECT) | TFW_HAS(HOST))

static inline int tfw_refuse(const char **error, int status, const char *cause)
{
	*error = cause;
	return -status;
}

/*
 * Checks @field against its grammar and notes its meaning in @msg, whose
 * present mask does not count @field yet. Connection is marked as dropped,
 * since the flags now say all that it did.
 */
int tfw_field_apply(struct tfw_msg *msg, struct tfw_field *field,
		    const struct tfw_syntax *syntax, const char **error);

int __tfw_msg_finish(struct tfw_msg *msg, const char **error);

/* Checks what takes the whole head to judge, above all the framing. */
static inline int tfw_msg_finish(struct tfw_msg *msg, const char **error)
{
	if (likely(!(msg->present & TFW_HAS(TRANSFER_ENCODING)) &&
		   !(msg->flags & TFW_MSG_CONN_OPTIONS)))
		return 0;
	return __tfw_msg_finish(msg, error);
}

/* Trailers get this instead: it drops the fields that belong in a head. */
void tfw_msg_finish_trailers(struct tfw_msg *trailers);

/*
 * Drops the fields that only concern one connection: those that Connection
 * names (never Host or Content-Length), Keep-Alive, Proxy-Connection, TE,
 * Transfer-Encoding, Upgrade and their like.
 */
void tfw_msg_drop_hop_by_hop(struct tfw_msg *msg);

/*
 * Takes the next element, without the blanks around it, off a comma-separated
 * @list. It passes over empty elements and commas in quoted strings. Returns
 * false when none is left.
 */
bool tfw_list_next(struct tfw_str *list, struct tfw_str *element);

#endif /* TFW_FIELD_H */
