/* SPDX-License-Identifier: GPL-2.0 */
/* Starting and stopping the proxy. These take the control lock, and sleep. */
#ifndef TFW_CONTROL_H
#define TFW_CONTROL_H

#include <linux/types.h>

struct tfw_recall;

enum tfw_state {
	TFW_STOPPED,
	TFW_STARTED,
	TFW_RELOADING,
	TFW_RELOAD_FAILED,
	TFW_STOPPING,
};

/* Takes no lock. */
enum tfw_state tfw_state(void);

/* The absolute path of the file that a start reads by default. Under the control lock. */
extern const char *tfw_config_path;

/*
 * Starts, or moves to the file as it now is. A @path, which may be NULL, becomes the
 * default. A failure changes nothing.
 */
int tfw_start(const char *path);
/* These two return -ESRCH if it is stopped. The second is otherwise tfw_recall(). */
int tfw_reload(const char *path);
long tfw_purge_running(const struct tfw_recall *what);
/* If it @drains, clients get time to finish. Returns -EINVAL if it was stopped already. */
int tfw_stop(bool drains);

/* The two ways to start it. Unregistering waits for the calls that are under way. */
int tfw_sysctl_register(void);
void tfw_sysctl_unregister(void);
int tfw_control_file_register(void);
void tfw_control_file_unregister(void);

#endif /* TFW_CONTROL_H */
