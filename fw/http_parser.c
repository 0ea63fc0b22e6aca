// SPDX-License-Identifier: GPL-2.0
/* Feeds the state machine contiguous lines, and finds it the memory it needs. */
#include "fw/http_parser_machine.h"
#include "fw/uri.h"

#define MIN_LINE_ROOM	64

static noinline int machine_scalar(struct tfw_parser *parser,
				   struct tfw_msg *msg,
				   const struct tfw_syntax *syntax,
				   const char **pos, const char *end)
{
	return tfw_machine(parser, msg, syntax, pos, end);
}

static __always_inline int run(struct tfw_parser *parser, struct tfw_msg *msg,
			       const struct tfw_syntax *syntax, bool simd,
			       const char **pos, const char *end)
{
	if (likely(simd && end - *pos >= TFW_VECTOR))
		return tfw_machine_avx2(parser, msg, syntax, pos, end);
	return machine_scalar(parser, msg, syntax, pos, end);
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
			return REFUSE(503, "out of memory");
		if (parser->line_len)
			memcpy(line, parser->line, parser->line_len);
		parser->line = line;
		parser->line_room = room;
	}
	memcpy(parser->line + parser->line_len, data, len);
	return 0;
}

/* Goes on with the unfinished line, as far as its end. */
static noinline int join_line(struct tfw_parser *parser, struct tfw_msg *msg,
			      struct tfw_arena *arena,
			      const struct tfw_syntax *syntax, bool simd,
			      const char **pos, const char *end)
{
	struct tfw_str rest = tfw_str(*pos, end - *pos);
	u32 len = simd ? tfw_span_avx2(&syntax->line, rest) :
			 tfw_span(&syntax->line, rest);
	bool whole = len < rest.len;
	const char *line;
	int ret;

	len += whole;
	ret = extend_line(parser, arena, rest.data, len);
	if (ret)
		return ret;
	*pos += len;

	len += parser->line_len;
	line = parser->line;
	ret = run(parser, msg, syntax, simd, &line, line + len);
	parser->line_len = whole ? 0 : len;
	if (whole)
		parser->line_room = 0;
	return ret;
}

static int finish(struct tfw_parser *parser, struct tfw_msg *msg,
		  struct tfw_arena *arena, const struct tfw_syntax *syntax)
{
	int err;

	if (parser->kind == TFW_PARSE_REQUEST) {
		if (unlikely(!(msg->present & TFW_HAS(HOST)) && msg->version == 11))
			return REFUSE(400, "no Host");
		err = tfw_uri_resolve(msg, arena, syntax, &parser->error);
		if (unlikely(err))
			return err;
	} else if (parser->kind == TFW_PARSE_TRAILERS) {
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
	const char *pos = data;
	int ret = TFW_PARSE_MORE;

	if (unlikely(parser->line_len))
		ret = join_line(parser, msg, arena, syntax, simd, &pos, end);

	while (ret == TFW_PARSE_MORE && pos < end) {
		ret = run(parser, msg, syntax, simd, &pos, end);
		if (likely(ret == TFW_PARSE_DONE))
			break;
		if (ret == TFW_PARSE_FULL) {
			ret = tfw_msg_grow(msg, arena) ?
			      REFUSE(503, "out of memory") : TFW_PARSE_MORE;
		} else if (ret == TFW_PARSE_MORE && pos < end) {
			ret = extend_line(parser, arena, pos, end - pos);
			parser->line_len = end - pos;
			pos = end;
		}
	}

	*used = pos - data;
	parser->taken += pos - data;
	if (likely(ret == TFW_PARSE_DONE))
		return finish(parser, msg, arena, syntax);
	if (ret == TFW_PARSE_MORE && parser->taken == syntax->max_head)
		return REFUSE(431, "head too large");
	return ret;
}
