// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tools/tempestad/confine.h"
#include "tools/tempestad/crew.h"
#include "tools/tempestad/logs.h"
#include "tools/tempestad/writer.h"

#define JOURNAL		"/run/systemd/journal/stdout"
/* The identifier, no unit, the priority "info", and four switches that are off. */
#define JOURNAL_HELLO	"tempesta-access\n\n6\n0\n0\n0\n0\n"
#define PAUSE_MS	1000
#define END_MS		1000
#define DEATH_MS	100

static struct tfw_daemon_logs targets;
/* The second may still be writing its last lines. */
static pid_t writer, former;
static int64_t retry_at;

/* A pipe with no reader, or a journal that does not accept, must not hold up other logs. */
static int open_journal(void)
{
	const struct sockaddr_un addr = { AF_UNIX, JOURNAL };
	int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0), err;

	if (fd < 0 || (!connect(fd, (const void *)&addr, sizeof(addr)) &&
		       write(fd, JOURNAL_HELLO, strlen(JOURNAL_HELLO)) > 0))
		return fd;
	err = errno;
	close(fd);
	errno = err;
	return -1;
}

static int open_file(const char *path)
{
	int flags = O_WRONLY | O_APPEND | O_CREAT | O_NOCTTY | O_NONBLOCK;

	/* Whoever may write to the folder could have root append to any file. */
	if (strcmp(path, "/dev/stdout") && strcmp(path, "/dev/stderr"))
		flags |= O_NOFOLLOW;
	return open(path, flags, 0640);
}

static struct tfw_log open_log(const struct tfw_log_target *target)
{
	struct tfw_log log = { .target = target };

	log.fd = *target->path ? open_file(target->path) : open_journal();
	if (log.fd < 0 || fcntl(log.fd, F_SETFL, O_APPEND))
		log.error = errno;
	return log;
}

/* The child opens the files, so that a stuck disk holds up no handshake. */
static pid_t spawn(const struct tfw_settings *settings, int ring, bool is_retry)
{
	struct tfw_log logs[TFW_LOGS_MAX];
	int keep[TFW_LOGS_MAX + 1] = { ring };
	pid_t manager = getpid(), pid = fork();
	unsigned int i;

	if (pid)
		return pid;
	tfw_crews_forget(NULL);
	for (i = 0; i < targets.nr_logs; i++) {
		logs[i] = open_log(&targets.logs[i]);
		keep[i + 1] = logs[i].fd;
	}
	tfw_writer_prepare();
	tfw_confine(settings, manager, keep, i + 1);
	if (settings->background)
		tfw_report_to_syslog();
	tfw_writer_run(ring, logs, i, is_retry);
}

/* One that waits for a disk may not die for a long time. */
static void end_former(void)
{
	int64_t deadline = tfw_now_ms() + DEATH_MS;

	if (!former)
		return;
	kill(former, SIGKILL);
	while (!waitpid(former, NULL, WNOHANG) && tfw_now_ms() < deadline)
		usleep(2000);
	former = 0;
}

static void retire(int signal)
{
	if (!writer)
		return;
	end_former();
	kill(writer, signal);
	former = writer;
	writer = 0;
}

static void start_writer(const struct tfw_settings *settings)
{
	int ring = open(TFW_LOG_FILE, O_RDWR);
	pid_t pid = ring < 0 ? -1 : spawn(settings, ring, retry_at);

	if (pid < 0 && errno != ENOENT)
		tfw_report("cannot start the writer of the access log: %m");
	if (ring >= 0)
		close(ring);
	writer = pid < 0 ? 0 : pid;
	retry_at = tfw_now_ms() + PAUSE_MS;
}

void tfw_logs_follow(const struct tfw_settings *settings, int module, bool forced)
{
	uint64_t known = targets.serial;

	/* An older module has no such call, and no logs. */
	if (ioctl(module, TFW_DAEMON_LOGS, &targets))
		return;
	if (targets.nr_logs && targets.version != TFW_RECORD_VERSION) {
		if (targets.serial != known)
			tfw_report("the module's access log is of another release; load it anew");
		targets.nr_logs = 0;
	}
	if (forced || targets.serial != known) {
		retire(TFW_WRITER_LEAVE);
		retry_at = 0;
	}
	if (!writer && targets.nr_logs && tfw_now_ms() >= retry_at)
		start_writer(settings);
}

bool tfw_logs_tend(void)
{
	if (former && tfw_reap(former, "log writer") >= 0)
		former = 0;
	if (writer && tfw_reap(writer, "log writer") >= 0)
		writer = 0;
	return !writer && targets.nr_logs;
}

void tfw_logs_end(void)
{
	int64_t deadline = tfw_now_ms() + END_MS;

	retire(TFW_WRITER_FINISH);
	targets.serial = 0;
	targets.nr_logs = 0;
	while (tfw_logs_tend(), former && tfw_now_ms() < deadline)
		usleep(2000);
	end_former();
}
