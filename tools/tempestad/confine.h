/* SPDX-License-Identifier: GPL-2.0 */
/* What every child of the manager does before it reads a byte that a client has sent. */
#ifndef TFW_TEMPESTAD_CONFINE_H
#define TFW_TEMPESTAD_CONFINE_H

#include "tools/tempestad/worker.h"

/*
 * Closes every file but the @nr in @keep, gives up all privileges, unblocks the signals,
 * and arranges to die with @manager. It exits if it can't.
 */
void tfw_confine(const struct tfw_settings *settings, pid_t manager, const int *keep, size_t nr);

#endif /* TFW_TEMPESTAD_CONFINE_H */
