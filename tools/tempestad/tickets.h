/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The keys of a site's session tickets. Time is cut into periods of one lifetime, and
 * a period's key derives from the secret, so whoever has that agrees without a word.
 * Each worker derives the keys that it needs into its own copy of the site.
 */
#ifndef TFW_TEMPESTAD_TICKETS_H
#define TFW_TEMPESTAD_TICKETS_H

#include <stdint.h>
#include <time.h>

#include "tools/tempestad/order.h"

#define TFW_TICKET_NAME_LEN	16

struct tfw_ticket_key {
	unsigned char name[TFW_TICKET_NAME_LEN];
	unsigned char cipher[32], mac[32];
};

/* Of the last period, this one, and the next, for a host whose clock is ahead. */
struct tfw_tickets {
	struct tfw_ticket_slot {
		bool derived;
		uint64_t period;
		struct tfw_ticket_key key;
	} slots[3];
};

/* Draws the secret of the sites that name none. */
bool tfw_tickets_init(void);
/* Both return NULL if there is no such key. */
const struct tfw_ticket_key *tfw_tickets_current(struct tfw_tickets *tickets,
						 const struct tfw_order_site *site, time_t now);
const struct tfw_ticket_key *tfw_tickets_find(struct tfw_tickets *tickets,
					      const struct tfw_order_site *site, time_t now,
					      const unsigned char *name);

#endif /* TFW_TEMPESTAD_TICKETS_H */
