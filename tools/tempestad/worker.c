// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <malloc.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <unistd.h>

#include "tools/tempestad/confine.h"
#include "tools/tempestad/handshake.h"
#include "tools/tempestad/worker.h"

#define IN_HAND_MAX	4096
#define OWN_FILES	8
/* Few at a time, so that handshakes in hand go on and other workers get their share. */
#define TAKE_BATCH	4
#define EVENT_BATCH	64
#define RETRY_MS	50
#define KEPT_HEAP	(8 << 20)

struct worker {
	SSL_CTX *ctx;
	struct tfw_sites *sites;
	int module, epoll;
	unsigned int in_hand, bound;
	bool waiting;		/* the module may have a socket */
	bool stalled;		/* it had, and could not lend it */
	bool retired;
};

struct job {
	struct tfw_handshake hs;
	uint32_t events;	/* 0 until it is in the epoll set */
};

static bool watch(struct worker *w, struct job *job, uint32_t events)
{
	struct epoll_event event = { events, { .ptr = job } };

	if (events != job->events &&
	    epoll_ctl(w->epoll, job->events ? EPOLL_CTL_MOD : EPOLL_CTL_ADD, job->hs.loan.fd,
		      &event))
		return false;
	job->events = events;
	return true;
}

static void settle(struct worker *w, struct job *job, enum tfw_handshake_state state)
{
	if (state == TFW_HANDSHAKE_READING && watch(w, job, EPOLLIN))
		return;
	if (state == TFW_HANDSHAKE_WRITING && watch(w, job, EPOLLOUT))
		return;
	if (job->events)
		epoll_ctl(w->epoll, EPOLL_CTL_DEL, job->hs.loan.fd, NULL);
	tfw_handshake_end(&job->hs, state == TFW_HANDSHAKE_DONE);
	free(job);
	w->in_hand--;
}

static bool may_take(const struct worker *w)
{
	return w->waiting && !w->retired && w->in_hand < w->bound;
}

static void take(struct worker *w)
{
	struct job *job = calloc(1, sizeof(*job));

	if (job && !ioctl(w->module, TFW_DAEMON_TAKE, &job->hs.loan)) {
		job->hs.sites = w->sites;
		job->hs.module = w->module;
		w->in_hand++;
		settle(w, job, tfw_handshake_start(&job->hs, w->ctx));
		return;
	}
	if (errno == EAGAIN)
		w->waiting = false;
	else if (errno == ESTALE)
		w->retired = true;
	else if (errno == ENOTTY)
		_exit(EXIT_SUCCESS);
	else
		w->stalled = true;
	free(job);
}

static void serve(struct worker *w)
{
	struct epoll_event events[EVENT_BATCH];

	for (;;) {
		int n, timeout = -1;

		w->stalled = false;
		for (int i = 0; i < TAKE_BATCH && may_take(w) && !w->stalled; i++)
			take(w);
		if (w->retired && !w->in_hand)
			return;
		if (may_take(w))
			timeout = w->stalled ? RETRY_MS : 0;
		n = epoll_wait(w->epoll, events, EVENT_BATCH, timeout);
		if (n < 0 && errno != EINTR)
			tfw_die("a worker cannot wait: %m");
		for (int i = 0; i < n; i++) {
			struct job *job = events[i].data.ptr;

			if (job)
				settle(w, job, tfw_handshake_turn(&job->hs));
			else
				w->waiting = true;
		}
	}
}

static unsigned int bound_in_hand(void)
{
	struct rlimit files;

	if (getrlimit(RLIMIT_NOFILE, &files) || files.rlim_cur <= OWN_FILES)
		return 1;
	return MIN(files.rlim_cur - OWN_FILES, IN_HAND_MAX);
}

void tfw_worker_run(const struct tfw_settings *settings, struct tfw_sites *sites, pid_t manager,
		    int module, int bell, int started)
{
	struct worker w = {
		.ctx = settings->ctx, .sites = sites, .module = module, .waiting = true
	};
	/* Each signal is an edge, so the eventfd never has to be read. */
	struct epoll_event ring = { .events = EPOLLIN | EPOLLET };

	tfw_confine(settings, manager, (int[]){ module, bell, started }, 3);
	/* Or the heap would shrink and grow with every few handshakes. */
	mallopt(M_TRIM_THRESHOLD, KEPT_HEAP);

	w.bound = bound_in_hand();
	w.epoll = epoll_create1(0);
	if (w.epoll < 0 || epoll_ctl(w.epoll, EPOLL_CTL_ADD, bell, &ring))
		tfw_die("a worker cannot watch for sockets: %m");
	if (settings->background)
		tfw_report_to_syslog();
	if (write(started, "", 1) < 0)
		_exit(EXIT_FAILURE);
	close(started);
	serve(&w);
	_exit(EXIT_SUCCESS);
}
