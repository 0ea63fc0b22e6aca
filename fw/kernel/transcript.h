/* SPDX-License-Identifier: GPL-2.0 */
/* A copy of what one task logs between two points, for whoever asked it to work. */
#ifndef TFW_TRANSCRIPT_H
#define TFW_TRANSCRIPT_H

#include <linux/printk.h>
#include <linux/sizes.h>

#include "lib/log.h"

struct tfw_transcript {
	struct list_head link;
	const struct task_struct *task;
	u32 len, left_out;
	char text[SZ_16K];
};

/* The current task calls both. */
void tfw_transcript_begin(struct tfw_transcript *transcript);
void tfw_transcript_end(struct tfw_transcript *transcript);
/* Adds a last line, which is not logged, to one that has ended. */
__printf(2, 3) void tfw_transcript_add(struct tfw_transcript *transcript, const char *fmt, ...);

/* For tfw_log(). Any context. */
void tfw_transcribe(enum tfw_log_level level, struct va_format *line);

#endif /* TFW_TRANSCRIPT_H */
