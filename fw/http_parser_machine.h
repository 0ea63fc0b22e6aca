/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The state machine for heads and trailers (RFC 9112), private to the parser.
 * It is built twice: as scalar code in http_parser.c, and as vector code in
 * http_parser_avx2.c. It allocates nothing.
 *
 * Each state is a label. A line is always contiguous: when the input ends
 * inside one, the machine saves its places as offsets, and the caller comes
 * back with a longer copy of that line.
 */
#ifndef TFW_HTTP_PARSER_MACHINE_H
#define TFW_HTTP_PARSER_MACHINE_H

#include "fw/http_parser.h"
#include "fw/str_simd.h"

/* A third result: the field array needs more room before the next line. */
#define TFW_PARSE_FULL	(TFW_PARSE_DONE + 1)

/*
 * Parses from the line at parser->pos, whose first line_len bytes it has seen
 * before, up to @end. Leaves parser->pos after the last whole line. The vector
 * build needs at least TFW_VECTOR bytes.
 */
int tfw_machine_avx2(struct tfw_parser *parser, struct tfw_msg *msg,
		     const struct tfw_syntax *syntax, const char *end);

enum {
	AT_start, AT_empty_lf, AT_method, AT_target, AT_version,
	AT_request_end, AT_status, AT_status_end, AT_reason, AT_first_lf,
	AT_field, AT_name, AT_blanks, AT_value, AT_value_lf, AT_last_lf,
};

#ifdef __AVX2__
#define SKIP(alphabet, from)	tfw_skip_avx2(alphabet, from, end)
#else
#define SKIP(alphabet, from)	tfw_skip(alphabet, from, end)
#endif

/*
 * Each build defines this shortcut. It takes any number of whole field lines
 * from @p on, just as the states would, and returns where it left off.
 */
static const char *take_plain_fields(struct tfw_parser *parser,
				     struct tfw_msg *msg,
				     const struct tfw_syntax *syntax,
				     const char *p, const char *end);

/* Whether the input at hand goes on with a literal. */
#define AHEAD(literal)							\
	likely(end - p >= (long)sizeof(literal) - 1 &&			\
	       !__builtin_memcmp(p, literal, sizeof(literal) - 1))

/* Whether the input has run out, and so is to resume at @label. */
#define DRY(label)	(unlikely(p == end) && (parser->state = AT_##label, true))
#define RESUME(label)	case AT_##label: goto label

#define IS(what)		(parser->kind == TFW_PARSE_##what)
#define REFUSE(status, cause)	tfw_refuse(&parser->error, status, cause)

#define VERSION_LEN	8
#define STATUS_AT	(VERSION_LEN + 1)
#define REASON_AT	(STATUS_AT + 4)

static __always_inline bool fits_version(u8 c, size_t at)
{
	u8 model = "HTTP/0.0"[at];

	return model == '0' ? tfw_is_digit(c) : c == model;
}

/* Whether a request line is too long, if its target gets as far as @len. */
static __always_inline bool too_long(const struct tfw_syntax *syntax, size_t len)
{
	return unlikely(len + 1 + VERSION_LEN > syntax->max_target);
}

