/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The kernel facilities that portable code may use. Everything outside
 * fw/kernel/ includes this file in place of <linux/...>, so that it builds
 * unchanged in user space, where tools/shim/ stands in for the kernel.
 */
#ifndef TFW_BASE_H
#define TFW_BASE_H

#ifdef __KERNEL__
#include <linux/atomic.h>
#include <linux/bitmap.h>
#include <linux/bitops.h>
#include <linux/crc32.h>
#include <linux/ctype.h>
#include <linux/errno.h>
#include <linux/kernel.h>
#include <linux/list.h>
#include <linux/llist.h>
#include <linux/math64.h>
#include <linux/overflow.h>
#include <linux/percpu.h>
#include <linux/random.h>
#include <linux/sched.h>
#include <linux/sizes.h>
#include <linux/slab.h>
#include <linux/sort.h>
#include <linux/string.h>
#include <linux/time.h>
#include <linux/timekeeping.h>
#include <linux/types.h>
#ifdef TFW_HAVE_LINUX_UNALIGNED
#include <linux/unaligned.h>
#else
#include <asm/unaligned.h>
#endif
#else
#include "tools/shim/kernel.h"
#endif

/* Spares a large array on a hot path the kernel's clearing of the stack. */
#if defined(__KERNEL__) && defined(CONFIG_INIT_STACK_ALL_ZERO) && !defined(__CHECKER__)
#define __tfw_uninitialized	__attribute__((uninitialized))
#else
#define __tfw_uninitialized
#endif

#endif /* TFW_BASE_H */
