// SPDX-License-Identifier: GPL-2.0
#include "fw/proxy_header.h"

#define V1_START	TFW_STR("PROXY ")
#define V2_START	TFW_STR("\r\n\r\n\0\r\nQUIT\n")

/* Offsets in version 2. */
enum { COMMAND = 12, FAMILY, LENGTH, ADDRESSES = 16 };

/* With the version in the high four bits. */
enum { LOCAL = 0x20, PROXY = 0x21 };

enum {
	UNSPEC		= 0x00,
	TCP4		= 0x11,
	UDP4		= 0x12,
	TCP6		= 0x21,
	UDP6		= 0x22,
	UNIX_STREAM	= 0x31,
	UNIX_DGRAM	= 0x32,
};

static struct tfw_str next_word(struct tfw_str *line)
{
	const char *space = memchr(line->data, ' ', line->len);
	struct tfw_str word = tfw_str(line->data, space ? space - line->data : line->len);

	*line = tfw_str_from(*line, word.len + !!space);
	return word;
}

static bool read_ip(struct tfw_addr *addr, struct tfw_str word, bool v6)
{
	return !!memchr(word.data, ':', word.len) == v6 && !tfw_addr_parse_ip(addr, word);
}

static bool read_port(struct tfw_addr *addr, struct tfw_str word)
{
	u32 i, port = 0;

	if (!word.len || word.len > 5 || (word.len > 1 && word.data[0] == '0'))
		return false;
	for (i = 0; i < word.len; i++) {
		if (!isdigit(word.data[i]))
			return false;
		port = port * 10 + word.data[i] - '0';
	}
	addr->port = port;
	return port <= U16_MAX;
}

/* @line lies between "PROXY " and CR LF. */
static const char *read_line(struct tfw_proxy_header *h, struct tfw_str line)
{
	struct tfw_str family = next_word(&line);
	bool v6 = tfw_str_eq(family, TFW_STR("TCP6"));

	if (tfw_str_eq(family, TFW_STR("UNKNOWN")))
		return NULL;
	if (!v6 && !tfw_str_eq(family, TFW_STR("TCP4")))
		return "unknown address family";
	if (!read_ip(&h->remote, next_word(&line), v6) ||
	    !read_ip(&h->local, next_word(&line), v6))
		return "bad address";
	if (!read_port(&h->remote, next_word(&line)) || !read_port(&h->local, line))
		return "bad port";
	h->names_client = true;
	return NULL;
}

static const char *check_v1(struct tfw_proxy_header *h)
{
	struct tfw_str line = tfw_str(h->bytes, h->len - 2);

	if (h->bytes[h->len - 1] != '\n')
		return h->len == TFW_PROXY_LINE_MAX ? "the line is too long" : NULL;
	if (h->bytes[h->len - 2] != '\r')
		return "the line does not end in CR LF";
	h->done = true;
	return read_line(h, tfw_str_from(line, V1_START.len));
}

static u32 v2_len(const struct tfw_proxy_header *h)
{
	return ADDRESSES + get_unaligned_be16(h->bytes + LENGTH);
}

static int addresses_len(u8 family)
{
	switch (family) {
	case UNSPEC:
		return 0;
	case TCP4:
	case UDP4:
		return 2 * (4 + 2);
	case TCP6:
	case UDP6:
		return 2 * (16 + 2);
	case UNIX_STREAM:
	case UNIX_DGRAM:
		return 2 * 108;
	default:
		return -EINVAL;
	}
}

static const char *check_command(const struct tfw_proxy_header *h)
{
	int len = addresses_len(h->bytes[FAMILY]);

	if (h->bytes[COMMAND] == LOCAL)
		return NULL;
	if (h->bytes[COMMAND] != PROXY)
		return "unknown version or command";
	if (len < 0)
		return "unknown address family";
	return v2_len(h) < ADDRESSES + len ? "too short for its addresses" : NULL;
}

static void read_addresses(struct tfw_proxy_header *h, u32 size)
{
	const u8 *ips = h->bytes + ADDRESSES, *ports = ips + 2 * size;

	h->remote = tfw_addr_any_v4(get_unaligned_be16(ports));
	h->local = tfw_addr_any_v4(get_unaligned_be16(ports + 2));
	memcpy(h->remote.ip + 16 - size, ips, size);
	memcpy(h->local.ip + 16 - size, ips + size, size);
	h->names_client = true;
}

static const char *check_v2(struct tfw_proxy_header *h)
{
	const char *error = h->len == ADDRESSES ? check_command(h) : NULL;
	u8 family = h->bytes[FAMILY];

	if (error || h->len < ADDRESSES || h->len < v2_len(h))
		return error;
	h->done = true;
	/* The protocol lets a receiver take the other families for UNSPEC. */
	if (h->bytes[COMMAND] == PROXY && (family == TCP4 || family == TCP6))
		read_addresses(h, family == TCP4 ? 4 : 16);
	return NULL;
}

static const char *check(struct tfw_proxy_header *h)
{
	bool v1 = h->bytes[0] == 'P';
	struct tfw_str start = v1 ? V1_START : V2_START;
	u32 last = h->len - 1;

	if (last < start.len)
		return h->bytes[last] == start.data[last] ? NULL : "the header is missing";
	return v1 ? check_v1(h) : check_v2(h);
}

u32 tfw_proxy_header_parse(struct tfw_proxy_header *header, struct tfw_str input)
{
	u32 at, n;

	for (at = 0; at < input.len && !header->done && !header->error; at += n) {
		/* Only version 2 gets past what is kept, with TLVs. */
		if (header->len < sizeof(header->bytes)) {
			header->bytes[header->len] = input.data[at];
			n = 1;
		} else {
			n = min(input.len - at, v2_len(header) - header->len);
		}
		header->len += n;
		header->error = check(header);
	}
	return at;
}
