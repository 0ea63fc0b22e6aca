/* SPDX-License-Identifier: GPL-2.0 */
/* Records into lines of the access log, in printable ASCII. Any context. */
#ifndef TFW_WATCH_LINE_H
#define TFW_WATCH_LINE_H

#include "fw/proxy/watch/record.h"

/* No byte takes more than six. */
#define TFW_LINE_MAX		(6 * TFW_RECORD_MAX + SZ_1K)
/* What a brief line has at most, in any format. */
#define TFW_BRIEF_LINE_MAX	960

/* Its owner zeroes it, and may set the first two at any time. */
struct tfw_scribe {
	int zone;		/* seconds east of Greenwich */
	bool brief;		/* texts are cut where the line would be too long */

	/* The second that it last wrote, in both spellings. */
	s64 second;
	int its_zone;
	char common[sizeof("25/Dec/2026:20:00:00 +0000")];
	char iso[sizeof("2026-12-25T20:00:00.000+00:00")];
};

/* Whether @len bytes start with a whole record that the next function can take. */
bool tfw_record_is_sound(const struct tfw_record *record, size_t len);

/* Writes a line with no end to the TFW_LINE_MAX bytes at @to, and returns where it stops. */
char *tfw_write_line(struct tfw_scribe *scribe, char *to, const struct tfw_record *record,
		     enum tfw_log_format format);

#endif /* TFW_WATCH_LINE_H */
