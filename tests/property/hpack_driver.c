// SPDX-License-Identifier: GPL-2.0
/*
 * Runs the HPACK codec for test_hpack.py, a line for a line. Strings are in
 * hexadecimal, after an x.
 *
 *   new raw|request            a fresh connection
 *   decode STRIDE BLOCK        error, or: status malformed list_size method
 *                              target authority {name value}
 *   limit SIZE                 the peer's table size
 *   encode STATUS {NAME VALUE} the block
 *
 * The linker puts this file between the decoder and its judge. A raw connection
 * finds every field plain, so that the message is the list that was sent.
 */
#include "fw/hpack/judge.h"
#include "tests/unit/hpack_feed.h"

static struct tfw_hpack_decoder dec;
static struct tfw_hpack_encoder enc;
static struct tfw_syntax syntax;
static bool raw;

typeof(tfw_hpack_judge) __real_tfw_hpack_judge;
typeof(tfw_hpack_prejudge) __real_tfw_hpack_prejudge;

enum tfw_hpack_verdict __wrap_tfw_hpack_judge(const struct tfw_syntax *under,
					      bool simd, u8 id, struct tfw_str value)
{
	return raw ? TFW_HPACK_PLAIN : __real_tfw_hpack_judge(under, simd, id, value);
}

bool __wrap_tfw_hpack_prejudge(const struct tfw_syntax *under, bool simd,
			       u8 *verdicts)
{
	return raw || __real_tfw_hpack_prejudge(under, simd, verdicts);
}

static char *word(void)
{
	return strtok(NULL, "\n ");
}

static struct tfw_str from_hex(char *text)
{
	u32 len = strlen(text) / 2, i;

	for (i = 0; i < len; i++)
		text[i] = hex_to_bin(text[2 * i + 1]) << 4 | hex_to_bin(text[2 * i + 2]);
	return tfw_str(text, len);
}

static void print_hex(struct tfw_str text)
{
	u32 i;

	fputs(" x", stdout);
	for (i = 0; i < text.len; i++) {
		putchar("0123456789abcdef"[text.data[i] >> 4]);
		putchar("0123456789abcdef"[text.data[i] & 15]);
	}
}

static void start(void)
{
	raw = !strcmp(word(), "raw");
	tfw_hpack_decoder_free(&dec);
	tfw_hpack_decoder_init(&dec);
	tfw_hpack_encoder_free(&enc);
	tfw_hpack_encoder_init(&enc);
	tfw_syntax_init_request(&syntax);
	if (raw) {
		syntax.max_fields = SZ_16K;
		syntax.max_head = SZ_16M;
	}
}

static void decode(void)
{
	u32 stride = atoi(word());
	struct tfw_str block = from_hex(word());
	struct feed feed = {
		.syntax = &syntax, .data = block.data, .len = block.len,
		.trailers = raw,
	};
	const struct tfw_field *f;
	const char *differs;
	struct decoded out;

	differs = feed_all_ways(&dec, feed, stride, &out);
	if (differs) {
		printf("differs %s", differs);
	} else if (out.err) {
		printf("%s", out.err == -EBADMSG ? "error" : "no memory");
	} else {
		printf("%u %d %u", dec.status, dec.malformed, dec.list_size);
		print_hex(out.msg.method_name);
		print_hex(out.msg.target);
		print_hex(out.msg.authority);
		tfw_for_each_field(f, &out.msg) {
			print_hex(tfw_field_name(f));
			print_hex(tfw_field_value(f));
		}
	}
	tfw_arena_drop(&out.arena);
}

static void encode(void)
{
	struct tfw_arena arena = {};
	struct tfw_str name, block;
	struct tfw_msg msg = {};
	char *text;

	msg.status = atoi(word());
	while ((text = word())) {
		name = from_hex(text);
		if (tfw_msg_add(&msg, &arena, tfw_field_id(&syntax, name), name,
				from_hex(word())))
			abort();
	}
	block = encode_block(&enc, &msg);
	print_hex(block);
	free((void *)block.data);
	tfw_arena_drop(&arena);
}

int main(void)
{
	char *line = NULL;
	size_t room;

	shim_core_start();
	while (getline(&line, &room, stdin) > 0) {
		const char *command = strtok(line, "\n ");

		if (!strcmp(command, "new"))
			start();
		else if (!strcmp(command, "decode"))
			decode();
		else if (!strcmp(command, "limit"))
			tfw_hpack_set_limit(&enc, atoll(word()));
		else
			encode();
		putchar('\n');
		fflush(stdout);
	}
	free(line);
	return 0;
}
