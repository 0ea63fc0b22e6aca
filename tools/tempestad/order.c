// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include <openssl/crypto.h>

#include "tools/tempestad/order.h"

#define for_each_item(item, order) \
	for (const char *item = (order)->text; item < (order)->text + (order)->len; \
	     item += strlen(item) + 1)

static const char *value_of(const char *item, const char *key)
{
	size_t len = strlen(key);

	return !strncmp(item, key, len) && item[len] == '=' ? item + len + 1 : NULL;
}

static size_t count(const struct tfw_order *order, const char *key)
{
	size_t n = 0;

	for_each_item(item, order)
		n += !!value_of(item, key);
	return n;
}

static bool lacks_key(const struct tfw_order *order)
{
	return order->nr_pairs && !order->pairs[order->nr_pairs - 1].key.path;
}

static const char *read_lifetime(struct tfw_order_site *site, const char *value)
{
	char *end;
	unsigned long seconds = strtoul(value, &end, 10);

	if (!isdigit((unsigned char)*value) || *end || !seconds || seconds > UINT_MAX)
		return "a lifetime that is not a positive number";
	site->lifetime = seconds;
	return NULL;
}

/* Returns what is wrong with the item, if anything is. */
static const char *read_item(struct tfw_order *order, const char *item, const char **place)
{
	struct tfw_order_site *site = order->nr_sites ? &order->sites[order->nr_sites - 1] : NULL;
	const char *value = strchr(item, '=');

	if (!value)
		return "an item without a value";
	value++;
	if (value_of(item, "any")) {
		order->any = !strcmp(value, "1");
	} else if (value_of(item, "place")) {
		*place = value;
	} else if (value_of(item, "site")) {
		if (lacks_key(order))
			return "a certificate without a key";
		order->sites[order->nr_sites++].name = value;
	} else if (value_of(item, "tickets")) {
		return site ? read_lifetime(site, value) : "tickets outside a site";
	} else if (value_of(item, "secret")) {
		if (!site)
			return "a secret outside a site";
		site->secret = value;
	} else if (value_of(item, "cert")) {
		if (!site)
			return "a certificate outside a site";
		if (lacks_key(order))
			return "a certificate without a key";
		order->pairs[order->nr_pairs++] = (struct tfw_order_pair){
			.site = order->nr_sites - 1,
			.cert = { *place, value },
		};
	} else if (value_of(item, "key")) {
		if (!lacks_key(order))
			return "a key without a certificate";
		order->pairs[order->nr_pairs - 1].key = (struct tfw_order_file){ *place, value };
	}
	return NULL;
}

int tfw_order_parse(struct tfw_order *order, const char *text, size_t len,
		    struct tfw_fault *fault)
{
	const char *place = "tempestad";

	*order = (struct tfw_order){};
	if (len && text[len - 1])
		return tfw_fault(fault, "the module's order is cut short");
	order->text = OPENSSL_malloc(len + 1);
	if (!order->text)
		return tfw_fault(fault, "tempestad is out of memory");
	memcpy(order->text, text, len);
	order->len = len;
	order->sites = calloc(count(order, "site") + 1, sizeof(*order->sites));
	order->pairs = calloc(count(order, "cert") + 1, sizeof(*order->pairs));
	if (!order->sites || !order->pairs)
		return tfw_fault(fault, "tempestad is out of memory");

	for_each_item(item, order) {
		const char *flaw = read_item(order, item, &place);

		if (flaw)
			return tfw_fault(fault, "the module's order has %s", flaw);
	}
	if (lacks_key(order))
		return tfw_fault(fault, "the module's order has a certificate without a key");
	return 0;
}

void tfw_order_free(struct tfw_order *order)
{
	OPENSSL_clear_free(order->text, order->len);
	free(order->sites);
	free(order->pairs);
}
