/* SPDX-License-Identifier: GPL-2.0 */
/* Responses that the proxy makes itself. */
#ifndef TFW_REPLY_H
#define TFW_REPLY_H

#include "fw/stream.h"

/* The reason phrase of a status that the proxy gives. */
struct tfw_str tfw_reason(u16 status);

/* Sends a whole response with no body, or an interim one. */
void tfw_reply(struct tfw_stream *client, u16 status);

#endif /* TFW_REPLY_H */
