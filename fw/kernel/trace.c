// SPDX-License-Identifier: GPL-2.0
/* sparse cannot follow the macros that define tracepoints. */
#ifndef __CHECKER__
#define CREATE_TRACE_POINTS
#include "fw/proxy/watch/trace.h"
#endif
