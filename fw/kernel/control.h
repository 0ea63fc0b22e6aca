/* SPDX-License-Identifier: GPL-2.0 */
/* Starting and stopping the proxy. These take the control lock, and sleep. */
#ifndef TFW_CONTROL_H
#define TFW_CONTROL_H

#include <linux/types.h>

enum tfw_state {
	TFW_STOPPED,
	TFW_STARTED,
	TFW_RELOADING,
	TFW_RELOAD_FAILED,
	TFW_STOPPING,
};

/* Takes no lock. */
enum tfw_state tfw_state(void);

/* The absolute path of the file that each start reads. */
extern const char *tfw_config_path;

/* Starts, or moves to the file as it now is. A failure changes nothing. */
int tfw_start(void);
/* If it @drains, clients get time to finish. Returns -EINVAL if it was stopped already. */
int tfw_stop(bool drains);

int tfw_sysctl_register(void);
void tfw_sysctl_unregister(void);

#endif /* TFW_CONTROL_H */
