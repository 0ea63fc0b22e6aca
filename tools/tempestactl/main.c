// SPDX-License-Identifier: GPL-2.0
/* tempestactl runs and watches tempesta.ko. See man/tempestactl.8. */
#include <fcntl.h>
#include <unistd.h>

#include "lib/text.h"
#include "tools/tempestactl/check.h"
#include "tools/tempestactl/cli.h"
#include "tools/tempestactl/explain.h"

static const struct command {
	const char *name, *summary;
	int (*run)(int argc, char **argv);
} commands[] = {
	{ "check", "Check a configuration", tfw_ctl_check },
	{ "explain", "Tell what a request would meet", tfw_ctl_explain },
	{ "start", "Load the module and serve", tfw_ctl_start },
	{ "reload", "Move to a changed configuration, keeping the connections", tfw_ctl_reload },
	{ "stop", "Let the clients finish, and stop", tfw_ctl_stop },
	{ "status", "Show the listeners, origins, cache and rates", tfw_ctl_status },
	{ "top", "Show them live", tfw_ctl_top },
	{ "block", "Block clients", tfw_ctl_block },
	{ "unblock", "Lift their blocks", tfw_ctl_unblock },
	{ "blocked", "List the blocked clients", tfw_ctl_blocked },
	{ "purge", "Remove responses from the cache", tfw_ctl_purge },
};

#define for_each_command(c) \
	for (const struct command *c = commands; c < commands + ARRAY_SIZE(commands); c++)

static int show_help(FILE *out, int status)
{
	fputs("Usage: tempestactl COMMAND [ARGUMENT...]\n\n", out);
	for_each_command(c)
		fprintf(out, "  %-9s %s\n", c->name, c->summary);
	fputs("\n"
	      "  -h, --help     Show this; after a command, its own help\n"
	      "  -V, --version  Show the version\n"
	      "\n"
	      "Exits with 0 when done, 1 after a failure and 2 for bad usage; status exits\n"
	      "with 3 if tempesta is not running. See also tempestactl(8).\n", out);
	return status;
}

static const struct command *find(const char *name)
{
	const struct command *nearest = NULL;
	u32 least = 3;

	for_each_command(c) {
		u32 distance = tfw_text_distance(tfw_text(name), tfw_text(c->name));

		if (!strcmp(name, c->name))
			return c;
		if (distance < least) {
			least = distance;
			nearest = c;
		}
	}
	if (!strcmp(name, "restart"))
		tfw_ctl_misuse(NULL, "there is no \"restart\": use \"reload\", or \"stop\" and \"start\"");
	if (nearest)
		tfw_ctl_misuse(NULL, "there is no command \"%s\"; did you mean \"%s\"?", name,
			       nearest->name);
	tfw_ctl_misuse(NULL, "there is no %s \"%s\"", name[0] == '-' ? "option" : "command", name);
}

static int dispatch(int argc, char **argv)
{
	bool is_help = argc && !strcmp(argv[0], "help");

	if (!argc)
		return show_help(stderr, TFW_CTL_USAGE);
	if (is_help && argc > 1)
		return find(argv[1])->run(2, (char *[]){ argv[1], "--help", NULL });
	if (is_help || !strcmp(argv[0], "--help") || !strcmp(argv[0], "-h"))
		return show_help(stdout, TFW_CTL_DONE);
	if (!strcmp(argv[0], "--version") || !strcmp(argv[0], "-V")) {
		puts("tempestactl " TFW_VERSION);
		return TFW_CTL_DONE;
	}
	return find(argv[0])->run(argc, argv);
}

int main(int argc, char **argv)
{
	int status;

	/* So that a message can never be written to the control file. */
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDWR) < 0)
			return TFW_CTL_FAILED;
	status = dispatch(argc - 1, argv + 1);
	if (fflush(stdout) || ferror(stdout))
		return tfw_ctl_fail("cannot write the output: %m");
	return status;
}
