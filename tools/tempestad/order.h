/* SPDX-License-Identifier: GPL-2.0 */
/*
 * An order of the module's, as fw/kernel/daemon_abi.h describes it, taken apart.
 * It owns a copy of the text, into which all its strings point.
 */
#ifndef TFW_TEMPESTAD_ORDER_H
#define TFW_TEMPESTAD_ORDER_H

#include <stddef.h>

#include "tools/tempestad/report.h"

struct tfw_order_site {
	const char *name;
	const char *secret;		/* or NULL */
	unsigned int lifetime;		/* 0 without tickets */
};

struct tfw_order_file {
	const char *place, *path;
};

struct tfw_order_pair {
	size_t site;
	struct tfw_order_file cert, key;
};

struct tfw_order {
	char *text;
	size_t len;
	bool any;
	struct tfw_order_site *sites;
	struct tfw_order_pair *pairs;
	size_t nr_sites, nr_pairs;
};

/* @order is to be freed even if this fails. */
int tfw_order_parse(struct tfw_order *order, const char *text, size_t len,
		    struct tfw_fault *fault);
void tfw_order_free(struct tfw_order *order);

#endif /* TFW_TEMPESTAD_ORDER_H */
