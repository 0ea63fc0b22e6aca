// SPDX-License-Identifier: GPL-2.0
#include "fw/date.h"
#include "fw/str.h"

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

/*
 * In a form, a is a letter, w any more letters, m a month, Y y d h n s digits of
 * the year in full or in two, the day, hour, minute and second, and _ a digit
 * of the day or a space. Anything else stands for itself, in either case.
 */
static const char *const forms[] = {
	"aaa, dd m YYYY hh:nn:ss GMT",
	"aaaw, dd-m-yy hh:nn:ss GMT",
	"aaa m _d hh:nn:ss YYYY",
};

static const char parts[] = "Yydhns";
enum { YEAR, SHORT_YEAR, DAY, HOUR, MINUTE, SECOND, MONTH, NR_PARTS };

static bool is_letter(char c)
{
	return (u8)(tfw_lower(c) - 'a') < 26;
}

static unsigned int month_at(const char *p, const char *end)
{
	unsigned int i;

	for (i = 0; i < 12 && end - p >= 3; i++)
		if (tfw_str_case_eq(tfw_str(p, 3), tfw_str(months + 3 * i, 3)))
			return i + 1;
	return 0;
}

static bool match(const char *form, struct tfw_str text, u32 n[NR_PARTS])
{
	const char *p = text.data, *end = p + text.len;

	for (; *form && p < end; form++) {
		const char *part = strchr(parts, *form == '_' ? 'd' : *form);

		if (*form == 'w') {
			while (p < end && is_letter(*p))
				p++;
		} else if (*form == 'm') {
			n[MONTH] = month_at(p, end);
			if (!n[MONTH])
				return false;
			p += 3;
		} else if (part && tfw_is_digit(*p)) {
			n[part - parts] = n[part - parts] * 10 + *p++ - '0';
		} else if (*form == '_' ? *p == ' ' : *form == 'a' ? is_letter(*p) :
			   !part && tfw_lower(*p) == tfw_lower(*form)) {
			p++;
		} else {
			return false;
		}
	}
	return !*form && p == end;
}

/* Two digits name the latest such year that is at most 50 years ahead. */
static u32 full_year(u32 digits)
{
	u32 latest = 1970 + ktime_get_real_seconds() / 31556952 + 50;

	return latest - (latest - digits) % 100;
}

bool tfw_date_parse(struct tfw_str text, s64 *time)
{
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(forms); i++) {
		u32 n[NR_PARTS] = {};

		if (!match(forms[i], text, n))
			continue;
		if (strchr(forms[i], 'y'))
			n[YEAR] = full_year(n[SHORT_YEAR]);
		if (!n[YEAR] || n[DAY] - 1 > 30 || n[HOUR] > 23 || n[MINUTE] > 59 ||
		    n[SECOND] > 60)
			return false;
		*time = mktime64(n[YEAR], n[MONTH], n[DAY], n[HOUR], n[MINUTE],
				 n[SECOND]);
		return true;
	}
	return false;
}

bool tfw_date_of(const struct tfw_msg *msg, enum tfw_field_id id, s64 *time)
{
	const struct tfw_field *f = tfw_msg_find(msg, id);

	return f && tfw_date_parse(tfw_field_value(f), time);
}
