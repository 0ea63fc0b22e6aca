// SPDX-License-Identifier: GPL-2.0
#include "fw/proxy/config/reader.h"

/* Longer ones first. */
static const struct {
	const char *text;
	enum tfw_cfg_token_kind kind;
} operators[] = {
	{ "==", TFW_CFG_EQUAL },
	{ "!=", TFW_CFG_NOT_EQUAL },
	{ "->", TFW_CFG_ARROW },
	{ "=", TFW_CFG_ASSIGN },
	{ "~", TFW_CFG_TILDE },
	{ "{", TFW_CFG_OPEN },
	{ "}", TFW_CFG_CLOSE },
	{ ";", TFW_CFG_SEMICOLON },
};

#define BYTE_ORDER_MARK		"\xef\xbb\xbf"
#define TYPOGRAPHIC_QUOTE	"a typographic quote: use a plain \""
#define NO_BREAK_SPACE		"a no-break space: use a plain space"

/* What comes with text that is pasted from a web page or a word processor. */
static const struct {
	const char *bytes, *what;
} lookalikes[] = {
	{ "\xc2\xa0", NO_BREAK_SPACE },
	{ "\xe2\x80\x87", NO_BREAK_SPACE },
	{ "\xe2\x80\xaf", NO_BREAK_SPACE },
	{ "\xc2\xab", TYPOGRAPHIC_QUOTE },
	{ "\xc2\xbb", TYPOGRAPHIC_QUOTE },
	{ "\xe2\x80\x98", TYPOGRAPHIC_QUOTE },
	{ "\xe2\x80\x99", TYPOGRAPHIC_QUOTE },
	{ "\xe2\x80\x9c", TYPOGRAPHIC_QUOTE },
	{ "\xe2\x80\x9d", TYPOGRAPHIC_QUOTE },
	{ "\xe2\x80\x9e", TYPOGRAPHIC_QUOTE },
	{ "\xe2\x80\x8b", "a zero-width space: delete it" },
	{ "\xe3\x80\x80", "an ideographic space: use a plain space" },
	{ BYTE_ORDER_MARK, "a byte-order mark inside the file: delete it" },
};

static bool is_space(char c)
{
	return c == ' ' || (c >= '\t' && c <= '\r');
}

static bool at(const struct tfw_cfg_source *s, const char *text)
{
	const char *p = s->pos;

	while (*text && p < s->end && *p == *text) {
		p++;
		text++;
	}
	return !*text;
}

static void step(struct tfw_cfg_source *s, u32 n)
{
	while (n--) {
		u8 c = *s->pos++;

		if (c == '\n') {
			s->place.line++;
			s->place.column = 1;
		} else if ((c & 0xc0) != 0x80) {
			s->place.column++;
		}
		if (!((s->pos - s->data) % SZ_4K))
			cond_resched();
	}
}

/* With no mark, UTF-16 shows in the zero halves of its ASCII characters. */
static bool is_utf16(const struct tfw_cfg_source *s)
{
	const char *p = s->pos;

	if (at(s, "\xff\xfe") || at(s, "\xfe\xff"))
		return true;
	return s->end - p >= 4 && !p[0] == !p[2] && !p[1] == !p[3] &&
	       !p[0] != !p[1];
}

int tfw_cfg_lexer_start(struct tfw_cfg_reader *r, u32 size)
{
	struct tfw_cfg_source *s = r->source;
	const char *nul;
	u32 i, len = 0;

	s->pos = s->data;
	s->end = s->data + size;
	if (is_utf16(s))
		return tfw_cfg_fail(r, &s->place,
				    "the file is in UTF-16: save it as UTF-8");

	for (i = at(s, BYTE_ORDER_MARK) ? 3 : 0; i < size; i++) {
		if (s->data[i] != '\r')
			s->data[len++] = s->data[i];
		else if (i + 1 == size || s->data[i + 1] != '\n')
			s->data[len++] = '\n';
		if (!(i % SZ_4K))
			cond_resched();
	}
	s->end = s->data + len;

	nul = memchr(s->data, '\0', len);
	if (!nul)
		return 0;
	step(s, nul - s->data);
	return tfw_cfg_fail(r, &s->place, "a NUL byte: is this a text file?");
}

static void skip_blanks(struct tfw_cfg_source *s)
{
	bool comment = false;

	for (; s->pos < s->end; step(s, 1)) {
		if (*s->pos == '#' || *s->pos == '\n')
			comment = *s->pos == '#';
		else if (!comment && !is_space(*s->pos))
			break;
	}
}

