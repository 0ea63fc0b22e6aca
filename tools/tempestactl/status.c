// SPDX-License-Identifier: GPL-2.0
/* status and top */
#include <unistd.h>

#include "tools/tempestactl/sample.h"
#include "tools/tempestactl/screen.h"

#define INTERVAL_MS	1000

static const char status_help[] =
	"Usage: tempestactl status [--json] [--interval SECONDS]\n"
	"\n"
	"Shows the listeners, origins, cache and rates, and what needs attention. It\n"
	"needs no privilege, and exits with 3 if tempesta is not running.\n"
	"\n"
	"  -j, --json              As JSON\n"
	"  -i, --interval SECONDS  Measure rates for so long (1); 0 leaves them out\n"
	"  -h, --help              Show this\n";

static const char top_help[] =
	"Usage: tempestactl top [--interval SECONDS] [--count N]\n"
	"\n"
	"Shows the status live, until q is pressed. Into a pipe or a file it writes one\n"
	"report after another. It needs no privilege.\n"
	"\n"
	"  -i, --interval SECONDS  Between two reports (1)\n"
	"  -c, --count N           End after N reports\n"
	"  -h, --help              Show this\n";

static int read_interval(const char *command, const char *text, double least)
{
	char *end;
	double seconds = strtod(text, &end);

	if (end == text || *end || !(seconds >= least && seconds <= 3600))
		tfw_ctl_misuse(command, "--interval takes seconds from %g to 3600, not \"%s\"",
			       least, text);
	return seconds * 1000;
}

static long read_count(const char *text)
{
	char *end;
	long count = strtol(text, &end, 10);

	if (*end || count < 1)
		tfw_ctl_misuse("top", "--count takes a number from 1 up, not \"%s\"", text);
	return count;
}

static void advance(struct tfw_report *report)
{
	tfw_sample_free(&report->before);
	report->before = report->now;
	tfw_sample_take(&report->now);
	free(report->version);
	report->version = tfw_ctl_module_version();
}

static void free_report(struct tfw_report *report)
{
	tfw_sample_free(&report->before);
	tfw_sample_free(&report->now);
	free(report->version);
	free(report->mismatch);
}

int tfw_ctl_status(int argc, char **argv)
{
	static const struct option options[] = {
		{ "json", no_argument, NULL, 'j' },
		{ "interval", required_argument, NULL, 'i' },
		TFW_CTL_HELP_OPTION, {}
	};
	int letter, status, ms = INTERVAL_MS;
	struct tfw_report report = {};
	bool json = false;

	while ((letter = tfw_ctl_option(argc, argv, options, status_help))) {
		if (letter == 'j')
			json = true;
		else
			ms = read_interval(argv[0], optarg, 0);
	}
	tfw_ctl_at_most(argc, argv, 0);
	if (tfw_ctl_is_loaded())
		report.mismatch = tfw_ctl_module_mismatch(NULL);
	advance(&report);
	if (report.now.serves && ms) {
		tfw_screen_wait(ms);
		advance(&report);
	}
	if (json)
		tfw_report_json(&report);
	else
		tfw_report_text(stdout, &report);
	status = report.now.serves ? TFW_CTL_DONE : TFW_CTL_STOPPED;
	free_report(&report);
	return status;
}

static void draw(const struct tfw_report *report)
{
	char *text = NULL;
	size_t len;
	FILE *out = tfw_ctl_need(open_memstream(&text, &len));

	tfw_report_text(out, report);
	fclose(out);
	tfw_screen_draw(text);
	free(text);
}

int tfw_ctl_top(int argc, char **argv)
{
	static const struct option options[] = {
		{ "interval", required_argument, NULL, 'i' },
		{ "count", required_argument, NULL, 'c' },
		TFW_CTL_HELP_OPTION, {}
	};
	int letter, ms = INTERVAL_MS;
	struct tfw_report report = {};
	long left = -1;
	bool on_screen;

	while ((letter = tfw_ctl_option(argc, argv, options, top_help))) {
		if (letter == 'i')
			ms = read_interval(argv[0], optarg, 0.1);
		else
			left = read_count(optarg);
	}
	tfw_ctl_at_most(argc, argv, 0);
	if (!tfw_ctl_is_loaded())
		return tfw_ctl_not_running();
	advance(&report);
	on_screen = tfw_screen_open();
	if (on_screen)
		draw(&report);
	while (left-- && !ferror(stdout) && tfw_screen_wait(ms)) {
		advance(&report);
		if (on_screen) {
			draw(&report);
		} else {
			tfw_report_text(stdout, &report);
			putchar('\n');
			fflush(stdout);
		}
	}
	free_report(&report);
	return TFW_CTL_DONE;
}
