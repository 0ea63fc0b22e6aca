// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include <openssl/err.h>

#include "tools/tempestad/sites.h"

static unsigned long hash_offer(const void *offer)
{
	return OPENSSL_LH_strhash(((const struct tfw_offer *)offer)->name);
}

static int compare_offers(const void *a, const void *b)
{
	return strcmp(((const struct tfw_offer *)a)->name, ((const struct tfw_offer *)b)->name);
}

static struct tfw_offer *look_up(const struct tfw_sites *sites, const char *name)
{
	return OPENSSL_LH_retrieve(sites->index, &(struct tfw_offer){ .name = name });
}

const struct tfw_offer *tfw_sites_exact(const struct tfw_sites *sites, const char *name)
{
	return look_up(sites, name);
}

const struct tfw_offer *tfw_sites_match(const struct tfw_sites *sites, const char *name)
{
	const struct tfw_offer *offer = look_up(sites, name);
	const char *dot = strchr(name, '.');
	char wildcard[TFW_NAME_MAX + 1];

	if (offer || !dot || dot == name)
		return offer;
	snprintf(wildcard, sizeof(wildcard), "*%s", dot);
	return look_up(sites, wildcard);
}

static void add_to_offer(struct tfw_offer *offer, const struct tfw_cert *cert, size_t site)
{
	if (offer->site == site && !offer->certs[cert->kind])
		offer->certs[cert->kind] = cert;
}

/* The first certificate, and those of other kinds that its site has for the same name. */
static void choose_fallback(struct tfw_sites *sites, struct tfw_offer *spare)
{
	if (sites->certs[0].nr_names) {
		sites->fallback = look_up(sites, sites->certs[0].names[0]);
		return;
	}
	spare->site = sites->order.pairs[0].site;
	for (size_t i = 0; i < sites->order.nr_pairs; i++)
		if (!sites->certs[i].nr_names)
			add_to_offer(spare, &sites->certs[i], sites->order.pairs[i].site);
	sites->fallback = spare;
}

static bool build_index(struct tfw_sites *sites)
{
	const struct tfw_order *order = &sites->order;
	struct tfw_offer *spare;
	size_t nr_names = 0;

	for (size_t i = 0; i < order->nr_pairs; i++)
		nr_names += sites->certs[i].nr_names;
	sites->offers = calloc(nr_names + 1, sizeof(*sites->offers));
	sites->index = OPENSSL_LH_new(hash_offer, compare_offers);
	if (!sites->offers || !sites->index)
		return false;

	spare = sites->offers;
	for (size_t i = 0; i < order->nr_pairs; i++) {
		const struct tfw_cert *cert = &sites->certs[i];

		for (size_t n = 0; n < cert->nr_names; n++) {
			struct tfw_offer *offer = look_up(sites, cert->names[n]);

			if (!offer) {
				offer = spare++;
				offer->name = cert->names[n];
				offer->site = order->pairs[i].site;
				OPENSSL_LH_insert(sites->index, offer);
				if (OPENSSL_LH_error(sites->index))
					return false;
			}
			add_to_offer(offer, cert, order->pairs[i].site);
		}
	}
	if (order->any && order->nr_pairs)
		choose_fallback(sites, spare);
	return true;
}

static int load(struct tfw_sites *sites, SSL *probe, struct tfw_fault *fault)
{
	const struct tfw_order *order = &sites->order;

	sites->certs = calloc(order->nr_pairs + 1, sizeof(*sites->certs));
	sites->tickets = calloc(order->nr_sites + 1, sizeof(*sites->tickets));
	if (!sites->certs || !sites->tickets)
		return tfw_fault(fault, "tempestad is out of memory");
	for (size_t i = 0; i < order->nr_pairs; i++)
		if (tfw_cert_load(&sites->certs[i], &order->pairs[i], probe, fault))
			return -1;
	return build_index(sites) ? 0 : tfw_fault(fault, "tempestad is out of memory");
}

struct tfw_sites *tfw_sites_load(const char *order, size_t len, SSL_CTX *ctx,
				 struct tfw_fault *fault)
{
	struct tfw_sites *sites = calloc(1, sizeof(*sites));
	SSL *probe = SSL_new(ctx);
	int err;

	if (sites && probe)
		err = tfw_order_parse(&sites->order, order, len, fault) ?:
		      load(sites, probe, fault);
	else
		err = tfw_fault(fault, "tempestad is out of memory");
	SSL_free(probe);
	ERR_clear_error();
	if (!err)
		return sites;
	tfw_sites_free(sites);
	return NULL;
}

void tfw_sites_free(struct tfw_sites *sites)
{
	if (!sites)
		return;
	OPENSSL_LH_free(sites->index);
	free(sites->offers);
	free(sites->tickets);
	for (size_t i = 0; sites->certs && i < sites->order.nr_pairs; i++)
		tfw_cert_free(&sites->certs[i]);
	free(sites->certs);
	tfw_order_free(&sites->order);
	free(sites);
}

void tfw_sites_answer(const struct tfw_sites *sites, FILE *out)
{
	for (size_t i = 0; i < sites->order.nr_pairs; i++) {
		fprintf(out, "cert=%zu%c", i, '\0');
		for (size_t n = 0; n < sites->certs[i].nr_names; n++)
			fprintf(out, "name=%s%c", sites->certs[i].names[n], '\0');
	}
}
