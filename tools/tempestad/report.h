/* SPDX-License-Identifier: GPL-2.0 */
/* How tempestad says what went wrong: to a caller, to standard error, or to syslog. */
#ifndef TFW_TEMPESTAD_REPORT_H
#define TFW_TEMPESTAD_REPORT_H

#include <stdbool.h>

#include "tools/shim/compiler.h"

struct tfw_fault {
	char text[1024];
};

/* Returns -1. Like the next two, it knows %m. */
__printf(2, 3) int tfw_fault(struct tfw_fault *fault, const char *fmt, ...);
__printf(1, 2) void tfw_report(const char *fmt, ...);
_Noreturn __printf(1, 2) void tfw_die(const char *fmt, ...);
/* Gives up the standard descriptors. Reports go to syslog from then on. */
void tfw_report_to_syslog(void);

#endif /* TFW_TEMPESTAD_REPORT_H */
