// SPDX-License-Identifier: GPL-2.0
#include <poll.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include "tools/tempestactl/screen.h"

#define ENTER		"\033[?1049h\033[?25l"
#define LEAVE		"\033[?25h\033[?1049l"

static struct termios saved;
static bool has_keys;

static void put(const char *codes)
{
	ssize_t written = write(STDOUT_FILENO, codes, strlen(codes));

	/* A terminal that has gone needs no tidying. */
	(void)written;
}

static void enter(void)
{
	struct termios raw = saved;

	raw.c_lflag &= ~(ICANON | ECHO);
	raw.c_cc[VMIN] = 1;
	raw.c_cc[VTIME] = 0;
	if (has_keys)
		tcsetattr(STDIN_FILENO, TCSANOW, &raw);
	put(ENTER);
}

static void leave(void)
{
	put(LEAVE);
	if (has_keys)
		tcsetattr(STDIN_FILENO, TCSANOW, &saved);
}

static void on_signal(int number)
{
	leave();
	if (number == SIGTSTP) {
		raise(SIGSTOP);
		enter();
	} else {
		signal(number, SIG_DFL);
		raise(number);
	}
}

bool tfw_screen_open(void)
{
	static const int signals[] = { SIGINT, SIGQUIT, SIGTERM, SIGHUP, SIGTSTP };

	if (!isatty(STDOUT_FILENO) || !strcmp(getenv("TERM") ?: "", "dumb"))
		return false;
	has_keys = !tcgetattr(STDIN_FILENO, &saved);
	for (size_t i = 0; i < ARRAY_SIZE(signals); i++)
		signal(signals[i], on_signal);
	atexit(leave);
	enter();
	return true;
}

void tfw_screen_draw(char *text)
{
	struct winsize size = {};
	char *line;

	ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
	for (int row = 1; row <= (size.ws_row ?: 24) && (line = tfw_ctl_line(&text)); row++)
		printf("\033[%d;1H\033[K%.*s", row, size.ws_col ?: 80, line);
	fputs("\033[J", stdout);
	fflush(stdout);
}

bool tfw_screen_wait(int ms)
{
	struct pollfd keys = { has_keys ? STDIN_FILENO : -1, POLLIN };
	char key;

	if (poll(&keys, 1, ms) <= 0)
		return true;
	return read(STDIN_FILENO, &key, 1) == 1 && key != 'q';
}
