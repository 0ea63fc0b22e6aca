// SPDX-License-Identifier: GPL-2.0
/* start, reload and stop */
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "tools/tempestactl/check.h"
#include "tools/tempestactl/module.h"

#define LOCK_FILE	"/run/tempestactl.lock"
#define STATE		TFW_CTL_PROC "/state"
#define LOAD_SECONDS	60
#define OPEN_SECONDS	5

static const char start_help[] =
	"Usage: tempestactl start [--module PATH] [--no-daemon] [FILE]\n"
	"\n"
	"Checks FILE (" TFW_CTL_CONFIG "), loads the module and starts\n"
	"tempestad if need be, and returns once it serves. If it is running already,\n"
	"this is a reload. A failure leaves everything as it was.\n"
	"\n"
	"  -m, --module PATH  Load this tempesta.ko, not the installed one\n"
	"  -n, --no-daemon    Leave tempestad to a service manager\n"
	"  -h, --help         Show this\n";

static const char reload_help[] =
	"Usage: tempestactl reload [FILE]\n"
	"\n"
	"Moves to FILE, by default the one in use, and keeps connections and the cache.\n"
	"After a failure it goes on serving as before.\n"
	"\n"
	"  -h, --help  Show this\n";

static const char stop_help[] =
	"Usage: tempestactl stop [--unload]\n"
	"\n"
	"Closes the listeners, and returns when the clients have finished, or after\n"
	"grace_shutdown_time (30 s). It succeeds if it is stopped already.\n"
	"\n"
	"  -u, --unload  Also unload the module, and end a tempestad that \"start\" started\n"
	"  -h, --help    Show this\n";

/* Until exit, so that a start that fails does not unload what another has just started. */
static int take_turn(void)
{
	int fd;

	if (tfw_ctl_require_root())
		return TFW_CTL_FAILED;
	fd = open(LOCK_FILE, O_RDONLY | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600);
	/* A full or read-only /run is no reason not to serve. */
	if (fd >= 0)
		flock(fd, LOCK_EX);
	return TFW_CTL_DONE;
}

/* Links stay as they are, so that a later reload follows one that has been moved. */
static char *absolute(const char *path)
{
	char *folder, *whole;

	if (path[0] == '/')
		return tfw_ctl_format("%s", path);
	folder = getcwd(NULL, 0);
	if (!folder)
		exit(tfw_ctl_fail("cannot find the current folder: %m"));
	whole = tfw_ctl_format("%s/%s", folder[1] ? folder : "", path);
	free(folder);
	return whole;
}

static char *choose_file(const char *given)
{
	if (given)
		return absolute(given);
	return tfw_ctl_listed("file ") ?: absolute(TFW_CTL_CONFIG);
}

static int command(const char *verb, const char *path)
{
	char *line = tfw_ctl_format("%s %s\n", verb, path);
	int status = tfw_ctl_command(line, NULL);

	free(line);
	return status;
}

static bool has_certificates(void)
{
	return !tfw_ctl_file_has(STATE, "tempestad is loading");
}

/* The daemon hears of a log only when it is in use, and then takes a moment. */
static bool has_log_writer(void)
{
	return !tfw_ctl_file_has(STATE, "tempestad is not running") || !tfw_ctl_is_attached();
}

static void warn_of_faults(void)
{
	char *state, *rest, *line;

	tfw_ctl_await(has_certificates, LOAD_SECONDS);
	tfw_ctl_await(has_log_writer, OPEN_SECONDS);
	state = tfw_ctl_read(STATE);
	rest = state;
	tfw_ctl_line(&rest);
	while ((line = tfw_ctl_line(&rest))) {
		tfw_ctl_warn("%s", line);
		if (strstr(line, "tempestad is not running"))
			tfw_ctl_advise("%s", tfw_ctl_daemon_advice);
	}
	free(state);
}

static void warn_of_mismatch(const char *module)
{
	char *sentence = tfw_ctl_module_mismatch(module);

	if (sentence)
		tfw_ctl_warn("%s", sentence);
	free(sentence);
}

