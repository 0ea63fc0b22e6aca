// SPDX-License-Identifier: GPL-2.0
/* /proc/tempesta */
#include <linux/mutex.h>

#include "fw/kernel/access.h"
#include "fw/kernel/blocklist.h"
#include "fw/kernel/control.h"
#include "fw/kernel/daemon.h"
#include "fw/kernel/fpu.h"
#include "fw/kernel/memory.h"
#include "fw/kernel/proc.h"
#include "fw/kernel/worker.h"
#include "fw/proxy/filter/clients.h"
#include "fw/proxy/filter/refusal.h"
#include "fw/slab.h"

#define TIME_COLUMN	32
#define COUNT_COLUMN	48

static struct proc_dir_entry *dir, *servers_dir;

static DEFINE_MUTEX(counted_lock);
static struct tfw_status_list counted;

/* The dialect has one state with no line end. */
static const char *missing_end(const struct seq_file *seq)
{
	return seq->count && seq->buf[seq->count - 1] != '\n' ? "\n" : "";
}

static int show_state(struct seq_file *seq, void *arg)
{
	static const char *const names[] = {
		[TFW_STOPPED]		= "stopped\n",
		[TFW_STARTED]		= "started\n",
		[TFW_RELOADING]		= "reconfig\n",
		[TFW_RELOAD_FAILED]	= "started (failed reconfig)",
		[TFW_STOPPING]		= "stopping\n",
	};

	seq_puts(seq, names[tfw_state()]);
	tfw_daemon_show(seq, missing_end(seq));
	tfw_access_show(seq, missing_end(seq));
	return 0;
}

static void show_label(struct seq_file *seq, const char *label,
		       unsigned int column)
{
	unsigned int at;

	seq_puts(seq, label);
	for (at = strlen(label); at < column; at = (at | 7) + 1)
		seq_putc(seq, '\t');
	seq_putc(seq, ':');
}

static void show_count(struct seq_file *seq, const char *label, u64 count)
{
	show_label(seq, label, COUNT_COLUMN);
	seq_printf(seq, " %llu\n", count);
}

static void show_ms(struct seq_file *seq, u64 ms)
{
	if (tfw_state() == TFW_STOPPED)
		seq_puts(seq, "n/a\n");
	else
		seq_printf(seq, "%llums\n", ms);
}

static void show_time(struct seq_file *seq, const char *label, u64 ms)
{
	show_label(seq, label, TIME_COLUMN);
	seq_putc(seq, ' ');
	show_ms(seq, ms);
}

void tfw_proc_show_times(struct seq_file *seq, const struct tfw_histogram *h)
{
	static const unsigned int percents[] = { 50, 75, 90, 95, 99 };
	unsigned int i;

	show_time(seq, "Minimal response time", h->min);
	show_time(seq, "Average response time", h->sum / (h->count ?: 1));
	show_time(seq, "Median  response time", tfw_histogram_percentile(h, 50));
	if (tfw_state() != TFW_STOPPED)
		show_time(seq, "Maximum response time", h->max);
	seq_puts(seq, "Percentiles\n");
	for (i = 0; i < ARRAY_SIZE(percents); i++) {
		seq_printf(seq, "%u%%:\t", percents[i]);
		show_ms(seq, tfw_histogram_percentile(h, percents[i]));
	}
}

void tfw_proc_show_statuses(struct seq_file *seq, struct tfw_status_range statuses)
{
	seq_printf(seq, "\tHTTP '%u' code\t: ",
		   statuses.first == statuses.last ? statuses.first : statuses.first / 100);
}

static void show_counted(struct seq_file *seq)
{
	const struct tfw_status_range *range;
	unsigned int cpu, status;

	mutex_lock(&counted_lock);
	if (counted.nr)
		seq_puts(seq, "Tempesta health statistics:\n");
	for (range = counted.ranges; range < counted.ranges + counted.nr; range++) {
		u64 sum = 0;

		for_each_possible_cpu(cpu) {
			const u64 *counts = tfw_core_of(cpu)->statuses;

			for (status = range->first; status <= range->last; status++)
				sum += READ_ONCE(counts[status - TFW_FIRST_STATUS]);
		}
		tfw_proc_show_statuses(seq, *range);
		seq_printf(seq, "%llu\n", sum);
	}
	mutex_unlock(&counted_lock);
}

