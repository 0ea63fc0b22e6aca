/* SPDX-License-Identifier: GPL-2.0 */
/* Blocking in user space, where there are no packets to drop. */
#ifndef TFW_SHIM_BLOCK_H
#define TFW_SHIM_BLOCK_H

#include "fw/proxy/filter/block.h"

/* A program that wants clients blocked sets this, and owns the table. */
extern struct tfw_block_table *shim_blocks;

#endif /* TFW_SHIM_BLOCK_H */
