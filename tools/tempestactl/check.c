// SPDX-License-Identifier: GPL-2.0
#include <getopt.h>

#include "lib/log.h"
#include "tools/tempestactl/check.h"

static const char help[] =
	"Usage: tempestactl check [-q] [FILE]\n"
	"\n"
	"Reads FILE (" TFW_CTL_CONFIG ") as the module would, and its\n"
	"certificates and keys as tempestad would. It needs no privilege and changes\n"
	"nothing, so it cannot tell whether a port is free.\n"
	"\n"
	"  -q, --quiet  Say nothing on standard output\n"
	"  -h, --help   Show this\n"
	"\n"
	"Exits with 0 if the configuration is good, 1 if not, and 2 for bad usage.\n";

int tfw_ctl_check_file(const char *path, struct tfw_config **config)
{
	struct tfw_config_error error;
	struct tfw_config *read;
	int failed;

	tfw_log_level = TFW_LOG_NOTICE;
	if (tfw_config_read(path, &read, &error)) {
		fprintf(stderr, "%s\n", error.text);
		/* Where the reader keeps a word to itself, its line must not give it away. */
		if (!strstr(error.text, "\"...\""))
			tfw_ctl_show_place(stderr, &error.place);
		return 1;
	}
	failed = tfw_ctl_check_certificates(read->tls.order);
	if (failed || !config)
		tfw_config_free(read);
	else
		*config = read;
	return failed;
}

int tfw_ctl_check(int argc, char **argv)
{
	static const struct option options[] = {
		{ "quiet", no_argument, NULL, 'q' },
		{ "help", no_argument, NULL, 'h' },
		{}
	};
	bool quiet = false;
	const char *path;
	int option;

	optind = 0;
	while ((option = getopt_long(argc, argv, "qh", options, NULL)) == 'q')
		quiet = true;
	if (option == 'h') {
		fputs(help, stdout);
		return 0;
	}
	if (option != -1 || argc - optind > 1) {
		if (option == -1)
			fputs("check: it takes one file\n", stderr);
		fputs("Try \"tempestactl check --help\".\n", stderr);
		return 2;
	}
	path = argv[optind] ?: TFW_CTL_CONFIG;
	if (tfw_ctl_check_file(path, NULL))
		return 1;
	if (!quiet)
		printf("%s: the configuration is good\n", path);
	return 0;
}
