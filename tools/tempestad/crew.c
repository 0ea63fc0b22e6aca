// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "fw/kernel/daemon_abi.h"
#include "tools/tempestad/crew.h"

#define PAUSE_MS	250

/* With neither a process nor a time, it is given up. */
struct post {
	unsigned int cpu;
	pid_t pid;
	int64_t refill_at;
};

struct crew {
	struct crew *next;
	const struct tfw_settings *settings;
	struct tfw_sites *sites;
	uint64_t serial;
	unsigned int size;
	struct post posts[];
};

static struct crew *crews;

int64_t tfw_now_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000LL + now.tv_nsec / 1000000;
}

void tfw_crews_forget(const struct tfw_sites *except)
{
	for (struct crew *crew = crews; crew; crew = crew->next)
		if (crew->sites != except)
			tfw_sites_free(crew->sites);
}

/* Returns as fork() does to the parent, once the worker is at work. */
static pid_t spawn(struct crew *crew, int module, int bell)
{
	pid_t manager = getpid(), pid;
	int started[2];
	char byte;

	if (pipe(started))
		return -1;
	pid = fork();
	if (!pid) {
		tfw_crews_forget(crew->sites);
		tfw_worker_run(crew->settings, crew->sites, manager, module, bell, started[1]);
	}
	close(started[1]);
	if (pid > 0 && read(started[0], &byte, 1) != 1) {
		waitpid(pid, NULL, 0);
		pid = -1;
		errno = ECHILD;
	}
	close(started[0]);
	return pid;
}

static const char *explain(int err)
{
	return err == ECHILD ? "it has ended at once; see the log of tempestad" : strerror(err);
}

/* Returns an errno. */
static int fill(struct crew *crew, struct post *post)
{
	struct tfw_daemon_join join = { crew->serial, eventfd(0, EFD_NONBLOCK), post->cpu };
	int module = join.eventfd < 0 ? -1 : open(TFW_DAEMON_FILE, O_RDWR);
	pid_t pid = -1;
	int err;

	if (module >= 0 && !ioctl(module, TFW_DAEMON_JOIN, &join))
		pid = spawn(crew, module, join.eventfd);
	err = pid < 0 ? errno : 0;
	if (module >= 0)
		close(module);
	if (join.eventfd >= 0)
		close(join.eventfd);
	if (!err)
		post->pid = pid;
	return err;
}

static void disband(struct crew **link)
{
	struct crew *crew = *link;

	for (unsigned int i = 0; i < crew->size; i++)
		if (crew->posts[i].pid)
			kill(crew->posts[i].pid, SIGKILL);
	for (unsigned int i = 0; i < crew->size; i++)
		if (crew->posts[i].pid)
			waitpid(crew->posts[i].pid, NULL, 0);
	*link = crew->next;
	tfw_sites_free(crew->sites);
	free(crew);
}

static void usable_cpus(cpu_set_t *cpus)
{
	/* It fails on a machine with more CPUs than the set can hold. */
	if (sched_getaffinity(0, sizeof(*cpus), cpus))
		memset(cpus, 0xff, sizeof(*cpus));
}

int tfw_crew_start(const struct tfw_settings *settings, uint64_t serial, struct tfw_sites *sites,
		   struct tfw_fault *fault)
{
	unsigned int size, cpu = 0;
	struct crew *crew;
	cpu_set_t cpus;

	usable_cpus(&cpus);
	size = settings->workers ?: (unsigned int)CPU_COUNT(&cpus);
	crew = calloc(1, sizeof(*crew) + size * sizeof(*crew->posts));
	if (!crew) {
		tfw_sites_free(sites);
		return tfw_fault(fault, "tempestad is out of memory");
	}
	*crew = (struct crew){ crews, settings, sites, serial, size };
	crews = crew;

	for (unsigned int i = 0; i < size; i++, cpu++) {
		int err;

		while (!CPU_ISSET(cpu % CPU_SETSIZE, &cpus))
			cpu++;
		crew->posts[i].cpu = cpu % CPU_SETSIZE;
		err = fill(crew, &crew->posts[i]);
		if (err) {
			disband(&crews);
			return tfw_fault(fault, "tempestad cannot start a worker: %s",
					 explain(err));
		}
	}
	return 0;
}

int tfw_reap(pid_t pid, const char *who)
{
	int status;

	if (waitpid(pid, &status, WNOHANG) <= 0)
		return -1;
	if (WIFSIGNALED(status))
		tfw_report("%s %d died: %s", who, pid, strsignal(WTERMSIG(status)));
	else if (status)
		tfw_report("%s %d exited with status %d", who, pid, WEXITSTATUS(status));
	return status;
}

static void bury(struct post *post, int64_t now)
{
	int status = tfw_reap(post->pid, "worker");

	if (status < 0)
		return;
	post->pid = 0;
	post->refill_at = status ? now + PAUSE_MS : 0;
}

static void refill(struct crew *crew, struct post *post, int64_t now)
{
	int err = fill(crew, post);

	post->refill_at = 0;
	/* The last two mean that the module is gone. */
	if (!err || err == ESTALE || err == ENOENT || err == ENOTTY)
		return;
	tfw_report("cannot replace a worker: %s", explain(err));
	post->refill_at = now + PAUSE_MS;
}

int tfw_crews_tend(void)
{
	int64_t now = tfw_now_ms(), due = INT64_MAX;

	for (struct crew **link = &crews; *link;) {
		struct crew *crew = *link;
		bool in_use = false;

		for (struct post *post = crew->posts; post < crew->posts + crew->size; post++) {
			if (post->pid)
				bury(post, now);
			else if (post->refill_at && post->refill_at <= now)
				refill(crew, post, now);
			if (post->refill_at && post->refill_at < due)
				due = post->refill_at;
			in_use |= post->pid || post->refill_at;
		}
		if (in_use)
			link = &crew->next;
		else
			disband(link);
	}
	return due == INT64_MAX ? -1 : due - now;
}

void tfw_crews_end(void)
{
	while (crews)
		disband(&crews);
}
