// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <grp.h>
#include <linux/capability.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "tools/tempestad/confine.h"

static int close_others(const int *keep, size_t nr)
{
	int last = STDERR_FILENO;
	size_t i;

	for (i = 0; i < nr; i++)
		last = keep[i] > last ? keep[i] : last;
	for (int fd = STDERR_FILENO + 1; fd < last; fd++) {
		for (i = 0; i < nr && keep[i] != fd;)
			i++;
		if (i == nr)
			close(fd);
	}
	return close_range(last + 1, ~0U, 0);
}

/* It is root's. Reports still go to standard error. */
static int leave_terminal(void)
{
	int null = open("/dev/null", O_RDWR);

	return null < 0 || dup2(null, STDIN_FILENO) < 0 || dup2(null, STDOUT_FILENO) < 0 ||
	       close(null) || setsid() < 0;
}

static int drop_privileges(uid_t uid, gid_t gid)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = {};
	unsigned long capability = 0;

	/* Up to the last that this kernel knows. */
	while (!prctl(PR_CAPBSET_DROP, capability, 0, 0, 0))
		capability++;
	/* A change of user resets what the last two set. */
	return setgroups(0, NULL) || setresgid(gid, gid, gid) || setresuid(uid, uid, uid) ||
	       syscall(SYS_capset, &header, none) || prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
	       prctl(PR_SET_DUMPABLE, 0, 0, 0, 0) || prctl(PR_SET_PDEATHSIG, SIGKILL, 0, 0, 0);
}

void tfw_confine(const struct tfw_settings *settings, pid_t manager, const int *keep, size_t nr)
{
	sigset_t none;

	if (close_others(keep, nr) || leave_terminal())
		tfw_die("a worker cannot close the manager's files: %m");
	if (drop_privileges(settings->uid, settings->gid))
		tfw_die("a worker cannot give up its privileges: %m");
	if (getppid() != manager)
		_exit(EXIT_SUCCESS);
	/* Tools that signal by name reach the children too. */
	signal(SIGHUP, SIG_IGN);
	signal(SIGUSR1, SIG_IGN);
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
}
