/* SPDX-License-Identifier: GPL-2.0 */
/* The manager's part of the access log: it opens the files, and keeps a writer at them. */
#ifndef TFW_TEMPESTAD_LOGS_H
#define TFW_TEMPESTAD_LOGS_H

#include "tools/tempestad/worker.h"

/* Asks the attached @module where the logs go, and opens them if that is news or if @forced. */
void tfw_logs_follow(const struct tfw_settings *settings, int module, bool forced);
/* Buries a writer that has ended. Returns whether tfw_logs_follow() is to be tried soon. */
bool tfw_logs_tend(void);
/* Gives the writer a moment to finish. */
void tfw_logs_end(void);

#endif /* TFW_TEMPESTAD_LOGS_H */
