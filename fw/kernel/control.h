/* SPDX-License-Identifier: GPL-2.0 */
/* Starting and stopping the proxy. These take the control lock, and sleep. */
#ifndef TFW_CONTROL_H
#define TFW_CONTROL_H

enum tfw_state {
	TFW_STOPPED,
	TFW_STARTED,
	TFW_RELOADING,
	TFW_RELOAD_FAILED,
};

/* Takes no lock. */
enum tfw_state tfw_state(void);

/* The absolute path of the file that each start reads. */
extern const char *tfw_config_path;

/* Starts, or moves to the file as it now is. A failure changes nothing. */
int tfw_start(void);
/* Closes every connection. Returns -EINVAL if it was stopped already. */
int tfw_stop(void);

int tfw_sysctl_register(void);
void tfw_sysctl_unregister(void);
int tfw_proc_register(void);
void tfw_proc_unregister(void);

#endif /* TFW_CONTROL_H */
