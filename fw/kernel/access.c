// SPDX-License-Identifier: GPL-2.0
#include <linux/delay.h>
#include <linux/mutex.h>
#include <linux/uaccess.h>
#include <linux/vmalloc.h>
#include <linux/workqueue.h>

#include "fw/kernel/access.h"
#include "fw/kernel/privilege.h"
#include "fw/proxy/watch.h"
#include "fw/proxy/watch/line.h"
#include "lib/ring.h"
#include "lib/text.h"

#define DMESG_RING	SZ_128K
/* The reader is woken when a ring has this much, and otherwise looks now and then. */
#define WAKE_MARK	(TFW_LOG_RING / 4)
#define LOOK_INTERVAL	(HZ / 5)
#define FLUSH_MS	1000
#define POLL_MS		4
#define RETRY_MS	1000

struct rings {
	struct tfw_ring daemon, dmesg;
	u64 serial[2];
	/* For a record that the daemon's ring will not get. */
	u64 spare[TFW_RECORD_MAX / sizeof(u64)];
	char daemon_bytes[TFW_LOG_RING + TFW_RECORD_MAX];
	char dmesg_bytes[DMESG_RING + TFW_RECORD_MAX];
};

/* By core. Each makes its own when it first needs them. */
static DEFINE_PER_CPU(struct rings *, all_rings);
static DEFINE_PER_CPU(u64, retry_at);

static DECLARE_WAIT_QUEUE_HEAD(reader_queue);
static bool urgent;

/* Makes readers one, and guards the turn. */
static DEFINE_MUTEX(read_lock);
static unsigned int last_read;

/* Guards all that follows. */
static DEFINE_MUTEX(lock);
static struct tfw_daemon_logs targets = { .version = TFW_RECORD_VERSION };
static unsigned int nr_readers;
/* A departing writer's fault is of logs that are no longer in use. */
static const struct file *newest_reader;
static char fault[TFW_LOG_FAULT_MAX];
static u64 nr_lost;
static u8 dmesg_format;

static struct rings *rings_of(unsigned int core)
{
	/* Pairs with make_rings(). */
	return smp_load_acquire(per_cpu_ptr(&all_rings, core));
}

static noinline struct rings *make_rings(void)
{
	u64 *next_try = per_cpu_ptr(&retry_at, tfw_core()->id);
	struct rings *rings = NULL;

	if (tfw_core()->now >= *next_try) {
		*next_try = tfw_core()->now + RETRY_MS;
		rings = __vmalloc(sizeof(*rings), tfw_gfp() | __GFP_ZERO);
	}
	if (!rings) {
		tfw_stat_inc(LOG_DROPPED);
		return NULL;
	}
	rings->daemon = (struct tfw_ring){ rings->daemon_bytes, TFW_LOG_RING };
	rings->dmesg = (struct tfw_ring){ rings->dmesg_bytes, DMESG_RING };
	get_random_bytes(rings->serial, sizeof(rings->serial));
	/* Pairs with rings_of(). */
	smp_store_release(per_cpu_ptr(&all_rings, tfw_core()->id), rings);
	return rings;
}

static bool has_room(const struct tfw_ring *ring)
{
	return tfw_ring_len(ring) <= ring->size - TFW_RECORD_MAX;
}

struct tfw_record *tfw_record_open(void)
{
	struct rings *rings = per_cpu(all_rings, tfw_core()->id) ?: make_rings();
	struct tfw_record *record;

	if (unlikely(!rings))
		return NULL;
	record = likely(has_room(&rings->daemon)) ? tfw_ring_tail(&rings->daemon) : rings->spare;
	record->serial[0] = rings->serial[0];
	record->serial[1] = ++rings->serial[1];
	return record;
}

/* A work item never runs beside itself. */
static void copy_to_dmesg(struct work_struct *work)
{
	static struct tfw_scribe scribe = { .brief = true };
	static char line[TFW_LINE_MAX];
	unsigned int core, left;

	for_each_possible_cpu(core) {
		struct rings *rings = rings_of(core);

		for (left = rings ? tfw_ring_len(&rings->dmesg) : 0; left; cond_resched()) {
			const struct tfw_record *record = tfw_ring_head(&rings->dmesg);

			*tfw_write_line(&scribe, line, record, READ_ONCE(dmesg_format)) = '\0';
			pr_info("[tempesta] %s\n", line);
			left -= record->size;
			tfw_ring_drop(&rings->dmesg, record->size);
		}
	}
}

static DECLARE_WORK(dmesg_work, copy_to_dmesg);

static void wake_reader(void)
{
	WRITE_ONCE(urgent, true);
	wake_up(&reader_queue);
}

static noinline void pass_to_dmesg(struct tfw_ring *ring, const struct tfw_record *record)
{
	if (!has_room(ring)) {
		tfw_stat_inc(LOG_DROPPED);
		return;
	}
	memcpy(tfw_ring_tail(ring), record, record->size);
	tfw_ring_put(ring, record->size);
	queue_work(system_unbound_wq, &dmesg_work);
}

void tfw_record_submit(const struct tfw_record *record, const struct tfw_watch_conf *conf)
{
	struct rings *rings = per_cpu(all_rings, tfw_core()->id);
	u32 size = record->size;

	if (conf->to_dmesg)
		pass_to_dmesg(&rings->dmesg, record);
	if (!conf->nr_logs)
		return;
	if (unlikely(record == (void *)rings->spare)) {
		tfw_stat_inc(LOG_DROPPED);
		return;
	}
	tfw_ring_put(&rings->daemon, size);
	if (unlikely(tfw_ring_len(&rings->daemon) - WAKE_MARK < size))
		wake_reader();
}

