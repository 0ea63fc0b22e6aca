/* SPDX-License-Identifier: GPL-2.0 */
/* OpenSSL's key derivations and SHA-256, fetched once. Each returns whether it worked. */
#ifndef TFW_TEMPESTAD_KDF_H
#define TFW_TEMPESTAD_KDF_H

#include <stdbool.h>

#include <openssl/evp.h>
#include <openssl/sha.h>

struct tfw_bytes {
	const void *data;
	size_t len;
};

bool tfw_kdf_init(void);
/* Of both strings, each with its NUL. */
bool tfw_kdf_digest(unsigned char out[SHA256_DIGEST_LENGTH], const char *a, const char *b);
/* HKDF with SHA-256. */
bool tfw_kdf_hkdf(void *out, size_t len, struct tfw_bytes secret, struct tfw_bytes salt,
		  struct tfw_bytes info);
/* TLS 1.3's key and 12 bytes of IV for a traffic secret, whose length tells the hash. */
bool tfw_kdf_traffic(void *key, size_t key_len, void *iv, struct tfw_bytes secret);
/* TLS 1.2's PRF. */
bool tfw_kdf_prf(void *out, size_t len, const EVP_MD *md, struct tfw_bytes secret,
		 struct tfw_bytes seed);

#endif /* TFW_TEMPESTAD_KDF_H */
