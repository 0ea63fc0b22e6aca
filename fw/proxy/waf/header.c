// SPDX-License-Identifier: GPL-2.0
/*
 * People type lines that look like fields. So the more a value looks like text that was
 * meant to have lines, the less mistakable a field must be.
 */
#include "fw/proxy/waf/header.h"

#include "fw/proxy/waf/lexicon.h"

/* What the value has looked like so far, in the order of growing patience. */
enum shape {
	SINGLE = 1,	/* its place has no use for a second line */
	TOKEN,		/* nothing, a number, a URL or an address */
	WORD,
	PHRASE,		/* a name or a subject */
	TEXT,
};

enum field {
	UNKNOWN, COOKIE, BLIND_COPY, COPY, ADDRESS, LOCATION, REFRESH, PROTOCOL, COMMON, ORDINARY
};

static const struct tfw_words names[] = {
	{ COOKIE, "set-cookie set-cookie2" },
	{ BLIND_COPY, "bcc resent-bcc" },
	{ COPY, "cc resent-to resent-cc" },
	{ ADDRESS, "to from sender reply-to return-path errors-to" },
	{ LOCATION, "location uri" },
	{ REFRESH, "refresh" },
	{ PROTOCOL, "content-type content-length content-disposition content-encoding" },
	{ PROTOCOL, "content-location content-language content-transfer-encoding mime-version" },
	{ PROTOCOL, "content-security-policy transfer-encoding cache-control www-authenticate" },
	{ PROTOCOL, "strict-transport-security clear-site-data referrer-policy alt-svc" },
	{ PROTOCOL, "proxy-authorization proxy-authenticate permissions-policy" },
	{ COMMON, "subject host cookie authorization connection link expires pragma etag vary" },
	{ COMMON, "server status referer origin upgrade forwarded accept" },
	{ ORDINARY, "e-mail x-ray x-rays x-axis x-men x-files x-mas" },
	{}
};

static const struct {
	u8 up_to;	/* the most patient shape in which it is refused */
	u64 needs;	/* marks, of which its value has one */
} fields[] = {
	[UNKNOWN]	= { SINGLE },
	[COOKIE]	= { TEXT, TFW_MARK('=') },
	[BLIND_COPY]	= { TEXT, TFW_MARK('@') },
	[COPY]		= { PHRASE, TFW_MARK('@') },
	[ADDRESS]	= { WORD, TFW_MARK('@') },
	[LOCATION]	= { WORD, TFW_MARK('/') | TFW_MARK(':') | TFW_MARK('.') },
	[REFRESH]	= { PHRASE, TFW_MARK('=') | TFW_MARK(';') },
	[PROTOCOL]	= { PHRASE },
	[COMMON]	= { TOKEN },
	[ORDINARY]	= { SINGLE },
};

static struct tfw_lexicon lexicon __read_mostly;
static struct tfw_alphabet in_line __read_mostly, in_name __read_mostly;

void tfw_waf_header_init(void)
{
	tfw_lexicon_build(&lexicon, names);
	tfw_alphabet_init(&in_line);
	tfw_alphabet_set_range(&in_line, 0, U8_MAX, true);
	tfw_alphabet_set(&in_line, "\r\n", false);
	tfw_alphabet_set_range(&in_line, TFW_HEADER_WIDE_LEAD, TFW_HEADER_WIDE_LEAD, false);
	tfw_alphabet_init(&in_name);
	tfw_alphabet_set_range(&in_name, 'a', 'z', true);
	tfw_alphabet_set_range(&in_name, 'A', 'Z', true);
	tfw_alphabet_set_range(&in_name, '0', '9', true);
	tfw_alphabet_set(&in_name, "-_", true);
}

static __always_inline bool starts(const char *p, const char *end, struct tfw_str lower)
{
	return tfw_str_iprefix(tfw_str(p, end - p), lower);
}

static __always_inline bool is_wide_break(const char *p, const char *end)
{
	return end - p >= 3 && (u8)p[0] == TFW_HEADER_WIDE_LEAD && (u8)p[1] == 0x98 &&
	       ((u8)p[2] == 0x8a || (u8)p[2] == 0x8d);
}

/* Past the line break at @p, or @p if there is none. */
static __always_inline const char *skip_break(const char *p, const char *end)
{
	if (*p == '\n')
		return p + 1;
	if (*p == '\r')
		return p + 1 + (p + 1 < end && p[1] == '\n');
	if (!is_wide_break(p, end))
		return p;
	return p + (is_wide_break(p + 3, end) && p[5] != p[2] ? 6 : 3);
}

static const char *skip_blanks(const char *p, const char *end)
{
	while (p < end && tfw_is_blank(*p))
		p++;
	return p;
}

static u64 marks_of_line(const char *p, const char *end)
{
	u64 marks = 0;

	for (; p < end && in_line.has[(u8)*p]; p++)
		marks |= tfw_waf_marks[(u8)*p];
	return marks;
}

/* The shape of a value whose first line ends at @end. */
static enum shape first_shape(const struct tfw_waf_value *value, const char *end)
{
	struct tfw_str line = tfw_trim(tfw_str(value->data, end - (const char *)value->data));
	const u64 endings = TFW_MARK(',') | TFW_MARK(':') | TFW_MARK('!') | TFW_MARK('-') |
			    TFW_MARK('{') | TFW_MARK(';') | TFW_MARK('\\');
	u64 marks, last;

