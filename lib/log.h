/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Messages for the operator: one line each, without its newline. Text from
 * outside must be escaped first. Any context.
 */
#ifndef TFW_LOG_H
#define TFW_LOG_H

#include "lib/base.h"

enum tfw_log_level {
	TFW_LOG_ERROR,
	TFW_LOG_WARNING,
	TFW_LOG_NOTICE,
	TFW_LOG_TRAFFIC,
};

extern int tfw_log_level;

__printf(3, 4) __cold
void tfw_log(enum tfw_log_level level, bool limited, const char *fmt, ...);

#define __tfw_log(level, limited, ...) do {				\
	if (READ_ONCE(tfw_log_level) >= (level))			\
		tfw_log(level, limited, __VA_ARGS__);			\
} while (0)

#define tfw_error(...)		__tfw_log(TFW_LOG_ERROR, false, __VA_ARGS__)
#define tfw_notice(...)		__tfw_log(TFW_LOG_NOTICE, false, __VA_ARGS__)
/* Traffic can cause these, so their rate is limited. */
#define tfw_warn(...)		__tfw_log(TFW_LOG_WARNING, true, __VA_ARGS__)

#endif /* TFW_LOG_H */
