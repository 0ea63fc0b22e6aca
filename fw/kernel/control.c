// SPDX-License-Identifier: GPL-2.0
#include <linux/mutex.h>

#include "fw/conn.h"
#include "fw/kernel/blocklist.h"
#include "fw/kernel/control.h"
#include "fw/kernel/listen.h"
#include "fw/kernel/memory.h"
#include "fw/kernel/worker.h"
#include "lib/log.h"

const char *tfw_config_path;

static DEFINE_MUTEX(control_lock);
static enum tfw_state state;

enum tfw_state tfw_state(void)
{
	return READ_ONCE(state);
}

static int prepare(struct tfw_generation **gen)
{
	static struct tfw_config_error error;
	struct tfw_config *config;
	int err;

	lockdep_assert_held(&control_lock);
	err = tfw_config_read(tfw_config_path, &config, &error);
	if (err) {
		tfw_error("%s", error.text);
		return err;
	}
	*gen = tfw_memory_prepare(config);
	if (!*gen) {
		tfw_error("%s: out of memory", tfw_config_path);
		return -ENOMEM;
	}
	err = tfw_blocklist_prepare(config);
	if (err)
		tfw_error("%s: out of memory", tfw_config_path);
	else
		err = tfw_listen_prepare(config);
	if (err)
		tfw_generation_release(*gen);
	return err;
}

static void adopt(void *gen)
{
	tfw_core()->stopping = false;
	tfw_generation_adopt(gen);
}

static void commit(struct tfw_generation *gen)
{
	tfw_memory_commit(gen);
	/* While the cores still hold the configuration that the hook reads. */
	tfw_blocklist_commit(gen->config);
	tfw_workers_call(adopt, gen);
	tfw_listen_commit(gen->config);
	tfw_generation_release(gen);
}

int tfw_start(void)
{
	struct tfw_generation *gen;
	bool running;
	int err;

	mutex_lock(&control_lock);
	running = state != TFW_STOPPED;
	if (running)
		WRITE_ONCE(state, TFW_RELOADING);
	err = prepare(&gen);
	if (!err) {
		commit(gen);
		WRITE_ONCE(state, TFW_STARTED);
		tfw_notice("tempesta is ready");
	} else if (running) {
		WRITE_ONCE(state, TFW_RELOAD_FAILED);
	}
	mutex_unlock(&control_lock);
	return err;
}

static void drop_connections(void *arg)
{
	tfw_core()->stopping = true;
	tfw_conn_drop_all();
}

static void leave(void *arg)
{
	tfw_generation_adopt(NULL);
	tfw_core_trim();
}

int tfw_stop(void)
{
	int err = -EINVAL;

	mutex_lock(&control_lock);
	if (state != TFW_STOPPED) {
		tfw_listen_commit(NULL);
		tfw_blocklist_commit(NULL);
		/* The tasks that this wakes end before the next call. */
		tfw_workers_call(drop_connections, NULL);
		tfw_workers_call(leave, NULL);
		tfw_memory_commit(NULL);
		WRITE_ONCE(state, TFW_STOPPED);
		tfw_notice("tempesta has stopped");
		err = 0;
	}
	mutex_unlock(&control_lock);
	return err;
}
