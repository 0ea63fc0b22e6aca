// SPDX-License-Identifier: GPL-2.0
/* net.tempesta */
#include "fw/kernel/busy_poll.h"
#include "fw/kernel/compat.h"
#include "fw/kernel/control.h"
#include "fw/kernel/fpu.h"
#include "fw/kernel/memory.h"
#include "fw/kernel/privilege.h"
#include "fw/kernel/sock.h"
#include "fw/kernel/worker.h"
#include "lib/log.h"

static int max_batch = 4096, max_busy_poll = 10000, max_log_level = TFW_LOG_TRAFFIC;
static unsigned long min_memory = SZ_16M, max_memory = LONG_MAX / 2;
static struct ctl_table_header *header;

static int state_handler(TFW_CTL_TABLE *table, int write, void *buffer,
			 size_t *len, loff_t *pos)
{
	static const char *const names[] = {
		[TFW_STOPPED]		= "stop",
		[TFW_STARTED]		= "start",
		[TFW_RELOADING]		= "start",
		[TFW_RELOAD_FAILED]	= "start (failed reconfig)",
		[TFW_STOPPING]		= "stop",
	};
	char text[32] = "";
	struct ctl_table copy = { .data = text, .maxlen = sizeof(text) };
	int err;

	if (!write)
		strscpy(text, names[tfw_state()], sizeof(text));
	else if (!tfw_is_operator())
		return -EPERM;
	else if (*pos)
		return -EINVAL;
	err = proc_dostring(&copy, write, buffer, len, pos);
	if (err || !write)
		return err;

	if (!strcasecmp(text, "start"))
		return tfw_start(NULL);
	if (!strcasecmp(text, "stop"))
		return tfw_stop(true);
	return -EINVAL;
}

static int memory_handler(TFW_CTL_TABLE *table, int write, void *buffer,
			  size_t *len, loff_t *pos)
{
	int err = proc_doulongvec_minmax(table, write, buffer, len, pos);

	if (write && !err)
		tfw_memory_divide();
	return err;
}

static int free_lists_handler(TFW_CTL_TABLE *table, int write, void *buffer,
			      size_t *len, loff_t *pos)
{
	static DEFINE_MUTEX(lock);
	int err;

	mutex_lock(&lock);
	err = proc_dointvec_minmax(table, write, buffer, len, pos);
	if (write && !err)
		tfw_slabs_set_quotas();
	mutex_unlock(&lock);
	return err;
}

#define HANDLED_SYSCTL(name, var, min, max, handler) {			\
	.procname = name, .data = &(var), .maxlen = sizeof(int),	\
	.mode = 0644, .proc_handler = handler,				\
	.extra1 = (min), .extra2 = (max),				\
}

#define INT_SYSCTL(name, var, min, max) HANDLED_SYSCTL(name, var, min, max, proc_dointvec_minmax)

static struct ctl_table sysctls[] = {
	{
		.procname	= "state",
		.mode		= 0644,
		.proc_handler	= state_handler,
	},
	{
		.procname	= "memory_limit",
		.data		= &tfw_memory_limit,
		.maxlen		= sizeof(tfw_memory_limit),
		.mode		= 0644,
		.proc_handler	= memory_handler,
		.extra1		= &min_memory,
		.extra2		= &max_memory,
	},
	INT_SYSCTL("simd", tfw_simd_enabled, SYSCTL_ZERO, &tfw_simd_available),
	INT_SYSCTL("zero_copy", tfw_zero_copy, SYSCTL_ZERO, SYSCTL_ONE),
	HANDLED_SYSCTL("free_lists", tfw_slab_recycle, SYSCTL_ZERO, SYSCTL_ONE, free_lists_handler),
	INT_SYSCTL("busy_poll", tfw_busy_poll_us, SYSCTL_ZERO, &max_busy_poll),
	INT_SYSCTL("batch", tfw_batch, SYSCTL_ONE, &max_batch),
	INT_SYSCTL("log_level", tfw_log_level, SYSCTL_ZERO, &max_log_level),
	{}
};

int tfw_sysctl_register(void)
{
	header = tfw_register_sysctl("net/tempesta", sysctls);
	return header ? 0 : -ENOMEM;
}

void tfw_sysctl_unregister(void)
{
	unregister_net_sysctl_table(header);
}
