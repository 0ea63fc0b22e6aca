// SPDX-License-Identifier: GPL-2.0
/*
 * A multipart body's names, file names and values. A file's contents are passed over,
 * but not once the body is malformed: then the origin may not take them for a file.
 */
#include "fw/proxy/waf/split.h"

#define LONGEST_LINE	SZ_8K

enum state {
	START,
	CONTENT,
	AFTER_BOUNDARY,
	AFTER_DASH,
	LINE_START,
	LINE,
	PARAMETERS,	/* of Content-Disposition, in s->rest */
	FINISHED,
};

/* s->expects: where the body stands. */
enum { PREAMBLE, PARTS, EPILOGUE };

/* s->part */
#define HAS_NAME	BIT(0)
#define HAS_FILE_NAME	BIT(1)
#define IS_FILE		BIT(2)
#define IS_PRINTABLE	BIT(3)

/* A step returns this to go on. */
#define NEXT		TFW_WAF_TIRED

/* A delimiter is LF, two dashes and the boundary. */
#define BEFORE_BOUNDARY	3

static enum tfw_waf_event offer(struct tfw_waf_splitter *s, struct tfw_str text,
				enum tfw_waf_place place, bool is_name)
{
	tfw_waf_narrow(s, text);
	s->item.raw.place = place;
	s->item.coding = TFW_WAF_VERBATIM;
	return tfw_waf_offer(s, is_name) ? TFW_WAF_ITEM : NEXT;
}

static struct tfw_str without_cr(struct tfw_str text)
{
	text.len -= text.len && text.data[text.len - 1] == '\r';
	return text;
}

/* Content may be empty, so that its delimiter starts with the LF before it. */
static enum tfw_waf_event open_content(struct tfw_waf_splitter *s)
{
	if (!(s->part & IS_FILE) || s->malformed)
		tfw_waf_open_token(s, s->p);
	s->matched = 1;
	s->state = CONTENT;
	return NEXT;
}

static enum tfw_waf_event close_content(struct tfw_waf_splitter *s, u32 extra)
{
	enum tfw_waf_event event;
	struct tfw_str text;

	if (!s->start)
		return NEXT;
	if (tfw_waf_close_token(s, s->p))
		return TFW_WAF_NO_MEMORY;
	text = tfw_waf_token(s);
	text.len -= min(text.len, extra);
	event = offer(s, without_cr(text), TFW_WAF_IN_FORM, false);
	if (s->part & IS_PRINTABLE)
		s->item.coding = TFW_WAF_PRINTABLE;
	return event;
}

/* Only a delimiter's first byte is an LF, so a failed match needs no second look. */
static enum tfw_waf_event read_content(struct tfw_waf_splitter *s)
{
	u32 len = BEFORE_BOUNDARY + s->boundary.len;

	while (s->p < s->end) {
		u8 c;

		if (!s->matched) {
			s->p = tfw_waf_sift(s->p, s->end, TFW_MARK('\n'), &s->marks);
			if (s->p == s->end)
				break;
		}
		c = *s->p++;
		if (c == '\n') {
			s->matched = 1;
		} else if (c != (s->matched < BEFORE_BOUNDARY ? '-' :
				 s->boundary.data[s->matched - BEFORE_BOUNDARY])) {
			s->matched = 0;
		} else if (++s->matched == len) {
			s->malformed |= s->expects == EPILOGUE;
			s->state = AFTER_BOUNDARY;
			return close_content(s, len);
		}
	}
	return NEXT;
}

static enum tfw_waf_event after_boundary(struct tfw_waf_splitter *s)
{
	u8 c = *s->p;

	s->part = 0;
	s->item.name = TFW_STR("");
	if (c == '-') {
		s->p++;
		if (s->state == AFTER_DASH) {
			s->expects = EPILOGUE;
			return open_content(s);
		}
		s->state = AFTER_DASH;
	} else if (s->state == AFTER_BOUNDARY && (c == '\r' || tfw_is_blank(c))) {
		s->p++;
	} else {
		s->malformed |= c != '\n' || s->state == AFTER_DASH;
		s->p += c == '\n';
		s->expects = PARTS;
		s->state = LINE_START;
	}
	return NEXT;
}

