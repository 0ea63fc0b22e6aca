// SPDX-License-Identifier: GPL-2.0
#include <crypto/algapi.h>
#include <crypto/hash.h>

#include "lib/hmac.h"

static struct crypto_shash *shash_of(struct tfw_hmac *hmac)
{
	return (struct crypto_shash *)hmac;
}

int tfw_hmac_new(struct tfw_hmac **hmac, struct tfw_str secret)
{
	struct crypto_shash *shash = crypto_alloc_shash("hmac(sha1)", 0, 0);
	int err;

	if (IS_ERR(shash))
		return PTR_ERR(shash);
	err = crypto_shash_setkey(shash, secret.data, secret.len);
	if (err)
		crypto_free_shash(shash);
	else
		*hmac = (struct tfw_hmac *)shash;
	return err;
}

int tfw_hmac_digest(struct tfw_hmac *hmac, const struct tfw_str *parts, u32 nr_parts,
		    u8 digest[TFW_HMAC_SIZE])
{
	SHASH_DESC_ON_STACK(desc, shash_of(hmac));
	int err;
	u32 i;

	desc->tfm = shash_of(hmac);
	err = crypto_shash_init(desc);
	for (i = 0; i < nr_parts && !err; i++)
		err = crypto_shash_update(desc, parts[i].data, parts[i].len);
	err = err ?: crypto_shash_final(desc, digest);
	shash_desc_zero(desc);
	return err;
}

bool tfw_hmac_equal(const u8 a[TFW_HMAC_SIZE], const u8 b[TFW_HMAC_SIZE])
{
	return !crypto_memneq(a, b, TFW_HMAC_SIZE);
}

void tfw_hmac_free(struct tfw_hmac *hmac)
{
	if (hmac)
		crypto_free_shash(shash_of(hmac));
}
