// SPDX-License-Identifier: GPL-2.0
/*
 * The guest's end of "scripts/vm exec": runs commands that arrive on a virtio
 * serial port, a thread for each, and sends back their output and status.
 * scripts/tfwvm/wire.py describes the frames.
 */
#define _GNU_SOURCE
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/pidfd.h>
#include <sys/wait.h>
#include <unistd.h>

/* virtio_console takes no more in one write. */
#define FRAME_MAX	32768

enum kind { PING, RUN, KILL, STDOUT, STDERR, EXIT };

struct header {
	uint32_t id;
	uint32_t kind;
	uint32_t len;
};

struct frame {
	struct header header;
	char data[FRAME_MAX - sizeof(struct header)];
};

struct job {
	struct job *next;
	uint32_t id;
	pid_t pid;
	struct pollfd fds[3];	/* stdout, stderr, the process */
};

static pthread_mutex_t port_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t jobs_lock = PTHREAD_MUTEX_INITIALIZER;
static struct job *jobs;
static int port;

static void *must_alloc(size_t n, size_t size)
{
	void *p = calloc(n, size);

	if (!p)
		err(1, "calloc");
	return p;
}

static void receive(void *buf, size_t len)
{
	while (len) {
		ssize_t n = read(port, buf, len);

		if (n <= 0)
			err(1, "reading the port");
		buf += n;
		len -= n;
	}
}

static void send_frame(struct frame *f, uint32_t id, enum kind kind, size_t len)
{
	const char *p = (const char *)f;

	f->header = (struct header){ id, kind, len };
	len += sizeof(f->header);
	pthread_mutex_lock(&port_lock);
	while (len) {
		ssize_t n = write(port, p, len);

		if (n < 0)
			err(1, "writing the port");
		p += n;
		len -= n;
	}
	pthread_mutex_unlock(&port_lock);
}

static void send_status(struct frame *f, uint32_t id, int status)
{
	f->data[0] = status;
	send_frame(f, id, EXIT, 1);
}

/* Returns the bytes read from pipe @i, and closes it at its end. */
static ssize_t read_pipe(struct job *job, int i, struct frame *f)
{
	ssize_t n = read(job->fds[i].fd, f->data, sizeof(f->data));

	if (n > 0)
		return n;
	close(job->fds[i].fd);
	job->fds[i].fd = -1;
	return 0;
}

static void forward_output(struct job *job, struct frame *f)
{
	int i, left;
	ssize_t n;

	do {
		if (poll(job->fds, 3, -1) < 0)
			err(1, "poll");
		for (i = 0; i < 2; i++) {
			n = job->fds[i].revents ? read_pipe(job, i, f) : 0;
			if (n)
				send_frame(f, job->id, STDOUT + i, n);
		}
	} while (!job->fds[2].revents);

	/* Only what is there now: a daemon may keep the pipes open. */
	for (i = 0; i < 2; i++) {
		if (ioctl(job->fds[i].fd, FIONREAD, &left))
			continue;
		for (; left > 0; left -= n) {
			n = read_pipe(job, i, f);
			if (!n)
				break;
			send_frame(f, job->id, STDOUT + i, n);
		}
	}
}

/* Spares a daemon that the command left behind a SIGPIPE. */
static void discard_output(struct job *job, struct frame *f)
{
	while (job->fds[0].fd >= 0 || job->fds[1].fd >= 0) {
		if (poll(job->fds, 2, -1) < 0)
			err(1, "poll");
		for (int i = 0; i < 2; i++)
			if (job->fds[i].revents)
				read_pipe(job, i, f);
	}
}

static void *watch_job(void *arg)
{
	struct job *job = arg, **link;
	struct frame f;
	int status;

	forward_output(job, &f);

	pthread_mutex_lock(&jobs_lock);
	for (link = &jobs; *link != job; link = &(*link)->next)
		;
	*link = job->next;
	pthread_mutex_unlock(&jobs_lock);

	close(job->fds[2].fd);
	if (waitpid(job->pid, &status, 0) < 0)
		err(1, "waitpid");
	send_status(&f, job->id, WIFEXITED(status) ? WEXITSTATUS(status) :
						     128 + WTERMSIG(status));
	discard_output(job, &f);
	free(job);
	return NULL;
}

