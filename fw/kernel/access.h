/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The access log's rings. A core alone writes its own, and never waits: what does
 * not fit is dropped. tempestad reads one of each core's two, and a work item copies
 * the other to the kernel's log. All of these may sleep.
 */
#ifndef TFW_ACCESS_H
#define TFW_ACCESS_H

#include <linux/proc_fs.h>
#include <linux/seq_file.h>

#include "fw/kernel/daemon_abi.h"
#include "fw/proxy/config.h"

extern const struct proc_ops tfw_access_ops;

/* Gives the running logs a moment to catch up, and goes over to those of @config, or none. */
void tfw_access_commit(const struct tfw_config *config);
/* No core runs any more, and the file is gone. */
void tfw_access_exit(void);

/* TFW_DAEMON_LOGS. */
long tfw_access_give_targets(struct tfw_daemon_logs __user *to);
/* If a log is wanted and is not written, writes @before and a line that says why. */
void tfw_access_show(struct seq_file *seq, const char *before);
/* Lines that tempestad had, and could not write. */
u64 tfw_access_lost(void);

#endif /* TFW_ACCESS_H */
