/* SPDX-License-Identifier: GPL-2.0 */
/* The proxy of tools/shim/net.h for a test. A leak at mock_stop() aborts the program. */
#ifndef TFW_MOCK_NET_H
#define TFW_MOCK_NET_H

#include "tools/shim/net.h"

void mock_start(const char *config);
void mock_reload(const char *config);
void mock_stop(void);

#endif /* TFW_MOCK_NET_H */
