// SPDX-License-Identifier: GPL-2.0
/* /proc/tempesta/blocked */
#include <linux/proc_fs.h>
#include <linux/sched/signal.h>
#include <linux/seq_file.h>
#include <linux/uaccess.h>

#include "fw/kernel/blocklist.h"
#include "fw/kernel/privilege.h"
#include "fw/kernel/worker.h"
#include "fw/proxy/filter/refusal.h"
#include "lib/log.h"
#include "lib/text.h"

/* One for each open file. */
struct writer {
	struct mutex lock;		/* threads may share the file */
	struct tfw_block_reader reader;
	int err;			/* after one, it takes nothing more */
	char piece[SZ_2K];
};

/* A position is a bucket, and a record all of its chain. */
static void *seek_chain(loff_t *pos)
{
	const struct tfw_block_table *table = rcu_dereference(tfw_blocklist.table);

	for (; table && *pos < TFW_BLOCKS_MAX; ++*pos) {
		struct tfw_block *first = rcu_dereference(table->buckets[*pos]);

		if (first)
			return first;
	}
	return NULL;
}

static void *start(struct seq_file *seq, loff_t *pos)
	__acquires(RCU)
{
	rcu_read_lock();
	return seek_chain(pos);
}

static void *next(struct seq_file *seq, void *chain, loff_t *pos)
{
	++*pos;
	return seek_chain(pos);
}

static void stop(struct seq_file *seq, void *chain)
	__releases(RCU)
{
	rcu_read_unlock();
}

static void show_block(struct seq_file *seq, const struct tfw_block *block, u64 now)
{
	const char *by = block->reason == TFW_BLOCK_BY_OPERATOR ? "operator" :
			 tfw_reason_names[block->reason];
	char client[TFW_BLOCK_TEXT_MAX];

	tfw_block_format(block->key, client);
	if (block->until == TFW_BLOCK_FOREVER)
		seq_printf(seq, "%s forever %s\n", client, by);
	else
		seq_printf(seq, "%s %llu %s\n", client,
			   DIV_ROUND_UP_ULL(block->until - now, 1000), by);
}

static int show(struct seq_file *seq, void *chain)
{
	const struct tfw_block *block;
	u64 now = tfw_now();

	for (block = chain; block; block = rcu_dereference(block->next))
		if (block->until > now)
			show_block(seq, block, now);
	return 0;
}

static const struct seq_operations listing = {
	.start = start, .next = next, .stop = stop, .show = show,
};

static void complain(const struct tfw_block_reader *reader, int err)
{
	char line[96];

	tfw_text_escape(line, sizeof(line), tfw_str(reader->line, reader->len));
	if (err == -EPERM)
		tfw_warn("/proc/tempesta/blocked: line %llu: \"%s\": skipped, as it is in never_block or trusted_proxies",
			 reader->number, line);
	else
		tfw_error("/proc/tempesta/blocked: line %llu: \"%s\": %s", reader->number,
			  line, err == -ENOMEM ? "out of memory" :
			  reader->error ?: "the operator's entries fill the table");
}

static int obey(struct tfw_block_reader *reader, struct tfw_str text)
{
	struct tfw_block_command command;
	int err;

	while ((err = tfw_block_read(reader, &text, &command)) > 0) {
		err = tfw_blocklist_apply(&command);
		if (err == -EPERM)
			complain(reader, err);
		else if (err)
			break;
	}
	if (err)
		complain(reader, err);
	return err;
}

static int take_piece(struct writer *w, const char __user *data, size_t len)
{
	cond_resched();
	if (fatal_signal_pending(current))
		return -EINTR;
	if (copy_from_user(w->piece, data, len))
		return -EFAULT;
	return obey(&w->reader, tfw_str(w->piece, len));
}

static ssize_t blocked_write(struct file *file, const char __user *data, size_t len,
			     loff_t *pos)
{
	struct writer *w = ((struct seq_file *)file->private_data)->private;
	size_t at;
	int err;

	if (mutex_lock_killable(&w->lock))
		return -EINTR;
	for (at = 0; at < len && !w->err; at += sizeof(w->piece))
		w->err = take_piece(w, data + at, min(len - at, sizeof(w->piece)));
	err = w->err;
	mutex_unlock(&w->lock);
	tfw_blocklist_settle();
	return err ?: len;
}

static int blocked_open(struct inode *inode, struct file *file)
{
	struct writer *w;

	if (!tfw_is_operator())
		return -EPERM;
	w = __seq_open_private(file, &listing, sizeof(*w));
	if (!w)
		return -ENOMEM;
	mutex_init(&w->lock);
	return 0;
}

/* The last line needs no newline, unless its writer was cut off within it. */
static int blocked_release(struct inode *inode, struct file *file)
{
	struct writer *w = ((struct seq_file *)file->private_data)->private;

	if (w->reader.in_line && !w->err && !(current->flags & PF_SIGNALED)) {
		obey(&w->reader, TFW_STR("\n"));
		tfw_blocklist_settle();
	}
	return seq_release_private(inode, file);
}

const struct proc_ops tfw_blocked_ops = {
	.proc_open	= blocked_open,
	.proc_read	= seq_read,
	.proc_write	= blocked_write,
	.proc_lseek	= seq_lseek,
	.proc_release	= blocked_release,
};
