// SPDX-License-Identifier: GPL-2.0
#include <linux/printk.h>
#include <linux/ratelimit.h>

#include "fw/kernel/transcript.h"
#include "lib/log.h"

int tfw_log_level __read_mostly = TFW_LOG_NOTICE;

void tfw_log(enum tfw_log_level level, enum tfw_log_limit limit, const char *fmt, ...)
{
	static DEFINE_RATELIMIT_STATE(requests, 5 * HZ, 20);
	static DEFINE_RATELIMIT_STATE(changes, 5 * HZ, 100);
	va_list args;
	struct va_format line = { .fmt = fmt, .va = &args };

	if (limit && !___ratelimit(limit == TFW_LOG_PER_CHANGE ? &changes : &requests, "[tempesta]"))
		return;
	va_start(args, fmt);
	tfw_transcribe(level, &line);
	if (level == TFW_LOG_ERROR)
		pr_err("[tempesta] ERROR: %pV\n", &line);
	else if (level == TFW_LOG_WARNING)
		pr_warn("[tempesta] Warning: %pV\n", &line);
	else
		pr_info("[tempesta] %pV\n", &line);
	va_end(args);
}
