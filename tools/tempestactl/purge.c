// SPDX-License-Identifier: GPL-2.0
#include "fw/proxy/command.h"
#include "lib/text.h"
#include "tools/tempestactl/module.h"

static const char help[] =
	"Usage: tempestactl purge [--prefix] URL...\n"
	"       tempestactl purge --tag TAG...\n"
	"       tempestactl purge --all\n"
	"\n"
	"Removes responses from the cache, in every vhost, and says how many. A URL is\n"
	"written as clients send it, such as https://example.org/a%20b?page=2, and\n"
	"stands for both schemes and all variants. It needs root, but not cache_purge.\n"
	"\n"
	"  -p, --prefix  The host's URLs that start with URL\n"
	"  -t, --tag     The responses that came with TAG in Surrogate-Key\n"
	"  -a, --all     Everything\n"
	"  -h, --help    Show this\n";

static char *line_for(int scope, const char *argument)
{
	char *line = tfw_ctl_format("purge %s %s\n", scope == 'p' ? "prefix" :
				    scope == 't' ? "tag" : "url", argument);
	struct tfw_command command;
	const char *error = tfw_command_parse(&command, tfw_text(line));

	if (error)
		tfw_ctl_misuse("purge", "\"%.100s\": %s", argument, error);
	return line;
}

int tfw_ctl_purge(int argc, char **argv)
{
	static const struct option options[] = {
		{ "prefix", no_argument, NULL, 'p' },
		{ "tag", no_argument, NULL, 't' },
		{ "all", no_argument, NULL, 'a' },
		TFW_CTL_HELP_OPTION, {}
	};
	int letter, scope = 0, status = TFW_CTL_DONE;
	unsigned long purged = 0;

	while ((letter = tfw_ctl_option(argc, argv, options, help))) {
		if (scope && scope != letter)
			tfw_ctl_misuse("purge", "give only one of --prefix, --tag and --all");
		scope = letter;
	}
	if (scope == 'a') {
		tfw_ctl_at_most(argc, argv, 0);
		status = tfw_ctl_command("purge all", &purged);
	} else if (optind == argc) {
		tfw_ctl_misuse("purge", "purge needs %s", scope == 't' ? "a tag" : "a URL, or --all");
	}
	/* A bad argument is found before any is acted on. */
	for (int i = optind; i < argc; i++)
		free(line_for(scope, argv[i]));
	for (int i = optind; i < argc && !status; i++) {
		char *line = line_for(scope, argv[i]);

		status = tfw_ctl_command(line, &purged);
		free(line);
	}
	if (!status)
		printf("Purged %lu response%s.\n", purged, purged == 1 ? "" : "s");
	return status;
}
