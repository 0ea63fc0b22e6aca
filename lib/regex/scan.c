// SPDX-License-Identifier: GPL-2.0
#include "lib/regex/scan.h"

/* What an escape such as \d gives in place of a byte. */
#define SEVERAL		256

/* Spelled out, because the kernel's ctype is Latin-1. */
static const struct named_class {
	const char *name;
	struct tfw_str ranges;
	char escape;
} named_classes[] = {
	{ "alnum:]",	TFW_STR_INIT("09AZaz") },
	{ "alpha:]",	TFW_STR_INIT("AZaz") },
	{ "ascii:]",	TFW_STR_INIT("\0\x7f") },
	{ "blank:]",	TFW_STR_INIT("\t\t  ") },
	{ "cntrl:]",	TFW_STR_INIT("\0\x1f\x7f\x7f") },
	{ "digit:]",	TFW_STR_INIT("09"), 'd' },
	{ "graph:]",	TFW_STR_INIT("!~") },
	{ "lower:]",	TFW_STR_INIT("az") },
	{ "print:]",	TFW_STR_INIT(" ~") },
	{ "punct:]",	TFW_STR_INIT("!/:@[`{~") },
	{ "space:]",	TFW_STR_INIT("\t\r  "), 's' },
	{ "upper:]",	TFW_STR_INIT("AZ") },
	{ "word:]",	TFW_STR_INIT("09AZ__az"), 'w' },
	{ "xdigit:]",	TFW_STR_INIT("09AFaf") },
};

bool tfw_regex_take(struct tfw_regex_scanner *s, const char *word)
{
	u32 i;

	for (i = 0; word[i]; i++)
		if (tfw_regex_peek(s, i) != word[i])
			return false;
	s->at += i;
	return true;
}

int tfw_regex_refuse(struct tfw_regex_scanner *s, const char *why)
{
	s->error->why = why;
	s->error->offset = s->token;
	return -EINVAL;
}

static bool is_letter(int c)
{
	return (c | 0x20) >= 'a' && (c | 0x20) <= 'z';
}

static void add_bytes(const struct tfw_regex_scanner *s,
		      struct tfw_regex_bytes *set, u32 first, u32 last)
{
	for (; first <= last; first++) {
		__set_bit(first, set->map);
		if ((s->flags & TFW_REGEX_IGNORE_CASE) && is_letter(first))
			__set_bit(first ^ 0x20, set->map);
	}
}

static void add_set(struct tfw_regex_bytes *set,
		    const struct tfw_regex_bytes *more, bool negated)
{
	u32 i;

	for (i = 0; i < ARRAY_SIZE(set->map); i++)
		set->map[i] |= negated ? ~more->map[i] : more->map[i];
}

static int add_named(const struct tfw_regex_scanner *s, struct tfw_regex_bytes *set,
		     const struct named_class *named, bool negated)
{
	struct tfw_regex_bytes more = {};
	u32 i;

	for (i = 0; i < named->ranges.len; i += 2)
		add_bytes(s, &more, named->ranges.data[i], named->ranges.data[i + 1]);
	add_set(set, &more, negated);
	return SEVERAL;
}

static int scan_hex(struct tfw_regex_scanner *s)
{
	bool braced = tfw_regex_take(s, "{");
	int high = hex_to_bin(tfw_regex_peek(s, 0));
	int low = hex_to_bin(tfw_regex_peek(s, 1));

	if (high >= 0 && low >= 0) {
		s->at += 2;
		if (!braced || tfw_regex_take(s, "}"))
			return high << 4 | low;
	}
	return tfw_regex_refuse(s, "\\x takes two hexadecimal digits");
}

static int scan_octal(struct tfw_regex_scanner *s)
{
	int value = 0, i;

	for (i = 0; i < 2; i++, s->at++) {
		int c = tfw_regex_peek(s, 0);

		if (c < '0' || c > '7')
			break;
		value = value * 8 + c - '0';
	}
	return value;
}

