// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tools/tempestactl/cli.h"

#define POLL_MS		10

#define say(prefix, fmt) do {			\
	va_list args;				\
						\
	fflush(stdout);				\
	fputs(prefix, stderr);			\
	va_start(args, fmt);			\
	vfprintf(stderr, fmt, args);		\
	va_end(args);				\
	fputc('\n', stderr);			\
} while (0)

int tfw_ctl_fail(const char *fmt, ...)
{
	say("tempestactl: ", fmt);
	return TFW_CTL_FAILED;
}

void tfw_ctl_warn(const char *fmt, ...)
{
	say("tempestactl: warning: ", fmt);
}

void tfw_ctl_advise(const char *fmt, ...)
{
	say("  ", fmt);
}

void tfw_ctl_misuse(const char *command, const char *fmt, ...)
{
	say("tempestactl: ", fmt);
	fprintf(stderr, "Try \"tempestactl %s%s--help\".\n", command ?: "", command ? " " : "");
	exit(TFW_CTL_USAGE);
}

int tfw_ctl_option(int argc, char **argv, const struct option *options, const char *help)
{
	char letters[32] = ":", *end = letters + 1;
	int letter;

	for (const struct option *option = options; option->name; option++) {
		*end++ = option->val;
		if (option->has_arg)
			*end++ = ':';
	}
	letter = getopt_long(argc, argv, letters, options, NULL);
	if (letter == 'h') {
		fputs(help, stdout);
		exit(fflush(stdout) ? TFW_CTL_FAILED : TFW_CTL_DONE);
	}
	if (letter == ':')
		tfw_ctl_misuse(argv[0], "%s needs a value", argv[optind - 1]);
	if (letter == '?' && optopt && !strchr(letters, optopt))
		tfw_ctl_misuse(argv[0], "%s has no option -%c", argv[0], optopt);
	if (letter == '?')
		tfw_ctl_misuse(argv[0], "%s has no option %s", argv[0], argv[optind - 1]);
	return letter < 0 ? 0 : letter;
}

void tfw_ctl_at_most(int argc, char **argv, int max)
{
	if (argc - optind > max)
		tfw_ctl_misuse(argv[0], "\"%s\" is one argument too many", argv[optind + max]);
}

void *tfw_ctl_need(void *allocated)
{
	if (!allocated)
		exit(tfw_ctl_fail("out of memory"));
	return allocated;
}

char *tfw_ctl_format(const char *fmt, ...)
{
	va_list args;
	char *text;

	va_start(args, fmt);
	if (vasprintf(&text, fmt, args) < 0)
		text = NULL;
	va_end(args);
	return tfw_ctl_need(text);
}

char *tfw_ctl_read_all(int fd)
{
	size_t len = 0, room = 0;
	char *text = NULL;
	ssize_t got;

	do {
		if (len + 1 >= room) {
			room = 2 * room ?: SZ_8K;
			text = tfw_ctl_need(realloc(text, room));
		}
		got = TEMP_FAILURE_RETRY(read(fd, text + len, room - len - 1));
		if (got < 0) {
			free(text);
			return NULL;
		}
		len += got;
	} while (got);
	text[len] = '\0';
	return text;
}

char *tfw_ctl_read(const char *path)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	char *text;

	if (fd < 0)
		return NULL;
	text = tfw_ctl_read_all(fd);
	close(fd);
	return text;
}

bool tfw_ctl_file_has(const char *path, const char *part)
{
	char *text = tfw_ctl_read(path);
	bool has = text && strstr(text, part);

	free(text);
	return has;
}

char *tfw_ctl_line(char **text)
{
	return *text && **text ? strsep(text, "\n") : NULL;
}

char *tfw_ctl_after(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) ? NULL : (char *)text + strlen(prefix);
}

static _Noreturn void become(const char *const *argv, int output)
{
	/* A user's PATH often lacks the folders of modinfo. */
	setenv("PATH", tfw_ctl_format("%s:/usr/sbin:/sbin", getenv("PATH") ?: "/usr/bin:/bin"), 1);
	if (output >= 0) {
		setenv("LC_ALL", "C", 1);
		dup2(output, STDOUT_FILENO);
		dup2(output, STDERR_FILENO);
	}
	execvp(argv[0], (char **)argv);
	dprintf(STDERR_FILENO, "tempestactl: cannot run %s: %m\n", argv[0]);
	_exit(127);
}

bool tfw_ctl_run(const char *const *argv, char **output)
{
	int ends[2] = { -1, -1 }, status;
	pid_t pid;

	/* If it is inherited as ignored, a child leaves no status. */
	signal(SIGCHLD, SIG_DFL);
	pid = output && pipe2(ends, O_CLOEXEC) ? -1 : fork();
	if (pid < 0)
		exit(tfw_ctl_fail("cannot run %s: %m", argv[0]));
	if (!pid)
		become(argv, ends[1]);
	if (output) {
		close(ends[1]);
		*output = tfw_ctl_need(tfw_ctl_read_all(ends[0]));
		close(ends[0]);
	}
	return TEMP_FAILURE_RETRY(waitpid(pid, &status, 0)) == pid && !status;
}

bool tfw_ctl_await(bool (*holds)(void), unsigned int seconds)
{
	for (unsigned int ms = 0; !holds(); ms += POLL_MS) {
		if (ms >= seconds * 1000)
			return false;
		usleep(POLL_MS * 1000);
	}
	return true;
}
