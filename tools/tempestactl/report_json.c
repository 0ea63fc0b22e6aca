// SPDX-License-Identifier: GPL-2.0
/* A report for programs. man/tempestactl.8 lists its keys. */
#include "tools/tempestactl/json.h"
#include "tools/tempestactl/sample.h"

static void put_count(const char *key, const struct tfw_table *table, const char *label)
{
	tfw_json_raw(key, "%llu", tfw_table_count(table, label));
}

static void put_rate(const char *key, double rate)
{
	if (rate < 0)
		tfw_json_raw(key, "null");
	else
		tfw_json_raw(key, "%.2f", rate);
}

static void put_flag(const char *key, bool flag)
{
	tfw_json_raw(key, "%s", flag ? "true" : "false");
}

static void put_listener(const char *line)
{
	char *copy = tfw_ctl_format("%s", line), *rest = copy;

	tfw_json_open(NULL, '{');
	tfw_json_string("address", strsep(&rest, " "));
	tfw_json_string("protocols", strsep(&rest, " "));
	put_flag("proxy_protocol", rest);
	tfw_json_close('}');
	free(copy);
}

static void put_origin(const struct tfw_report *report, const struct tfw_origin *origin)
{
	const struct tfw_table *now = &origin->table;

	tfw_json_open(NULL, '{');
	tfw_json_string("group", origin->group);
	tfw_json_string("address", origin->address);
	tfw_json_string("state", tfw_table_text(now, "State"));
	put_count("busy", now, "Busy connections");
	put_count("idle", now, "Total schedulable connections");
	put_count("queued", now, "Queued requests");
	put_count("responses", now, "Responses");
	put_rate("rate", tfw_report_rate(report, now, tfw_sample_origin(&report->before, origin),
					 "Responses"));
	put_count("failures", now, "Failures");
	put_count("median_ms", now, "Median  response time");
	put_count("p99_ms", now, "99%");
	tfw_json_close('}');
}

static void put_levels(const struct tfw_sample *now)
{
	tfw_json_open("connections", '{');
	put_count("clients", &now->perfstat, "Client connections active");
	put_count("origins", &now->perfstat, "Server connections active");
	tfw_json_close('}');
	tfw_json_open("cache", '{');
	put_count("objects", &now->perfstat, "Cache objects");
	put_count("bytes", &now->perfstat, "Cache bytes");
	put_count("evictions", &now->perfstat, "Cache evictions");
	tfw_json_close('}');
	tfw_json_open("memory", '{');
	put_count("used", &now->perfstat, "Memory used");
	put_count("limit", &now->perfstat, "Memory limit");
	tfw_json_close('}');
	tfw_json_open("blocked", '{');
	put_count("clients", &now->refusals, "Blocked clients");
	put_count("dropped_packets", &now->refusals, "Dropped packets");
	tfw_json_close('}');
}

static void put_traffic(const struct tfw_report *report)
{
	const struct tfw_sample *now = &report->now;

	tfw_json_open("totals", '{');
	for (const struct tfw_counter *c = tfw_counters; c->key; c++)
		put_count(c->key, &now->perfstat, c->label);
	tfw_json_close('}');
	tfw_json_open("rates", '{');
	for (const struct tfw_counter *c = tfw_counters; c->key; c++)
		put_rate(c->key, tfw_report_rate(report, &now->perfstat, &report->before.perfstat,
						 c->label));
	tfw_json_close('}');
	tfw_json_open("refusals", '{');
	tfw_for_each_row(row, &now->refusals)
		if (tfw_is_refusal(row))
			put_count(row->label, &now->refusals, row->label);
	tfw_json_close('}');
}

static void put_service(const struct tfw_report *report)
{
	const struct tfw_sample *now = &report->now;

	tfw_json_string("file", tfw_table_text(&now->config, "file"));
	put_flag("reload_failed", now->reload_failed);
	put_flag("daemon", !strcmp(tfw_table_text(&now->config, "daemon"), "attached"));
	tfw_json_open("listeners", '[');
	tfw_for_each_row(row, &now->config)
		if (!strcmp(row->label, "listen"))
			put_listener(row->value);
	tfw_json_close(']');
	tfw_json_open("origins", '[');
	for (size_t i = 0; i < now->nr_origins; i++)
		put_origin(report, &now->origins[i]);
	tfw_json_close(']');
	put_levels(now);
	put_traffic(report);
}

void tfw_report_json(const struct tfw_report *report)
{
	tfw_json_open(NULL, '{');
	tfw_json_string("state", report->now.state);
	tfw_json_string("version", report->version);
	tfw_json_open("warnings", '[');
	tfw_for_each_row(row, &report->now.faults)
		tfw_json_string(NULL, row->label);
	if (report->mismatch)
		tfw_json_string(NULL, report->mismatch);
	tfw_json_close(']');
	if (report->now.serves)
		put_service(report);
	tfw_json_close('}');
}
