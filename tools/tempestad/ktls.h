/* SPDX-License-Identifier: GPL-2.0 */
/* Handing a connection's records over from OpenSSL to the kernel. */
#ifndef TFW_TEMPESTAD_KTLS_H
#define TFW_TEMPESTAD_KTLS_H

#include <stdbool.h>
#include <stdint.h>

#include <openssl/ssl.h>

/* What is learnt in the course of a handshake. Its owner wipes it. */
struct tfw_ktls {
	struct tfw_ktls_flow {
		uint64_t records;	/* under the latest keys */
		unsigned char secret[SHA384_DIGEST_LENGTH];	/* of TLS 1.3 */
		size_t secret_len;
	} tx, rx;
};

/* Whether the kernel has TLS. For root, asking loads it. */
bool tfw_ktls_probe(void);
/* Works only while the connection is established. The bytes still pass unchanged. */
bool tfw_ktls_attach(int fd);
/* Every record's header has to come by here. */
void tfw_ktls_note_record(struct tfw_ktls *ktls, bool sent, unsigned char type);
/* Takes a line of the key log, and returns whether it had a traffic secret. */
bool tfw_ktls_note_secret(struct tfw_ktls *ktls, const char *line);
/* The handshake is done, and all that OpenSSL wrote is in the socket. */
bool tfw_ktls_install(const struct tfw_ktls *ktls, const SSL *ssl, int fd);

#endif /* TFW_TEMPESTAD_KTLS_H */
