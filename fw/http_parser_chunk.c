// SPDX-License-Identifier: GPL-2.0
/*
 * The state machine for chunk framing (RFC 9112, 7.1). Only CR LF ends a line,
 * and extensions are held to their grammar before they are thrown away: where
 * two readers could disagree on the end of a line, one request becomes two.
 */
#include "fw/http_parser.h"

enum {
	AT_data_cr, AT_data_lf, AT_size_start, AT_size, AT_extension,
	AT_name_start, AT_name, AT_name_end, AT_value_start, AT_token,
	AT_quoted, AT_escaped, AT_lf,
};

/* Whether the input has run out, and so is to resume at @label. */
#define DRY(label)	(unlikely(p == end) && (parser->state = AT_##label, true))
#define RESUME(label)	case AT_##label: goto label

#define REFUSE(cause)	tfw_refuse(&parser->error, 400, cause)

static int hex_digit(u8 c)
{
	if (tfw_is_digit(c))
		return c - '0';
	c |= 0x20;
	return c >= 'a' && c <= 'f' ? c - 'a' + 10 : -1;
}

static bool is_text(u8 c)
{
	return c == '\t' || (c >= ' ' && c != 0x7f);
}

static const char *skip_blanks(const char *p, const char *end)
{
	while (p < end && tfw_is_blank(*p))
		p++;
	return p;
}

static const char *skip_token(const char *p, const char *end)
{
	while (p < end && tfw_is_tchar(*p))
		p++;
	return p;
}

static int machine(struct tfw_parser *parser, const char **pos, const char *end)
{
	const char *p = *pos;

	switch (parser->state) {
	RESUME(data_cr);
	RESUME(data_lf);
	RESUME(size_start);
	RESUME(size);
	RESUME(extension);
	RESUME(name_start);
	RESUME(name);
	RESUME(name_end);
	RESUME(value_start);
	RESUME(token);
	RESUME(quoted);
	RESUME(escaped);
	RESUME(lf);
	}

	/* The CRLF after the data of the chunk before. */
data_cr:
	if (DRY(data_cr))
		return TFW_PARSE_MORE;
	if (*p++ != '\r')
		return REFUSE("no CR LF after a chunk");
data_lf:
	if (DRY(data_lf))
		return TFW_PARSE_MORE;
	if (*p++ != '\n')
		return REFUSE("no CR LF after a chunk");

	/* 1*HEXDIG *extension CRLF */
size_start:
	if (DRY(size_start))
		return TFW_PARSE_MORE;
	if (hex_digit(*p) < 0)
		return REFUSE("chunk size is no number");
	parser->chunk_size = 0;
size:
	for (; p < end && hex_digit(*p) >= 0; p++) {
		if (parser->chunk_size > S64_MAX / 16)
			return REFUSE("chunk size overflows");
		parser->chunk_size = parser->chunk_size * 16 + hex_digit(*p);
	}
	if (DRY(size))
		return TFW_PARSE_MORE;
extension:
	p = skip_blanks(p, end);
	if (DRY(extension))
		return TFW_PARSE_MORE;
	if (unlikely(*p == ';')) {
		p++;
		goto name_start;
	}
	if (*p++ != '\r')
		return REFUSE("bad byte in a chunk's line");
lf:
	if (DRY(lf))
		return TFW_PARSE_MORE;
	if (*p++ != '\n')
		return REFUSE("bare CR");
	parser->state = AT_data_cr;
	*pos = p;
	return TFW_PARSE_DONE;

	/* BWS ";" BWS token [ BWS "=" BWS ( token / quoted-string ) ] */
name_start:
	p = skip_blanks(p, end);
	if (DRY(name_start))
		return TFW_PARSE_MORE;
	if (!tfw_is_tchar(*p))
		return REFUSE("chunk extension has no name");
name:
	p = skip_token(p, end);
	if (DRY(name))
		return TFW_PARSE_MORE;
name_end:
	p = skip_blanks(p, end);
	if (DRY(name_end))
		return TFW_PARSE_MORE;
	if (*p != '=')
		goto extension;
	p++;
value_start:
	p = skip_blanks(p, end);
	if (DRY(value_start))
		return TFW_PARSE_MORE;
	if (*p == '"')
		goto quoted_next;
	if (!tfw_is_tchar(*p))
		return REFUSE("chunk extension has no value");
token:
	p = skip_token(p, end);
	if (DRY(token))
		return TFW_PARSE_MORE;
	goto extension;

quoted_next:
	p++;
quoted:
	if (DRY(quoted))
		return TFW_PARSE_MORE;
	if (*p == '"') {
		p++;
		goto extension;
	}
	p += *p == '\\';
escaped:
	if (DRY(escaped))
		return TFW_PARSE_MORE;
	if (!is_text(*p))
		return REFUSE("bad byte in a chunk extension");
	goto quoted_next;
}

void tfw_parser_init_chunks(struct tfw_parser *parser)
{
	parser->state = AT_size_start;
	parser->taken = 0;
}

int tfw_parse_chunk(struct tfw_parser *parser, const char *data, u32 len,
		    u32 *used)
{
	const char *pos = data;
	int ret;

	len = min_t(u32, len, TFW_MAX_CHUNK_FRAMING - parser->taken);
	ret = machine(parser, &pos, data + len);
	*used = ret == TFW_PARSE_MORE ? len : pos - data;
	parser->taken += *used;

	if (ret == TFW_PARSE_DONE)
		parser->taken -= min_t(u64, parser->taken,
				       parser->chunk_size + TFW_CHUNK_REFILL);
	else if (ret == TFW_PARSE_MORE && parser->taken == TFW_MAX_CHUNK_FRAMING)
		return REFUSE("chunk extensions too long");
	return ret;
}
