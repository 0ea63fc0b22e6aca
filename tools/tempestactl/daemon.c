// SPDX-License-Identifier: GPL-2.0
/* Starts and ends tempestad, where no service manager does. */
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <signal.h>
#include <unistd.h>

#include "tools/tempestactl/module.h"

#define PIDFILE		"/run/tempestad.pid"
#define ATTACH_SECONDS	5
#define END_SECONDS	30

const char tfw_ctl_daemon_advice[] =
	"Start it with \"systemctl start tempestad\" or \"tempestactl start\".";

bool tfw_ctl_is_attached(void)
{
	char *listed = tfw_ctl_listed("daemon attached");
	bool attached = listed;

	free(listed);
	return attached;
}

/* Anyone can give a process that name, but not make it root's. */
static bool is_running(void)
{
	bool found = false;
	glob_t files;

	if (glob("/proc/[0-9]*/status", GLOB_NOSORT, NULL, &files))
		return false;
	for (size_t i = 0; i < files.gl_pathc && !found; i++) {
		char *text = tfw_ctl_read(files.gl_pathv[i]);

		found = text && tfw_ctl_after(text, "Name:\ttempestad\n") &&
			strstr(text, "\nUid:\t0\t") && !strstr(text, "\nState:\tZ");
		free(text);
	}
	globfree(&files);
	return found;
}

bool tfw_ctl_await_daemon(void)
{
	return tfw_ctl_is_attached() ||
	       (is_running() && tfw_ctl_await(tfw_ctl_is_attached, ATTACH_SECONDS));
}

/* The one beside this program was built with it. */
static char *find_program(void)
{
	char *self = realpath("/proc/self/exe", NULL), *beside = NULL;

	if (self)
		beside = tfw_ctl_format("%.*s/tempestad", (int)(strrchr(self, '/') - self), self);
	free(self);
	if (beside && !access(beside, X_OK))
		return beside;
	free(beside);
	return tfw_ctl_format("tempestad");
}

bool tfw_ctl_start_daemon(void)
{
	char *program = find_program();
	bool started;

	started = tfw_ctl_run((const char *[]){ program, "--background", "--pidfile", PIDFILE, NULL },
			      NULL);
	free(program);
	return started;
}

/* By the file's lock, since the number in a stale one may be another process's by now. */
static pid_t own_daemon(void)
{
	struct flock lock = { .l_type = F_WRLCK };
	int fd = open(PIDFILE, O_RDONLY | O_CLOEXEC);
	bool held = fd >= 0 && !fcntl(fd, F_GETLK, &lock) && lock.l_type != F_UNLCK;

	if (fd >= 0)
		close(fd);
	return held && lock.l_pid > 0 ? lock.l_pid : 0;
}

static bool has_ended(void)
{
	return !own_daemon();
}

int tfw_ctl_end_daemon(void)
{
	pid_t pid = own_daemon();

	if (pid && kill(pid, SIGTERM) && errno != ESRCH)
		return tfw_ctl_fail("cannot end tempestad (process %d): %m", pid);
	if (!tfw_ctl_await(has_ended, END_SECONDS))
		return tfw_ctl_fail("tempestad (process %d) has not ended in %d seconds",
				    pid, END_SECONDS);
	return TFW_CTL_DONE;
}
