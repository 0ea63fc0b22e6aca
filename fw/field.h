/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What fields are called, which bytes they may hold and what they mean: the
 * part of parsing that every HTTP version shares. Any context.
 */
#ifndef TFW_FIELD_H
#define TFW_FIELD_H

#include "fw/msg.h"

/* The alphabets and limits under which one direction is parsed. */
struct tfw_syntax {
	u32 max_head;		/* bytes of a head, or of trailers */
	u32 max_target;
	u16 max_fields;
};

void tfw_syntax_init_request(struct tfw_syntax *syntax);
void tfw_syntax_init_response(struct tfw_syntax *syntax);

/*
 * Drops the fields that only concern one connection: Connection, those that
 * it names, Keep-Alive, Proxy-Connection, TE, Transfer-Encoding, Upgrade and
 * their like.
 */
void tfw_msg_drop_hop_by_hop(struct tfw_msg *msg);

#endif /* TFW_FIELD_H */
