// SPDX-License-Identifier: GPL-2.0
#include <linux/delay.h>
#include <linux/mutex.h>
#include <linux/sched/signal.h>

#include "fw/conn.h"
#include "fw/kernel/access.h"
#include "fw/kernel/blocklist.h"
#include "fw/kernel/control.h"
#include "fw/kernel/daemon.h"
#include "fw/kernel/listen.h"
#include "fw/kernel/memory.h"
#include "fw/kernel/proc.h"
#include "fw/kernel/worker.h"
#include "fw/proxy/cache/recall.h"
#include "lib/log.h"

/* How long a stop waits for clients, without a grace_shutdown_time. */
#define DRAIN_MS	30000
#define POLL_MS		10

const char *tfw_config_path;

static DEFINE_MUTEX(control_lock);
static enum tfw_state state;
static struct tfw_generation *running;

enum tfw_state tfw_state(void)
{
	return READ_ONCE(state);
}

static int prepare(const char *path, struct tfw_generation **gen)
{
	static struct tfw_config_error error;
	struct tfw_config *config;
	int err;

	lockdep_assert_held(&control_lock);
	err = tfw_config_read(path, &config, &error);
	if (err) {
		tfw_error("%s", error.text);
		return err;
	}
	*gen = tfw_generation_create(config, running,
				     tfw_memory_cache_budget(config->cache.size), tfw_now());
	if (!*gen) {
		tfw_error("%s: out of memory", path);
		return -ENOMEM;
	}
	err = tfw_blocklist_prepare(config);
	if (err)
		tfw_error("%s: out of memory", path);
	else
		err = tfw_daemon_prepare(config) ?: tfw_listen_prepare(config);
	if (err) {
		tfw_daemon_abort();
		tfw_generation_release(*gen);
	}
	return err;
}

static void adopt(void *gen)
{
	tfw_core()->stopping = false;
	tfw_generation_adopt(gen);
}

static void replace_running(struct tfw_generation *gen)
{
	tfw_proc_commit(gen, running);
	if (running)
		tfw_generation_release(running);
	running = gen;
}

static void commit(struct tfw_generation *gen)
{
	tfw_memory_commit(gen);
	/* While the cores still hold the configuration that the hook reads. */
	tfw_blocklist_commit(gen->config);
	tfw_access_commit(gen->config);
	tfw_daemon_commit();
	tfw_upstreams_commit(gen, running, tfw_now());
	tfw_workers_call(adopt, gen);
	tfw_listen_commit(gen->config);
	replace_running(gen);
}

static int start(const char *given)
{
	const char *path = kstrdup(given ?: tfw_config_path, GFP_KERNEL);
	struct tfw_generation *gen;
	int err;

	if (!path)
		return -ENOMEM;
	if (running)
		WRITE_ONCE(state, TFW_RELOADING);
	err = prepare(path, &gen);
	if (!err) {
		swap(tfw_config_path, path);
		commit(gen);
		WRITE_ONCE(state, TFW_STARTED);
		tfw_notice("tempesta is ready");
	} else if (running) {
		WRITE_ONCE(state, TFW_RELOAD_FAILED);
	}
	kfree(path);
	return err;
}

int tfw_start(const char *path)
{
	int err;

	mutex_lock(&control_lock);
	err = start(path);
	mutex_unlock(&control_lock);
	return err;
}

int tfw_reload(const char *path)
{
	int err;

	mutex_lock(&control_lock);
	err = running ? start(path) : -ESRCH;
	mutex_unlock(&control_lock);
	return err;
}

long tfw_purge_running(const struct tfw_recall *what)
{
	long ret;

	if (mutex_lock_killable(&control_lock))
		return -EINTR;
	ret = running ? tfw_recall(running, what) : -ESRCH;
	mutex_unlock(&control_lock);
	return ret;
}

static void drop_connections(void *arg)
{
	tfw_core()->stopping = true;
	tfw_conn_drop_all();
}

static void leave(void *arg)
{
	tfw_generation_adopt(NULL);
}

/* A signal cuts the wait short. */
static void await_clients(void)
{
	u64 deadline = tfw_now() + (running->config->upstream.grace ?: DRAIN_MS);

	while (tfw_stat_sum(TFW_STAT_CLIENT_ACTIVE) && tfw_now() < deadline &&
	       !signal_pending(current))
		msleep_interruptible(POLL_MS);
}

static void stop(bool drains)
{
	WRITE_ONCE(state, TFW_STOPPING);
	tfw_listen_commit(NULL);
	if (drains)
		await_clients();
	tfw_blocklist_commit(NULL);
	/* The tasks that this wakes end before the next call. */
	tfw_workers_call(drop_connections, NULL);
	tfw_upstreams_commit(NULL, running, tfw_now());
	tfw_workers_call(leave, NULL);
	tfw_access_commit(NULL);
	tfw_daemon_commit();
	replace_running(NULL);
	/* A fetch with no client may be queued or pausing, and ends when it next runs. */
	while (atomic_long_read(&tfw_nr_generations))
		msleep(POLL_MS);
	tfw_workers_trim();
	tfw_memory_commit(NULL);
	WRITE_ONCE(state, TFW_STOPPED);
	tfw_notice("tempesta has stopped");
}

int tfw_stop(bool drains)
{
	int err;

	mutex_lock(&control_lock);
	err = running ? 0 : -EINVAL;
	if (running)
		stop(drains);
	mutex_unlock(&control_lock);
	return err;
}
