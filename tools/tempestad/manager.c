// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "fw/kernel/daemon_abi.h"
#include "tools/tempestad/crew.h"
#include "tools/tempestad/logs.h"
#include "tools/tempestad/manager.h"

/* Nothing announces a file in /proc. */
#define RETRY_MS	40

enum { SIGNALS, ORDERS, NR_SOURCES };

static const struct tfw_settings *settings;
static struct pollfd sources[NR_SOURCES];
static int module = -1;
/* There may be an order that has not been fetched. */
static bool behind;
static bool reopens;

static void detach(void)
{
	close(module);
	module = -1;
	tfw_crews_end();
	tfw_logs_end();
}

static void attach(void)
{
	struct tfw_daemon_attach hello = { TFW_DAEMON_VERSION, sources[ORDERS].fd };

	module = open(TFW_DAEMON_FILE, O_RDWR);
	if (module < 0) {
		if (errno != ENOENT && errno != ENOMEM && errno != ENFILE)
			tfw_die("%s: %m", TFW_DAEMON_FILE);
		return;
	}
	if (!ioctl(module, TFW_DAEMON_ATTACH, &hello))
		behind = true;
	else if (errno == ENOTTY || errno == ENOMEM)
		detach();
	else if (errno == EBUSY)
		tfw_die("another tempestad is running");
	else if (errno == EPROTO)
		tfw_die("the module does not speak version %d of the interface; build both together",
			TFW_DAEMON_VERSION);
	else
		tfw_die("the module refuses tempestad: %m");
}

static int send_answer(uint64_t serial, const char *text, size_t len)
{
	struct tfw_daemon_text answer = { serial, (uintptr_t)text, len };

	if (!ioctl(module, TFW_DAEMON_ANSWER, &answer) || errno == ESTALE || errno == ENOTTY)
		return 0;
	return -1;
}

static int accept_order(uint64_t serial, const struct tfw_sites *sites, struct tfw_fault *fault)
{
	char *text = NULL;
	size_t len;
	FILE *out = open_memstream(&text, &len);
	int err = -1;

	if (out) {
		tfw_sites_answer(sites, out);
		err = ferror(out);
		err |= fclose(out);
	}
	if (err || send_answer(serial, text, len))
		err = tfw_fault(fault, "tempestad cannot name the certificates to the module: %m");
	free(text);
	return err;
}

static int carry_out(const struct tfw_daemon_text *order, const char *text)
{
	struct tfw_fault fault;
	struct tfw_sites *sites = tfw_sites_load(text, order->len, settings->ctx, &fault);
	char refusal[sizeof("error=") + sizeof(fault.text)];

	if (sites && !tfw_crew_start(settings, order->serial, sites, &fault) &&
	    !accept_order(order->serial, sites, &fault))
		return 0;
	tfw_report("%s", fault.text);
	send_answer(order->serial, refusal, sprintf(refusal, "error=%s", fault.text) + 1);
	return -1;
}

/* Returns the order's text, or NULL with errno set. */
static char *fetch(struct tfw_daemon_text *order)
{
	size_t room = 4096;

	for (;;) {
		char *text = malloc(room);

		if (!text)
			return NULL;
		*order = (struct tfw_daemon_text){ .data = (uintptr_t)text, .len = room };
		if (!ioctl(module, TFW_DAEMON_ORDER, order))
			return text;
		free(text);
		if (errno != EMSGSIZE)
			return NULL;
		room = order->len;
	}
}

/* Fails if the module is left running with an order that could not be carried out. */
static int catch_up(void)
{
	int err = 0;

	if (module < 0)
		attach();
	while (module >= 0 && behind) {
		struct tfw_daemon_text order;
		char *text = fetch(&order);

		if (!text) {
			behind = errno != EAGAIN;
			if (errno == ENOTTY)
				detach();
			break;
		}
		if (carry_out(&order, text) && order.running)
			err = -1;
		OPENSSL_cleanse(text, order.len);
		free(text);
	}
	if (module >= 0)
		tfw_logs_follow(settings, module, reopens);
	reopens = false;
	return err;
}

int tfw_manager_start(const struct tfw_settings *given)
{
	sigset_t signals;

	settings = given;
	signal(SIGPIPE, SIG_IGN);
	signal(SIGCHLD, SIG_DFL);
	sigemptyset(&signals);
	sigaddset(&signals, SIGCHLD);
	sigaddset(&signals, SIGHUP);
	sigaddset(&signals, SIGUSR1);
	sigaddset(&signals, SIGUSR2);
	sigaddset(&signals, SIGINT);
	sigaddset(&signals, SIGTERM);
	sigprocmask(SIG_BLOCK, &signals, NULL);
	sources[SIGNALS].fd = signalfd(-1, &signals, SFD_NONBLOCK);
	sources[ORDERS].fd = eventfd(0, EFD_NONBLOCK);
	for (int i = 0; i < NR_SOURCES; i++) {
		if (sources[i].fd < 0)
			tfw_die("cannot watch for events: %m");
		sources[i].events = POLLIN;
	}
	return catch_up();
}

static bool told_to_stop(void)
{
	struct signalfd_siginfo info;

	while (read(sources[SIGNALS].fd, &info, sizeof(info)) > 0) {
		if (info.ssi_signo == SIGINT || info.ssi_signo == SIGTERM)
			return true;
		reopens |= info.ssi_signo != SIGCHLD;
	}
	return false;
}

void tfw_manager_run(void)
{
	for (;;) {
		int timeout = tfw_crews_tend();
		eventfd_t count;

		if (tfw_logs_tend() || module < 0 || behind)
			timeout = RETRY_MS;
		if (poll(sources, NR_SOURCES, timeout) < 0 && errno != EINTR)
			tfw_die("cannot wait for events: %m");
		if (sources[SIGNALS].revents && told_to_stop())
			break;
		if (sources[ORDERS].revents && !eventfd_read(sources[ORDERS].fd, &count))
			behind = true;
		catch_up();
	}
	if (module >= 0)
		detach();
}
