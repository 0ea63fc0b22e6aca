/* SPDX-License-Identifier: GPL-2.0 */
/* Keys, certificates and orders for the tests. Files go to a folder that is removed at exit. */
#ifndef TFW_TEMPESTAD_KIT_H
#define TFW_TEMPESTAD_KIT_H

#include <openssl/pem.h>

#include "tests/unit/unit.h"
#include "tools/tempestad/sites.h"

#define DAY	(24 * 3600)

extern struct tfw_fault kit_fault;

/* These are the kit's own. */
SSL_CTX *kit_ctx(void);
EVP_PKEY *kit_ecdsa(void);
EVP_PKEY *kit_rsa(void);

/* @names is a subjectAltName in openssl's words, or NULL. The common name is "Common.Test". */
X509 *kit_cert(EVP_PKEY *key, const char *names, long seconds_left);
void kit_write(const char *file, const void *data, size_t len);
/* Writes a key and a certificate for it to one file. */
void kit_pair(const char *file, EVP_PKEY *key, const char *names);
/* A space ends an item, and the item "+FILE" stands for a certificate and its key. */
struct tfw_sites *kit_load(const char *order);

#endif /* TFW_TEMPESTAD_KIT_H */
