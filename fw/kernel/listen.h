/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Listening sockets: for each address, one a CPU, so that a connection is served
 * where its packets arrive. Called under the control lock, and may sleep.
 */
#ifndef TFW_LISTEN_H
#define TFW_LISTEN_H

#include "fw/proxy/config.h"

/* Binds the addresses that are new in @config, or logs why it cannot. */
int tfw_listen_prepare(const struct tfw_config *config);
/* Accepts on the addresses of @config, which may be NULL, and on no others. */
void tfw_listen_commit(const struct tfw_config *config);

#endif /* TFW_LISTEN_H */
