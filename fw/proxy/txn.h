/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A transaction takes one request through the proxy's steps. A codec starts it
 * with tfw_stream_accept(); it runs as a task on that core, and frees itself.
 */
#ifndef TFW_TXN_H
#define TFW_TXN_H

#include "fw/slab.h"

extern struct tfw_slab tfw_txn_slab;

#endif /* TFW_TXN_H */
