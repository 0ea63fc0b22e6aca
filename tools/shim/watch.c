// SPDX-License-Identifier: GPL-2.0
/* In user space nobody reads the log, and the page of metrics is empty. */
#include "fw/proxy/watch.h"
#include "fw/proxy/watch/line.h"

struct tfw_record *tfw_record_open(void)
{
	static u64 room[TFW_RECORD_MAX / sizeof(u64)];

	return (struct tfw_record *)room;
}

void tfw_record_submit(const struct tfw_record *record, const struct tfw_watch_conf *conf)
{
	assert(tfw_record_is_sound(record, TFW_RECORD_MAX));
}

int tfw_scrape_on(struct tfw_scrape *scrape, const struct tfw_generation *gen,
		  struct tfw_buf *out)
{
	return 1;
}
