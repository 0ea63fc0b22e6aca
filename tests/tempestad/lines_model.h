/* SPDX-License-Identifier: GPL-2.0 */
/* What holds for the lines of any records, for the unit test and the fuzzer. */
#ifndef TFW_TEST_LINES_MODEL_H
#define TFW_TEST_LINES_MODEL_H

#include "tools/tempestad/batch.h"

/* Whatever its texts, a line is printable, and has just its format's own quotes. */
static inline bool line_is_tame(const struct tfw_record *record, enum tfw_log_format format,
				bool brief)
{
	static const u32 quotes[TFW_NR_FORMATS] = { 12, 6, 8, 64 };
	struct tfw_scribe scribe = { .brief = brief, .zone = -5 * 3600 };
	char *line = malloc(TFW_LINE_MAX), *p;
	char *end = tfw_write_line(&scribe, line, record, format);
	bool tame = !brief || end - line <= TFW_BRIEF_LINE_MAX;
	u32 nr_quotes = 0;

	for (p = line; p < end; p += 1 + (*p == '\\')) {
		tame &= *p >= ' ' && *p <= '~';
		nr_quotes += *p == '"';
	}
	if (format == TFW_FORMAT_JSON)
		nr_quotes += 2 * !record->origin.port + 2 * !record->cache;
	free(line);
	return tame && nr_quotes == quotes[format];
}

/* Returns how many there are, or -1 if one of their lines is not tame. */
static inline long count_tame_records(const char *records, size_t len, bool *in_order)
{
	static struct tfw_batch batch;
	const struct tfw_record *record;
	u64 last = 0;
	long n, i;

	*in_order = true;
	if (!tfw_batch_open(&batch, records, len))
		return 0;
	for (n = 0; (record = tfw_batch_next(&batch)); n++) {
		*in_order &= record->ended_ns >= last;
		last = record->ended_ns;
		for (i = 0; i < 2 * TFW_NR_FORMATS; i++)
			if (!line_is_tame(record, i / 2, i % 2))
				return -1;
	}
	return n;
}

#endif /* TFW_TEST_LINES_MODEL_H */
