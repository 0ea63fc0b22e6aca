// SPDX-License-Identifier: GPL-2.0
/* The caller's side of /proc/tempesta/control. */
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "tools/tempestactl/module.h"

#define CONTROL		TFW_CTL_PROC "/control"
#define NO_LISTENER	"cannot listen on "

int tfw_ctl_require_root(void)
{
	if (!geteuid())
		return TFW_CTL_DONE;
	tfw_ctl_fail("only root may do that");
	tfw_ctl_advise("Run it again with sudo.");
	return TFW_CTL_FAILED;
}

int tfw_ctl_not_running(void)
{
	tfw_ctl_fail("tempesta is not running");
	tfw_ctl_advise("Start it with \"systemctl start tempesta\" or \"tempestactl start\".");
	return TFW_CTL_FAILED;
}

int tfw_ctl_unreachable(const char *path)
{
	int err = errno;

	if (!tfw_ctl_is_loaded())
		return tfw_ctl_not_running();
	if ((err == EACCES || err == EPERM) && tfw_ctl_require_root())
		return TFW_CTL_FAILED;
	tfw_ctl_fail("%s: %s", path, strerror(err));
	if (err == EACCES || err == EPERM)
		tfw_ctl_advise("That takes CAP_NET_ADMIN on the host, which a container's root lacks.");
	else if (err == ENOENT)
		tfw_ctl_advise("The loaded module is older than tempestactl: \"rmmod tempesta\", and start again.");
	return TFW_CTL_FAILED;
}

/* What success says anyway, the check of the file has said, or the state will. */
static bool is_known(const char *notice)
{
	static const char *const starts[] = {
		"tempesta is ready", "tempesta has stopped", "TLS is refused", "filter_mode",
		"/", "...",
	};

	for (size_t i = 0; i < ARRAY_SIZE(starts); i++)
		if (tfw_ctl_after(notice, starts[i]))
			return true;
	return false;
}

static void show_error(char *text, int err)
{
	char *address = strstr(text, NO_LISTENER);

	tfw_ctl_fail("%s", text);
	if (address && err == EADDRINUSE) {
		address += strlen(NO_LISTENER);
		address[strcspn(address, " ") - 1] = '\0';
		tfw_ctl_name_listener(address);
	}
}

/* Returns whether one of them was an error. */
static bool show_messages(char *answer, int err, unsigned long *purged)
{
	bool explained = false;
	char *line;

	while ((line = tfw_ctl_line(&answer))) {
		char *text = strchr(line, ' ');

		if (!text++)
			continue;
		if (tfw_ctl_after(line, "error: ")) {
			show_error(text, err);
			explained = true;
		} else if (purged && tfw_ctl_after(line, "purged: ")) {
			*purged += strtoul(text, NULL, 10);
		} else if (!is_known(text)) {
			tfw_ctl_warn("%s", text);
		}
	}
	return explained;
}

int tfw_ctl_command(const char *line, unsigned long *purged)
{
	int err, fd = open(CONTROL, O_RDWR | O_CLOEXEC);
	bool explained;
	char *answer;

	if (fd < 0)
		return tfw_ctl_unreachable(CONTROL);
	err = write(fd, line, strlen(line)) < 0 ? errno : 0;
	answer = tfw_ctl_read_all(fd);
	close(fd);
	explained = show_messages(answer, err, purged);
	free(answer);
	if (!err)
		return TFW_CTL_DONE;
	if (explained)
		return TFW_CTL_FAILED;
	/* The second is what an open file gives once the module has gone. */
	if (err == ESRCH || err == EIO)
		return tfw_ctl_not_running();
	return tfw_ctl_fail("the module refuses: %s", strerror(err));
}

char *tfw_ctl_listed(const char *key)
{
	char *text = tfw_ctl_read(TFW_CTL_PROC "/config"), *rest = text, *line, *value = NULL;

	while (!value && (line = tfw_ctl_line(&rest)))
		value = tfw_ctl_after(line, key);
	if (value)
		value = tfw_ctl_format("%s", value);
	free(text);
	return value;
}
