// SPDX-License-Identifier: GPL-2.0
#include "fw/http2/internal.h"

#define DEFAULT_URGENCY	3
#define MAX_BUCKET_BITS	12

struct tfw_slab tfw_http2_stream_slab =
	TFW_SLAB("http2_stream", struct tfw_h2_stream, 512);

/* Where the stream @id is linked, or would be. */
static struct tfw_h2_stream **place_of(struct tfw_h2 *h2, u32 id)
{
	struct tfw_h2_stream **place;

	place = &h2->buckets[id * h2->hash_factor >> (32 - h2->bucket_bits)];
	while (*place && (*place)->id != id)
		place = &(*place)->next_in_bucket;
	return place;
}

struct tfw_h2_stream *tfw_h2_find(struct tfw_h2 *h2, u32 id)
{
	return *place_of(h2, id);
}

void tfw_h2_use_id(struct tfw_h2 *h2, u32 id)
{
	u32 step = (id - h2->last_id) / 2;

	h2->used_ids = step < 64 ? h2->used_ids << step | 1 : 1;
	h2->reset_ids = step < 64 ? h2->reset_ids << step : 0;
	h2->last_id = id;
}

/* The block that is being decoded may lie in the owner's memory. */
static void forget_owner(struct tfw_h2_stream *s)
{
	if (s->h2->reading == s && s->h2->block_id)
		tfw_hpack_abandon(&s->h2->decoder);
	s->stream = NULL;
	s->rx_since = TFW_NEVER;
}

void tfw_h2_free(struct tfw_h2_stream *s)
{
	struct tfw_h2 *h2 = s->h2;

	if (s->stream) {
		tfw_stream_reset(s->stream, 400, "the stream is reset");
		forget_owner(s);
	}
	if (h2->reading == s)
		h2->reading = NULL;
	*place_of(h2, s->id) = s->next_in_bucket;
	list_del(&s->link);
	if (!list_empty(&s->ready))
		list_del(&s->ready);
	h2->nr_streams--;
	h2->queued -= s->data.len;
	tfw_buf_clear(&s->data);
	tfw_buf_clear(&s->trailers);
	tfw_slab_free(&tfw_http2_stream_slab, s);
}

int tfw_h2_streams_init(struct tfw_h2 *h2)
{
	size_t size;

	INIT_LIST_HEAD(&h2->streams);
	h2->max_streams = tfw_core()->settings->max_concurrent_streams;
	h2->hash_factor = get_random_u32() | 1;
	h2->bucket_bits = 5;
	while (h2->bucket_bits < MAX_BUCKET_BITS && 4U << h2->bucket_bits < h2->max_streams)
		h2->bucket_bits++;
	size = sizeof(*h2->buckets) << h2->bucket_bits;
	h2->buckets = tfw_mem_alloc(size);
	if (!h2->buckets)
		return -ENOMEM;
	memset(h2->buckets, 0, size);
	return 0;
}

void tfw_h2_streams_free(struct tfw_h2 *h2)
{
	while (h2->nr_streams)
		tfw_h2_free(list_first_entry(&h2->streams, struct tfw_h2_stream, link));
	tfw_mem_free(h2->buckets, sizeof(*h2->buckets) << h2->bucket_bits);
}

void tfw_h2_reset(struct tfw_h2 *h2, u32 id, enum tfw_h2_error error)
{
	struct tfw_h2_stream *s = tfw_h2_find(h2, id);

	tfw_h2_send_u32(h2, TFW_H2_RST_STREAM, id, error);
	h2->reset_ids |= tfw_h2_id_bit(h2, id);
	if (s)
		tfw_h2_free(s);
}

void tfw_h2_stream_error(struct tfw_h2 *h2, u32 id, enum tfw_h2_error error)
{
	tfw_h2_waste(h2, TFW_H2_WASTE_RESET, 1);
	tfw_h2_reset(h2, id, error);
}