static int check_character(struct tfw_cfg_reader *r)
{
	const struct tfw_cfg_source *s = r->source;
	u8 c = *s->pos;
	u32 i;

	if ((c < ' ' && !is_space(c)) || c == 0x7f)
		return tfw_cfg_fail(r, &s->place, "a control character, \\x%02x",
				    c);
	for (i = 0; c >= 0x80 && i < ARRAY_SIZE(lookalikes); i++)
		if (at(s, lookalikes[i].bytes))
			return tfw_cfg_fail(r, &s->place, "%s",
					    lookalikes[i].what);
	return 0;
}

static int unescape(struct tfw_cfg_reader *r, struct tfw_cfg_token *token)
{
	struct tfw_str raw = token->raw;
	u32 i, len = 0;
	char *text;

	token->text = raw;
	if (!memchr(raw.data, '\\', raw.len))
		return 0;
	text = tfw_region_zalloc(&r->scratch, raw.len);
	if (!text)
		return -ENOMEM;
	for (i = 0; i < raw.len; i++) {
		if (raw.data[i] == '\\')
			i++;
		text[len++] = raw.data[i];
	}
	token->text = tfw_str(text, len);
	return 0;
}

static int lex_quoted(struct tfw_cfg_reader *r, struct tfw_cfg_token *token)
{
	struct tfw_cfg_source *s = r->source;

	step(s, 1);
	token->quoted = true;
	token->raw.data = s->pos;
	while (s->pos < s->end && *s->pos != '"')
		step(s, *s->pos == '\\' && s->pos + 1 < s->end ? 2 : 1);
	if (s->pos == s->end)
		return tfw_cfg_fail(r, &token->place,
				    "this quote is never closed");
	token->raw.len = s->pos - token->raw.data;
	step(s, 1);
	return unescape(r, token);
}

static bool ends_bare(const struct tfw_cfg_source *s)
{
	return s->pos == s->end || is_space(*s->pos) ||
	       strchr("\"#{};=", *s->pos) || at(s, "->") || at(s, "!=");
}

static int lex_bare(struct tfw_cfg_reader *r, struct tfw_cfg_token *token)
{
	struct tfw_cfg_source *s = r->source;

	while (!ends_bare(s)) {
		int err = check_character(r);

		if (err)
			return err;
		if (*s->pos == '\\' && s->pos + 1 == s->end)
			return tfw_cfg_fail(r, &s->place,
					    "the file ends in a backslash");
		step(s, *s->pos == '\\' ? 2 : 1);
	}
	token->raw.len = s->pos - token->raw.data;
	return unescape(r, token);
}

/* The path is the rest of the line, so it may have spaces in it. */
static int lex_include(struct tfw_cfg_reader *r, struct tfw_cfg_token *token)
{
	struct tfw_cfg_source *s = r->source;
	const char *first, *last;

	if (!token->starts_line)
		return tfw_cfg_fail(r, &token->place,
				    "!include must be on a line of its own");
	while (at(s, " ") || at(s, "\t"))
		step(s, 1);
	first = s->pos;
	last = first;
	while (s->pos < s->end && *s->pos != '\n' && *s->pos != '#') {
		int err = check_character(r);

		if (err)
			return err;
		if (*s->pos == ';' || *s->pos == '"')
			return tfw_cfg_fail(r, &s->place, "!include takes no %s",
					    *s->pos == ';' ? "';'" : "quotes");
		if (!is_space(*s->pos))
			last = s->pos + 1;
		step(s, 1);
	}
	if (first == last)
		return tfw_cfg_fail(r, &token->place, "!include needs a path");
	token->kind = TFW_CFG_INCLUDE;
	token->raw = tfw_str(first, last - first);
	token->text = token->raw;
	return 0;
}

static int lex(struct tfw_cfg_reader *r, struct tfw_cfg_token *token)
{
	struct tfw_cfg_source *s = r->source;
	int err;
	u32 i;

	if (s->pos == s->end)
		return 0;
	for (i = 0; i < ARRAY_SIZE(operators); i++) {
		if (!at(s, operators[i].text))
			continue;
		token->kind = operators[i].kind;
		token->raw = tfw_text(operators[i].text);
		token->text = token->raw;
		step(s, token->raw.len);
		return 0;
	}
	token->kind = TFW_CFG_STRING;
	if (*s->pos == '"')
		return lex_quoted(r, token);
	err = lex_bare(r, token);
	if (!err && tfw_str_eq(token->raw, TFW_STR("!include")))
		return lex_include(r, token);
	return err;
}

int tfw_cfg_advance(struct tfw_cfg_reader *r)
{
	struct tfw_cfg_source *s = r->source;
	u32 line = s->pos == s->data ? 0 : s->place.line;
	int err;

	skip_blanks(s);
	r->previous = r->token;
	r->token = (struct tfw_cfg_token){
		.kind = TFW_CFG_END,
		.starts_line = s->place.line > line,
		.text.data = s->pos,
		.raw.data = s->pos,
		.place = s->place,
	};
	err = lex(r, &r->token);
	r->token.end = s->place;
	return err;
}
