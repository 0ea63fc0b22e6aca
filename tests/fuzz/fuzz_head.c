// SPDX-License-Identifier: GPL-2.0
/*
 * A head must parse alike whole and in pieces, scalar and vector, and what is
 * accepted must be safe to send on. The input's first three bytes choose the
 * kind and limits, the first cut and the distance between further cuts.
 */
#include "tests/unit/parser_feed.h"

#include <assert.h>

static void check_text(struct tfw_str text)
{
	u32 i;

	for (i = 0; i < text.len; i++)
		assert(text.data[i] == '\t' || !iscntrl(text.data[i]));
}

static void check_accepted(struct tfw_msg *msg, enum tfw_parse_kind kind)
{
	struct tfw_field *f;

	tfw_msg_drop_hop_by_hop(msg);
	assert(!(msg->flags & TFW_MSG_LENGTH && msg->flags & TFW_MSG_CHUNKED));
	check_text(msg->method_name);
	check_text(msg->target);
	check_text(msg->authority);
	if (kind == TFW_PARSE_REQUEST && msg->method != TFW_METHOD_CONNECT)
		assert(msg->target.data[0] == '/' || msg->method == TFW_METHOD_OPTIONS);

	tfw_for_each_field(f, msg) {
		assert(f->name_len && f->name[f->name_len] == ':');
		assert(msg->present & BIT_ULL(f->id));
		check_text(tfw_str(f->name, f->value + f->value_len - f->name));
		if (f->flags & TFW_FIELD_LINE)
			assert(!memcmp(f->value + f->value_len, "\r\n", 2));
		if (f->id == TFW_FIELD_HOST || f->id == TFW_FIELD_CONTENT_LENGTH)
			assert(!(f->flags & TFW_FIELD_DROPPED) == (kind != TFW_PARSE_TRAILERS));
	}
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	static struct tfw_syntax usual, tight;
	const struct tfw_syntax *syntax;
	struct feed whole, vector, cut;
	enum tfw_parse_kind kind;
	struct tfw_str text;

	if (!usual.max_head) {
		shim_core_start();
		tfw_syntax_init_request(&usual);
		tight = usual;
		tight.max_head = 200;
		tight.max_target = 50;
		tight.max_fields = 4;
		tfw_alphabet_set(&tight.value, "e-", false);
		tfw_syntax_set_value(&tight, TFW_FIELD_COOKIE, &usual.target);
	}
	if (size < 4)
		return 0;
	kind = data[0] % 4 % 3;
	syntax = data[0] & 4 ? &tight : &usual;
	text = tfw_str(data + 3, size - 3);

	feed_head(&whole, kind, syntax, false, text, text.len, text.len);
	feed_head(&vector, kind, syntax, shim_simd, text, text.len, text.len);
	feed_head(&cut, kind, syntax, shim_simd, text, data[1], data[2] + 1);
	assert(same_outcome(&whole.out, &vector.out));
	assert(same_outcome(&whole.out, &cut.out));
	if (cut.out.result == TFW_PARSE_DONE)
		check_accepted(&cut.out.msg, kind);
	feed_free(&whole);
	feed_free(&vector);
	feed_free(&cut);
	return 0;
}
