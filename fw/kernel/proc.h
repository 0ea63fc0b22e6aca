/* SPDX-License-Identifier: GPL-2.0 */
/* /proc/tempesta. These may sleep, and their caller serialises them. */
#ifndef TFW_PROC_H
#define TFW_PROC_H

#include <linux/proc_fs.h>
#include <linux/seq_file.h>

#include "fw/proxy/generation.h"

int tfw_proc_register(void);
void tfw_proc_unregister(void);
/* Shows @gen in place of @old, which is still held. Either may be NULL. */
void tfw_proc_commit(const struct tfw_generation *gen, const struct tfw_generation *old);

/* What proc.c, proc_config.c and proc_servers.c share. */
void tfw_proc_list_config(const struct tfw_generation *gen);
int tfw_proc_show_config(struct seq_file *seq, void *arg);
void tfw_proc_list_servers(struct proc_dir_entry *parent, const struct tfw_generation *gen,
			   const struct tfw_generation *old);
void tfw_proc_show_times(struct seq_file *seq, const struct tfw_histogram *h);
void tfw_proc_show_statuses(struct seq_file *seq, struct tfw_status_range statuses);

#endif /* TFW_PROC_H */
