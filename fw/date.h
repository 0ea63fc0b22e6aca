/* SPDX-License-Identifier: GPL-2.0 */
/* HTTP dates (RFC 9110, section 5.6.7), as seconds since 1970. */
#ifndef TFW_DATE_H
#define TFW_DATE_H

#include "fw/core.h"
#include "fw/msg.h"

/* Writes TFW_DATE_LEN bytes and a NUL. */
void tfw_date_format(s64 time, char *text);

/* The present date, good until the running task returns. */
struct tfw_str tfw_date_now(void);

/* Reads any of the three forms, and returns whether @text is one. */
bool tfw_date_parse(struct tfw_str text, s64 *time);
/* The same for the first field @id of @msg, if there is one. */
bool tfw_date_of(const struct tfw_msg *msg, enum tfw_field_id id, s64 *time);

#endif /* TFW_DATE_H */
