/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Certificates and keys from PEM text in ASCII, UTF-8 or UTF-16. Whatever stands
 * between the blocks is passed over, and so are blocks of other kinds.
 *
 * Both readers change the text. They return NULL, having made an object that is the
 * caller's, or else what is wrong, in words that follow a file's name.
 */
#ifndef TFW_TEMPESTAD_PEM_H
#define TFW_TEMPESTAD_PEM_H

#include <openssl/x509.h>

#define TFW_PEM_MAX	(1 << 20)

const char *tfw_pem_chain(char *text, size_t len, struct stack_st_X509 **chain);
const char *tfw_pem_key(char *text, size_t len, EVP_PKEY **key);

#endif /* TFW_TEMPESTAD_PEM_H */
