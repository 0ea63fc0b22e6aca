// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "tools/tempestactl/module.h"

#define NAME		"tempesta"
#define SYSFS		"/sys/module/" NAME
#define LOCKDOWN	"/sys/kernel/security/lockdown"
#define INSTALLED	"/lib/modules/*/{updates/dkms,updates,extra}/" NAME ".ko*"

static char *first_line(char *text)
{
	if (text)
		text[strcspn(text, "\n")] = '\0';
	return text;
}

static char *modinfo(const char *file, const char *field)
{
	char *text;

	if (tfw_ctl_run((const char *[]){ "modinfo", "-F", field, "--", file ?: NAME, NULL }, &text))
		return first_line(text);
	free(text);
	return NULL;
}

bool tfw_ctl_is_loaded(void)
{
	return !access(TFW_CTL_PROC, F_OK);
}

static void advise_building(const char *kernel)
{
	tfw_ctl_advise("To build it, install linux-headers-%s, then run", kernel);
	tfw_ctl_advise("\"dkms autoinstall\", or \"make install\" in the sources.");
}

static void explain_missing(const char *kernel)
{
	glob_t found;

	tfw_ctl_fail("the module is not installed for this kernel, %s", kernel);
	if (glob(INSTALLED, GLOB_BRACE, NULL, &found)) {
		tfw_ctl_advise("Install the package tempesta-dkms, or name a built one: --module PATH.");
	} else {
		for (size_t i = 0; i < found.gl_pathc; i++)
			tfw_ctl_advise("There is %s.", found.gl_pathv[i]);
		globfree(&found);
	}
	advise_building(kernel);
}

static void explain_foreign(const char *file, const char *kernel)
{
	char *magic = modinfo(file, "vermagic");

	if (magic) {
		tfw_ctl_fail("the module was built for another kernel, and this one is %s", kernel);
		tfw_ctl_advise("It is for: %s", magic);
	} else {
		tfw_ctl_fail("%s is not a module, or is damaged", file ?: NAME ".ko");
	}
	advise_building(kernel);
	free(magic);
}

static void explain_unsigned(void)
{
	tfw_ctl_fail("this kernel takes only modules signed with a key that it trusts, as under Secure Boot");
	tfw_ctl_advise("DKMS signs with a key of its own. Enrol it with");
	tfw_ctl_advise("\"mokutil --import /var/lib/dkms/mok.pub\", reboot, and confirm at the console.");
}

/* The tools of kmod tell the kernel's error only in words. */
static void explain_refusal(const char *file, const char *words)
{
	bool forbidden = strstr(words, "Operation not permitted");
	struct utsname host;

	uname(&host);
	if (strstr(words, "Module " NAME " not found")) {
		explain_missing(host.release);
	} else if (strstr(words, "Exec format error") || strstr(words, "Invalid module format") ||
		   strstr(words, "Unknown symbol") || strstr(words, "Invalid parameters")) {
		explain_foreign(file, host.release);
	} else if (forbidden && tfw_ctl_file_has("/proc/sys/kernel/modules_disabled", "1")) {
		tfw_ctl_fail("kernel.modules_disabled is set, so no module loads until a reboot");
		tfw_ctl_advise("Name " NAME " in /etc/modules-load.d/, to have it loaded before that.");
	} else if (strstr(words, "Key was rejected") || strstr(words, "Required key not available") ||
		   (forbidden && (tfw_ctl_file_has(LOCKDOWN, "[integrity]") ||
				  tfw_ctl_file_has(LOCKDOWN, "[confidentiality]")))) {
		explain_unsigned();
	} else {
		tfw_ctl_fail("cannot load the module: %.*s", (int)strcspn(words, "\n"), words);
		if (forbidden)
			tfw_ctl_advise("That takes CAP_SYS_MODULE: run this on the host, not in a container.");
	}
}

int tfw_ctl_load(const char *file)
{
	const char *loader = file ? "insmod" : "modprobe";
	char *words;
	bool loaded;

	tfw_ctl_run((const char *[]){ loader, "--", file ?: NAME, NULL }, &words);
	loaded = tfw_ctl_is_loaded();
	if (!loaded)
		explain_refusal(file, *words ? words : "an \"install\" line in modprobe.d prevents it");
	free(words);
	return loaded ? TFW_CTL_DONE : TFW_CTL_FAILED;
}

int tfw_ctl_unload(void)
{
	if (!syscall(SYS_delete_module, NAME, O_NONBLOCK) || errno == ENOENT)
		return TFW_CTL_DONE;
	if (errno != EWOULDBLOCK)
		return tfw_ctl_fail("cannot unload the module: %m");
	tfw_ctl_fail("cannot unload the module: it is in use");
	tfw_ctl_advise("End what traces it, such as perf or bpftrace, and try again.");
	return TFW_CTL_FAILED;
}

char *tfw_ctl_module_version(void)
{
	return first_line(tfw_ctl_read(SYSFS "/version"));
}

char *tfw_ctl_module_mismatch(const char *file)
{
	char *loaded = first_line(tfw_ctl_read(SYSFS "/srcversion"));
	char *other = modinfo(file, "srcversion"), *sentence = NULL;
	char *old = tfw_ctl_module_version(), *new = other ? modinfo(file, "version") : NULL;

	/* The checksum of the sources does not cover the version. */
	if (new && *other && (strcmp(loaded ?: "", other) || strcmp(old ?: "", new)))
		sentence = tfw_ctl_format("The loaded module (%s) is %s %s (%s). To change over, run \"systemctl restart tempesta\", or \"tempestactl stop --unload\" and start again.",
					  old ?: "no version",
					  strverscmp(old ?: "", new) < 0 ? "older than" :
					  "another build than", file ?: "the installed one", new);
	free(loaded);
	free(other);
	free(old);
	free(new);
	return sentence;
}
