/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A crew is an order's workers, as the manager sees them. It owns the order's sites,
 * and frees itself when the last worker has left of its own accord.
 */
#ifndef TFW_TEMPESTAD_CREW_H
#define TFW_TEMPESTAD_CREW_H

#include "tools/tempestad/worker.h"

/* Takes @sites over, even if it fails. */
int tfw_crew_start(const struct tfw_settings *settings, uint64_t serial, struct tfw_sites *sites,
		   struct tfw_fault *fault);
/* Buries workers and replaces them. Returns the milliseconds until it is due again, or -1. */
int tfw_crews_tend(void);
/* Kills every worker, and waits for that. */
void tfw_crews_end(void);
/* For a new child, which is to have no keys and secrets but those of @except. */
void tfw_crews_forget(const struct tfw_sites *except);

int64_t tfw_now_ms(void);
/* The status of a child that has ended, which it reports unless that is 0; or -1. */
int tfw_reap(pid_t pid, const char *who);

#endif /* TFW_TEMPESTAD_CREW_H */
