// SPDX-License-Identifier: GPL-2.0
/*
 * Code built with the kernel's flags returns through this. There are no thunks
 * for indirect jumps, so that the link fails if one enters the timed code.
 */
__asm__(".text; .globl __x86_return_thunk; __x86_return_thunk: ret; int3");
