/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A server's response times and statuses, over a window that moves in slices. The
 * server owns its tally. Cores gather samples in their seats, and take the lock to
 * hand them in only when they have many, or have not done so for a while.
 */
#ifndef TFW_TALLY_H
#define TFW_TALLY_H

#include "fw/proxy/upstream.h"

struct tfw_tally_slice {
	u64 start;
	struct tfw_histogram times;
	u32 statuses[TFW_NR_STATUSES];
};

struct tfw_tally {
	struct tfw_tally_slice *slices[TFW_MAX_SLICES];	/* each is made when it is needed */
	u64 judge_at;
	struct tfw_histogram unjudged;
	u64 nr_responses;
	u64 statuses[TFW_NR_STATUSES];
};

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

#endif /* TFW_TALLY_H */
