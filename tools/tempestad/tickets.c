// SPDX-License-Identifier: GPL-2.0
#include <endian.h>
#include <string.h>

#include <openssl/rand.h>

#include "tools/tempestad/kdf.h"
#include "tools/tempestad/tickets.h"

#define NR_SLOTS	(sizeof(struct tfw_tickets) / sizeof(struct tfw_ticket_slot))

static unsigned char random_secret[32];

bool tfw_tickets_init(void)
{
	return RAND_priv_bytes(random_secret, sizeof(random_secret)) > 0;
}

static bool derive(struct tfw_ticket_key *key, const struct tfw_order_site *site, uint64_t period)
{
	struct tfw_bytes secret = { random_secret, sizeof(random_secret) };
	uint64_t info[] = { htobe64(site->lifetime), htobe64(period) };
	unsigned char salt[SHA256_DIGEST_LENGTH];

	if (site->secret && *site->secret)
		secret = (struct tfw_bytes){ site->secret, strlen(site->secret) };
	return tfw_kdf_digest(salt, "tempesta tickets", site->name) &&
	       tfw_kdf_hkdf(key, sizeof(*key), secret, (struct tfw_bytes){ salt, sizeof(salt) },
			    (struct tfw_bytes){ info, sizeof(info) });
}

static const struct tfw_ticket_key *key_of(struct tfw_tickets *tickets,
					   const struct tfw_order_site *site, uint64_t period)
{
	struct tfw_ticket_slot *slot = &tickets->slots[period % NR_SLOTS];

	if (!slot->derived || slot->period != period) {
		slot->period = period;
		slot->derived = derive(&slot->key, site, period);
	}
	return slot->derived ? &slot->key : NULL;
}

const struct tfw_ticket_key *tfw_tickets_current(struct tfw_tickets *tickets,
						 const struct tfw_order_site *site, time_t now)
{
	return site->lifetime ? key_of(tickets, site, now / site->lifetime) : NULL;
}

const struct tfw_ticket_key *tfw_tickets_find(struct tfw_tickets *tickets,
					      const struct tfw_order_site *site, time_t now,
					      const unsigned char *name)
{
	static const int offsets[NR_SLOTS] = { 0, -1, 1 };

	for (size_t i = 0; site->lifetime && i < NR_SLOTS; i++) {
		const struct tfw_ticket_key *key =
			key_of(tickets, site, now / site->lifetime + offsets[i]);

		if (key && !memcmp(key->name, name, sizeof(key->name)))
			return key;
	}
	return NULL;
}
