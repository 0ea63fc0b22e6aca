// SPDX-License-Identifier: GPL-2.0
#include "tests/tempestad/lines_model.h"
#include "tests/unit/unit.h"

static char *add_random_record(char *p)
{
	struct tfw_record *record = (void *)p;
	u32 i, n, odds = 1 + unit_random(200);

	*record = (struct tfw_record){
		.status = 100 + unit_random(900), .version = 10 * unit_random(3),
		.cache = unit_random(TFW_NR_OUTCOMES), .flags = unit_random(8),
		.ended_ns = unit_random(1000) * 1234567890123456ULL, .took_ns = U64_MAX,
		.body_bytes = U64_MAX, .origin.port = unit_random(2),
	};
	memset(record->client.ip, 0xab, sizeof(record->client.ip));
	p = record->texts;
	for (i = 0; i < TFW_NR_TEXTS; i++) {
		record->lens[i] = unit_random(unit_random(4) ? 50 : 1000);
		for (n = record->lens[i]; n; n--)
			*p++ = unit_random(odds) ? 'a' : unit_random(256);
	}
	record->size = ALIGN(p - (char *)record, 8);
	return (char *)record + record->size;
}

TEST(no_text_breaks_out_of_its_line_and_lines_come_in_order)
{
	static u64 records[20 * TFW_RECORD_MAX / sizeof(u64)];
	char *start = (char *)records, *p;
	bool in_order;
	long n, i;

	for (n = 0; n < 100; n++) {
		for (p = start, i = 0; i < n % 20; i++)
			p = add_random_record(p);
		CHECK_EQ(count_tame_records(start, p - start, &in_order), n % 20);
		CHECK(in_order);
		CHECK(p == start || !count_tame_records(start, p - start - 1, &in_order));
	}
}

TEST(times_are_local)
{
	static const struct tfw_record record = {
		.ended_ns = 1798160461250000000, .serial = { 0x0123456789abcdef, 0xa9 },
	};
	struct tfw_scribe scribe = { .zone = -(3 * 3600 + 1800) };
	static char line[TFW_LINE_MAX];

	*tfw_write_line(&scribe, line, &record, TFW_FORMAT_COMBINED) = '\0';
	CHECK_MSG(strstr(line, "[24/Dec/2026:21:31:01 -0330]"), "%s", line);
	scribe.zone = 3600;
	*tfw_write_line(&scribe, line, &record, TFW_FORMAT_JSON) = '\0';
	CHECK_MSG(strstr(line, "\"2026-12-25T02:01:01.250+01:00\""), "%s", line);
	CHECK_MSG(strstr(line, "\"0123456789abcdef00000000000000a9\""), "%s", line);
}
