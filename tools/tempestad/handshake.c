// SPDX-License-Identifier: GPL-2.0
#include <sys/ioctl.h>
#include <unistd.h>

#include <openssl/err.h>

#include "tools/tempestad/handshake.h"

enum tfw_handshake_state tfw_handshake_start(struct tfw_handshake *hs, SSL_CTX *ctx)
{
	BIO *bio;

	hs->wire.fd = hs->loan.fd;
	/* Now, since the client's FIN may come right behind its Finished. */
	if (!tfw_ktls_attach(hs->loan.fd))
		return TFW_HANDSHAKE_FAILED;
	hs->ssl = SSL_new(ctx);
	bio = hs->ssl ? tfw_wire_bio(&hs->wire) : NULL;
	if (!bio)
		return TFW_HANDSHAKE_FAILED;
	SSL_set_bio(hs->ssl, bio, bio);
	SSL_set_accept_state(hs->ssl);
	return SSL_set_app_data(hs->ssl, hs) ? tfw_handshake_turn(hs) : TFW_HANDSHAKE_FAILED;
}

static bool take_input(struct tfw_handshake *hs)
{
	int result;

	if (!tfw_wire_begin_turn(&hs->wire))
		return false;
	result = SSL_do_handshake(hs->ssl);
	if (result <= 0 && SSL_get_error(hs->ssl, result) != SSL_ERROR_WANT_READ) {
		/* For the alert's sake. */
		tfw_wire_end_turn(&hs->wire);
		tfw_wire_flush(&hs->wire);
		return false;
	}
	return tfw_wire_end_turn(&hs->wire);
}

enum tfw_handshake_state tfw_handshake_turn(struct tfw_handshake *hs)
{
	if ((!hs->wire.out_len && !take_input(hs)) || !tfw_wire_flush(&hs->wire))
		return TFW_HANDSHAKE_FAILED;
	if (hs->wire.out_len)
		return TFW_HANDSHAKE_WRITING;
	if (!SSL_is_init_finished(hs->ssl))
		return TFW_HANDSHAKE_READING;
	/* TLS 1.2 lets a client put more into the record of its Finished. */
	if (SSL_has_pending(hs->ssl) || !tfw_ktls_install(&hs->ktls, hs->ssl, hs->loan.fd))
		return TFW_HANDSHAKE_FAILED;
	return TFW_HANDSHAKE_DONE;
}

/* RFC 6066, section 4. */
static __u32 max_record(const SSL *ssl)
{
	int code = SSL_SESSION_get_max_fragment_length(SSL_get_session(ssl));

	if (code < TLSEXT_max_fragment_length_512 || code > TLSEXT_max_fragment_length_4096)
		return 0;
	return 256U << code;
}

void tfw_handshake_end(struct tfw_handshake *hs, bool done)
{
	struct tfw_daemon_return back = { .id = hs->loan.id };

	if (done) {
		back.flags = hs->http2 ? TFW_DAEMON_HTTP2 : TFW_DAEMON_HTTP1;
		if (SSL_session_reused(hs->ssl))
			back.flags |= TFW_DAEMON_RESUMED;
		if (hs->fallback)
			back.flags |= TFW_DAEMON_FALLBACK;
		back.cert = tfw_policy_cert(hs) - hs->sites->certs;
		back.max_record = max_record(hs->ssl);
	} else {
		ERR_clear_error();
	}
	close(hs->loan.fd);
	/* If the module is gone, the next take says so. */
	ioctl(hs->module, TFW_DAEMON_GIVE, &back);
	SSL_free(hs->ssl);
	tfw_wire_free(&hs->wire);
	OPENSSL_cleanse(hs, sizeof(*hs));
}
