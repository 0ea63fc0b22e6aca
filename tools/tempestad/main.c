// SPDX-License-Identifier: GPL-2.0
/* tempestad does the TLS handshakes of tempesta.ko, and writes its access log. See docs/tls.md. */
#include <errno.h>
#include <fcntl.h>
#include <getopt.h>
#include <pwd.h>
#include <sys/wait.h>
#include <unistd.h>

#include <openssl/err.h>

#include "tools/tempestad/handshake.h"
#include "tools/tempestad/manager.h"

#define USAGE	"usage: tempestad [--background] [--pidfile FILE] [--user NAME] [--workers N]\n"
#define WORKERS_MAX	1024

static struct tfw_settings settings;
static const char *user = "nobody", *pidfile;
static pid_t manager;

static unsigned int read_workers(const char *text)
{
	char *end;
	long n = strtol(text, &end, 10);

	if (*end || n < 1 || n > WORKERS_MAX)
		tfw_die("--workers takes a number from 1 to %d, not \"%s\"", WORKERS_MAX, text);
	return n;
}

static void read_options(int argc, char **argv)
{
	static const struct option options[] = {
		{ "background", no_argument, NULL, 'b' },
		{ "pidfile", required_argument, NULL, 'p' },
		{ "user", required_argument, NULL, 'u' },
		{ "workers", required_argument, NULL, 'w' },
		{ "help", no_argument, NULL, 'h' },
		{}
	};
	int option;

	while ((option = getopt_long(argc, argv, "h", options, NULL)) != -1 && option != '?') {
		switch (option) {
		case 'b':
			settings.background = true;
			break;
		case 'p':
			pidfile = optarg;
			break;
		case 'u':
			user = optarg;
			break;
		case 'w':
			settings.workers = read_workers(optarg);
			break;
		case 'h':
			fputs(USAGE, stdout);
			exit(EXIT_SUCCESS);
		}
	}
	if (option == '?' || optind < argc) {
		fputs(USAGE, stderr);
		exit(2);
	}
}

static void find_user(void)
{
	const struct passwd *entry = getpwnam(user);

	if (!entry)
		tfw_die("there is no user \"%s\"", user);
	if (!entry->pw_uid || !entry->pw_gid)
		tfw_die("the workers need a user without privileges, not \"%s\"", user);
	settings.uid = entry->pw_uid;
	settings.gid = entry->pw_gid;
}

/* So that no other file gets one of their numbers. */
static void occupy_standard_descriptors(void)
{
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDWR) < 0)
			tfw_die("/dev/null: %m");
}

/* Returns in the child. The parent succeeds once a byte is written to the result. */
static int go_to_background(void)
{
	int ready[2];
	char byte;
	pid_t pid = pipe(ready) ? -1 : fork();

	if (pid < 0)
		tfw_die("cannot go to the background: %m");
	if (!pid) {
		close(ready[0]);
		setsid();
		return ready[1];
	}
	close(ready[1]);
	if (read(ready[0], &byte, 1) == 1)
		_exit(EXIT_SUCCESS);
	waitpid(pid, NULL, 0);
	_exit(EXIT_FAILURE);
}

static void remove_pidfile(void)
{
	if (getpid() == manager)
		unlink(pidfile);
}

/* The file stays open, for its lock. */
static void write_pidfile(void)
{
	struct flock lock = { .l_type = F_WRLCK };
	int fd = open(pidfile, O_WRONLY | O_CREAT | O_NOFOLLOW | O_NONBLOCK, 0644);
	const char *path;

	if (fd < 0)
		tfw_die("%s: %m", pidfile);
	if (fcntl(fd, F_SETLK, &lock)) {
		if (errno == EAGAIN || errno == EACCES)
			tfw_die("another tempestad is running: it holds %s", pidfile);
		tfw_die("%s: %m", pidfile);
	}
	manager = getpid();
	path = realpath(pidfile, NULL);
	if (!path || ftruncate(fd, 0) || dprintf(fd, "%d\n", manager) < 0)
		tfw_die("%s: %m", pidfile);
	pidfile = path;
	atexit(remove_pidfile);
}

int main(int argc, char **argv)
{
	int ready = -1;

	occupy_standard_descriptors();
	read_options(argc, argv);
	if (geteuid())
		tfw_die("must be started as root; its workers then give that up");
	find_user();
	if (!tfw_ktls_probe())
		tfw_die("this kernel has no TLS: it needs CONFIG_TLS, and \"modprobe tls\" to work");
	if (settings.background)
		ready = go_to_background();
	if (pidfile)
		write_pidfile();
	if (chdir("/"))
		tfw_die("/: %m");
	settings.ctx = tfw_policy_init();
	if (!settings.ctx)
		tfw_die("cannot set up OpenSSL: %s",
			ERR_reason_error_string(ERR_peek_error()) ?: "out of memory");

	/* In the foreground it stays, for the reload that mends the fault. */
	if (tfw_manager_start(&settings) && settings.background)
		return EXIT_FAILURE;
	if (settings.background) {
		tfw_report_to_syslog();
		if (write(ready, "", 1) < 0)
			tfw_report("cannot say that it is ready: %m");
		close(ready);
	}
	tfw_manager_run();
	return EXIT_SUCCESS;
}
