/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the files of the XSS detector share. xss.c finds the bytes that are worth a look,
 * and the others judge them. Those that return an int return what a scan does.
 */
#ifndef TFW_WAF_XSS_PARTS_H
#define TFW_WAF_XSS_PARTS_H

#include "fw/proxy/waf/xss.h"

/* Kinds of bytes. The scan may stop at those before TFW_XSS_LETTER. */
enum {
	TFW_XSS_LESS		= BIT(0),
	TFW_XSS_EQUALS		= BIT(1),
	TFW_XSS_COLON		= BIT(2),
	TFW_XSS_GREATER		= BIT(3),
	TFW_XSS_APOSTROPHE	= BIT(4),
	TFW_XSS_QUOTE		= BIT(5),
	TFW_XSS_BACKTICK	= BIT(6),
	TFW_XSS_DOLLAR		= BIT(7),
	TFW_XSS_AT		= BIT(8),
	TFW_XSS_LETTER		= BIT(9),
	TFW_XSS_WORD		= BIT(10),	/* of a name in a script */
	TFW_XSS_SPACE		= BIT(11),	/* or a control character */
	TFW_XSS_SLASH		= BIT(12),
	TFW_XSS_CONTROL		= BIT(13),

	TFW_XSS_ANY_QUOTE	= TFW_XSS_APOSTROPHE | TFW_XSS_QUOTE | TFW_XSS_BACKTICK,
};

extern u16 tfw_xss_bytes[256];

static __always_inline bool tfw_xss_is(u8 c, u16 kinds)
{
	return tfw_xss_bytes[c] & kinds;
}

/* The byte at @at, or NUL outside the value. */
static __always_inline u8 tfw_xss_peek(const struct tfw_waf_value *value, u32 at)
{
	return at < value->len ? value->data[at] : 0;
}

/* Where the run of @kinds ends that starts at @at. */
static __always_inline u32 tfw_xss_skip(const struct tfw_waf_value *value, size_t at, u16 kinds)
{
	while (at < value->len && tfw_xss_is(value->data[at], kinds))
		at++;
	return at;
}

/* Where the run of @kinds starts that ends at @at. */
static __always_inline u32 tfw_xss_back(const struct tfw_waf_value *value, size_t at, u16 kinds)
{
	while (at && tfw_xss_is(value->data[at - 1], kinds))
		at--;
	return at;
}

/* Whether @lower stands at @at, in either case. */
static __always_inline bool tfw_xss_has(const struct tfw_waf_value *value, u32 at,
					struct tfw_str lower)
{
	return (u64)at + lower.len <= value->len &&
	       tfw_mem_ieq((const char *)value->data + at, lower.data, lower.len);
}

/*
 * Counts a costly look at the byte at @at. Text has little of what takes one, so a value
 * that is crowded with it is a program, or is meant to waste time.
 */
static __always_inline bool tfw_xss_crowded(u32 *nr_looks, u32 at)
{
	return ++*nr_looks > 8 + at / 32;
}

/* Why a part of the value is read as a script. The weaker the reason, the more it must do. */
enum {
	TFW_XSS_BARE	= BIT(0),	/* for no reason: it calls a sink, and is nothing else */
	TFW_XSS_HOLE	= BIT(1),	/* after "${", which shells have too: it calls a sink */
	TFW_XSS_STRING	= BIT(2),	/* after a quote: it uses a sink, or acts and ends well */
	TFW_XSS_CODE	= BIT(3),	/* markup says so: it calls or assigns */
};

void tfw_xss_script_init(void);
/* Takes the readings that there are up to @until. */
int tfw_xss_script_read(struct tfw_xss_script *script, const struct tfw_waf_value *value,
			u32 until);
/* These add a reading: of statements from @at on, or of what follows the quote at @at. */
int tfw_xss_script_enter(struct tfw_xss_script *script, const struct tfw_waf_value *value,
			 u32 at, u8 origin);
int tfw_xss_script_unquote(struct tfw_xss_script *script, const struct tfw_waf_value *value,
			   u32 at);
/* Starts a bare reading of the value if its first word, which ends at @end, invites it. */
void tfw_xss_script_open(struct tfw_xss_script *script, const struct tfw_waf_value *value,
			 u32 end);
/* The verdict when all of the value has been read. */
int tfw_xss_script_end(const struct tfw_xss_script *script, const struct tfw_waf_value *value);

/* Kinds of elements, by what makes them load or run something. */
enum {
	TFW_XSS_SCRIPT	= BIT(0),
	TFW_XSS_LOADER	= BIT(1),	/* any URL */
	TFW_XSS_LINK	= BIT(2),
	TFW_XSS_META	= BIT(3),
	TFW_XSS_STYLE	= BIT(4),
};

void tfw_xss_html_init(void);
/* These judge the '<', '>' or '=' at @at. */
int tfw_xss_tag_start(struct tfw_waf_xss *xss, const struct tfw_waf_value *value, u32 at);
int tfw_xss_tag_end(struct tfw_waf_xss *xss, const struct tfw_waf_value *value, u32 at);
int tfw_xss_attribute(struct tfw_waf_xss *xss, const struct tfw_waf_value *value, u32 at);
/* Whether @at is inside a tag that the value has opened. It never goes back. */
bool tfw_xss_in_tag(struct tfw_waf_xss *xss, const struct tfw_waf_value *value, u32 at);

/* Judges the ':' at @at, as the end of a URL's scheme or of a style's property. */
int tfw_xss_colon(struct tfw_waf_xss *xss, const struct tfw_waf_value *value, u32 at);

#endif /* TFW_WAF_XSS_PARTS_H */
