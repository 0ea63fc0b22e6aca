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
	TOKEN,		/* nothing, a number, a code, a URL or an address */
	WORD,		/* with a capital, as a heading has */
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
	{ PROTOCOL, "proxy-authorization proxy-authenticate permissions-policy last-modified" },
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
	tfw_alphabet_set_range(&in_line, TFW_HEADER_WIDE_LF, TFW_HEADER_WIDE_LF, false);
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

/* U+010A is a letter of Maltese, so it counts only after the twin of CR. */
static bool ends_wide_break(const char *data, const char *p)
{
	return (p - data >= 2 && !memcmp(p - 2, "\xe5\x98", 2)) ||
	       (p - data >= 3 && !memcmp(p - 3, "\xc4\x8d\xc4", 3));
}

static bool is_break(u8 c)
{
	return c == '\r' || c == '\n';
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

static enum shape shape_of_line(const char *line, const char *end)
{
	const u32 version = sizeof(" HTTP/1.1") - 1;
	u64 marks;

	/* With a method it is a request that someone quotes, and without one it ends ours. */
	if (end - line > version && starts(end - version, end, TFW_STR(" http/1.")))
		return marks_of_line(line, end - version) & TFW_MARK(' ') ? TEXT : TOKEN;
	marks = marks_of_line(line, end);
	if (marks & (TFW_MARK(' ') | TFW_MARK_CONTROL))
		return marks & TFW_MARK(':') || end[-1] == '.' || end[-1] == '?' ||
		       starts(line, end, TFW_STR("http/")) ? TEXT : PHRASE;
	if (marks & (TFW_MARK('/') | TFW_MARK('@') | TFW_MARK('=')) || tfw_is_digit(*line) ||
	    (u8)(*line - 'a') < 26)
		return TOKEN;
	return WORD;
}

/* The shape of a value whose first line ends at @end. */
static noinline enum shape first_shape(const struct tfw_waf_value *value, const char *end)
{
	struct tfw_str line = tfw_trim(tfw_str(value->data, end - (const char *)value->data));
	const u64 endings = TFW_MARK(',') | TFW_MARK(':') | TFW_MARK('!') | TFW_MARK('-') |
			    TFW_MARK('{') | TFW_MARK(';') | TFW_MARK('\\');

	if (value->is_name || value->place == TFW_WAF_IN_PATH ||
	    value->place == TFW_WAF_IN_COOKIE || value->place == TFW_WAF_IN_FIELD ||
	    value->place == TFW_WAF_IN_FILE)
		return SINGLE;
	if (!line.len)
		return TOKEN;
	if (tfw_waf_marks[(u8)line.data[line.len - 1]] & endings ||
	    (line.data[0] == '<' && line.data[line.len - 1] == '>'))
		return TEXT;
	return shape_of_line(line.data, line.data + line.len);
}

static enum field field_of(const char *name, const char *end)
{
	enum field field = tfw_lexicon_find(&lexicon, name, end - name);

	if (!field && (starts(name, end, TFW_STR("x-")) ||
		       starts(name, end, TFW_STR("access-control-"))))
		return PROTOCOL;
	return field;
}

/* A field of no known name must be spelled as a program would, and not as "Phone: 5". */
static bool is_made_up(const struct tfw_waf_value *value, const char *name, const char *colon)
{
	const char *data = value->data, *end = data + value->len;

	if (name - data < 2 || name[-2] != '\r' || tfw_is_digit(*name) || end - colon < 2 ||
	    colon[1] == '/' || colon[1] == '\\')
		return false;
	return name - data == 2 || marks_of_line(name, colon) & TFW_MARK('-') ||
	       (colon[1] > ' ' && !(value->marks & (TFW_MARK('@') | TFW_MARK(' '))));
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
		return shape == TOKEN && is_made_up(value, name, colon);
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
		return starts(line, end, TFW_STR("http/1.")) ||
		       starts(line, end, TFW_STR("http/2 "));
	if (starts(line, end, TFW_STR("rcpt to:")) || starts(line, end, TFW_STR("mail from:")))
		return true;
	for (p++; p < end && (u8)*p > ' '; p++)
		;
	return starts(p, end, TFW_STR(" http/1."));
}

/* What follows a blank line counts if it is markup, a field, or a message of its own. */
static noinline bool is_body(const struct tfw_waf_value *value, enum shape shape,
			     const char *line, const char *end)
{
	bool has_cr = *line == '\r';
	const char *p;

	while (line < end && (u8)*line <= ' ')
		line++;
	if (line == end)
		return false;
	if (shape == SINGLE)
		return true;
	if (*line == '<')
		return (shape == TOKEN || (shape == WORD && has_cr)) &&
		       !starts(line, end, TFW_STR("<3"));
	p = tfw_skip(&in_name, line, end);
	if (p == line || p == end)
		return false;
	if (*p == ':')
		return shape <= WORD && is_field(value, PHRASE, line, p);
	return shape <= PHRASE && (*p == ' ' || *p == '/') && is_start_line(line, p, end);
}

/*
 * In text only a blank line and the fields that nobody types are left to look for. Returns
 * the break before one, or @stop.
 */
static noinline const char *skip_text(const char *p, const char *stop, const char *end)
{
	const char *last = end - min_t(size_t, end - p, sizeof("bcc:") - 1);

	if (last > stop)
		last = stop;
	for (; p < last; p++) {
		u32 word;

		if (likely(in_line.has[(u8)*p]))
			continue;
		if ((u8)*p == TFW_HEADER_WIDE_LF) {
			if ((u8)p[-1] == 0x98 || (u8)p[-1] == 0xc4)
				return p;
			continue;
		}
		word = get_unaligned_le32(p + 1) | 0x20202020;
		if ((word == get_unaligned_le32("set-") &&
		     starts(p + 5, end, TFW_STR("cookie"))) ||
		    word == get_unaligned_le32("bcc:") ||
		    ((u8)p[1] <= '\r' && (p[1] == '\r' || p[1] == *p)))
			return p;
	}
	return stop;
}

static noinline bool is_injected(struct tfw_waf_header *header, const struct tfw_waf_value *value,
			const char *line, const char *end)
{
	const char *name = header->shape <= TOKEN ? skip_blanks(line, end) : line;
	const char *p = tfw_skip(&in_name, name, end), *colon = skip_blanks(p, end);

	/* A crowd of short fields is padding, unless it is a list under a heading. */
	if (++header->nr_looks > 8 + (line - (const char *)value->data) / 32) {
		if (header->shape <= TOKEN || starts(name, end, TFW_STR("bcc:")) ||
		    starts(name, end, TFW_STR("set-cookie")))
			return true;
		header->shape = TEXT;
	}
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
	for (; p < stop; p = line) {
		p = header->shape == TEXT ? skip_text(p, stop, end) : tfw_skip(&in_line, p, stop);
		if (p == stop)
			break;
		line = p + 1;
		if (*p == '\r' && line < end && *line == '\n')
			line++;
		if ((u8)*p == TFW_HEADER_WIDE_LF) {
			if (!ends_wide_break(data, p))
				continue;
			header->shape = SINGLE;
		}
		if (line == end)
			continue;
		if (!header->shape)
			header->shape = first_shape(value, p);
		if (is_break(*line)) {
			header->in_body = true;
			return is_body(value, header->shape, line, end) ? p - data : TFW_WAF_CLEAN;
		}
		if (is_injected(header, value, line, end))
			return p - data;
	}
	header->at = p - data;
	return TFW_WAF_CLEAN;
}
