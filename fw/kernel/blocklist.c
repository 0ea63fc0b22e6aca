// SPDX-License-Identifier: GPL-2.0
#include <linux/mutex.h>
#include <linux/netdevice.h>
#include <linux/workqueue.h>

#include "fw/conn.h"
#include "fw/kernel/blocklist.h"
#include "fw/kernel/worker.h"
#include "fw/proxy/filter/block.h"
#include "lib/log.h"

#define REAP_INTERVAL		(5 * HZ)

/* Finds the connections of blocked clients among those of one core. */
struct sweeper {
	struct tfw_task task;
	u64 not_before;
	u32 nr_seen;
	bool spared_one;
};

static void reap(struct work_struct *work);

struct tfw_blocklist tfw_blocklist __read_mostly;

/* For all but the cores, which only add to a table that is there. */
static DEFINE_MUTEX(lock);
static bool has_unswept;
static DECLARE_DELAYED_WORK(reaper, reap);
static DEFINE_PER_CPU_ALIGNED(struct sweeper, sweepers);

#define locked(member) \
	rcu_dereference_protected(tfw_blocklist.member, lockdep_is_held(&lock))

static bool doomed(const struct tfw_peer *peer, void *arg)
{
	struct sweeper *sweeper = arg;
	const struct tfw_block *block;
	u64 now = tfw_core()->now;
	bool spared;

	if (!(++sweeper->nr_seen % 1024))
		cond_resched();
	rcu_read_lock();
	block = tfw_blocklist_find(&peer->remote, now);
	spared = block && tfw_block_spares(block, peer->remote.port, now);
	rcu_read_unlock();
	sweeper->spared_one |= spared;
	return block && !spared;
}

static void sweep(struct tfw_task *task)
{
	struct sweeper *sweeper = container_of(task, struct sweeper, task);
	u64 now = tfw_core()->now;

	if (now < sweeper->not_before) {
		tfw_task_set_deadline(task, sweeper->not_before);
		return;
	}
	sweeper->nr_seen = 0;
	sweeper->spared_one = false;
	tfw_conn_break_clients(doomed, sweeper);
	sweeper->not_before = now + 1 + sweeper->nr_seen / TFW_CONNS_WALKED_A_MS;
	tfw_task_set_deadline(task, sweeper->spared_one ? now + TFW_BLOCK_GRACE_MS :
							  TFW_NEVER);
}

/* With their packets dropped, they would not even be seen to close. */
static void abort_connections(void)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu)
		tfw_task_post(&per_cpu(sweepers, cpu).task);
}

int tfw_block_client(const struct tfw_block *block)
{
	int err = tfw_block_table_add(rcu_dereference_raw(tfw_blocklist.table), block);

	if (!err) {
		abort_connections();
		queue_delayed_work(system_unbound_wq, &reaper, REAP_INTERVAL);
	}
	return err;
}

bool tfw_is_blocked(const struct tfw_addr *client)
{
	bool blocked;

	rcu_read_lock();
	blocked = tfw_blocklist_find(client, tfw_core()->now);
	rcu_read_unlock();
	return blocked;
}

u32 tfw_blocklist_size(void)
{
	const struct tfw_block_table *table = rcu_dereference_raw(tfw_blocklist.table);

	return table ? READ_ONCE(table->nr) : 0;
}

static void settle(void)
{
	const struct tfw_config *config = locked(config);
	bool has_blocks = tfw_blocklist_size();
	int err;

	err = tfw_drop_switch(config && (has_blocks || config->blocking.ip_block));
	if (err)
		tfw_error("cannot register the netfilter hook (%pe); will try again",
			  ERR_PTR(err));
	if (config && has_blocks && has_unswept)
		abort_connections();
	has_unswept = false;
	if (has_blocks || err)
		queue_delayed_work(system_unbound_wq, &reaper, REAP_INTERVAL);
}

void tfw_blocklist_settle(void)
{
	mutex_lock(&lock);
	settle();
	mutex_unlock(&lock);
}

static void reap(struct work_struct *work)
{
	mutex_lock(&lock);
	if (locked(table))
		tfw_block_table_expire(locked(table), tfw_now());
	settle();
	mutex_unlock(&lock);
}

static int need_table(void)
{
	if (!locked(table))
		rcu_assign_pointer(tfw_blocklist.table, tfw_block_table_create());
	return locked(table) ? 0 : -ENOMEM;
}

int tfw_blocklist_prepare(const struct tfw_config *config)
{
	int err;

	mutex_lock(&lock);
	err = config->blocking.ip_block ? need_table() : 0;
	mutex_unlock(&lock);
	return err;
}

void tfw_blocklist_commit(const struct tfw_config *config)
{
	bool was_read;

	mutex_lock(&lock);
	was_read = locked(config) && locked(table);
	rcu_assign_pointer(tfw_blocklist.config, config);
	tfw_drop_watch(config);
	/* never_block or trusted_proxies may have shrunk. */
	has_unswept = true;
	settle();
	if (was_read)
		synchronize_net();
	mutex_unlock(&lock);
}

static int add(const struct tfw_block_command *command)
{
	const struct tfw_config *config = locked(config);
	struct tfw_block block;

	if (config && tfw_never_blocked(config, &command->addr))
		return -EPERM;
	block = tfw_block_of(&command->addr, TFW_BLOCK_BY_OPERATOR, tfw_now(),
			     command->ms);
	has_unswept = true;
	return need_table() ?: tfw_block_table_add(locked(table), &block);
}

int tfw_blocklist_apply(const struct tfw_block_command *command)
{
	int err = 0;

	mutex_lock(&lock);
	if (command->verb == TFW_BLOCK_ADD)
		err = add(command);
	else if (locked(table) && command->verb == TFW_BLOCK_DEL)
		tfw_block_table_del(locked(table), tfw_block_key(&command->addr));
	else if (locked(table))
		tfw_block_table_expire(locked(table), TFW_BLOCK_FOREVER);
	mutex_unlock(&lock);

	/* Or the client's next request would block it again. */
	if (command->verb != TFW_BLOCK_ADD)
		tfw_clients_forgive(command->verb == TFW_BLOCK_DEL ? &command->addr : NULL);
	return err;
}

void tfw_blocklist_init(void)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu)
		tfw_task_init(&per_cpu(sweepers, cpu).task, tfw_core_of(cpu), sweep);
}

static void cancel_sweeper(void *arg)
{
	tfw_task_cancel(&per_cpu(sweepers, tfw_core()->id).task);
}

void tfw_blocklist_exit(void)
{
	cancel_delayed_work_sync(&reaper);
	tfw_workers_call(cancel_sweeper, NULL);
	tfw_block_table_free(rcu_dereference_raw(tfw_blocklist.table));
}
