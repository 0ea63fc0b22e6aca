// SPDX-License-Identifier: GPL-2.0
/* Finds the program that has a port. */
#include <dirent.h>
#include <glob.h>
#include <unistd.h>

#include "lib/addr.h"
#include "lib/text.h"
#include "tools/tempestactl/module.h"

#define LISTENING	0x0a

static bool is_wildcard(const struct tfw_addr *addr)
{
	struct tfw_addr any4 = tfw_addr_any_v4(addr->port), any6 = { .port = addr->port };

	return tfw_addr_eq(addr, &any4) || tfw_addr_eq(addr, &any6);
}

/* How likely @held is to be what keeps @wanted from being bound; 0 if it cannot be. */
static int rank(const struct tfw_addr *held, const struct tfw_addr *wanted)
{
	if (held->port != wanted->port)
		return 0;
	if (tfw_addr_is_v4(held) == tfw_addr_is_v4(wanted))
		return tfw_addr_eq(held, wanted) || is_wildcard(held) || is_wildcard(wanted) ? 2 : 0;
	/* A socket on [::] may take IPv4 too. */
	return !tfw_addr_is_v4(held) && is_wildcard(held);
}

/* The kernel prints an address as 32-bit words, in the host's order. */
static struct tfw_addr read_address(const char *hex, u16 port)
{
	struct tfw_addr addr = tfw_addr_any_v4(port);
	size_t words = strlen(hex) / 8;
	u32 word;

	for (size_t i = 0; i < words && sscanf(hex + 8 * i, "%8x", &word) == 1; i++)
		memcpy(addr.ip + sizeof(addr.ip) - 4 * (words - i), &word, sizeof(word));
	return addr;
}

static unsigned long find_socket(const struct tfw_addr *wanted)
{
	static const char *const tables[] = { "/proc/net/tcp", "/proc/net/tcp6" };
	unsigned long found = 0, inode;
	unsigned int port, state;
	char line[256], hex[33];
	int best = 0;

	for (size_t i = 0; i < ARRAY_SIZE(tables); i++) {
		FILE *table = fopen(tables[i], "re");

		while (table && fgets(line, sizeof(line), table)) {
			struct tfw_addr held;

			if (sscanf(line, "%*u: %32[0-9A-F]:%x %*s %x %*s %*s %*s %*u %*u %lu",
				   hex, &port, &state, &inode) != 4)
				continue;
			/* Listeners come first, and there may be millions of others. */
			if (state != LISTENING)
				break;
			held = read_address(hex, port);
			if (rank(&held, wanted) > best) {
				best = rank(&held, wanted);
				found = inode;
			}
		}
		if (table)
			fclose(table);
	}
	return found;
}

static bool has_socket(const char *folder, unsigned long inode)
{
	DIR *files = opendir(folder);
	const struct dirent *file;
	char wanted[32];
	bool has = false;

	if (!files)
		return false;
	snprintf(wanted, sizeof(wanted), "socket:[%lu]", inode);
	while (!has && (file = readdir(files))) {
		char link[sizeof(wanted)] = "";

		has = readlinkat(dirfd(files), file->d_name, link, sizeof(link) - 1) > 0 &&
		      !strcmp(link, wanted);
	}
	closedir(files);
	return has;
}

/* The first by number, which is mostly the parent of the others. */
static int find_owner(unsigned long inode)
{
	glob_t folders;
	int pid = 0;

	if (!inode || glob("/proc/[0-9]*/fd", GLOB_NOSORT, NULL, &folders))
		return 0;
	for (size_t i = 0; i < folders.gl_pathc && !pid; i++)
		if (has_socket(folders.gl_pathv[i], inode))
			pid = atoi(folders.gl_pathv[i] + strlen("/proc/"));
	globfree(&folders);
	return pid;
}

void tfw_ctl_name_listener(const char *address)
{
	struct tfw_addr wanted;
	char *path, *name, shown[80];
	int pid;

	if (tfw_addr_parse(&wanted, tfw_text(address), 0))
		return;
	pid = find_owner(find_socket(&wanted));
	path = tfw_ctl_format("/proc/%d/comm", pid);
	name = tfw_ctl_read(path);
	if (name) {
		tfw_text_escape(shown, sizeof(shown), tfw_str(name, strcspn(name, "\n")));
		tfw_ctl_advise("%s (process %d) has port %u. Stop it, or give one of the two another port.",
			       shown, pid, wanted.port);
	} else {
		tfw_ctl_advise("\"ss -tanp 'sport = :%u'\" shows what has the port.", wanted.port);
	}
	free(name);
	free(path);
}
