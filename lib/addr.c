// SPDX-License-Identifier: GPL-2.0
#include "lib/addr.h"

/* A leading zero is refused, since other programs take it for octal. */
static bool parse_v4(u8 *ip, const char *p, const char *end)
{
	int i;

	for (i = 0; i < 4; i++) {
		const char *first;
		u32 n = 0;

		if (i && (p == end || *p++ != '.'))
			return false;
		for (first = p; p < end && isdigit(*p) && n <= U8_MAX; p++)
			n = n * 10 + *p - '0';
		if (p == first || n > U8_MAX || (*first == '0' && p > first + 1))
			return false;
		ip[i] = n;
	}
	return p == end;
}

static bool parse_v6(u8 *ip, const char *p, const char *end)
{
	int len = 0, gap = -1;

	if (end - p >= 2 && p[0] == ':' && p[1] == ':') {
		gap = 0;
		p += 2;
	}
	while (p < end) {
		const char *first = p;
		u32 n = 0;

		for (; p < end && p < first + 4 && isxdigit(*p); p++)
			n = n << 4 | hex_to_bin(*p);
		if (p == first || len == 16)
			return false;
		if (p < end && *p == '.') {
			if (len > 12 || !parse_v4(ip + len, first, end))
				return false;
			len += 4;
			break;
		}
		put_unaligned_be16(n, ip + len);
		len += 2;
		if (p == end)
			break;
		if (*p++ != ':' || p == end)
			return false;
		if (*p == ':' && gap < 0) {
			gap = len;
			p++;
		}
	}
	if (gap < 0)
		return len == 16;
	memmove(ip + gap + 16 - len, ip + gap, len - gap);
	memset(ip + gap, 0, 16 - len);
	return len < 16;
}

static bool parse_port(u16 *port, const char *p, const char *end)
{
	u32 n = 0;

	if (*p++ != ':')
		return false;
	for (; p < end && isdigit(*p) && n <= U16_MAX; p++)
		n = n * 10 + *p - '0';
	*port = n;
	return p == end && n && n <= U16_MAX;
}

int tfw_addr_parse(struct tfw_addr *addr, struct tfw_str text, u16 default_port)
{
	const char *p, *end;

	if (!text.len)
		return -EINVAL;
	end = text.data + text.len;
	*addr = tfw_addr_any_v4(default_port);
	if (text.data[0] == '[') {
		p = memchr(text.data, ']', text.len);
		if (!p || !parse_v6(addr->ip, text.data + 1, p))
			return -EINVAL;
		p++;
	} else {
		p = memchr(text.data, ':', text.len) ?: end;
		if (!parse_v4(addr->ip + 12, text.data, p))
			return -EINVAL;
	}
	return p == end || parse_port(&addr->port, p, end) ? 0 : -EINVAL;
}

int tfw_addr_parse_ip(struct tfw_addr *addr, struct tfw_str text)
{
	const char *end;

	if (!text.len)
		return -EINVAL;
	end = text.data + text.len;
	*addr = tfw_addr_any_v4(0);
	if (memchr(text.data, ':', text.len))
		return parse_v6(addr->ip, text.data, end) ? 0 : -EINVAL;
	return parse_v4(addr->ip + 12, text.data, end) ? 0 : -EINVAL;
}

/* The digits of @n and a dot, in a word's bytes from the lowest on. */
#define DOTTED(n)							\
	(('0' + (n) / 100) | ('0' + (n) / 10 % 10) << 8 | ('0' + (n) % 10) << 16 | '.' << 24)
#define WIDTH(n)	(2 + ((n) >= 10) + ((n) >= 100))
#define ONE(n)		{ DOTTED(n) >> 8 * (4 - WIDTH(n)), WIDTH(n) }
#define FOUR(n)		ONE(n), ONE((n) + 1), ONE((n) + 2), ONE((n) + 3)
#define SIXTEEN(n)	FOUR(n), FOUR((n) + 4), FOUR((n) + 8), FOUR((n) + 12)
#define QUARTER(n)	SIXTEEN(n), SIXTEEN((n) + 16), SIXTEEN((n) + 32), SIXTEEN((n) + 48)

static u32 format_v4(const u8 *ip, char *text)
{
	static const struct {
		u32 bytes, len;
	} parts[256] = { QUARTER(0), QUARTER(64), QUARTER(128), QUARTER(192) };
	size_t len = 0;
	int i;

#pragma GCC unroll 4
	for (i = 0; i < 4; i++) {
		put_unaligned(parts[ip[i]].bytes, (u32 *)(text + len));
		len += parts[ip[i]].len;
	}
	text[--len] = '\0';
	return len;
}

static u32 format_v6(const u8 *ip, char *text)
{
	int i, shift, run = 0, gap = -1, gap_len = 1;
	char *p = text;

	/* "::" stands for the first longest run of two or more zero groups. */
	for (i = 0; i < 8; i++) {
		run = get_unaligned_be16(ip + 2 * i) ? 0 : run + 1;
		if (run > gap_len) {
			gap_len = run;
			gap = i + 1 - run;
		}
	}
	for (i = 0; i < 8; i++) {
		u32 n = get_unaligned_be16(ip + 2 * i);

		if (i || i == gap)
			*p++ = ':';
		if (i == gap) {
			i += gap_len - 1;
			if (i == 7)
				*p++ = ':';
			continue;
		}
		for (shift = 12; shift >= 0; shift -= 4)
			if (n >> shift || !shift)
				*p++ = "0123456789abcdef"[n >> shift & 0xf];
	}
	*p = '\0';
	return p - text;
}

u32 tfw_addr_format_ip(const struct tfw_addr *addr, char *text)
{
	if (tfw_addr_is_v4(addr))
		return format_v4(addr->ip + 12, text);
	return format_v6(addr->ip, text);
}

u32 tfw_addr_format(const struct tfw_addr *addr, char *text)
{
	char *p = text;

	if (tfw_addr_is_v4(addr)) {
		p += format_v4(addr->ip + 12, p);
	} else {
		*p++ = '[';
		p += format_v6(addr->ip, p);
		*p++ = ']';
	}
	return p - text + snprintf(p, sizeof(":65535"), ":%u", addr->port);
}
