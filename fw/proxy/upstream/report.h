/* SPDX-License-Identifier: GPL-2.0 */
/*
 * All that is known of a server at one moment, for /proc and the metrics. The caller
 * owns the report. Process context, on a core or not.
 */
#ifndef TFW_UPSTREAM_REPORT_H
#define TFW_UPSTREAM_REPORT_H

#include "fw/proxy/upstream.h"

struct tfw_server_report {
	struct tfw_histogram times;
	u8 health;
	bool removed, checked;
	u64 next_check;			/* ms from now */
	u32 share;			/* of its group's turns, in 10,000ths */
	u64 nr_idle, nr_busy, nr_waiting, max_waiting;
	u64 nr_responses, nr_failures;
	u32 nr_rows;
	struct tfw_status_row {
		struct tfw_status_range statuses;
		u64 lately, total;
	} rows[1 + TFW_MAX_STATUS_RANGES + TFW_MAX_FAILOVERS];
};

/* Fills in the zeroed @report. Returns false if no running group has @server. */
bool tfw_server_report(struct tfw_server *server, struct tfw_server_report *report,
		       u64 now);

#endif /* TFW_UPSTREAM_REPORT_H */
