/* SPDX-License-Identifier: GPL-2.0 */
/*
 * An order with its files loaded, and its certificates indexed by name. The manager
 * owns it, and keeps it for as long as it may have to fork a worker for that order.
 */
#ifndef TFW_TEMPESTAD_SITES_H
#define TFW_TEMPESTAD_SITES_H

#include <stdio.h>

#include "tools/tempestad/cert.h"
#include "tools/tempestad/tickets.h"

/* What a name gets: the first certificate of each kind, in the first site that has it. */
struct tfw_offer {
	const char *name;
	size_t site;
	const struct tfw_cert *certs[TFW_KEY_KINDS];
};

struct tfw_sites {
	struct tfw_order order;
	struct tfw_cert *certs;		/* one for each pair */
	struct tfw_tickets *tickets;	/* one for each site */
	struct tfw_offer *offers;
	OPENSSL_LHASH *index;
	const struct tfw_offer *fallback;	/* or NULL */
};

/* @ctx is the one that the handshakes will use. */
struct tfw_sites *tfw_sites_load(const char *order, size_t len, SSL_CTX *ctx,
				 struct tfw_fault *fault);
void tfw_sites_free(struct tfw_sites *sites);
/* Writes a good answer to the order. */
void tfw_sites_answer(const struct tfw_sites *sites, FILE *out);
const struct tfw_offer *tfw_sites_exact(const struct tfw_sites *sites, const char *name);
/* The same, or else a wildcard, which stands for one whole label. */
const struct tfw_offer *tfw_sites_match(const struct tfw_sites *sites, const char *name);

#endif /* TFW_TEMPESTAD_SITES_H */
