/* SPDX-License-Identifier: GPL-2.0 */
/* IPv4 and IPv6 addresses with a port, as plain values. Any context. */
#ifndef TFW_ADDR_H
#define TFW_ADDR_H

#include "lib/str.h"

struct tfw_addr {
	u8 ip[16];	/* network order; IPv4 is mapped, as in ::ffff:1.2.3.4 */
	u16 port;	/* host order */
};

/* Room for either text form and a NUL. */
#define TFW_ADDR_TEXT_MAX	48

static inline bool tfw_addr_is_v4(const struct tfw_addr *addr)
{
	return !memcmp(addr->ip, "\0\0\0\0\0\0\0\0\0\0\xff\xff", 12);
}

static inline bool tfw_addr_eq(const struct tfw_addr *a,
			       const struct tfw_addr *b)
{
	return a->port == b->port && !memcmp(a->ip, b->ip, sizeof(a->ip));
}

/* 0.0.0.0 */
static inline struct tfw_addr tfw_addr_any_v4(u16 port)
{
	return (struct tfw_addr){ { [10] = 0xff, [11] = 0xff }, port };
}

/* Reads "1.2.3.4[:PORT]" or "[v6][:PORT]". Returns 0 or -EINVAL. */
int tfw_addr_parse(struct tfw_addr *addr, struct tfw_str text, u16 default_port);
/* Reads "1.2.3.4" or "::1" alone, and gives it port 0. Returns 0 or -EINVAL. */
int tfw_addr_parse_ip(struct tfw_addr *addr, struct tfw_str text);

/* Write "1.2.3.4" or "::1" (RFC 5952) and a NUL, and return the length. */
u32 tfw_addr_format_ip(const struct tfw_addr *addr, char *text);
/* The same for "1.2.3.4:80" or "[::1]:80". */
u32 tfw_addr_format(const struct tfw_addr *addr, char *text);

#endif /* TFW_ADDR_H */
