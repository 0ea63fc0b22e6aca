// SPDX-License-Identifier: GPL-2.0
#include "fw/date.h"

static const char days[] = "SunMonTueWedThuFriSat";
static const char months[] = "JanFebMarAprMayJunJulAugSepOctNovDec";

void tfw_date_format(s64 time, char *text)
{
	struct tm tm;

	time64_to_tm(time, 0, &tm);
	memcpy(text, "Day, 00 Mon 0000 00:00:00 GMT", TFW_DATE_LEN + 1);
	memcpy(text, days + 3 * tm.tm_wday, 3);
	memcpy(text + 8, months + 3 * tm.tm_mon, 3);
	tfw_str_number(text + 7, tm.tm_mday, 10);
	tfw_str_number(text + 16, (tm.tm_year + 1900UL) % 10000, 10);
	tfw_str_number(text + 19, tm.tm_hour, 10);
	tfw_str_number(text + 22, tm.tm_min, 10);
	tfw_str_number(text + 25, tm.tm_sec, 10);
}

struct tfw_str tfw_date_now(void)
{
	struct tfw_core *core = tfw_core();
	s64 time = ktime_get_real_seconds();

	if (time != core->date_time || !core->date[0]) {
		tfw_date_format(time, core->date);
		core->date_time = time;
	}
	return tfw_str(core->date, TFW_DATE_LEN);
}
