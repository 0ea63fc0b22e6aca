/* SPDX-License-Identifier: GPL-2.0 */
/* Pages, for the few files that touch them: <linux/mm.h> is slow to compile. */
#ifndef TFW_PAGE_H
#define TFW_PAGE_H

#include "lib/base.h"

#ifdef __KERNEL__
#include <linux/mm.h>
#endif

#endif /* TFW_PAGE_H */