static __always_inline int
tfw_machine(struct tfw_parser *parser, struct tfw_msg *msg,
	    const struct tfw_syntax *syntax, const char *end)
{
	const char *line = parser->pos, *p = line, *second = line, *stop;
	unsigned int id = TFW_FIELD_OTHER, flags;
	size_t first_len = 0;
	struct tfw_field *f;
	int err;

	if (likely(parser->state == AT_start))
		goto start;
	if (parser->line_len) {
		p += parser->line_len;
		second += parser->second_at;
		first_len = parser->first_len;
		id = parser->field_id;
	}
	switch (parser->state) {
	RESUME(empty_lf);
	RESUME(method);
	RESUME(target);
	RESUME(version);
	RESUME(request_end);
	RESUME(status);
	RESUME(status_end);
	RESUME(reason);
	RESUME(first_lf);
	RESUME(field);
	RESUME(name);
	RESUME(blanks);
	RESUME(value);
	RESUME(value_lf);
	RESUME(last_lf);
	}

	/* *CRLF ( request-line / status-line ) */
start:
	line = p;
	second = p;
	if (IS(REQUEST) && AHEAD("GET ")) {
		msg->method = TFW_METHOD_GET;
		first_len = 3;
		p += 4;
		goto target;
	}
	if (IS(TRAILERS))
		goto field;
	if (DRY(start))
		goto suspend;
	if (unlikely(*p == '\r' || *p == '\n'))
		goto empty_line;
	if (IS(RESPONSE))
		goto version_start;

	/* method SP request-target SP HTTP-version CRLF */
method:
	p = SKIP(&syntax->token, p);
	if (too_long(syntax, p - line))
		return REFUSE(414, "request line too long");
	if (DRY(method))
		goto suspend;
	if (unlikely(*p != ' ' || p == line))
		return REFUSE(400, tfw_bad_method);
	first_len = p++ - line;
	msg->method = tfw_method_id(tfw_str(line, first_len));
target:
	p = SKIP(&syntax->target, p);
	if (too_long(syntax, p - line))
		return REFUSE(414, "request line too long");
	if (likely(p > line + first_len + 1) && AHEAD(" HTTP/1.1\r\n")) {
		msg->version = 11;
		second = p + 1;
		p = second + VERSION_LEN + 1;
		goto request_line;
	}
	if (DRY(target))
		goto suspend;
	if (unlikely(*p != ' ' || p == line + first_len + 1))
		return REFUSE(400, tfw_bad_target);
	p++;
version_start:
	second = p;
	if (AHEAD("HTTP/1.1")) {
		msg->version = 11;
		p += VERSION_LEN;
		goto version_end;
	}
version:
	for (; p - second < VERSION_LEN; p++) {
		if (DRY(version))
			goto suspend;
		if (!fits_version(*p, p - second))
			return REFUSE(400, "bad HTTP version");
	}
	if (p[-3] != '1')
		return REFUSE(505, "HTTP version is not 1.x");
	msg->version = p[-1] == '0' ? 10 : 11;
version_end:
	if (IS(RESPONSE))
		goto status;
request_end:
	if (DRY(request_end))
		goto suspend;
	goto first_cr;

	/* HTTP-version SP 3DIGIT [ SP reason-phrase ] CRLF */
status:
	for (; p - line < STATUS_AT + 3; p++) {
		if (DRY(status))
			goto suspend;
		if (p - line < STATUS_AT ? *p != ' ' : !tfw_is_digit(*p))
			return REFUSE(400, "bad status code");
	}
	msg->status = p[-3] * 100 + p[-2] * 10 + p[-1] - '0' * 111;
	if (msg->status < 100 || msg->status > 599)
		return REFUSE(400, "status code out of range");
status_end:
	if (DRY(status_end))
		goto suspend;
	if (*p != ' ')
		goto first_cr;
	p++;
reason:
	p = SKIP(&syntax->value, p);
	if (DRY(reason))
		goto suspend;

first_cr:
	p += *p == '\r';
first_lf:
	if (DRY(first_lf))
		goto suspend;
	if (unlikely(*p != '\n'))
		return REFUSE(400, "bad byte at the end of the first line");
	if (IS(RESPONSE)) {
		stop = p - (p[-1] == '\r');
		line += min_t(size_t, REASON_AT, stop - line);
		msg->reason = tfw_str(line, stop - line);
		p++;
		goto field;
	}
request_line:
	msg->method_name = tfw_str(line, first_len);
	line += first_len + 1;
	msg->target = tfw_str(line, second - 1 - line);
	p++;

	/* *( field-name ":" OWS field-value OWS CRLF ) CRLF */
field:
	p = take_plain_fields(parser, msg, syntax, p, end);
	if (AHEAD("\r\n")) {
		parser->pos = p + 2;
		return TFW_PARSE_DONE;
	}
	/* Forgetting the line before frees registers for the shortcut. */
	line = p;
	second = p;
	first_len = 0;
	id = TFW_FIELD_OTHER;
	if (DRY(field))
		goto suspend;
	if ((u8)*p <= ' ')
		goto no_field;
	if (unlikely(msg->nr_fields >= syntax->max_fields))
		return REFUSE(431, "too many fields");
	if (unlikely(msg->nr_fields == msg->max_fields))
		goto full;
name:
	p = SKIP(&syntax->token, p);
	if (DRY(name))
		goto suspend;
	first_len = p - line;
	if (unlikely(*p != ':' || first_len - 1 >= U16_MAX))
		goto bad_name;
	id = tfw_field_id(syntax, tfw_str(line, first_len));
	p++;
blanks:
	for (;; p++) {
		if (DRY(blanks))
			goto suspend;
		if (!tfw_is_blank(*p))
			break;
	}
	second = p;
value:
	p = SKIP(tfw_syntax_value(syntax, id), p);
	if (DRY(value))
		goto suspend;
	if (unlikely(*p != '\r' && *p != '\n'))
		return REFUSE(400, tfw_bad_value(syntax, id));
	p += *p == '\r';
value_lf:
	if (DRY(value_lf))
		goto suspend;
	if (unlikely(*p != '\n'))
		return REFUSE(400, "bare CR");
	flags = p[-1] == '\r' ? TFW_FIELD_LINE : 0;
	if (unlikely(IS(TRAILERS) && !flags))
		return REFUSE(400, "bare LF in trailers");
	stop = flags ? p - 1 : p;
	p++;
	while (unlikely(tfw_is_blank(stop[-1])) && stop > second) {
		stop--;
		flags = 0;
	}
	f = &msg->fields[msg->nr_fields++];
	*f = (struct tfw_field){
		.name = line, .name_len = first_len, .id = id, .flags = flags,
		.value = second, .value_len = stop - second,
	};
	if (TFW_APPLIED_FIELDS & BIT_ULL(id) && !IS(TRAILERS)) {
		err = tfw_field_apply(msg, f, syntax, &parser->error);
		if (unlikely(err))
			return err;
	}
	msg->present |= BIT_ULL(id);
	goto field;

	/*
	 * A bare LF may end a line of the head, which is written out anew. In
	 * trailers it would move the end of the body.
	 */
no_field:
	if (unlikely(tfw_is_blank(*p)))
		return REFUSE(400, "folded line");
	if (unlikely(*p != '\r' && *p != '\n'))
		goto bad_name;
	p += *p == '\r';
last_lf:
	if (DRY(last_lf))
		goto suspend;
	if (unlikely(*p != '\n'))
		return REFUSE(400, "bare CR");
	if (unlikely(IS(TRAILERS) && p == line))
		return REFUSE(400, "bare LF in trailers");
	parser->pos = p + 1;
	return TFW_PARSE_DONE;

empty_line:
	if (parser->empty_lines++ == TFW_MAX_EMPTY_LINES)
		return REFUSE(400, "too many empty lines");
	p += *p == '\r';
empty_lf:
	if (DRY(empty_lf))
		goto suspend;
	if (*p++ != '\n')
		return REFUSE(400, "bare CR");
	goto start;

bad_name:
	if (tfw_is_blank(*p))
		return REFUSE(400, "white space after a field name");
	if (*p == ':' && p > line)
		return REFUSE(431, "field name too long");
	return REFUSE(400, tfw_bad_name);

full:
	parser->state = AT_field;
	parser->pos = line;
	return TFW_PARSE_FULL;

suspend:
	parser->field_id = id;
	parser->first_len = first_len;
	parser->second_at = second - line;
	parser->pos = line;
	return TFW_PARSE_MORE;
}

#endif /* TFW_HTTP_PARSER_MACHINE_H */
