/* SPDX-License-Identifier: GPL-2.0 */
/* tempesta.ko: loading it and giving it commands. Failures are explained on standard error. */
#ifndef TFW_CTL_MODULE_H
#define TFW_CTL_MODULE_H

#include "tools/tempestactl/cli.h"

#define TFW_CTL_PROC	"/proc/tempesta"

/* module.c. A @file of NULL means the installed module. */

bool tfw_ctl_is_loaded(void);
int tfw_ctl_load(const char *file);
int tfw_ctl_unload(void);
/* The loaded module's, to free; or NULL. */
char *tfw_ctl_module_version(void);
/* If the loaded module is not that of @file, a sentence that says so, to free. */
char *tfw_ctl_module_mismatch(const char *file);

/* control.c */

int tfw_ctl_require_root(void);
/* Explains why @path, under TFW_CTL_PROC, could not be opened. */
int tfw_ctl_unreachable(const char *path);
int tfw_ctl_not_running(void);
/* Gives one command, and passes its messages on. What it purged is added to @purged. */
int tfw_ctl_command(const char *line, unsigned long *purged);
/* What follows @key in /proc/tempesta/config, to free; or NULL. */
char *tfw_ctl_listed(const char *key);

/* ports.c: says who listens on @address, such as "0.0.0.0:80". */
void tfw_ctl_name_listener(const char *address);

/* daemon.c */

/* What to do if none runs. */
extern const char tfw_ctl_daemon_advice[];

bool tfw_ctl_is_attached(void);
/* Gives a tempestad that runs the time to find the module. Returns whether one has. */
bool tfw_ctl_await_daemon(void);
bool tfw_ctl_start_daemon(void);
/* Ends the one that was started so, and no other. */
int tfw_ctl_end_daemon(void);

#endif /* TFW_CTL_MODULE_H */
