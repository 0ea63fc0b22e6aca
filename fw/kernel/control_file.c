// SPDX-License-Identifier: GPL-2.0
/* /proc/tempesta/control: a write is one command, and a read gives that command's messages. */
#include <linux/proc_fs.h>
#include <linux/uaccess.h>

#include "fw/kernel/blocklist.h"
#include "fw/kernel/control.h"
#include "fw/kernel/privilege.h"
#include "fw/kernel/transcript.h"
#include "fw/proxy/command.h"

/* One for each open file. */
struct caller {
	struct mutex lock;		/* threads may share the file */
	struct tfw_transcript answer;
	loff_t read;			/* of the answer */
	char line[TFW_COMMAND_MAX + 1];
};

static struct proc_dir_entry *entry;

static int change_blocks(const struct tfw_block_command *command)
{
	int err = tfw_blocklist_apply(command);
	char client[TFW_ADDR_TEXT_MAX];

	tfw_blocklist_settle();
	tfw_addr_format_ip(&command->addr, client);
	if (err)
		tfw_error("cannot block %s: %s", client,
			  err == -EPERM ? "it is in never_block or trusted_proxies" :
			  err == -ENOMEM ? "out of memory" : "the operator's entries fill the table");
	return err;
}

static long obey(const struct tfw_command *command)
{
	/* A path is the end of the line, which ends in NUL. */
	const char *path = command->path.len ? command->path.data : NULL;

	switch (command->verb) {
	case TFW_COMMAND_START:
		return tfw_start(path);
	case TFW_COMMAND_RELOAD:
		return tfw_reload(path);
	case TFW_COMMAND_STOP:
		tfw_stop(true);
		return 0;
	case TFW_COMMAND_PURGE:
		return tfw_purge_running(&command->purge);
	case TFW_COMMAND_BLOCKED:
		return change_blocks(&command->block);
	}
	return -EINVAL;
}

static int take_command(struct caller *c, const char __user *data, size_t len)
{
	struct tfw_command command;
	const char *error;
	long ret;

	c->answer.len = 0;
	c->read = 0;
	len = min(len, sizeof(c->line));
	if (copy_from_user(c->line, data, len))
		return -EFAULT;
	error = tfw_command_parse(&command, tfw_str(c->line, len));
	if (error) {
		tfw_transcript_add(&c->answer, "error: %s\n", error);
		return -EINVAL;
	}
	c->line[len - (c->line[len - 1] == '\n')] = '\0';

	tfw_transcript_begin(&c->answer);
	ret = obey(&command);
	tfw_transcript_end(&c->answer);
	if (ret >= 0 && command.verb == TFW_COMMAND_PURGE)
		tfw_transcript_add(&c->answer, "purged: %ld\n", ret);
	return min(ret, 0L);
}

static ssize_t control_write(struct file *file, const char __user *data, size_t len, loff_t *pos)
{
	struct caller *c = file->private_data;
	int err;

	if (mutex_lock_killable(&c->lock))
		return -EINTR;
	err = take_command(c, data, len);
	mutex_unlock(&c->lock);
	return err ?: len;
}

static ssize_t control_read(struct file *file, char __user *data, size_t len, loff_t *pos)
{
	struct caller *c = file->private_data;
	ssize_t ret;

	if (mutex_lock_killable(&c->lock))
		return -EINTR;
	ret = simple_read_from_buffer(data, len, &c->read, c->answer.text, c->answer.len);
	mutex_unlock(&c->lock);
	return ret;
}

static int control_open(struct inode *inode, struct file *file)
{
	struct caller *c;

	if (!tfw_is_operator())
		return -EPERM;
	c = kvzalloc(sizeof(*c), GFP_KERNEL);
	if (!c)
		return -ENOMEM;
	mutex_init(&c->lock);
	file->private_data = c;
	return nonseekable_open(inode, file);
}

static int control_release(struct inode *inode, struct file *file)
{
	kvfree(file->private_data);
	return 0;
}

static const struct proc_ops control_ops = {
	.proc_open	= control_open,
	.proc_read	= control_read,
	.proc_write	= control_write,
	.proc_release	= control_release,
};

int tfw_control_file_register(void)
{
	entry = proc_create("tempesta/control", 0600, NULL, &control_ops);
	return entry ? 0 : -ENOMEM;
}

void tfw_control_file_unregister(void)
{
	proc_remove(entry);
}
