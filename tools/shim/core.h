/* SPDX-License-Identifier: GPL-2.0 */
/* The one core of a user-space program. */
#ifndef TFW_SHIM_CORE_H
#define TFW_SHIM_CORE_H

#include "fw/core.h"

/* Whether tfw_simd_begin() chooses the vector routines. */
extern bool shim_simd;

/* Makes arenas and buffers usable. Further calls do nothing. */
void shim_core_start(void);

#endif /* TFW_SHIM_CORE_H */
