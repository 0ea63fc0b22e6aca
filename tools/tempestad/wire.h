/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A borrowed socket as OpenSSL sees it. A turn of a handshake is one read, OpenSSL's
 * work and one write. What follows the client's Finished stays in the socket, for the
 * kernel to decrypt. A worker takes one turn at a time, so all share an input buffer.
 */
#ifndef TFW_TEMPESTAD_WIRE_H
#define TFW_TEMPESTAD_WIRE_H

#include <stdbool.h>

#include <openssl/bio.h>

struct tfw_wire {
	int fd;
	bool answered;		/* so the client can finish, and go on to its request */
	char *out;
	size_t out_len, out_sent;
};

bool tfw_wire_init(void);
BIO *tfw_wire_bio(struct tfw_wire *wire);
void tfw_wire_free(struct tfw_wire *wire);

/* These fail if the connection is of no more use. OpenSSL runs between the first two. */
bool tfw_wire_begin_turn(struct tfw_wire *wire);
bool tfw_wire_end_turn(struct tfw_wire *wire);
/* Leaves @out_len at 0 once all is in the socket. */
bool tfw_wire_flush(struct tfw_wire *wire);

#endif /* TFW_TEMPESTAD_WIRE_H */
