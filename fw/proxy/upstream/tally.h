/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A server's response times and statuses, over a window that moves in slices. The
 * server owns its tally. Cores gather samples in their seats, and take the lock to
 * hand them in only when they have many, or have not done so for a while.
 */
#ifndef TFW_TALLY_H
#define TFW_TALLY_H

#include "fw/proxy/upstream.h"

void __tfw_tally_flush(struct tfw_seat *seat);

/* On a core. */
static inline void tfw_tally_add(struct tfw_server *server, u32 ms, u16 status)
{
	struct tfw_seat *seat = tfw_seat(server);

	WRITE_ONCE(seat->heard_at, tfw_core()->now);
	seat->samples[seat->nr_samples] = (struct tfw_sample){ ms, status };
	/* Pairs with tfw_server_report(). */
	smp_store_release(&seat->nr_samples, seat->nr_samples + 1);
	if (seat->nr_samples == TFW_MAX_SAMPLES || tfw_core()->now >= seat->flush_at)
		__tfw_tally_flush(seat);
}

/* @tally may be NULL. */
void tfw_tally_free(struct tfw_tally *tally);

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

#endif /* TFW_TALLY_H */
