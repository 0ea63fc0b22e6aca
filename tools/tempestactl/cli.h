/* SPDX-License-Identifier: GPL-2.0 */
/* The commands, and what they share. Functions that return int give an exit status. */
#ifndef TFW_CTL_CLI_H
#define TFW_CTL_CLI_H

#include <getopt.h>

#include "lib/base.h"

enum { TFW_CTL_DONE, TFW_CTL_FAILED, TFW_CTL_USAGE, TFW_CTL_STOPPED };

#define TFW_CTL_HELP_OPTION	{ "help", no_argument, NULL, 'h' }

int tfw_ctl_start(int argc, char **argv);
int tfw_ctl_reload(int argc, char **argv);
int tfw_ctl_stop(int argc, char **argv);
int tfw_ctl_status(int argc, char **argv);
int tfw_ctl_top(int argc, char **argv);
int tfw_ctl_block(int argc, char **argv);
int tfw_ctl_unblock(int argc, char **argv);
int tfw_ctl_blocked(int argc, char **argv);
int tfw_ctl_purge(int argc, char **argv);

/* These write a line to standard error. */
__printf(1, 2) int tfw_ctl_fail(const char *fmt, ...);
__printf(1, 2) void tfw_ctl_warn(const char *fmt, ...);
__printf(1, 2) void tfw_ctl_advise(const char *fmt, ...);
/* And this one exits. @command may be NULL. */
_Noreturn __printf(2, 3) void tfw_ctl_misuse(const char *command, const char *fmt, ...);

/* The next option's letter, or 0 after the last. Exits for --help or a bad one. */
int tfw_ctl_option(int argc, char **argv, const struct option *options, const char *help);
/* Exits if more than @max arguments follow the options. */
void tfw_ctl_at_most(int argc, char **argv, int max);

/* Exits if an allocation has given NULL. */
void *tfw_ctl_need(void *allocated);
/* Strings to free. The second is NULL, with errno set, if the file can't be read. */
__printf(1, 2) char *tfw_ctl_format(const char *fmt, ...);
char *tfw_ctl_read(const char *path);
char *tfw_ctl_read_all(int fd);
bool tfw_ctl_file_has(const char *path, const char *part);
/* Cuts the next line off @text, and returns it; or NULL. */
char *tfw_ctl_line(char **text);
/* What follows @prefix, or NULL if @text does not start so. */
char *tfw_ctl_after(const char *text, const char *prefix);

/* Runs a program to its end. With @output it keeps what that writes, in English. */
bool tfw_ctl_run(const char *const *argv, char **output);
/* Returns whether @holds did within @seconds. */
bool tfw_ctl_await(bool (*holds)(void), unsigned int seconds);

#endif /* TFW_CTL_CLI_H */
