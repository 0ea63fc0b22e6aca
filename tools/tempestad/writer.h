/* SPDX-License-Identifier: GPL-2.0 */
/* A process without privileges, which turns the module's records into lines. */
#ifndef TFW_TEMPESTAD_WRITER_H
#define TFW_TEMPESTAD_WRITER_H

#include <signal.h>

#include "fw/kernel/daemon_abi.h"

/* It writes what it has in hand, and after the second what waits in the module too. */
#define TFW_WRITER_LEAVE	SIGUSR2
#define TFW_WRITER_FINISH	SIGTERM

struct tfw_log {
	const struct tfw_log_target *target;
	int fd;			/* or -1 */
	int error;		/* of opening it, or of the last write */
	bool torn;		/* its last line has no end */
};

/* Comes while the signals above are still blocked. */
void tfw_writer_prepare(void);
/* With a log that is not open it soon ends, for another to try; that one @is_retry. */
_Noreturn void tfw_writer_run(int ring, struct tfw_log *logs, unsigned int nr_logs, bool is_retry);

#endif /* TFW_TEMPESTAD_WRITER_H */