static int start_loaded(const char *path, bool starts_daemon, bool has_tls)
{
	bool started_daemon = false;

	if (!tfw_ctl_await_daemon() && starts_daemon) {
		started_daemon = tfw_ctl_start_daemon();
		if (!started_daemon && has_tls)
			return tfw_ctl_fail("TLS needs tempestad, which did not start");
		if (!started_daemon)
			tfw_ctl_warn("going on without tempestad");
	}
	if (command("start", path)) {
		if (started_daemon)
			tfw_ctl_end_daemon();
		return TFW_CTL_FAILED;
	}
	warn_of_faults();
	return TFW_CTL_DONE;
}

static int start(const char *path, const char *module, bool starts_daemon)
{
	bool has_tls, was_loaded = tfw_ctl_is_loaded();
	struct tfw_config *config;

	if (tfw_ctl_check_file(path, &config))
		return TFW_CTL_FAILED;
	has_tls = config->tls.order.len;
	tfw_config_free(config);
	if (was_loaded)
		warn_of_mismatch(module);
	else if (tfw_ctl_load(module))
		return TFW_CTL_FAILED;
	if (!start_loaded(path, starts_daemon, has_tls))
		return TFW_CTL_DONE;
	if (!was_loaded)
		tfw_ctl_unload();
	return TFW_CTL_FAILED;
}

int tfw_ctl_start(int argc, char **argv)
{
	static const struct option options[] = {
		{ "module", required_argument, NULL, 'm' },
		{ "no-daemon", no_argument, NULL, 'n' },
		TFW_CTL_HELP_OPTION, {}
	};
	const char *module = NULL;
	bool starts_daemon = true;
	int letter, status;
	char *path;

	while ((letter = tfw_ctl_option(argc, argv, options, start_help))) {
		if (letter == 'm')
			module = optarg;
		else
			starts_daemon = false;
	}
	tfw_ctl_at_most(argc, argv, 1);
	if (take_turn())
		return TFW_CTL_FAILED;
	path = choose_file(argv[optind]);
	status = start(path, module, starts_daemon);
	free(path);
	return status;
}

static int reload(const char *path)
{
	warn_of_mismatch(NULL);
	if (tfw_ctl_check_file(path, NULL) || command("reload", path)) {
		tfw_ctl_advise("Nothing has changed.");
		return TFW_CTL_FAILED;
	}
	warn_of_faults();
	return TFW_CTL_DONE;
}

int tfw_ctl_reload(int argc, char **argv)
{
	static const struct option options[] = { TFW_CTL_HELP_OPTION, {} };
	char *path;
	int status;

	tfw_ctl_option(argc, argv, options, reload_help);
	tfw_ctl_at_most(argc, argv, 1);
	if (take_turn())
		return TFW_CTL_FAILED;
	if (access(TFW_CTL_PROC "/config", R_OK))
		return tfw_ctl_unreachable(TFW_CTL_PROC "/config");
	path = tfw_ctl_listed("file ");
	if (!path)
		return tfw_ctl_not_running();
	if (argv[optind]) {
		free(path);
		path = absolute(argv[optind]);
	}
	status = reload(path);
	free(path);
	return status;
}

int tfw_ctl_stop(int argc, char **argv)
{
	static const struct option options[] = {
		{ "unload", no_argument, NULL, 'u' }, TFW_CTL_HELP_OPTION, {}
	};
	bool unloads = false;

	while (tfw_ctl_option(argc, argv, options, stop_help))
		unloads = true;
	tfw_ctl_at_most(argc, argv, 0);
	if (take_turn() || (tfw_ctl_is_loaded() && tfw_ctl_command("stop", NULL)))
		return TFW_CTL_FAILED;
	if (!unloads)
		return TFW_CTL_DONE;
	/* The daemon goes first, while it can still fetch the last lines of the log. */
	if (tfw_ctl_end_daemon())
		return TFW_CTL_FAILED;
	return tfw_ctl_is_loaded() ? tfw_ctl_unload() : TFW_CTL_DONE;
}
