// SPDX-License-Identifier: GPL-2.0
/* A report for people, as "status" and "top" show it. */
#include "tools/tempestactl/sample.h"

#define MIB(bytes)	((double)(bytes) / SZ_1M)

static void show_rate(FILE *out, int width, double rate)
{
	if (rate < 0)
		fprintf(out, " %*s", width, "-");
	else
		fprintf(out, " %*.*f", width, rate < 100, rate);
}

static void show_faults(FILE *out, const struct tfw_report *report)
{
	if (report->now.reload_failed)
		fputs("Warning      The last reload failed; \"tempestactl reload\" tells why.\n", out);
	tfw_for_each_row(row, &report->now.faults) {
		fprintf(out, "Warning      %s\n", row->label);
		if (strstr(row->label, "tempestad is not running"))
			fprintf(out, "             %s\n", tfw_ctl_daemon_advice);
	}
	if (report->mismatch)
		fprintf(out, "Warning      %s\n", report->mismatch);
}

static void show_summary(FILE *out, const struct tfw_sample *now)
{
	const struct tfw_table *stat = &now->perfstat;
	u64 hits = tfw_table_count(stat, "Cache hits");
	u64 lookups = hits + tfw_table_count(stat, "Cache misses");
	const char *title = "Listeners";

	fprintf(out, "File         %s\n", tfw_table_text(&now->config, "file"));
	fprintf(out, "tempestad    %s\n",
		strcmp(tfw_table_text(&now->config, "daemon"), "attached") ? "not running" : "running");
	tfw_for_each_row(row, &now->config) {
		if (strcmp(row->label, "listen"))
			continue;
		fprintf(out, "%-12s %s\n", title, row->value);
		title = "";
	}
	fprintf(out, "Connections  %llu of clients, %llu to origins\n",
		tfw_table_count(stat, "Client connections active"),
		tfw_table_count(stat, "Server connections active"));
	fprintf(out, "Cache        %llu objects, %.1f MiB, %llu evicted",
		tfw_table_count(stat, "Cache objects"), MIB(tfw_table_count(stat, "Cache bytes")),
		tfw_table_count(stat, "Cache evictions"));
	if (lookups)
		fprintf(out, ", %.1f%% hits", 100.0 * hits / lookups);
	fprintf(out, "\nMemory       %.1f of %.1f MiB\n", MIB(tfw_table_count(stat, "Memory used")),
		MIB(tfw_table_count(stat, "Memory limit")));
	fprintf(out, "Blocked      %llu clients, %llu packets dropped\n",
		tfw_table_count(&now->refusals, "Blocked clients"),
		tfw_table_count(&now->refusals, "Dropped packets"));
}

static void show_counter(FILE *out, const char *title, u64 total, double rate)
{
	fprintf(out, "%-30s", title);
	show_rate(out, 12, rate);
	fprintf(out, " %16llu\n", total);
}

/* Those that have never counted are left out, so that the rest fits a screen. */
static void show_traffic(FILE *out, const struct tfw_report *report)
{
	const struct tfw_sample *now = &report->now, *before = &report->before;

	fprintf(out, "\n%-30s %12s %16s\n", "TRAFFIC", "PER SECOND", "TOTAL");
	for (const struct tfw_counter *c = tfw_counters; c->key; c++) {
		u64 total = tfw_table_count(&now->perfstat, c->label);

		if (total || c == tfw_counters)
			show_counter(out, c->title, total,
				     tfw_report_rate(report, &now->perfstat, &before->perfstat,
						     c->label));
	}
}

static void show_refusals(FILE *out, const struct tfw_report *report)
{
	const struct tfw_table *now = &report->now.refusals;
	bool first = true;

	tfw_for_each_row(row, now) {
		if (!tfw_is_refusal(row))
			continue;
		if (first)
			fprintf(out, "\n%-30s %12s %16s\n", "REFUSED FOR", "PER SECOND", "TOTAL");
		first = false;
		show_counter(out, row->label, tfw_table_count(now, row->label),
			     tfw_report_rate(report, now, &report->before.refusals, row->label));
	}
}

static void show_origin(FILE *out, const struct tfw_report *report, const struct tfw_origin *origin)
{
	const struct tfw_table *now = &origin->table;
	int len = fprintf(out, "%s %s", origin->group, origin->address);

	fprintf(out, "%*s %-11s %5llu %5llu", max(30 - len, 0), "", tfw_table_text(now, "State"),
		tfw_table_count(now, "Busy connections"), tfw_table_count(now, "Queued requests"));
	show_rate(out, 7, tfw_report_rate(report, now, tfw_sample_origin(&report->before, origin),
					  "Responses"));
	fprintf(out, " %8llu %7s\n", tfw_table_count(now, "Failures"),
		tfw_table_text(now, "Median  response time"));
}

void tfw_report_text(FILE *out, const struct tfw_report *report)
{
	const struct tfw_sample *now = &report->now;

	if (now->perfstat.nr)
		fprintf(out, "tempesta %s is %s\n", report->version ?: "(no version)", now->state);
	else
		fputs("tempesta is not running: the module is not loaded\n", out);
	show_faults(out, report);
	if (!now->serves)
		return;
	show_summary(out, now);
	show_traffic(out, report);
	if (now->nr_origins)
		fprintf(out, "\n%-30s %-11s %5s %5s %7s %8s %7s\n", "ORIGIN", "STATE", "BUSY",
			"QUEUE", "RESP/S", "FAILURES", "MEDIAN");
	for (size_t i = 0; i < now->nr_origins; i++)
		show_origin(out, report, &now->origins[i]);
	show_refusals(out, report);
}
