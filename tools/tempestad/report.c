// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <syslog.h>
#include <unistd.h>

#include "tools/tempestad/report.h"

static bool to_syslog;

int tfw_fault(struct tfw_fault *fault, const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	vsnprintf(fault->text, sizeof(fault->text), fmt, args);
	va_end(args);
	return -1;
}

static __printf(2, 0) void say(int priority, const char *fmt, va_list args)
{
	char line[2 * sizeof(struct tfw_fault)];

	vsnprintf(line, sizeof(line), fmt, args);
	if (!to_syslog) {
		fprintf(stderr, "tempestad: %s\n", line);
		return;
	}
	/* Not kept open, since a new worker closes every descriptor that it has. */
	openlog("tempestad", LOG_PID, LOG_DAEMON);
	syslog(priority, "%s", line);
	closelog();
}

void tfw_report(const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	say(LOG_WARNING, fmt, args);
	va_end(args);
}

void tfw_die(const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	say(LOG_ERR, fmt, args);
	va_end(args);
	exit(EXIT_FAILURE);
}

void tfw_report_to_syslog(void)
{
	int null = open("/dev/null", O_RDWR);

	if (null < 0)
		tfw_die("/dev/null: %m");
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		dup2(null, fd);
	close(null);
	to_syslog = true;
}