static int show_perfstat(struct seq_file *seq, void *arg)
{
	static const char *const labels[] = {
#define X(id, label) label,
		TFW_STATS(X)
#undef X
	};
	struct tfw_histogram *times = kzalloc(sizeof(*times), GFP_KERNEL);
	struct tfw_cache_usage cache = tfw_memory_cache_usage();
	unsigned int cpu, i;

	if (!times)
		return -ENOMEM;
	for_each_possible_cpu(cpu)
		tfw_histogram_merge(times, &tfw_core_of(cpu)->response_time);
	tfw_proc_show_times(seq, times);
	kfree(times);

	for (i = 0; i < TFW_NR_STATS; i++) {
		u64 sum = tfw_stat_sum(i);

		show_count(seq, labels[i], i == TFW_STAT_LOG_DROPPED ? sum + tfw_access_lost() : sum);
		if (i == TFW_STAT_CLIENT_ERRORS && tfw_state() != TFW_RELOADING &&
		    tfw_clients_online(&sum))
			show_count(seq, "Clients online", sum);
		if (i == TFW_STAT_CACHE_MISSES) {
			show_count(seq, "Cache objects", cache.objects);
			show_count(seq, "Cache bytes", cache.bytes);
			show_count(seq, "Cache evictions", cache.evictions);
		}
	}
	show_count(seq, "Memory used", atomic_long_read(&tfw_mem_used) + cache.bytes);
	show_count(seq, "Memory limit", READ_ONCE(tfw_memory_limit));
	show_label(seq, "String routines", COUNT_COLUMN);
	seq_puts(seq, READ_ONCE(tfw_simd_enabled) ? " avx2\n" : " scalar\n");
	show_label(seq, "Requests by CPU", COUNT_COLUMN);
	for_each_online_cpu(cpu)
		seq_printf(seq, " %llu",
			   READ_ONCE(tfw_core_of(cpu)->stats[TFW_STAT_CLIENT_RECEIVED]));
	seq_putc(seq, '\n');
	show_counted(seq);
	return 0;
}

static int show_refusals(struct seq_file *seq, void *arg)
{
	unsigned int i;

	for (i = 0; i < TFW_NR_REASONS; i++)
		show_count(seq, tfw_reason_names[i], tfw_refusal_sum(i));
	show_count(seq, "Blocked clients", tfw_blocklist_size());
	show_count(seq, "Dropped packets", tfw_drop_count());
	show_label(seq, "Netfilter hook", COUNT_COLUMN);
	seq_puts(seq, tfw_drop_is_on() ? " on\n" : " off\n");
	return 0;
}

int tfw_proc_register(void)
{
	dir = proc_mkdir("tempesta", NULL);
	servers_dir = dir ? proc_mkdir("servers", dir) : NULL;
	if (servers_dir && proc_create_single("state", 0444, dir, show_state) &&
	    proc_create_single("config", 0444, dir, tfw_proc_show_config) &&
	    proc_create_single("perfstat", 0444, dir, show_perfstat) &&
	    proc_create_single("refusals", 0444, dir, show_refusals) &&
	    proc_create("access_log", 0600, dir, &tfw_access_ops) &&
	    proc_create("daemon", 0600, dir, &tfw_daemon_ops) &&
	    proc_create("blocked", 0600, dir, &tfw_blocked_ops))
		return 0;
	proc_remove(dir);
	return -ENOMEM;
}

void tfw_proc_commit(const struct tfw_generation *gen, const struct tfw_generation *old)
{
	mutex_lock(&counted_lock);
	counted = gen ? gen->config->upstream.counted : (struct tfw_status_list){};
	mutex_unlock(&counted_lock);
	tfw_proc_list_config(gen);
	tfw_proc_list_servers(servers_dir, gen, old);
}

void tfw_proc_unregister(void)
{
	proc_remove(dir);
}
