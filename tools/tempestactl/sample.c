// SPDX-License-Identifier: GPL-2.0
#include <glob.h>
#include <time.h>

#include "tools/tempestactl/sample.h"

#define SERVERS		TFW_CTL_PROC "/servers/"

const struct tfw_counter tfw_counters[] = {
	{ "requests", "Requests", "Client messages received" },
	{ "cache_hits", "Cache hits", "Cache hits" },
	{ "cache_misses", "Cache misses", "Cache misses" },
	{ "forwarded", "Sent to origins", "Client messages forwarded" },
	{ "origin_errors", "Origin errors", "Server messages other errors" },
	{ "refused", "Refused", "Client messages filtered out" },
	{ "malformed", "Malformed", "Client messages parsing errors" },
	{ "connections", "Connections", "Client established connections" },
	{ "tls_handshakes", "TLS handshakes", "Server successful TLS handshakes" },
	{ "tls_failures", "TLS failures", "Server failed TLS handshakes" },
	{ "bytes_from_clients", "Bytes from clients", "Client RX bytes" },
	{ "bytes_from_origins", "Bytes from origins", "Server RX bytes" },
	{ "log_lines_dropped", "Log lines dropped", "Access log lines dropped" },
	{}
};

/* Only a label loses its tabs, which line the values up. */
static void read_table(struct tfw_table *table, const char *path, const char *separator)
{
	char *rest = tfw_ctl_read(path), *line;
	size_t lines = 1;

	for (const char *p = rest; p && *p; p++)
		lines += *p == '\n';
	*table = (struct tfw_table){ rest, tfw_ctl_need(calloc(lines, sizeof(*table->rows))) };
	while ((line = tfw_ctl_line(&rest))) {
		struct tfw_row *row = &table->rows[table->nr++];

		line += strspn(line, "\t");
		row->label = strsep(&line, separator);
		row->label[strcspn(row->label, "\t")] = '\0';
		row->value = line ? line + strspn(line, " \t") : "";
	}
}

static void free_table(struct tfw_table *table)
{
	free(table->text);
	free(table->rows);
}

const char *tfw_table_text(const struct tfw_table *table, const char *label)
{
	tfw_for_each_row(row, table)
		if (!strcmp(row->label, label))
			return row->value;
	return "";
}

u64 tfw_table_count(const struct tfw_table *table, const char *label)
{
	return strtoull(tfw_table_text(table, label), NULL, 10);
}

bool tfw_is_refusal(const struct tfw_row *row)
{
	return !isupper(row->label[0]) && strcmp(row->value, "0");
}

static void read_state(struct tfw_sample *sample)
{
	struct tfw_table *lines = &sample->faults;
	const char *state;

	read_table(lines, TFW_CTL_PROC "/state", "");
	sample->state = "unloaded";
	if (!lines->nr)
		return;
	state = lines->rows[0].label;
	sample->reload_failed = strstr(state, "failed reconfig");
	sample->serves = !tfw_ctl_after(state, "stop");
	sample->state = !sample->serves ? state : strcmp(state, "reconfig") ? "running" : "reloading";
	memmove(lines->rows, lines->rows + 1, --lines->nr * sizeof(*lines->rows));
}

static int compare_origins(const void *a, const void *b)
{
	const struct tfw_origin *x = a, *y = b;

	return strcmp(x->group, y->group) ?: strverscmp(x->address, y->address);
}

/* A file's name leaves out port 80, and with it the brackets. */
static char *whole_address(const char *name)
{
	const char *colon = strchr(name, ':');

	if (!colon)
		return tfw_ctl_format("%s:80", name);
	if (name[0] != '[' && colon != strrchr(name, ':'))
		return tfw_ctl_format("[%s]:80", name);
	return tfw_ctl_format("%s", name);
}

static void read_origins(struct tfw_sample *sample)
{
	glob_t files;

	if (glob(SERVERS "*/*", GLOB_NOSORT, NULL, &files))
		return;
	sample->origins = tfw_ctl_need(calloc(files.gl_pathc, sizeof(*sample->origins)));
	for (size_t i = 0; i < files.gl_pathc; i++) {
		struct tfw_origin *origin = &sample->origins[sample->nr_origins];
		char *name = files.gl_pathv[i] + strlen(SERVERS);

		read_table(&origin->table, files.gl_pathv[i], ":");
		/* A reload has just taken it away. */
		if (!origin->table.nr) {
			free_table(&origin->table);
			continue;
		}
		origin->group = tfw_ctl_format("%s", strsep(&name, "/"));
		origin->address = whole_address(name);
		sample->nr_origins++;
	}
	globfree(&files);
	qsort(sample->origins, sample->nr_origins, sizeof(*sample->origins), compare_origins);
}

void tfw_sample_take(struct tfw_sample *sample)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	*sample = (struct tfw_sample){ .time = now.tv_sec + now.tv_nsec / 1e9 };
	read_table(&sample->perfstat, TFW_CTL_PROC "/perfstat", ":");
	read_table(&sample->refusals, TFW_CTL_PROC "/refusals", ":");
	read_table(&sample->config, TFW_CTL_PROC "/config", " ");
	read_state(sample);
	read_origins(sample);
}

void tfw_sample_free(struct tfw_sample *sample)
{
	for (size_t i = 0; i < sample->nr_origins; i++) {
		free(sample->origins[i].group);
		free(sample->origins[i].address);
		free_table(&sample->origins[i].table);
	}
	free(sample->origins);
	free_table(&sample->faults);
	free_table(&sample->config);
	free_table(&sample->perfstat);
	free_table(&sample->refusals);
}

const struct tfw_table *tfw_sample_origin(const struct tfw_sample *sample,
					  const struct tfw_origin *origin)
{
	static const struct tfw_table none;

	if (!sample->nr_origins)
		return &none;
	origin = bsearch(origin, sample->origins, sample->nr_origins, sizeof(*origin),
			 compare_origins);
	return origin ? &origin->table : &none;
}

double tfw_report_rate(const struct tfw_report *report, const struct tfw_table *now,
		       const struct tfw_table *before, const char *label)
{
	u64 old = tfw_table_count(before, label), new = tfw_table_count(now, label);

	/* A count falls if the module has been loaded anew. */
	if (!before->nr || new < old)
		return -1;
	return (new - old) / (report->now.time - report->before.time);
}
