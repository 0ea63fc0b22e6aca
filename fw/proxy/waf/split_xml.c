// SPDX-License-Identifier: GPL-2.0
/*
 * XML's texts, and all quoted strings in its tags and declarations. A text runs on through
 * comments and CDATA sections, which its decoder takes out. Names lose their prefix.
 */
#include "fw/proxy/waf/split.h"

enum state {
	START,
	TEXT,
	ANGLE,		/* after "<" */
	BANG,		/* after "<!" */
	SECTION,	/* until s->expects, as often as s->part says, and a '>' */
	TAG_NAME,
	TAG,
	ATTRIBUTE,
	QUOTED,		/* by s->expects */
};

/* What s->part holds within a tag. */
enum tag { OPENING, EMPTY, CLOSING, DECLARATION };

/* A step returns this to go on. */
#define NEXT	TFW_WAF_TIRED

static bool is_space(u8 c)
{
	return c == ' ' || c == '\n' || c == '\t' || c == '\r';
}

static bool is_in_name(u8 c)
{
	return c > 0x7f || !(tfw_waf_marks[c] & ~(TFW_MARK('-') | TFW_MARK('.') | TFW_MARK(':')));
}

static enum tfw_waf_event enter(struct tfw_waf_splitter *s, enum state state)
{
	s->state = state;
	return NEXT;
}

static enum tfw_waf_event enter_token(struct tfw_waf_splitter *s, enum state state)
{
	tfw_waf_open_token(s, s->p);
	return enter(s, state);
}

/* A text loses its indentation, and the @extra bytes that have shown its end. */
static enum tfw_waf_event end_text(struct tfw_waf_splitter *s, u32 extra)
{
	struct tfw_str text;

	if (tfw_waf_close_token(s, s->p))
		return TFW_WAF_NO_MEMORY;
	text = tfw_waf_token(s);
	for (text.len -= extra; text.len && is_space(text.data[text.len - 1]);)
		text.len--;
	while (text.len && is_space(text.data[0]))
		text = tfw_str_from(text, 1);
	tfw_waf_narrow(s, text);
	s->item.name = s->element;
	return text.len && tfw_waf_offer(s, false) ? TFW_WAF_ITEM : NEXT;
}

static enum tfw_waf_event open_section(struct tfw_waf_splitter *s, u8 closing, u8 times)
{
	s->expects = closing;
	s->part = times;
	s->matched = 0;
	s->p++;
	return enter(s, SECTION);
}

static enum tfw_waf_event open_tag(struct tfw_waf_splitter *s, enum tag tag)
{
	enum tfw_waf_event event = end_text(s, tag == DECLARATION ? 2 : 1);

	s->part = tag;
	s->p += tag == CLOSING;
	enter_token(s, TAG_NAME);
	return event;
}

static enum tfw_waf_event read_section(struct tfw_waf_splitter *s)
{
	while (s->p < s->end) {
		u8 c = *s->p++;

		if (c == '>' && s->matched >= s->part)
			return enter(s, TEXT);
		s->matched = c == s->expects ? s->matched + 1 : 0;
	}
	return NEXT;
}

static enum tfw_waf_event read_name(struct tfw_waf_splitter *s)
{
	struct tfw_str *name = &s->item.name;
	u32 prefix;

	while (s->p < s->end && is_in_name(*s->p))
		s->p++;
	if (s->p == s->end)
		return NEXT;
	if (tfw_waf_close_token(s, s->p) || tfw_waf_name_by_token(s))
		return TFW_WAF_NO_MEMORY;
	for (prefix = name->len; prefix && name->data[prefix - 1] != ':';)
		prefix--;
	*name = tfw_str_from(*name, prefix);
	s->malformed |= !name->len;
	if (s->state == TAG_NAME && s->part == OPENING) {
		tfw_waf_descend(s, s->element);
		s->element = *name;
	}
	return enter(s, TAG);
}

static enum tfw_waf_event read_tag(struct tfw_waf_splitter *s)
{
	u8 c = *s->p;

	if (is_in_name(c))
		return enter_token(s, ATTRIBUTE);
	s->p++;
	if (c == '"' || c == '\'') {
		s->expects = c;
		return enter_token(s, QUOTED);
	}
	if (c == '>' || (c == '[' && s->part == DECLARATION)) {
		if (s->part == EMPTY || s->part == CLOSING)
			s->element = tfw_waf_ascend(s);
		return enter_token(s, TEXT);
	}
	if (c == '/' && s->part == OPENING)
		s->part = EMPTY;
	else if (c != '=' && !is_space(c) && s->part != DECLARATION)
		s->malformed = true;
	return NEXT;
}

static enum tfw_waf_event end_quoted(struct tfw_waf_splitter *s)
{
	s->state = TAG;
	if (tfw_waf_close_token(s, s->p))
		return TFW_WAF_NO_MEMORY;
	s->p += s->p < s->end;
	return tfw_waf_offer(s, false) ? TFW_WAF_ITEM : NEXT;
}

/* There is input at hand. */
static enum tfw_waf_event step(struct tfw_waf_splitter *s)
{
	switch (s->state) {
	case START:
		s->element = TFW_STR("");
		return enter_token(s, TEXT);
	case TEXT:
		s->p = tfw_waf_sift(s->p, s->end, TFW_MARK('<'), &s->marks);
		if (s->p == s->end)
			return NEXT;
		s->p++;
		return enter(s, ANGLE);
	case ANGLE:
		if (*s->p == '?')
			return open_section(s, '?', 1);
		if (*s->p != '!')
			return open_tag(s, *s->p == '/' ? CLOSING : OPENING);
		s->p++;
		return enter(s, BANG);
	case BANG:
		if (*s->p == '-' || *s->p == '[')
			return open_section(s, *s->p == '-' ? '-' : ']', 2);
		return open_tag(s, DECLARATION);
	case SECTION:
		return read_section(s);
	case TAG:
		return read_tag(s);
	case QUOTED:
		s->p = tfw_waf_sift(s->p, s->end, tfw_waf_marks[s->expects], &s->marks);
		return s->p < s->end ? end_quoted(s) : NEXT;
	default:
		return read_name(s);
	}
}

static enum tfw_waf_event finish(struct tfw_waf_splitter *s)
{
	s->malformed |= s->state > TEXT || s->depth;
	if (!s->start)
		return TFW_WAF_DONE;
	return s->state == QUOTED ? end_quoted(s) : end_text(s, 0);
}

enum tfw_waf_event tfw_waf_split_xml(struct tfw_waf_splitter *s)
{
	enum tfw_waf_event event;

	do {
		if (s->p < s->end)
			event = step(s);
		else
			event = s->last ? finish(s) : TFW_WAF_HUNGRY;
	} while (event == NEXT);
	return event;
}