static bool is_field(struct tfw_str line, struct tfw_str name, struct tfw_str *value)
{
	if (!tfw_str_iprefix(line, name))
		return false;
	*value = tfw_trim(tfw_str_from(line, name.len));
	return true;
}

static bool is_unencoded(struct tfw_str coding)
{
	return tfw_str_ieq(coding, TFW_STR("binary")) || tfw_str_ieq(coding, TFW_STR("8bit")) ||
	       tfw_str_ieq(coding, TFW_STR("7bit"));
}

static bool looks_like_field(struct tfw_str line)
{
	u64 marks = 0;
	const u8 *p = (const u8 *)line.data, *end = p + line.len;

	p = tfw_waf_sift_bytes(p, end, ~TFW_MARK('-'), &marks);
	return line.len <= LONGEST_LINE && p < end && *p == ':';
}

static enum tfw_waf_event take_line(struct tfw_waf_splitter *s)
{
	struct tfw_str line, coding;

	if (tfw_waf_close_token(s, s->p))
		return TFW_WAF_NO_MEMORY;
	s->p += s->p < s->end;
	s->state = LINE_START;
	line = without_cr(tfw_waf_token(s));
	if (!line.len)
		return open_content(s);
	if (!looks_like_field(line)) {
		s->malformed = true;
		return offer(s, line, TFW_WAF_IN_FORM, false);
	}
	if (is_field(line, TFW_STR("content-disposition:"), &s->rest)) {
		s->state = PARAMETERS;
	} else if (is_field(line, TFW_STR("content-transfer-encoding:"), &coding)) {
		if (tfw_str_ieq(coding, TFW_STR("quoted-printable")))
			s->part |= IS_PRINTABLE;
		else if (!(s->part & IS_FILE))
			s->malformed |= !is_unencoded(coding);
	}
	return NEXT;
}

static void note_once(struct tfw_waf_splitter *s, u8 parameter)
{
	s->malformed |= s->part & parameter;
	s->part |= parameter;
}

static enum tfw_waf_event take_parameter(struct tfw_waf_splitter *s)
{
	struct tfw_str name, value;

	if (!tfw_waf_next_parameter(&s->rest, &name, &value)) {
		s->state = LINE_START;
		return NEXT;
	}
	/* Some parsers take single quotes, and so see other parameters than these. */
	s->malformed |= value.len && value.data[0] == '\'' && value.data[-1] != '"';
	if (tfw_str_ieq(name, TFW_STR("name"))) {
		note_once(s, HAS_NAME);
		if (tfw_waf_copy_name(s, value, TFW_WAF_VERBATIM))
			return TFW_WAF_NO_MEMORY;
		return offer(s, value, TFW_WAF_IN_FORM, true);
	}
	/* With no name, or only a "filename*", some origins see a plain value. */
	if (tfw_str_ieq(name, TFW_STR("filename")))
		note_once(s, HAS_FILE_NAME | (value.len ? IS_FILE : 0));
	return offer(s, value, TFW_WAF_IN_FILE, false);
}

/* There is input at hand. */
static enum tfw_waf_event step(struct tfw_waf_splitter *s)
{
	switch (s->state) {
	case START:
		s->part = 0;
		return open_content(s);
	case CONTENT:
		return read_content(s);
	case LINE_START:
		tfw_waf_open_token(s, s->p);
		s->state = LINE;
		fallthrough;
	case LINE:
		s->p = tfw_waf_sift(s->p, s->end, TFW_MARK('\n'), &s->marks);
		return s->p < s->end ? take_line(s) : NEXT;
	default:
		return after_boundary(s);
	}
}

static enum tfw_waf_event finish(struct tfw_waf_splitter *s)
{
	if (s->state == FINISHED || s->state == START)
		return TFW_WAF_DONE;
	s->malformed |= s->expects != EPILOGUE;
	if (s->state == LINE)
		return take_line(s);
	s->state = FINISHED;
	return close_content(s, 0);
}

enum tfw_waf_event tfw_waf_split_multipart(struct tfw_waf_splitter *s)
{
	enum tfw_waf_event event;

	do {
		if (s->state == PARAMETERS)
			event = take_parameter(s);
		else if (s->p < s->end)
			event = step(s);
		else
			event = s->last ? finish(s) : TFW_WAF_HUNGRY;
	} while (event == NEXT);
	return event;
}
