// SPDX-License-Identifier: GPL-2.0
#include <linux/sched.h>
#include <linux/spinlock.h>

#include "fw/kernel/transcript.h"

/* The error comes last, and no number of notices may crowd it out. */
#define KEPT_FOR_ERRORS	SZ_4K

static DEFINE_SPINLOCK(lock);
static LIST_HEAD(transcripts);

void tfw_transcript_add(struct tfw_transcript *t, const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	t->len += vscnprintf(t->text + t->len, sizeof(t->text) - t->len, fmt, args);
	va_end(args);
}

void tfw_transcript_begin(struct tfw_transcript *t)
{
	t->task = current;
	t->len = 0;
	t->left_out = 0;
	spin_lock_irq(&lock);
	list_add(&t->link, &transcripts);
	spin_unlock_irq(&lock);
}

void tfw_transcript_end(struct tfw_transcript *t)
{
	spin_lock_irq(&lock);
	list_del(&t->link);
	spin_unlock_irq(&lock);
	if (t->left_out)
		tfw_transcript_add(t, "notice: %u more are only in the kernel's log\n",
				   t->left_out);
}

static struct tfw_transcript *own_transcript(void)
{
	struct tfw_transcript *t, *own = NULL;
	unsigned long flags;

	if (!in_task() || current->flags & PF_KTHREAD)
		return NULL;
	spin_lock_irqsave(&lock, flags);
	list_for_each_entry(t, &transcripts, link)
		if (t->task == current)
			own = t;
	spin_unlock_irqrestore(&lock, flags);
	return own;
}

void tfw_transcribe(enum tfw_log_level level, struct va_format *line)
{
	struct tfw_transcript *t = own_transcript();

	if (!t)
		return;
	if (level != TFW_LOG_ERROR && t->len > sizeof(t->text) - KEPT_FOR_ERRORS)
		t->left_out++;
	else
		tfw_transcript_add(t, "%s: %pV\n", level == TFW_LOG_ERROR ? "error" :
				   level == TFW_LOG_WARNING ? "warning" : "notice", line);
}