void tfw_h2_retire(struct tfw_h2_stream *s)
{
	if (unlikely(!s->tx_done))
		tfw_h2_reset(s->h2, s->id, TFW_H2_INTERNAL_ERROR);
	else if (unlikely(!s->rx_ended))
		tfw_h2_reset(s->h2, s->id, TFW_H2_NO_ERROR);
	else
		tfw_h2_free(s);
}

static void resume(struct tfw_stream *stream)
{
	struct tfw_h2_stream *s = stream->codec;

	tfw_h2_offer_window(s);
	tfw_task_wake(&s->h2->conn->task);
}

static void hang_up(struct tfw_stream *stream, bool at_once)
{
	struct tfw_h2_stream *s = stream->codec;
	struct tfw_h2 *h2 = s->h2;

	if (at_once) {
		tfw_conn_break(h2->conn);
	} else if (!h2->final_id) {
		h2->parting_id = s->id;
		h2->final_id = h2->last_id;
	}
}

static void close_stream(struct tfw_stream *stream)
{
	struct tfw_h2_stream *s = stream->codec;

	tfw_task_wake(&s->h2->conn->task);
	forget_owner(s);
	if (s->tx_done || (!s->tx_ended && !s->data.len))
		tfw_h2_retire(s);
}

static struct tfw_conn *conn_of_stream(const struct tfw_stream *stream)
{
	const struct tfw_h2_stream *s = stream->codec;

	return s->h2->conn;
}

static const struct tfw_stream_ops stream_ops = {
	.send_head	= tfw_h2_send_head,
	.send_whole	= tfw_h2_send_whole,
	.send_data	= tfw_h2_send_data,
	.send_end	= tfw_h2_send_end,
	.resume		= resume,
	.hang_up	= hang_up,
	.conn		= conn_of_stream,
	.close		= close_stream,
};

struct tfw_h2_stream *tfw_h2_open(struct tfw_h2 *h2, u32 id)
{
	struct tfw_h2_stream *s = tfw_slab_alloc(&tfw_http2_stream_slab);
	struct tfw_stream *stream = s ? tfw_stream_accept() : NULL;

	if (unlikely(!stream)) {
		tfw_stat_inc(CLIENT_ERRORS);
		if (s)
			tfw_slab_free(&tfw_http2_stream_slab, s);
		return NULL;
	}
	*s = (struct tfw_h2_stream){
		.h2 = h2, .stream = stream, .id = id,
		.rx_window = TFW_H2_INITIAL_WINDOW, .tx_window = h2->initial_window,
		.rx_left = U64_MAX, .rx_since = TFW_NEVER,
		.blocked.since = TFW_NEVER,
		.urgency = DEFAULT_URGENCY, .turn = 1,
	};
	INIT_LIST_HEAD(&s->ready);
	list_add_tail(&s->link, &h2->streams);
	*place_of(h2, id) = s;
	h2->nr_streams++;
	h2->idle_since = TFW_NEVER;

	stream->ops = &stream_ops;
	stream->codec = s;
	stream->events = TFW_STREAM_OPEN | TFW_STREAM_BEGUN;
	stream->peer = h2->conn->peer;
	return s;
}

/* RFC 9218. A response that is no use in part gets a long turn, but not all. */
void tfw_h2_set_priority(struct tfw_h2_stream *s, struct tfw_str value)
{
	struct tfw_str item;

	s->urgency = DEFAULT_URGENCY;
	s->turn = 16;
	while (tfw_list_next(&value, &item)) {
		if (item.len == 3 && !memcmp(item.data, "u=", 2) &&
		    (u8)(item.data[2] - '0') < TFW_H2_URGENCIES)
			s->urgency = item.data[2] - '0';
		else if (tfw_str_eq(item, TFW_STR("i")) ||
			 tfw_str_eq(item, TFW_STR("i=?1")))
			s->turn = 1;
	}
	list_del_init(&s->ready);
	tfw_h2_schedule(s);
}
