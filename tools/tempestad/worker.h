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
 * Makes a new child of @manager a worker on the joined file @module. It writes to
 * @started once it is sure to work, exits with 0 once it is of no more use, and dies
 * with its parent.
 */
_Noreturn void tfw_worker_run(const struct tfw_settings *settings, struct tfw_sites *sites,
			      pid_t manager, int module, int bell, int started);

#endif /* TFW_TEMPESTAD_WORKER_H */