	if (value->is_name || value->place == TFW_WAF_IN_PATH ||
	    value->place == TFW_WAF_IN_COOKIE || value->place == TFW_WAF_IN_FIELD ||
	    value->place == TFW_WAF_IN_FILE)
		return SINGLE;
	if (!line.len)
		return TOKEN;
	marks = marks_of_line(line.data, line.data + line.len);
	last = tfw_waf_marks[(u8)line.data[line.len - 1]];
	if (last & endings)
		return TEXT;
	if (marks & TFW_MARK(' '))
		return marks & TFW_MARK(':') || last & (TFW_MARK('.') | TFW_MARK('?')) ? TEXT : PHRASE;
	if (marks & (TFW_MARK('/') | TFW_MARK('@') | TFW_MARK('=')) || tfw_is_digit(line.data[0]))
		return TOKEN;
	return WORD;
}

static enum field field_of(const char *name, const char *end)
{
	enum field field = tfw_lexicon_find(&lexicon, name, end - name);

	if (!field && (starts(name, end, TFW_STR("x-")) ||
		       starts(name, end, TFW_STR("access-control-"))))
		return PROTOCOL;
	return field;
}

/* Whether the line at @name, whose name ends at @colon, is too much for @shape. */
static noinline bool is_field(const struct tfw_waf_value *value, enum shape shape,
			      const char *name, const char *colon)
{
	const char *end = (const char *)value->data + value->len;
	bool in_query = value->place == TFW_WAF_IN_QUERY;
	enum field field;
	u64 marks;

	if (shape == SINGLE)
		return true;
	field = field_of(name, colon);
	if (field == UNKNOWN)
		return shape <= WORD && name[-1] == '\n' && name - 1 != (const char *)value->data &&
		       name[-2] == '\r' && !starts(colon, end, TFW_STR("://")) &&
		       colon + 1 < end && !tfw_is_digit(*name) &&
		       (name - 2 == (const char *)value->data ||
			(in_query && marks_of_line(name, colon) & TFW_MARK('-')));
	if (shape > fields[field].up_to + (in_query && field == LOCATION))
		return false;
	if (!fields[field].needs || (field == COOKIE && shape <= WORD))
		return true;
	marks = marks_of_line(skip_blanks(colon + 1, end), end);
	return marks & fields[field].needs && (field != LOCATION || !(marks & TFW_MARK(' ')));
}

/* A status line, a request line or a command of SMTP, whose first word ends at @p. */
static noinline bool is_start_line(const char *line, const char *p, const char *end)
{
	if (*p == '/')
		return starts(line, end, TFW_STR("http/1.")) || starts(line, end, TFW_STR("http/2 "));
	if (starts(line, end, TFW_STR("rcpt to:")) || starts(line, end, TFW_STR("mail from:")))
		return true;
	for (p++; p < end && (u8)*p > ' '; p++)
		;
	return starts(p, end, TFW_STR(" http/1."));
}

/* What follows a blank line is a body if it is markup, or a message of its own. */
static bool is_body(enum shape shape, const char *line, const char *end)
{
	const char *p;

	while (line < end && (u8)*line <= ' ')
		line++;
	if (line == end)
		return false;
	if (shape == SINGLE)
		return true;
	if (*line == '<')
		return shape <= WORD;
	p = tfw_skip(&in_name, line, end);
	return shape <= PHRASE && p < end && (*p == ' ' || *p == '/') && is_start_line(line, p, end);
}

/* In text only the fields that nobody types are left to look for. */
static __always_inline bool may_matter_in_text(const char *line, const char *end)
{
	return end - line > 4 && (starts(line, end, TFW_STR("set-")) ||
				  starts(line, end, TFW_STR("bcc:")));
}

static bool is_injected(struct tfw_waf_header *header, const struct tfw_waf_value *value,
			const char *line, const char *end)
{
	const char *name = header->shape <= TOKEN ? skip_blanks(line, end) : line;
	const char *p = tfw_skip(&in_name, name, end), *colon = skip_blanks(p, end);

	if (p != name && colon < end) {
		if (*colon == ':')
			return is_field(value, header->shape, name, p);
		if (header->shape <= PHRASE && (*p == ' ' || *p == '/') &&
		    is_start_line(name, p, end))
			return true;
	}
	/* A lone dot ends a mail, and commands follow. */
	if (header->shape != SINGLE && *line != '.')
		header->shape = TEXT;
	return false;
}

int tfw_waf_scan_header(struct tfw_waf_header *header, const struct tfw_waf_value *value,
			u32 until)
{
	const char *data = value->data, *end = data + value->len, *stop = data + until;
	const char *p = data + header->at, *line;

	if (header->in_body)
		return TFW_WAF_CLEAN;
	for (; p < stop && (p = tfw_skip(&in_line, p, stop)) < stop; p = line) {
		line = skip_break(p, end);
		if (line == p) {
			line++;
			continue;
		}
		if (line == end)
			break;
		if (!header->shape)
			header->shape = first_shape(value, p);
		if (skip_break(line, end) != line) {
			header->in_body = true;
			return is_body(header->shape, line, end) ? p - data : TFW_WAF_CLEAN;
		}
		if (header->shape == TEXT && !may_matter_in_text(line, end))
			continue;
		if (is_injected(header, value, line, end))
			return p - data;
	}
	header->at = p - data;
	return TFW_WAF_CLEAN;
}
