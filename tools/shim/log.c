// SPDX-License-Identifier: GPL-2.0
#include "lib/log.h"

int tfw_log_level = TFW_LOG_ERROR;

void tfw_log(enum tfw_log_level level, enum tfw_log_limit limit, const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	vfprintf(stderr, fmt, args);
	va_end(args);
	fputc('\n', stderr);
}
