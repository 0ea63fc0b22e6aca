/* SPDX-License-Identifier: GPL-2.0 */
/*
 * One handshake on a borrowed socket, which a worker owns. policy.c decides what the
 * client gets, and handshake.c takes the turns and hands the records over.
 */
#ifndef TFW_TEMPESTAD_HANDSHAKE_H
#define TFW_TEMPESTAD_HANDSHAKE_H

#include "fw/kernel/daemon_abi.h"
#include "tools/tempestad/ktls.h"
#include "tools/tempestad/sites.h"
#include "tools/tempestad/wire.h"

enum tfw_handshake_state {
	TFW_HANDSHAKE_READING,
	TFW_HANDSHAKE_WRITING,
	TFW_HANDSHAKE_DONE,
	TFW_HANDSHAKE_FAILED,
};

struct tfw_handshake {
	/* The worker sets these three, and the rest to zero. */
	struct tfw_sites *sites;
	int module;
	struct tfw_daemon_loan loan;

	SSL *ssl;
	struct tfw_wire wire;
	struct tfw_ktls ktls;
	const struct tfw_offer *offer;
	unsigned char context[SHA256_DIGEST_LENGTH];	/* what its tickets are good for */
	bool fallback;
	bool admitted;		/* to a full handshake */
	bool http2;
};

/* Sets up OpenSSL and returns the one context of all handshakes, or NULL. */
SSL_CTX *tfw_policy_init(void);
/* The certificate that a finished handshake stands on. */
const struct tfw_cert *tfw_policy_cert(const struct tfw_handshake *hs);

/* Takes the first turn too. Whatever it returns, the handshake has to be ended. */
enum tfw_handshake_state tfw_handshake_start(struct tfw_handshake *hs, SSL_CTX *ctx);
enum tfw_handshake_state tfw_handshake_turn(struct tfw_handshake *hs);
/* Closes the socket, gives it back, and wipes @hs. */
void tfw_handshake_end(struct tfw_handshake *hs, bool done);

#endif /* TFW_TEMPESTAD_HANDSHAKE_H */
