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

/* Each but the first has a rate of its own. */
enum tfw_log_limit {
	TFW_LOG_UNLIMITED,
	TFW_LOG_PER_REQUEST,
	TFW_LOG_PER_CHANGE,
};

extern int tfw_log_level;

__printf(3, 4) __cold
void tfw_log(enum tfw_log_level level, enum tfw_log_limit limit, const char *fmt, ...);

#define __tfw_log(level, limit, ...) do {				\
	if (READ_ONCE(tfw_log_level) >= (level))			\
		tfw_log(level, limit, __VA_ARGS__);			\
} while (0)

#define tfw_error(...)		__tfw_log(TFW_LOG_ERROR, TFW_LOG_UNLIMITED, __VA_ARGS__)
#define tfw_notice(...)		__tfw_log(TFW_LOG_NOTICE, TFW_LOG_UNLIMITED, __VA_ARGS__)
/* Traffic can cause these, so their rate is limited. */
#define tfw_warn(...)		__tfw_log(TFW_LOG_WARNING, TFW_LOG_PER_REQUEST, __VA_ARGS__)
#define tfw_news(...)		__tfw_log(TFW_LOG_WARNING, TFW_LOG_PER_CHANGE, __VA_ARGS__)

#endif /* TFW_LOG_H */
