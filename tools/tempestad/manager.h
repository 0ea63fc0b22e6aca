/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The process that stays root: it attaches to the module, whenever there is one, and
 * carries out its orders. It never reads a byte from a client.
 */
#ifndef TFW_TEMPESTAD_MANAGER_H
#define TFW_TEMPESTAD_MANAGER_H

#include "tools/tempestad/worker.h"

/* Attaches if there is a module. Fails if what that runs with cannot be loaded. */
int tfw_manager_start(const struct tfw_settings *settings);
/* Returns when a signal has asked it to. */
void tfw_manager_run(void);

#endif /* TFW_TEMPESTAD_MANAGER_H */
