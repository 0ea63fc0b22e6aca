/* SPDX-License-Identifier: GPL-2.0 */
/* Writes JSON to standard output. A @name is NULL outside an object. */
#ifndef TFW_CTL_JSON_H
#define TFW_CTL_JSON_H

#include "lib/base.h"

void tfw_json_open(const char *name, char bracket);
void tfw_json_close(char bracket);
/* NULL is null, and bytes that are not UTF-8 become U+FFFD. */
void tfw_json_string(const char *name, const char *text);
__printf(2, 3) void tfw_json_raw(const char *name, const char *fmt, ...);

#endif /* TFW_CTL_JSON_H */
