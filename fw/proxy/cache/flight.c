// SPDX-License-Identifier: GPL-2.0
#include "fw/proxy/cache/entry.h"
#include "fw/proxy/cache/flight.h"

struct tfw_flight *tfw_flight_new(void)
{
	struct tfw_flight *flight = tfw_mem_alloc(sizeof(*flight));

	if (!flight)
		return NULL;
	*flight = (struct tfw_flight){ .state = TFW_FLIGHT_FETCHING };
	refcount_set(&flight->refs, 1);
	spin_lock_init(&flight->lock);
	INIT_LIST_HEAD(&flight->readers);
	return flight;
}

void tfw_flight_put(struct tfw_flight *flight)
{
	if (flight && refcount_dec_and_test(&flight->refs)) {
		tfw_entry_put(flight->entry);
		tfw_mem_free(flight, sizeof(*flight));
	}
}

static void wake(struct tfw_task *task)
{
	if (task->core == tfw_core())
		tfw_task_wake(task);
	else
		tfw_task_post(task);
}

void tfw_flight_announce(struct tfw_flight *flight, enum tfw_flight_state state)
{
	struct tfw_reader *reader;

	spin_lock(&flight->lock);
	/* Pairs with tfw_flight_state(). */
	smp_store_release(&flight->state, state);
	flight->stalled_writer = NULL;
	list_for_each_entry(reader, &flight->readers, link)
		wake(reader->task);
	spin_unlock(&flight->lock);
}

u64 tfw_flight_await_readers(struct tfw_flight *flight, struct tfw_task *writer)
{
	struct tfw_reader *reader;
	u64 needed = U64_MAX;

	spin_lock(&flight->lock);
	flight->stalled_writer = writer;
	list_for_each_entry(reader, &flight->readers, link) {
		/* Pairs with tfw_body_read(). */
		u64 at = smp_load_acquire(&reader->cursor.chunk_at);

		needed = min(needed, at);
	}
	spin_unlock(&flight->lock);
	return needed;
}

void tfw_reader_join(struct tfw_reader *reader, struct tfw_flight *flight,
		     struct tfw_task *task)
{
	refcount_inc(&flight->refs);
	reader->flight = flight;
	reader->task = task;
	spin_lock(&flight->lock);
	list_add_tail(&reader->link, &flight->readers);
	spin_unlock(&flight->lock);
}

static void tell_writer(struct tfw_reader *reader, bool leaving)
{
	struct tfw_flight *flight = reader->flight;

	spin_lock(&flight->lock);
	if (leaving)
		list_del(&reader->link);
	if (flight->stalled_writer)
		wake(flight->stalled_writer);
	spin_unlock(&flight->lock);
}

void tfw_reader_moved(struct tfw_reader *reader)
{
	tell_writer(reader, false);
}

void tfw_reader_leave(struct tfw_reader *reader)
{
	if (!reader->flight)
		return;
	tell_writer(reader, true);
	tfw_flight_put(reader->flight);
	reader->flight = NULL;
}