/* Returns a byte, an error, or SEVERAL once it has added them to @set. */
static int scan_escape(struct tfw_regex_scanner *s, struct tfw_regex_bytes *set)
{
	/* Outside a class, the parser has taken \b for a boundary. */
	static const char letters[] = "abefnrt", controls[] = "\a\b\033\f\n\r\t";
	int c = tfw_regex_peek(s, 0);
	u32 i;

	if (c < 0)
		return tfw_regex_refuse(s, "the pattern ends in a backslash");
	s->at++;
	if (c == '_' || !tfw_regex_is_word(c))
		return c;
	if (c == 'x')
		return scan_hex(s);
	if (c == '0')
		return scan_octal(s);
	if (strchr(letters, c))
		return controls[strchr(letters, c) - letters];
	for (i = 0; i < ARRAY_SIZE(named_classes); i++)
		if (named_classes[i].escape == (c | 0x20))
			return add_named(s, set, &named_classes[i], c < 'a');
	if (isdigit(c) || c == 'g' || c == 'k')
		return tfw_regex_refuse(s, "backreferences cannot be matched in linear time");
	if (c == 'p' || c == 'P' || c == 'u' || c == 'X')
		return tfw_regex_refuse(s, "Unicode is not supported: patterns match bytes");
	return tfw_regex_refuse(s, "this escape is not supported");
}

static int scan_literal(struct tfw_regex_scanner *s, struct tfw_regex_bytes *set)
{
	int c = tfw_regex_peek(s, 0);

	s->at++;
	return c == '\\' ? scan_escape(s, set) : c;
}

/* Whether [:name:], [.name.] or [=name=] comes next. */
static bool at_posix(const struct tfw_regex_scanner *s)
{
	int mark = tfw_regex_peek(s, 1);
	u32 i = 2;

	if (tfw_regex_peek(s, 0) != '[' || (mark != ':' && mark != '.' && mark != '='))
		return false;
	i += tfw_regex_peek(s, i) == '^';
	while (tfw_regex_is_word(tfw_regex_peek(s, i)))
		i++;
	return tfw_regex_peek(s, i) == mark && tfw_regex_peek(s, i + 1) == ']';
}

static int scan_member(struct tfw_regex_scanner *s, struct tfw_regex_bytes *set)
{
	bool negated;
	u32 i;

	s->token = s->at;
	if (!at_posix(s))
		return scan_literal(s, set);
	if (!tfw_regex_take(s, "[:"))
		return tfw_regex_refuse(s, "collating elements are not supported");
	negated = tfw_regex_take(s, "^");
	for (i = 0; i < ARRAY_SIZE(named_classes); i++)
		if (tfw_regex_take(s, named_classes[i].name))
			return add_named(s, set, &named_classes[i], negated);
	return tfw_regex_refuse(s, "no POSIX class has this name");
}

static int scan_range(struct tfw_regex_scanner *s, struct tfw_regex_bytes *set)
{
	int first = scan_member(s, set), last = first;

	if (first < 0)
		return first;
	if (first == SEVERAL)
		return 0;
	if (tfw_regex_peek(s, 1) >= 0 && tfw_regex_peek(s, 1) != ']' &&
	    tfw_regex_take(s, "-"))
		last = scan_member(s, set);
	if (last < 0)
		return last;
	if (last == SEVERAL)
		return tfw_regex_refuse(s, "a range cannot end in a class");
	if (last < first)
		return tfw_regex_refuse(s, "the range runs backwards");
	add_bytes(s, set, first, last);
	return 0;
}

static int scan_class(struct tfw_regex_scanner *s, struct tfw_regex_bytes *set)
{
	struct tfw_regex_bytes members = {};
	bool negated = tfw_regex_take(s, "^");
	u32 opening = s->token;
	int err;

	do {
		if (tfw_regex_peek(s, 0) < 0) {
			s->token = opening;
			return tfw_regex_refuse(s, "this [ is never closed");
		}
		err = scan_range(s, &members);
		if (err)
			return err;
	} while (!tfw_regex_take(s, "]"));
	add_set(set, &members, negated);
	return 0;
}

int tfw_regex_scan_bytes(struct tfw_regex_scanner *s, struct tfw_regex_bytes *set)
{
	int c;

	if (at_posix(s))
		return tfw_regex_refuse(s, "a POSIX name belongs in a class, as in [[:digit:]]");
	if (tfw_regex_take(s, "["))
		return scan_class(s, set);
	if (tfw_regex_take(s, ".")) {
		memset(set, 0xff, sizeof(*set));
		if (!(s->flags & TFW_REGEX_DOT_ALL))
			__clear_bit('\n', set->map);
		return 0;
	}
	c = scan_literal(s, set);
	if (c < 0)
		return c;
	if (c != SEVERAL)
		add_bytes(s, set, c, c);
	return 0;
}
