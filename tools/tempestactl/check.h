/* SPDX-License-Identifier: GPL-2.0 */
/* A configuration through the module's reader and tempestad's loader, with no privilege. */
#ifndef TFW_CTL_CHECK_H
#define TFW_CTL_CHECK_H

#include "fw/proxy/config.h"

#define TFW_CTL_CONFIG	"/etc/tempesta/tempesta.conf"

int tfw_ctl_check(int argc, char **argv);

/*
 * Returns 0 with a @config for tfw_config_free(), or 1. Notices, and an error with its
 * line and a caret, go to standard error. @config may be NULL.
 */
int tfw_ctl_check_file(const char *path, struct tfw_config **config);

/* Writes the line that @place is on and a caret, unless the line may hold a secret. */
void tfw_ctl_show_place(FILE *out, const struct tfw_place *place);

/* Writes that line alone, without its indent, or else nothing. */
void tfw_ctl_quote_place(FILE *out, const struct tfw_place *place);

/* Returns 0 or 1. It passes over, and names, the files that the caller may not read. */
int tfw_ctl_check_certificates(struct tfw_str order);

#endif /* TFW_CTL_CHECK_H */
