// SPDX-License-Identifier: GPL-2.0
/* Feeds the state machine contiguous lines, and finds it the memory it needs. */
#include "fw/http_parser_machine.h"
#include "fw/uri.h"

#define MIN_LINE_ROOM	64

static const char *take_plain_fields(struct tfw_parser *parser,
				     struct tfw_msg *msg,
				     const struct tfw_syntax *syntax,
				     const char *p, const char *end)
{
	return p;
}

static noinline int machine_scalar(struct tfw_parser *parser,
				   struct tfw_msg *msg,
				   const struct tfw_syntax *syntax,
				   const char *end)
{
	return tfw_machine(parser, msg, syntax, end);
}

static __always_inline int run(struct tfw_parser *parser, struct tfw_msg *msg,
			       const struct tfw_syntax *syntax, bool simd,
			       const char *end)
{
	if (likely(simd && end - parser->pos >= TFW_VECTOR))
		return tfw_machine_avx2(parser, msg, syntax, end);
	return machine_scalar(parser, msg, syntax, end);
}

/* Copies @len bytes to follow the line_len bytes of the unfinished line. */
static int extend_line(struct tfw_parser *parser, struct tfw_arena *arena,
		       const char *data, u32 len)
{
	u32 need = parser->line_len + len;

	if (need > parser->line_room) {
		u32 room = max_t(u32, need + MIN_LINE_ROOM, 2 * parser->line_room);
		char *line = tfw_arena_alloc(arena, room);

		if (!line)
			return -ENOMEM;
		if (parser->line_len)
			memcpy(line, parser->line, parser->line_len);
		parser->line = line;
		parser->line_room = room;
	}
	memcpy(parser->line + parser->line_len, data, len);
	return 0;
}

/* Goes on with the unfinished line as far as its end, and then in place. */
static noinline int join_line(struct tfw_parser *parser, struct tfw_msg *msg,
			      struct tfw_arena *arena,
			      const struct tfw_syntax *syntax, bool simd,
			      const char *end)
{
	struct tfw_str rest = tfw_str(parser->pos, end - parser->pos);
	u32 len = simd ? tfw_span_avx2(&syntax->line, rest) :
			 tfw_span(&syntax->line, rest);
	bool whole = len < rest.len;
	int ret;

	len += whole;
	if (extend_line(parser, arena, rest.data, len))
		return REFUSE(503, "out of memory");

	parser->pos = parser->line;
	ret = run(parser, msg, syntax, simd, parser->line + parser->line_len + len);
	parser->pos = rest.data + len;
	parser->line_len += len;
	if (whole) {
		parser->line_len = 0;
		parser->line_room = 0;
	}
	if (ret == TFW_PARSE_MORE && parser->pos < end)
		return run(parser, msg, syntax, simd, end);
	return ret;
}

/* Gives the machine what it stopped for: room for fields, or for a line. */
static noinline int find_room(struct tfw_parser *parser, struct tfw_msg *msg,
			      struct tfw_arena *arena,
			      const struct tfw_syntax *syntax, bool simd,
			      const char *end, int ret)
{
	while (ret == TFW_PARSE_FULL) {
		if (tfw_msg_grow(msg, arena))
			return REFUSE(503, "out of memory");
		ret = run(parser, msg, syntax, simd, end);
	}
	if (ret == TFW_PARSE_MORE && parser->pos < end) {
		if (extend_line(parser, arena, parser->pos, end - parser->pos))
			return REFUSE(503, "out of memory");
		parser->line_len = end - parser->pos;
		parser->pos = end;
	}
	return ret;
}

static int finish(struct tfw_parser *parser, struct tfw_msg *msg,
		  struct tfw_arena *arena, const struct tfw_syntax *syntax)
{
	int err;

	if (IS(REQUEST)) {
		if (unlikely(!(msg->present & TFW_HAS(HOST)) && msg->version == 11))
			return REFUSE(400, "no Host");
		err = tfw_uri_resolve(msg, arena, syntax, &parser->error);
		if (unlikely(err))
			return err;
	} else if (IS(TRAILERS)) {
		tfw_msg_finish_trailers(msg);
		return TFW_PARSE_DONE;
	}
	return tfw_msg_finish(msg, &parser->error) ?: TFW_PARSE_DONE;
}

int tfw_parse_head(struct tfw_parser *parser, struct tfw_msg *msg,
		   struct tfw_arena *arena, const struct tfw_syntax *syntax,
		   bool simd, const char *data, u32 len, u32 *used)
{
	const char *end = data + min(len, syntax->max_head - parser->taken);
	int ret;

	parser->pos = data;
	if (likely(!parser->line_len))
		ret = run(parser, msg, syntax, simd, end);
	else
		ret = join_line(parser, msg, arena, syntax, simd, end);
	if (unlikely(ret != TFW_PARSE_DONE))
		ret = find_room(parser, msg, arena, syntax, simd, end, ret);

	*used = parser->pos - data;
	parser->taken += *used;
	if (likely(ret == TFW_PARSE_DONE))
		return finish(parser, msg, arena, syntax);
	if (ret == TFW_PARSE_MORE && parser->taken >= syntax->max_head)
		return REFUSE(431, "head too large");
	return ret;
}
