// SPDX-License-Identifier: GPL-2.0
#include "bench/micro/micro.h"
#include "fw/hpack.h"
#include "fw/http_parser.h"
#include "fw/str_simd.h"

static struct tfw_syntax syntax;
static struct tfw_alphabet alphabet;
static struct tfw_field fields[128];
static u64 space[SZ_16K];

void tempesta_init(const char *set)
{
	tfw_syntax_init_request(&syntax);
	tfw_alphabet_init(&alphabet);
	tfw_alphabet_set(&alphabet, set, true);
}

/* The arena is lent all the space that it needs. */
void *tfw_arena_grow(struct tfw_arena *arena, size_t size)
{
	return NULL;
}

void *tfw_mem_alloc(size_t size)
{
	return malloc(size);
}

void tfw_mem_free(void *p, size_t size)
{
	free(p);
}

typeof(tfw_parse_head) switched_parse_head;

static __always_inline size_t parse(typeof(tfw_parse_head) *parse_head,
				    const struct input *in, size_t turns, bool simd)
{
	struct tfw_parser parser;
	struct tfw_arena arena;
	struct tfw_msg msg;
	size_t sum = 0;
	u32 used;

	while (turns--) {
		int ret = TFW_PARSE_MORE;
		size_t at;

		tfw_parser_init(&parser, TFW_PARSE_REQUEST);
		tfw_msg_init(&msg, fields, ARRAY_SIZE(fields));
		tfw_arena_init(&arena, space, sizeof(space));
		for (at = 0; ret == TFW_PARSE_MORE && at < in->len; at += used)
			ret = parse_head(&parser, &msg, &arena, &syntax, simd,
					 in->data + at,
					 min(in->piece, in->len - at), &used);
		if (ret == TFW_PARSE_DONE)
			sum += msg.nr_fields;
	}
	return sum;
}

size_t parse_avx2(const struct input *in, size_t turns)
{
	return parse(tfw_parse_head, in, turns, true);
}

size_t parse_scalar(const struct input *in, size_t turns)
{
	return parse(tfw_parse_head, in, turns, false);
}

size_t switched_avx2(const struct input *in, size_t turns)
{
	return parse(switched_parse_head, in, turns, true);
}

size_t switched_scalar(const struct input *in, size_t turns)
{
	return parse(switched_parse_head, in, turns, false);
}

static size_t decode(const struct blocks *blocks, size_t turns, bool simd)
{
	struct tfw_hpack_decoder dec;
	struct tfw_arena arena;
	size_t sum = 0, at, i;
	struct tfw_msg msg;

	while (turns--) {
		tfw_hpack_decoder_init(&dec);
		for (i = 0, at = 0; i < blocks->nr; at = blocks->ends[i++]) {
			tfw_msg_init(&msg, fields, ARRAY_SIZE(fields));
			tfw_arena_init(&arena, space, sizeof(space));
			tfw_hpack_begin(&dec, &msg, &arena, false);
			sum += !tfw_hpack_decode(&dec, &syntax, simd, blocks->data + at,
						 blocks->ends[i] - at) &&
			       !tfw_hpack_end(&dec, &syntax) && !dec.status;
		}
		tfw_hpack_decoder_free(&dec);
	}
	return sum;
}

size_t hpack_avx2(const struct input *in, size_t turns)
{
	return decode(in->blocks, turns, true);
}

size_t hpack_scalar(const struct input *in, size_t turns)
{
	return decode(in->blocks, turns, false);
}

size_t span_avx2(const struct input *in, size_t turns)
{
	size_t sum = 0;

	for (; turns--; FORGET())
		sum += tfw_span_avx2(&alphabet, tfw_str(in->data, in->len));
	return sum;
}

size_t span_scalar(const struct input *in, size_t turns)
{
	size_t sum = 0;

	for (; turns--; FORGET())
		sum += tfw_span(&alphabet, tfw_str(in->data, in->len));
	return sum;
}

size_t compare_avx2(const struct input *in, size_t turns)
{
	size_t sum = 0;

	for (; turns--; FORGET())
		sum += tfw_mem_ieq_avx2(in->data, in->lower, in->len);
	return sum;
}

size_t compare_scalar(const struct input *in, size_t turns)
{
	size_t sum = 0;

	for (; turns--; FORGET())
		sum += tfw_mem_ieq(in->data, in->lower, in->len);
	return sum;
}
