/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A set of IP addresses, as sorted ranges whose memory belongs to a region. A
 * zeroed one is empty. Building may sleep; asking runs in any context.
 */
#ifndef TFW_ADDR_SET_H
#define TFW_ADDR_SET_H

#include "lib/addr.h"
#include "lib/region.h"

struct tfw_cidr {
	struct tfw_addr addr;
	u8 len;			/* of all 128 bits, so 96 or more for IPv4 */
};

/* The families stand apart, so that ::/0 takes in no IPv4 address. */
struct tfw_addr_set {
	struct tfw_addr_ranges {
		struct tfw_addr_range *ranges;
		u32 nr;
	} v4, v6;
};

/* Reads "IP[/LEN]", where IPv6 may be in brackets. Returns 0 or -EINVAL. */
int tfw_cidr_parse(struct tfw_cidr *cidr, struct tfw_str text);

/* Returns 0 or -ENOMEM. */
int tfw_addr_set_add(struct tfw_addr_set *set, struct tfw_region *region,
		     const struct tfw_cidr *cidr);
/* Comes after the last addition and before the first question. */
void tfw_addr_set_finish(struct tfw_addr_set *set);

bool tfw_addr_set_has(const struct tfw_addr_set *set,
		      const struct tfw_addr *addr);

#endif /* TFW_ADDR_SET_H */
