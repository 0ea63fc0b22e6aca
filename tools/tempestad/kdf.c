// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include <openssl/core_names.h>
#include <openssl/kdf.h>

#include "tools/tempestad/kdf.h"

#define BYTES(key, bytes)  OSSL_PARAM_octet_string(key, (void *)(bytes).data, (bytes).len)
#define DIGEST(name)	   OSSL_PARAM_utf8_string(OSSL_KDF_PARAM_DIGEST, (char *)name, strlen(name))
#define IV_LEN		   12

static EVP_MD *sha256;
static EVP_KDF *hkdf, *prf;
/* Kept, since giving a context its digest looks that up by name. */
static EVP_KDF_CTX *expand_sha256, *expand_sha384;

static EVP_KDF_CTX *new_expander(const char *digest)
{
	int mode = EVP_KDF_HKDF_MODE_EXPAND_ONLY;
	OSSL_PARAM params[] = {
		DIGEST(digest), OSSL_PARAM_int(OSSL_KDF_PARAM_MODE, &mode), OSSL_PARAM_END
	};
	EVP_KDF_CTX *ctx = EVP_KDF_CTX_new(hkdf);

	if (ctx && EVP_KDF_CTX_set_params(ctx, params))
		return ctx;
	EVP_KDF_CTX_free(ctx);
	return NULL;
}

bool tfw_kdf_init(void)
{
	sha256 = EVP_MD_fetch(NULL, "SHA256", NULL);
	hkdf = EVP_KDF_fetch(NULL, OSSL_KDF_NAME_HKDF, NULL);
	prf = EVP_KDF_fetch(NULL, OSSL_KDF_NAME_TLS1_PRF, NULL);
	if (!sha256 || !hkdf || !prf)
		return false;
	expand_sha256 = new_expander("SHA256");
	expand_sha384 = new_expander("SHA384");
	return expand_sha256 && expand_sha384;
}

bool tfw_kdf_digest(unsigned char out[SHA256_DIGEST_LENGTH], const char *a, const char *b)
{
	EVP_MD_CTX *ctx = EVP_MD_CTX_new();
	bool done = ctx && EVP_DigestInit_ex(ctx, sha256, NULL) &&
		    EVP_DigestUpdate(ctx, a, strlen(a) + 1) &&
		    EVP_DigestUpdate(ctx, b, strlen(b) + 1) && EVP_DigestFinal_ex(ctx, out, NULL);

	EVP_MD_CTX_free(ctx);
	return done;
}

static bool derive(EVP_KDF *kdf, void *out, size_t len, const OSSL_PARAM *params)
{
	EVP_KDF_CTX *ctx = EVP_KDF_CTX_new(kdf);
	bool done = ctx && EVP_KDF_derive(ctx, out, len, params) > 0;

	EVP_KDF_CTX_free(ctx);
	return done;
}

bool tfw_kdf_hkdf(void *out, size_t len, struct tfw_bytes secret, struct tfw_bytes salt,
		  struct tfw_bytes info)
{
	OSSL_PARAM params[] = {
		DIGEST("SHA256"), BYTES(OSSL_KDF_PARAM_KEY, secret),
		BYTES(OSSL_KDF_PARAM_SALT, salt), BYTES(OSSL_KDF_PARAM_INFO, info), OSSL_PARAM_END
	};

	return derive(hkdf, out, len, params);
}

bool tfw_kdf_prf(void *out, size_t len, const EVP_MD *md, struct tfw_bytes secret,
		 struct tfw_bytes seed)
{
	const char *digest = EVP_MD_get0_name(md);
	OSSL_PARAM params[] = {
		DIGEST(digest), BYTES(OSSL_KDF_PARAM_SECRET, secret),
		BYTES(OSSL_KDF_PARAM_SEED, seed), OSSL_PARAM_END
	};

	return derive(prf, out, len, params);
}

/* HKDF-Expand-Label with no context: RFC 8446, section 7.1. */
static bool expand_label(EVP_KDF_CTX *ctx, void *out, size_t len, const char *label)
{
	unsigned char text[16] = { 0, len, strlen(label) };
	struct tfw_bytes info = { text, 3 + strlen(label) + 1 };
	OSSL_PARAM params[] = { BYTES(OSSL_KDF_PARAM_INFO, info), OSSL_PARAM_END };

	memcpy(text + 3, label, strlen(label));
	return EVP_KDF_derive(ctx, out, len, params) > 0;
}

static bool set_secret(EVP_KDF_CTX *ctx, struct tfw_bytes secret)
{
	OSSL_PARAM params[] = { BYTES(OSSL_KDF_PARAM_KEY, secret), OSSL_PARAM_END };

	return EVP_KDF_CTX_set_params(ctx, params);
}

bool tfw_kdf_traffic(void *key, size_t key_len, void *iv, struct tfw_bytes secret)
{
	EVP_KDF_CTX *ctx = secret.len == SHA384_DIGEST_LENGTH ? expand_sha384 : expand_sha256;
	bool done = set_secret(ctx, secret) && expand_label(ctx, key, key_len, "tls13 key") &&
		    expand_label(ctx, iv, IV_LEN, "tls13 iv");

	/* The context wipes a secret when it gets another. */
	return set_secret(ctx, (struct tfw_bytes){ "", 1 }) && done;
}