/* Takes all that a ring has or nothing, since only then does it end with a record. */
static ssize_t take_records(char __user *to, size_t room)
{
	unsigned int core, first = (last_read + 1) % nr_cpu_ids;
	size_t taken = 0;

	for_each_cpu_wrap(core, cpu_possible_mask, first) {
		struct rings *rings = rings_of(core);
		unsigned int len = rings ? tfw_ring_len(&rings->daemon) : 0, run;

		if (len > room - taken) {
			WRITE_ONCE(urgent, true);
			break;
		}
		last_read = core;
		if (!len)
			continue;
		run = tfw_ring_run(&rings->daemon, len);
		if (copy_to_user(to + taken, tfw_ring_head(&rings->daemon), run) ||
		    copy_to_user(to + taken + run, rings->daemon.bytes, len - run))
			return taken ?: -EFAULT;
		tfw_ring_drop(&rings->daemon, len);
		taken += len;
	}
	return taken ?: -EAGAIN;
}

/* Nobody may sleep here for long: removing the file waits for that. */
static ssize_t access_read(struct file *file, char __user *to, size_t room, loff_t *pos)
{
	ssize_t ret;

	if (room < TFW_LOG_RING)
		return -EINVAL;
	if (!(file->f_flags & O_NONBLOCK) &&
	    wait_event_interruptible_timeout(reader_queue, READ_ONCE(urgent), LOOK_INTERVAL) < 0)
		return -EINTR;
	if (mutex_lock_interruptible(&read_lock))
		return -EINTR;
	WRITE_ONCE(urgent, false);
	ret = take_records(to, room);
	mutex_unlock(&read_lock);
	return ret;
}

static ssize_t access_write(struct file *file, const char __user *from, size_t len, loff_t *pos)
{
	struct tfw_daemon_log_news news;

	if (len != sizeof(news))
		return -EINVAL;
	if (copy_from_user(&news, from, len))
		return -EFAULT;
	mutex_lock(&lock);
	nr_lost += news.lost;
	if (file == newest_reader)
		tfw_text_printable(fault, sizeof(fault),
				   tfw_str(news.fault, strnlen(news.fault, sizeof(news.fault))));
	mutex_unlock(&lock);
	return len;
}

static int access_open(struct inode *inode, struct file *file)
{
	if (!tfw_is_operator())
		return -EPERM;
	mutex_lock(&lock);
	nr_readers++;
	newest_reader = file;
	mutex_unlock(&lock);
	return nonseekable_open(inode, file);
}

static int access_release(struct inode *inode, struct file *file)
{
	mutex_lock(&lock);
	nr_readers--;
	mutex_unlock(&lock);
	return 0;
}

const struct proc_ops tfw_access_ops = {
	.proc_open	= access_open,
	.proc_read	= access_read,
	.proc_write	= access_write,
	.proc_release	= access_release,
};

static void await_reader(void)
{
	unsigned long deadline = jiffies + msecs_to_jiffies(FLUSH_MS);
	unsigned int core;

	for_each_possible_cpu(core) {
		struct rings *rings = rings_of(core);
		unsigned int end = rings ? READ_ONCE(rings->daemon.in) : 0;

		while (rings && (int)(end - READ_ONCE(rings->daemon.out)) > 0 &&
		       READ_ONCE(nr_readers) && time_before(jiffies, deadline)) {
			wake_reader();
			msleep(POLL_MS);
		}
	}
}

/* Those of requests that outlived the last log do not belong in the next. */
static u64 discard_records(void)
{
	unsigned int core, left, size;
	u64 nr = 0;

	mutex_lock(&read_lock);
	for_each_possible_cpu(core) {
		struct rings *rings = rings_of(core);

		for (left = rings ? tfw_ring_len(&rings->daemon) : 0; left; left -= size, nr++) {
			size = ((struct tfw_record *)tfw_ring_head(&rings->daemon))->size;
			tfw_ring_drop(&rings->daemon, size);
		}
		cond_resched();
	}
	mutex_unlock(&read_lock);
	return nr;
}

void tfw_access_commit(const struct tfw_config *config)
{
	const struct tfw_watch_conf *conf = config ? &config->watch : NULL;
	u64 stale = 0;

	await_reader();
	flush_work(&dmesg_work);
	if (!targets.nr_logs && !READ_ONCE(nr_readers))
		stale = discard_records();
	mutex_lock(&lock);
	nr_lost += stale;
	targets.serial++;
	targets.nr_logs = conf ? conf->nr_logs : 0;
	if (targets.nr_logs)
		memcpy(targets.logs, conf->logs, sizeof(targets.logs));
	if (conf && conf->to_dmesg)
		WRITE_ONCE(dmesg_format, conf->dmesg_format);
	mutex_unlock(&lock);
}

void tfw_access_exit(void)
{
	unsigned int core;

	flush_work(&dmesg_work);
	for_each_possible_cpu(core)
		vfree(rings_of(core));
}

long tfw_access_give_targets(struct tfw_daemon_logs __user *to)
{
	long err;

	mutex_lock(&lock);
	err = copy_to_user(to, &targets, sizeof(targets)) ? -EFAULT : 0;
	mutex_unlock(&lock);
	return err;
}

void tfw_access_show(struct seq_file *seq, const char *before)
{
	mutex_lock(&lock);
	if (targets.nr_logs && (!nr_readers || fault[0]))
		seq_printf(seq, "%sThe access log is not written: %s\n", before,
			   nr_readers ? fault : "tempestad is not running");
	mutex_unlock(&lock);
}

u64 tfw_access_lost(void)
{
	return READ_ONCE(nr_lost);
}
