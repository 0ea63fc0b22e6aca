/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The header of the PROXY protocol, versions 1 and 2, with which a balancer opens
 * a connection. The caller owns the parser, which starts zeroed. Any context.
 */
#ifndef TFW_PROXY_HEADER_H
#define TFW_PROXY_HEADER_H

#include "lib/addr.h"

/* The longest line of version 1. Version 2 has its addresses in less. */
#define TFW_PROXY_LINE_MAX	107

struct tfw_proxy_header {
	u32 len;			/* read so far */
	bool done;
	bool names_client;		/* and so has the two ends */
	struct tfw_addr remote, local;
	const char *error;		/* static text, if it is bad */
	u8 bytes[TFW_PROXY_LINE_MAX];
};

/*
 * Returns how much of @input belongs to the header: all of it, unless that is
 * now done or has an error. It keeps no pointer into @input.
 */
u32 tfw_proxy_header_parse(struct tfw_proxy_header *header, struct tfw_str input);

#endif /* TFW_PROXY_HEADER_H */
