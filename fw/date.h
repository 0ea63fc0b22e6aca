/* SPDX-License-Identifier: GPL-2.0 */
/* HTTP dates (RFC 9110, section 5.6.7), as seconds since 1970. */
#ifndef TFW_DATE_H
#define TFW_DATE_H

#include "fw/core.h"
#include "lib/str.h"

/* Writes TFW_DATE_LEN bytes and a NUL. */
void tfw_date_format(s64 time, char *text);

/* The present date, good until the running task returns. */
struct tfw_str tfw_date_now(void);

#endif /* TFW_DATE_H */
