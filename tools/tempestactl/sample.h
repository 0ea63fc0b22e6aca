/* SPDX-License-Identifier: GPL-2.0 */
/* What /proc/tempesta says at one moment. Reading it takes no privilege. */
#ifndef TFW_CTL_SAMPLE_H
#define TFW_CTL_SAMPLE_H

#include "tools/tempestactl/module.h"

/* A file's lines, each cut into a label and a value. */
struct tfw_table {
	char *text;
	struct tfw_row {
		char *label, *value;
	} *rows;
	size_t nr;
};

#define tfw_for_each_row(row, table) \
	for (const struct tfw_row *row = (table)->rows; row != (table)->rows + (table)->nr; row++)

struct tfw_origin {
	char *group, *address;
	struct tfw_table table;
};

struct tfw_sample {
	double time;			/* seconds */
	const char *state;		/* as "status" names it */
	bool serves, reload_failed;
	struct tfw_table faults;	/* labels only */
	struct tfw_table config, perfstat, refusals;
	struct tfw_origin *origins;	/* by group and address */
	size_t nr_origins;
};

/* Two samples, and so rates. */
struct tfw_report {
	struct tfw_sample now, before;	/* the latter may be zeroed */
	char *version, *mismatch;	/* of the module; or NULL */
};

void tfw_sample_take(struct tfw_sample *sample);
void tfw_sample_free(struct tfw_sample *sample);
/* The table of the same origin in @sample, which is empty if there is none. */
const struct tfw_table *tfw_sample_origin(const struct tfw_sample *sample,
					  const struct tfw_origin *origin);

/* "" and 0 if there is no such row. */
const char *tfw_table_text(const struct tfw_table *table, const char *label);
u64 tfw_table_count(const struct tfw_table *table, const char *label);
/* Whether a row of /proc/tempesta/refusals is a reason, and has been one. */
bool tfw_is_refusal(const struct tfw_row *row);

/* How fast a counter has grown, a second; negative if that is not known. */
double tfw_report_rate(const struct tfw_report *report, const struct tfw_table *now,
		       const struct tfw_table *before, const char *label);

/* The counters of perfstat that a report has, with their rates. The last has no key. */
extern const struct tfw_counter {
	const char *key, *title, *label;
} tfw_counters[];

void tfw_report_text(FILE *out, const struct tfw_report *report);
void tfw_report_json(const struct tfw_report *report);

#endif /* TFW_CTL_SAMPLE_H */
