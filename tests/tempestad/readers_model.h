/* SPDX-License-Identifier: GPL-2.0 */
/* What holds for any bytes that are read as an order, a chain or a key. */
#ifndef TFW_READERS_MODEL_H
#define TFW_READERS_MODEL_H

#include <assert.h>
#include <string.h>

#include <openssl/err.h>

#include "tools/tempestad/order.h"
#include "tools/tempestad/pem.h"

static inline bool model_is_inside(const struct tfw_order *order, const char *string)
{
	return string >= order->text && string + strlen(string) < order->text + order->len;
}

static inline void model_check_order(const char *data, size_t len)
{
	struct tfw_fault fault = {};
	struct tfw_order order;

	if (tfw_order_parse(&order, data, len, &fault)) {
		assert(fault.text[0]);
		order.nr_pairs = 0;
	}
	for (size_t i = 0; i < order.nr_pairs; i++) {
		const struct tfw_order_pair *pair = &order.pairs[i];

		assert(pair->site < order.nr_sites && (!i || pair[-1].site <= pair->site));
		assert(model_is_inside(&order, order.sites[pair->site].name));
		assert(model_is_inside(&order, pair->cert.path) && pair->cert.place);
		assert(model_is_inside(&order, pair->key.path) && pair->key.place);
	}
	tfw_order_free(&order);
}

static inline void model_check_pem(const char *data, size_t len)
{
	char *text = malloc(len ?: 1);
	struct stack_st_X509 *chain;
	const char *flaw;
	EVP_PKEY *key;

	flaw = tfw_pem_chain(memcpy(text, data, len), len, &chain);
	assert(flaw ? !chain : sk_X509_num(chain) > 0);
	flaw = tfw_pem_key(memcpy(text, data, len), len, &key);
	assert(!flaw != !key);
	sk_X509_pop_free(chain, X509_free);
	EVP_PKEY_free(key);
	free(text);
	ERR_clear_error();
}

#endif /* TFW_READERS_MODEL_H */
