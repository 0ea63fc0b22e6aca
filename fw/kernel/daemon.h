/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The module's side of tempestad's manager (daemon_abi.h): which certificates it is
 * to load. The control lock serialises prepare, and the commit or abort that follows.
 * All of these may sleep.
 */
#ifndef TFW_DAEMON_H
#define TFW_DAEMON_H

#include <linux/proc_fs.h>
#include <linux/seq_file.h>

#include "fw/proxy/config.h"

extern const struct proc_ops tfw_daemon_ops;

/* Has the daemon, if there is one, load the certificates of @config. Logs a failure. */
int tfw_daemon_prepare(const struct tfw_config *config);
void tfw_daemon_abort(void);
/* With nothing prepared, TLS ends. The configuration lasts until the next commit. */
void tfw_daemon_commit(void);

bool tfw_daemon_is_attached(void);
/* If TLS is wanted and can't be had, writes @before and a line that says why. */
void tfw_daemon_show(struct seq_file *seq, const char *before);

#endif /* TFW_DAEMON_H */
