/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Where a fetch for the cache meets those who wait for it, on any cores. The
 * fetch and each reader hold it. Its lock nests inside the store's.
 */
#ifndef TFW_CACHE_FLIGHT_H
#define TFW_CACHE_FLIGHT_H

#include "fw/proxy/cache/body.h"
#include "fw/task.h"
#include "lib/addr.h"

enum tfw_flight_state {
	TFW_FLIGHT_FETCHING,
	TFW_FLIGHT_STREAMING,	/* the entry is there, and its body grows */
	TFW_FLIGHT_WHOLE,
	TFW_FLIGHT_FAILED,	/* with or without an entry; answer @failure */
	TFW_FLIGHT_UNSHARED,	/* the response, of @status, makes no entry */
};

struct tfw_flight {
	refcount_t refs;
	spinlock_t lock;	/* the two that follow */
	struct list_head readers;
	struct tfw_task *stalled_writer;

	/* These are set before the state that tells of them. */
	u8 state;
	u16 status;		/* of the origin's response */
	u16 failure;
	struct tfw_addr origin;
	bool stored;
	bool tied;		/* to the server of its leader's session */
	struct tfw_entry *entry;
};

struct tfw_reader {
	struct tfw_flight *flight;
	struct list_head link;
	struct tfw_task *task;
	struct tfw_cursor cursor;
};

struct tfw_flight *tfw_flight_new(void);
/* For the writer: sets the state, wakes the readers, and stalls no more. */
void tfw_flight_announce(struct tfw_flight *flight, enum tfw_flight_state state);
/*
 * The first offset that a reader still needs, or U64_MAX if none is left. From
 * now on, until the next announcement, each reader that moves wakes @writer.
 */
u64 tfw_flight_await_readers(struct tfw_flight *flight, struct tfw_task *writer);
void tfw_flight_put(struct tfw_flight *flight);

static inline enum tfw_flight_state tfw_flight_state(const struct tfw_flight *flight)
{
	/* Pairs with tfw_flight_announce(). */
	return smp_load_acquire(&flight->state);
}

void tfw_reader_join(struct tfw_reader *reader, struct tfw_flight *flight,
		     struct tfw_task *task);
void tfw_reader_moved(struct tfw_reader *reader);
/* Once this returns, nobody wakes the reader's task. It may have joined none. */
void tfw_reader_leave(struct tfw_reader *reader);

#endif /* TFW_CACHE_FLIGHT_H */
