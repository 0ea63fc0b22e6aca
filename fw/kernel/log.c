// SPDX-License-Identifier: GPL-2.0
#include <linux/printk.h>
#include <linux/ratelimit.h>

#include "lib/log.h"

int tfw_log_level __read_mostly = TFW_LOG_NOTICE;

void tfw_log(enum tfw_log_level level, bool limited, const char *fmt, ...)
{
	static DEFINE_RATELIMIT_STATE(limit, 5 * HZ, 20);
	va_list args;
	struct va_format line = { .fmt = fmt, .va = &args };

	if (limited && !___ratelimit(&limit, "[tempesta]"))
		return;
	va_start(args, fmt);
	if (level == TFW_LOG_ERROR)
		pr_err("[tempesta] ERROR: %pV\n", &line);
	else if (level == TFW_LOG_WARNING)
		pr_warn("[tempesta] Warning: %pV\n", &line);
	else
		pr_info("[tempesta] %pV\n", &line);
	va_end(args);
}
