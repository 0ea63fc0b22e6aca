// SPDX-License-Identifier: GPL-2.0
#include <sys/mman.h>
#include <unistd.h>

#include "fw/proxy/config.h"
#include "tests/mock/net.h"
#include "tools/shim/core.h"

static long allocations_before;

static struct tfw_config *read_config(const char *text)
{
	int fd = memfd_create("config", 0);
	struct tfw_config_error error;
	struct tfw_config *config;
	char path[32];

	assert(write(fd, text, strlen(text)) > 0);
	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	if (tfw_config_read(path, &config, &error)) {
		fprintf(stderr, "%s\n", error.text);
		abort();
	}
	close(fd);
	return config;
}

void mock_reload(const char *config)
{
	mock_adopt(read_config(config));
}

void mock_start(const char *config)
{
	mock_init();
	shim_real_seconds = 1800000000;
	allocations_before = shim_live_allocations;
	mock_reload(config);
}

void mock_stop(void)
{
	mock_leave();
	assert(!atomic_long_read(&tfw_mem_used));
	assert(shim_live_allocations == allocations_before);
}
