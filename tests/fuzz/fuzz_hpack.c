// SPDX-License-Identifier: GPL-2.0
/*
 * A block must decode alike however it is given, and what is accepted must be
 * safe to send over HTTP/1 and survive the encoder. The input is a series of
 * blocks, each after a byte of options and a byte of length.
 */
#include "tests/unit/hpack_feed.h"

#define TRAILERS	BIT(0)
#define TIGHT		BIT(1)	/* a reload, to low limits and a narrow token */
#define LONG		BIT(2)	/* the block takes all that is left */
#define SMALL_TABLE	BIT(3)	/* for the encoder */

static struct tfw_syntax usual, tight;

static void check_text(struct tfw_str text, u8 lowest)
{
	u32 i;

	for (i = 0; i < text.len; i++)
		assert(text.data[i] >= lowest || (lowest == ' ' && text.data[i] == '\t'));
}

static void check_accepted(const struct tfw_msg *msg, const struct feed *feed)
{
	const struct tfw_field *f;

	check_text(msg->method_name, '!');
	check_text(msg->target, '!');
	check_text(msg->authority, '!');
	assert(feed->trailers || (msg->method_name.len && msg->target.len));
	assert(msg->nr_fields <= feed->syntax->max_fields);
	assert(!(msg->present & (TFW_HAS(CONNECTION) | TFW_HAS(TRANSFER_ENCODING))));
	tfw_for_each_field(f, msg) {
		assert(f->name_len);
		assert(tfw_span(&feed->syntax->token, tfw_field_name(f)) == f->name_len);
		assert(f->id == tfw_field_id(&usual, tfw_field_name(f)));
		check_text(tfw_field_value(f), ' ');
	}
}

/* As trailers, which need no pseudo-field. */
static void check_round_trip(struct tfw_hpack_encoder *enc,
			     struct tfw_hpack_decoder *peer, struct tfw_msg *msg)
{
	struct feed feed = { .syntax = &usual, .trailers = true };
	const struct tfw_field *f, *back;
	struct tfw_str block;
	struct decoded out;

	msg->flags = 0;
	tfw_msg_drop(msg, TFW_HAS(CONTENT_LENGTH));
	block = encode_block(enc, msg);
	feed.data = block.data;
	feed.len = block.len;
	feed_block(peer, &feed, &out);
	assert(!out.err && !peer->status && same_tables(&enc->table, &peer->table));

	back = out.msg.fields;
	tfw_for_each_field(f, msg) {
		if (f->flags & TFW_FIELD_DROPPED)
			continue;
		assert(tfw_str_eq(tfw_field_name(f), tfw_field_name(back)));
		assert(tfw_str_eq(tfw_field_value(f), tfw_field_value(back)));
		back++;
	}
	assert(back == out.msg.fields + out.msg.nr_fields);
	tfw_arena_drop(&out.arena);
	free((void *)block.data);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct tfw_hpack_decoder dec, peer;
	const u8 *end = data + size;
	struct tfw_hpack_encoder enc;
	struct decoded out = {};

	if (!usual.serial) {
		tfw_syntax_init_request(&usual);
		tfw_syntax_init_request(&tight);
		tight.max_head = 200;
		tight.max_target = 40;
		tight.max_fields = 5;
		tfw_alphabet_set(&tight.token, "-", false);
	}
	shim_core_start();
	tfw_hpack_decoder_init(&dec);
	tfw_hpack_decoder_init(&peer);
	tfw_hpack_encoder_init(&enc);
	while (!out.err && end - data >= 2) {
		struct feed feed = {
			.syntax = data[0] & TIGHT ? &tight : &usual,
			.trailers = data[0] & TRAILERS,
			.data = data + 2,
			.len = min(end - data - 2, data[0] & LONG ? INT_MAX : data[1]),
		};

		assert(!feed_all_ways(&dec, feed, feed.len / 3 + 1, &out));
		if (!out.err && !dec.status) {
			check_accepted(&out.msg, &feed);
			tfw_hpack_set_limit(&enc, data[0] & SMALL_TABLE ? 200 : SZ_4K);
			check_round_trip(&enc, &peer, &out.msg);
		}
		tfw_arena_drop(&out.arena);
		data += 2 + feed.len;
	}
	tfw_hpack_decoder_free(&dec);
	tfw_hpack_decoder_free(&peer);
	tfw_hpack_encoder_free(&enc);
	return 0;
}