/* Returns 0 or an errno. */
static int spawn(struct job *job, const char *cwd, char **argv)
{
	posix_spawn_file_actions_t actions;
	posix_spawnattr_t attr;
	int pipes[2][2], error;

	posix_spawnattr_init(&attr);
	posix_spawnattr_setflags(&attr, POSIX_SPAWN_SETSID);
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_addopen(&actions, 0, "/dev/null", O_RDONLY, 0);
	posix_spawn_file_actions_addchdir_np(&actions, cwd);
	for (int i = 0; i < 2; i++) {
		if (pipe2(pipes[i], O_CLOEXEC))
			err(1, "pipe");
		posix_spawn_file_actions_adddup2(&actions, pipes[i][1], i + 1);
	}
	error = posix_spawnp(&job->pid, argv[0], &actions, &attr, argv,
			     environ);
	posix_spawn_file_actions_destroy(&actions);
	posix_spawnattr_destroy(&attr);

	for (int i = 0; i < 2; i++) {
		close(pipes[i][1]);
		if (error)
			close(pipes[i][0]);
		job->fds[i] = (struct pollfd){ pipes[i][0], POLLIN, 0 };
	}
	if (error)
		return error;
	job->fds[2] = (struct pollfd){ pidfd_open(job->pid, 0), POLLIN, 0 };
	if (job->fds[2].fd < 0)
		err(1, "pidfd_open");
	return 0;
}

static void refuse(uint32_t id, const char *cwd, const char *name, int error)
{
	struct frame f;
	int n;

	n = snprintf(f.data, sizeof(f.data), "vm: %.4096s: %s\n",
		     access(cwd, X_OK) ? cwd : name, strerror(error));
	send_frame(&f, id, STDERR, n);
	send_status(&f, id, error == ENOENT ? 127 : 126);
}

static void start_job(uint32_t id, char *request, size_t len)
{
	struct job *job = must_alloc(1, sizeof(*job));
	char **words = must_alloc(len + 1, sizeof(*words));
	pthread_t thread;
	size_t n = 0;
	int error;

	for (char *p = request; p < request + len; p += strlen(p) + 1)
		words[n++] = p;
	if (n < 2)
		errx(1, "a request without a command");

	job->id = id;
	error = spawn(job, words[0], words + 1);
	if (error) {
		refuse(id, words[0], words[1], error);
		free(job);
	} else {
		pthread_mutex_lock(&jobs_lock);
		job->next = jobs;
		jobs = job;
		pthread_mutex_unlock(&jobs_lock);
		if (pthread_create(&thread, NULL, watch_job, job))
			errx(1, "cannot start a thread");
		pthread_detach(thread);
	}
	free(words);
}

static void kill_job(uint32_t id)
{
	pthread_mutex_lock(&jobs_lock);
	for (struct job *job = jobs; job; job = job->next)
		if (job->id == id)
			kill(-job->pid, SIGKILL);
	pthread_mutex_unlock(&jobs_lock);
}

int main(int argc, char **argv)
{
	static struct frame pong;
	struct header h;
	char *data;

	if (argc != 2)
		errx(2, "usage: agent PORT");
	port = open(argv[1], O_RDWR | O_CLOEXEC);
	if (port < 0)
		err(1, "%s", argv[1]);
	/* A read gives end of file until the host's side is known to be open. */
	send_frame(&pong, 0, PING, 0);

	for (;;) {
		receive(&h, sizeof(h));
		data = must_alloc(1, h.len + 1UL);
		receive(data, h.len);
		if (h.kind == RUN)
			start_job(h.id, data, h.len);
		else if (h.kind == KILL)
			kill_job(h.id);
		else
			send_frame(&pong, 0, PING, 0);
		free(data);
	}
}
