// SPDX-License-Identifier: GPL-2.0
/* block, unblock and blocked */
#include <unistd.h>

#include "fw/proxy/command.h"
#include "lib/text.h"
#include "tools/tempestactl/json.h"
#include "tools/tempestactl/module.h"

#define BLOCKED		TFW_CTL_PROC "/blocked"

static const char block_help[] =
	"Usage: tempestactl block [--for TIME] ADDRESS...\n"
	"\n"
	"Drops a client's packets to the listeners, and resets its connections. An IPv6\n"
	"address stands for its /64. Blocks outlive a reload and a stop, but not\n"
	"unloading. Addresses in never_block or trusted_proxies are refused.\n"
	"\n"
	"  -f, --for TIME  Such as 90, 90s, 10m, 2h or 7d; by default, for ever\n"
	"  -h, --help      Show this\n";

static const char unblock_help[] =
	"Usage: tempestactl unblock ADDRESS...\n"
	"       tempestactl unblock --all\n"
	"\n"
	"Lifts a client's block, whoever set it, and forgets its rates and bans.\n"
	"\n"
	"  -a, --all   Every client's\n"
	"  -h, --help  Show this\n";

static const char blocked_help[] =
	"Usage: tempestactl blocked [--json]\n"
	"\n"
	"Lists the blocked clients, with the seconds that are left and the reason.\n"
	"\n"
	"  -j, --json  As JSON\n"
	"  -h, --help  Show this\n";

static const struct {
	const char *name;
	u32 seconds;
} units[] = { { "", 1 }, { "s", 1 }, { "m", 60 }, { "h", 3600 }, { "d", 86400 } };

static u64 read_seconds(const char *text)
{
	char *unit;
	u64 count = strtoull(text, &unit, 10);

	for (size_t i = 0; i < ARRAY_SIZE(units); i++)
		if (isdigit(text[0]) && !strcmp(unit, units[i].name) && count &&
		    count <= TFW_BLOCK_SECONDS_MAX / units[i].seconds)
			return count * units[i].seconds;
	tfw_ctl_misuse("block", "--for takes a time from 1s to 3650d, not \"%s\"", text);
}

static char *line_for(const char *name, const char *verb, const char *address, const char *time)
{
	char *line = tfw_ctl_format("blocked %s %s %s", verb, address, time);
	struct tfw_command command;
	const char *error = tfw_command_parse(&command, tfw_text(line));

	/* The module would take these for more words, or a comment. */
	if (!*address || strpbrk(address, " #"))
		error = "that is not an IP address";
	if (error)
		tfw_ctl_misuse(name, "\"%.100s\": %s", address, error);
	return line;
}

static int apply_to_each(int argc, char **argv, const char *verb, const char *time)
{
	int status = TFW_CTL_DONE;

	if (optind == argc)
		tfw_ctl_misuse(argv[0], "%s needs an address", argv[0]);
	/* A bad argument is found before any is acted on. */
	for (int i = optind; i < argc; i++)
		free(line_for(argv[0], verb, argv[i], time));
	if (access(BLOCKED, W_OK))
		return tfw_ctl_unreachable(BLOCKED);
	for (int i = optind; i < argc; i++) {
		char *line = line_for(argv[0], verb, argv[i], time);

		status |= tfw_ctl_command(line, NULL);
		free(line);
	}
	return status;
}

int tfw_ctl_block(int argc, char **argv)
{
	static const struct option options[] = {
		{ "for", required_argument, NULL, 'f' }, TFW_CTL_HELP_OPTION, {}
	};
	char time[TFW_NUMBER_MAX + 1] = "forever";

	while (tfw_ctl_option(argc, argv, options, block_help))
		snprintf(time, sizeof(time), "%llu", read_seconds(optarg));
	return apply_to_each(argc, argv, "add", time);
}

int tfw_ctl_unblock(int argc, char **argv)
{
	static const struct option options[] = {
		{ "all", no_argument, NULL, 'a' }, TFW_CTL_HELP_OPTION, {}
	};
	bool all = false;

	while (tfw_ctl_option(argc, argv, options, unblock_help))
		all = true;
	if (!all)
		return apply_to_each(argc, argv, "del", "");
	tfw_ctl_at_most(argc, argv, 0);
	return tfw_ctl_command("blocked flush", NULL);
}

static void show_block(char *line, bool json)
{
	const char *client = strsep(&line, " "), *left = strsep(&line, " ");

	if (!line)
		return;
	if (!json) {
		printf("%-24s %9s  %s\n", client, left, line);
		return;
	}
	tfw_json_open(NULL, '{');
	tfw_json_string("client", client);
	tfw_json_raw("seconds_left", "%s", isdigit(left[0]) ? left : "null");
	tfw_json_string("reason", line);
	tfw_json_close('}');
}

int tfw_ctl_blocked(int argc, char **argv)
{
	static const struct option options[] = {
		{ "json", no_argument, NULL, 'j' }, TFW_CTL_HELP_OPTION, {}
	};
	char *text, *rest, *line;
	bool json = false;

	while (tfw_ctl_option(argc, argv, options, blocked_help))
		json = true;
	tfw_ctl_at_most(argc, argv, 0);
	text = tfw_ctl_read(BLOCKED);
	if (!text)
		return tfw_ctl_unreachable(BLOCKED);
	if (json)
		tfw_json_open(NULL, '[');
	else if (*text && isatty(STDOUT_FILENO))
		printf("%-24s %9s  %s\n", "CLIENT", "SECONDS", "REASON");
	for (rest = text; (line = tfw_ctl_line(&rest));)
		show_block(line, json);
	if (json)
		tfw_json_close(']');
	free(text);
	return TFW_CTL_DONE;
}
