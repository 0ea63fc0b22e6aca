// SPDX-License-Identifier: GPL-2.0
#include "fw/proxy/waf/decode.h"
#include "fw/proxy/waf/lexicon.h"

#define LAST_CODE_POINT		0x10ffff
#define LONGEST_ENTITY		7

enum section { TEXT, CDATA, COMMENT, INSTRUCTION };

static const struct {
	struct tfw_str opening, closing;
} sections[] = {
	[CDATA] = { TFW_STR_INIT("<![CDATA["), TFW_STR_INIT("]]>") },
	[COMMENT] = { TFW_STR_INIT("<!--"), TFW_STR_INIT("-->") },
	[INSTRUCTION] = { TFW_STR_INIT("<?"), TFW_STR_INIT("?>") },
};

/* HTML's names for ASCII. */
static const struct tfw_words entity_names[] = {
	{ '\t', "tab" }, { '\n', "newline" }, { ' ', "nbsp" }, { '!', "excl" },
	{ '"', "quot" }, { '#', "num" }, { '$', "dollar" }, { '%', "percnt" },
	{ '&', "amp" }, { '\'', "apos" }, { '(', "lpar" }, { ')', "rpar" },
	{ '*', "ast midast" }, { '+', "plus" }, { ',', "comma" }, { '.', "period" },
	{ '/', "sol" }, { ':', "colon" }, { ';', "semi" }, { '<', "lt" },
	{ '=', "equals" }, { '>', "gt" }, { '?', "quest" }, { '@', "commat" },
	{ '[', "lsqb lbrack" }, { '\\', "bsol" }, { ']', "rsqb rbrack" }, { '^', "hat" },
	{ '_', "lowbar" }, { '`', "grave" }, { '{', "lcub lbrace" }, { '|', "vert verbar" },
	{ '}', "rcub rbrace" }, {}
};

static struct tfw_lexicon entities;

void tfw_waf_decode_init(void)
{
	tfw_lexicon_build(&entities, entity_names);
}

/* Each reader below is given the first byte of what may be an escape. */
struct escape {
	u32 len;		/* 0 if it is none */
	int code;
	bool is_byte;		/* and not a code point */
};

#define NONE			((struct escape){})
#define NOTHING			(-1)

static __always_inline struct escape byte(u32 len, int code)
{
	return code < 0 ? NONE : (struct escape){ len, code, true };
}

static __always_inline struct escape point(u32 len, int code)
{
	return code < 0 ? NONE : (struct escape){ len, code };
}

static __always_inline struct escape gap(u32 len)
{
	return (struct escape){ len, NOTHING };
}

static __always_inline int hex_digit(u8 c)
{
	if (tfw_is_digit(c))
		return c - '0';
	return (u8)((c | 0x20) - 'a') < 6 ? (c | 0x20) - 'a' + 10 : -1;
}

/* Exactly @digits of them, or a negative number. */
static __always_inline int hex(const u8 *p, const u8 *end, int digits)
{
	int n = 0, digit;

	if (end - p < digits)
		return -1;
	while (digits--) {
		digit = hex_digit(*p++);
		if (digit < 0)
			return -1;
		n = n << 4 | digit;
	}
	return n;
}

static __always_inline bool starts(const u8 *p, const u8 *end, struct tfw_str text)
{
	return end - p >= text.len && p[1] == text.data[1] && !memcmp(p, text.data, text.len);
}

static struct escape read_utf16(const u8 *p, const u8 *end)
{
	int high = hex(p + 2, end, 4), low;

	if (high >> 10 != 0xd800 >> 10 || !starts(p + 6, end, TFW_STR("\\u")))
		return point(6, high);
	low = hex(p + 8, end, 4);
	if (low >> 10 != 0xdc00 >> 10)
		return point(6, high);
	return point(12, 0x10000 + ((high & 0x3ff) << 10 | (low & 0x3ff)));
}

static __always_inline struct escape read_json(const u8 *p, const u8 *end)
{
	if (end - p < 2)
		return NONE;
	switch (p[1]) {
	case 'u':
		return read_utf16(p, end);
	case 'b':
		return byte(2, '\b');
	case 'f':
		return byte(2, '\f');
	case 'n':
		return byte(2, '\n');
	case 'r':
		return byte(2, '\r');
	case 't':
		return byte(2, '\t');
	default:
		return byte(2, p[1]);
	}
}

/* A browser takes any number of digits, and needs no ';' after them. */
static struct escape read_number(const u8 *p, const u8 *digits, const u8 *end, int base,
				 u8 closing)
{
	const u8 *q;
	int n = 0;

	for (q = digits; q < end && (u32)hex_digit(*q) < base; q++)
		n = min(n * base + hex_digit(*q), LAST_CODE_POINT);
	return q == digits ? NONE : point(q - p + (q < end && *q == closing), n);
}

static struct escape read_entity(const u8 *p, const u8 *end)
{
	const u8 *q = p + 1;

	if (end - p < 3)
		return NONE;
	if (*q == '#')
		return (q[1] | 0x20) == 'x' ? read_number(p, q + 2, end, 16, ';') :
					      read_number(p, q + 1, end, 10, ';');
	while (q < end && q - p <= LONGEST_ENTITY && !tfw_waf_marks[*q])
		q++;
	if (q == end || *q != ';' || q == p + 1)
		return NONE;
	return byte(q + 1 - p, tfw_lexicon_find(&entities, p + 1, q - p - 1) ?: -1);
}

