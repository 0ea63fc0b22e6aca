/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A certificate with its chain, key and names. The manager loads it, as root, and its
 * workers inherit it.
 */
#ifndef TFW_TEMPESTAD_CERT_H
#define TFW_TEMPESTAD_CERT_H

#include <openssl/ssl.h>

#include "tools/tempestad/order.h"

#define TFW_NAME_MAX	255

/* A handshake can choose among one certificate of each. Tickets hold these numbers. */
enum tfw_key_kind {
	TFW_KEY_ECDSA,
	TFW_KEY_RSA,
	TFW_KEY_RSA_PSS,
	TFW_KEY_ED25519,
	TFW_KEY_ED448,
	TFW_KEY_KINDS
};

struct tfw_cert {
	X509 *leaf;
	struct stack_st_X509 *chain;
	EVP_PKEY *key;
	enum tfw_key_kind kind;
	char **names;
	size_t nr_names;
};

/*
 * @cert starts as zeros, and is to be freed even if this fails. It is tried on @probe,
 * so that what a handshake would refuse is refused now.
 */
int tfw_cert_load(struct tfw_cert *cert, const struct tfw_order_pair *pair, SSL *probe,
		  struct tfw_fault *fault);
void tfw_cert_free(struct tfw_cert *cert);

/* These spell a name as a certificate's are spelt, or fail if it could be none of them. */
bool tfw_name_of_host(char name[TFW_NAME_MAX + 1], const unsigned char *host, size_t len);
bool tfw_name_of_address(char name[TFW_NAME_MAX + 1], const unsigned char *addr, size_t len);

#endif /* TFW_TEMPESTAD_CERT_H */
