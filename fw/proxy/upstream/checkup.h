/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Asking a server how it is, on a connection of the proxy's own. A checkup is a
 * task that holds its generation and frees itself. All of this runs on a core.
 */
#ifndef TFW_CHECKUP_H
#define TFW_CHECKUP_H

#include "fw/proxy/upstream.h"

/* With no @check it only connects. Does nothing if memory is short. */
void tfw_checkup_start(struct tfw_member *member, const struct tfw_check_conf *check);

/* Between these, this core runs the check of the member's group, if it has one. */
void tfw_monitor_start(struct tfw_member *member);
void tfw_monitor_stop(struct tfw_member *member);

#endif /* TFW_CHECKUP_H */
