/* SPDX-License-Identifier: GPL-2.0 */
/* Whether the vector routines can run on this machine, and whether they do. */
#ifndef TFW_FPU_H
#define TFW_FPU_H

extern int tfw_simd_available, tfw_simd_enabled;

void tfw_fpu_detect(void);

#endif /* TFW_FPU_H */
