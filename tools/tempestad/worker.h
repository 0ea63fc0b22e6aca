/* SPDX-License-Identifier: GPL-2.0 */
/* A process without privileges, which shakes hands for one order. */
#ifndef TFW_TEMPESTAD_WORKER_H
#define TFW_TEMPESTAD_WORKER_H

#include <sys/types.h>

#include "tools/tempestad/sites.h"

struct tfw_settings {
	SSL_CTX *ctx;
	uid_t uid;
	gid_t gid;
	unsigned int workers;	/* 0 for one a CPU */
	bool background;
};

/*
 * Forks a worker for the joined file @module, and returns as fork() does to the parent.
 * The worker exits with 0 once it is of no more use, and dies with its parent.
 */
pid_t tfw_worker_fork(const struct tfw_settings *settings, struct tfw_sites *sites, int module,
		      int bell);

#endif /* TFW_TEMPESTAD_WORKER_H */
