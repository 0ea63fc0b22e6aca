/* SPDX-License-Identifier: GPL-2.0 */
/* What the few structures that all CPUs share need, beyond lib/base.h. */
#ifndef TFW_SHARED_H
#define TFW_SHARED_H

#include "lib/base.h"

#ifdef __KERNEL__
#include <linux/rcupdate.h>
#include <linux/refcount.h>
#include <linux/siphash.h>
#include <linux/spinlock.h>
#else
#include "tools/shim/shared.h"
#endif

#endif /* TFW_SHARED_H */