/* ASCII in two, three or four bytes. */
static struct escape read_overlong(const u8 *p, const u8 *end)
{
	u32 len = *p < 0xe0 ? 2 : *p < 0xf0 ? 3 : 4, i;
	int code = *p & 1;

	if (end - p < len)
		return NONE;
	for (i = 1; i < len; i++) {
		/* Lax decoders don't look at the top bits of a second byte. */
		if (len > 2 && (p[i] & 0xc0) != 0x80)
			return NONE;
		code = code << 6 | (p[i] & 0x3f);
	}
	return code < 0x80 ? byte(len, code) : NONE;
}

static __always_inline struct escape read_disguise(const u8 *p, const u8 *end)
{
	u8 next = end - p > 2 ? p[1] : 0;

	switch (*p) {
	case '\0':
		return gap(1);
	case '+':
		return byte(1, ' ');
	case '&':
		return read_entity(p, end);
	case '%':
		return (next | 0x20) == 'u' ? read_utf16(p, end) : byte(3, hex(p + 1, end, 2));
	case '\\':
		if (next == 'u')
			return p[2] == '{' ? read_number(p, p + 3, end, 16, '}') :
					     read_utf16(p, end);
		return next == 'x' ? byte(4, hex(p + 2, end, 2)) : NONE;
	default:
		return read_overlong(p, end);
	}
}

static struct escape read_printable(const u8 *p, const u8 *end)
{
	if (starts(p, end, TFW_STR("=\n")))
		return gap(2);
	return starts(p, end, TFW_STR("=\r\n")) ? gap(3) : byte(3, hex(p + 1, end, 2));
}

static struct escape read_markup(struct tfw_waf_decoder *d, const u8 *p)
{
	enum section section = d->section;

	if (section) {
		if (*p != sections[section].closing.data[0] ||
		    !starts(p, d->end, sections[section].closing))
			return section == CDATA ? NONE : gap(1);
		d->section = TEXT;
		return gap(sections[section].closing.len);
	}
	if (*p == '&')
		return read_entity(p, d->end);
	for (section = CDATA; section < ARRAY_SIZE(sections); section++) {
		if (starts(p, d->end, sections[section].opening)) {
			d->section = section;
			return gap(sections[section].opening.len);
		}
	}
	return NONE;
}

static __always_inline struct escape read_escape(struct tfw_waf_decoder *d, const u8 *p,
						 enum tfw_waf_coding coding)
{
	switch (coding) {
	case TFW_WAF_JSON:
		return read_json(p, d->end);
	case TFW_WAF_XML:
		return read_markup(d, p);
	case TFW_WAF_PRINTABLE:
		return read_printable(p, d->end);
	case TFW_WAF_DISGUISE:
		return read_disguise(p, d->end);
	default:
		return *p == '+' ? byte(1, ' ') : byte(3, hex(p + 1, d->end, 2));
	}
}

/* No escape of a code point is shorter than its UTF-8. */
static u8 *put_utf8(u8 *out, u32 code)
{
	u32 more = code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;

	*out++ = 0xff80 >> more | code >> 6 * more;
	while (more--)
		*out++ = 0x80 | (code >> 6 * more & 0x3f);
	return out;
}

static __always_inline void decode(struct tfw_waf_decoder *d, const u8 *stop,
				   enum tfw_waf_coding coding)
{
	u64 escapes = tfw_waf_escapes(coding), marks = d->marks;
	const u8 *p = d->in;
	u8 *out = d->out;

	while (p < stop) {
		struct escape e = NONE;
		u8 c = *p;

		if (tfw_waf_marks[c] & escapes || (coding == TFW_WAF_XML && d->section)) {
			e = read_escape(d, p, coding);
			d->nr_tries++;
		}
		if (!e.len) {
			marks |= tfw_waf_marks[c];
			*out++ = c;
			p++;
			continue;
		}
		d->changed = true;
		p += e.len;
		if (e.code >= 0x80 && !e.is_byte) {
			u8 *first = out;

			out = put_utf8(out, e.code);
			while (first < out)
				marks |= tfw_waf_marks[*first++];
		} else if (e.code != NOTHING) {
			marks |= tfw_waf_marks[e.code];
			*out++ = e.code;
		}
	}
	d->in = p;
	d->out = out;
	d->marks = marks;
}

bool tfw_waf_decode(struct tfw_waf_decoder *d, u32 len)
{
	const u8 *stop = d->in + min_t(size_t, len, d->end - d->in);

	/* The common ones get a loop of their own. */
	switch (d->coding) {
	case TFW_WAF_FORM:
		decode(d, stop, TFW_WAF_FORM);
		break;
	case TFW_WAF_JSON:
		decode(d, stop, TFW_WAF_JSON);
		break;
	case TFW_WAF_DISGUISE:
		decode(d, stop, TFW_WAF_DISGUISE);
		break;
	default:
		decode(d, stop, d->coding);
	}
	return d->in == d->end;
}
