// SPDX-License-Identifier: GPL-2.0
/*
 * All sites share one SSL_CTX, of which a thousand would take seconds to make. The
 * callbacks here give a connection its site's certificates and ticket keys.
 */
#include <netinet/in.h>
#include <string.h>
#include <sys/ioctl.h>

#include <openssl/core_names.h>
#include <openssl/rand.h>

#include "tools/tempestad/handshake.h"
#include "tools/tempestad/kdf.h"

#define SUITES_13	"TLS_AES_128_GCM_SHA256:TLS_AES_256_GCM_SHA384:TLS_CHACHA20_POLY1305_SHA256"
#define SUITES_12	"ECDHE-ECDSA-AES128-GCM-SHA256:ECDHE-ECDSA-AES256-GCM-SHA384:" \
			"ECDHE-ECDSA-CHACHA20-POLY1305:ECDHE-RSA-AES128-GCM-SHA256:" \
			"ECDHE-RSA-AES256-GCM-SHA384:ECDHE-RSA-CHACHA20-POLY1305"
#define GROUPS		"X25519:P-256:P-384:P-521:X448"
/* 112 bits: RSA of 2048 bits and up, and no SHA-1. */
#define SECURITY_LEVEL	2

static EVP_CIPHER *ticket_cipher;

static struct tfw_handshake *handshake_of(const SSL *ssl)
{
	return SSL_get_app_data(ssl);
}

static const struct tfw_order_site *site_of(const struct tfw_handshake *hs)
{
	return &hs->sites->order.sites[hs->offer->site];
}

/* A list of one host name: RFC 6066, section 3. OpenSSL refuses any other later on. */
static bool server_name(char *name, const unsigned char *ext, size_t len)
{
	return len > 5 && ext[2] == TLSEXT_NAMETYPE_host_name &&
	       (size_t)(ext[3] << 8 | ext[4]) == len - 5 &&
	       tfw_name_of_host(name, ext + 5, len - 5);
}

static bool local_name(char *name, int fd)
{
	union {
		struct sockaddr any;
		struct sockaddr_in v4;
		struct sockaddr_in6 v6;
	} addr = {};
	socklen_t len = sizeof(addr);

	if (getsockname(fd, &addr.any, &len))
		return false;
	if (addr.any.sa_family == AF_INET)
		return tfw_name_of_address(name, (unsigned char *)&addr.v4.sin_addr, 4);
	if (IN6_IS_ADDR_V4MAPPED(&addr.v6.sin6_addr))
		return tfw_name_of_address(name, addr.v6.sin6_addr.s6_addr + 12, 4);
	return tfw_name_of_address(name, addr.v6.sin6_addr.s6_addr, 16);
}

/* Leaves @name empty if the client means none that a certificate could have. */
static const struct tfw_offer *find_offer(const struct tfw_handshake *hs, char *name)
{
	const unsigned char *ext;
	size_t len;

	if (SSL_client_hello_get0_ext(hs->ssl, TLSEXT_TYPE_server_name, &ext, &len)) {
		if (server_name(name, ext, len))
			return tfw_sites_match(hs->sites, name);
	} else if (local_name(name, hs->loan.fd)) {
		return tfw_sites_exact(hs->sites, name);
	}
	*name = '\0';
	return NULL;
}

static int refuse(int *alert, int description)
{
	*alert = description;
	return SSL_CLIENT_HELLO_ERROR;
}

/* Runs before a ticket is looked at, and again after a HelloRetryRequest. */
static int on_hello(SSL *ssl, int *alert, void *unused)
{
	struct tfw_handshake *hs = handshake_of(ssl);
	unsigned char context[sizeof(hs->context)];
	char name[TFW_NAME_MAX + 1];
	const struct tfw_offer *named = find_offer(hs, name);
	const struct tfw_offer *offer = named ?: hs->sites->fallback;
	const unsigned char *ext;
	size_t len;

	if (!offer)
		return refuse(alert, SSL_AD_UNRECOGNIZED_NAME);
	if (!(hs->loan.flags & TFW_DAEMON_HTTP1) &&
	    !SSL_client_hello_get0_ext(ssl, TLSEXT_TYPE_application_layer_protocol_negotiation,
				       &ext, &len))
		return refuse(alert, SSL_AD_NO_APPLICATION_PROTOCOL);
	if (!tfw_kdf_digest(context, hs->sites->order.sites[offer->site].name, name))
		return refuse(alert, SSL_AD_INTERNAL_ERROR);
	if (hs->offer && (offer != hs->offer || memcmp(context, hs->context, sizeof(context))))
		return refuse(alert, SSL_AD_ILLEGAL_PARAMETER);

	hs->offer = offer;
	hs->fallback = !named;
	hs->http2 = false;
	memcpy(hs->context, context, sizeof(context));
	/* OpenSSL resumes no session that was made in another context. */
	SSL_set_session_id_context(ssl, context, sizeof(context));
	if (!site_of(hs)->lifetime) {
		SSL_set_options(ssl, SSL_OP_NO_TICKET);
		SSL_set_num_tickets(ssl, 0);
	}
	return SSL_CLIENT_HELLO_SUCCESS;
}

static int on_server_name(SSL *ssl, int *alert, void *unused)
{
	return handshake_of(ssl)->fallback ? SSL_TLSEXT_ERR_NOACK : SSL_TLSEXT_ERR_OK;
}

/* Runs for each ClientHello that does not resume, before a key is made or used. */
static int on_full_handshake(SSL *ssl, void *unused)
{
	struct tfw_handshake *hs = handshake_of(ssl);

	if (hs->admitted)
		return 1;
	if (hs->loan.flags & TFW_DAEMON_METERED &&
	    ioctl(hs->module, TFW_DAEMON_CHARGE, (unsigned long)hs->loan.id))
		return 0;
	for (int kind = 0; kind < TFW_KEY_KINDS; kind++) {
		const struct tfw_cert *cert = hs->offer->certs[kind];

		if (cert && !SSL_use_cert_and_key(ssl, cert->leaf, cert->key, cert->chain, 1))
			return 0;
	}
	hs->admitted = true;
	return 1;
}

static bool pick(const unsigned char **out, unsigned char *out_len, const char *ours,
		 const unsigned char *theirs, unsigned int len)
{
	return SSL_select_next_proto((unsigned char **)out, out_len, (const unsigned char *)ours,
				     strlen(ours), theirs, len) == OPENSSL_NPN_NEGOTIATED;
}

static int on_alpn(SSL *ssl, const unsigned char **out, unsigned char *out_len,
		   const unsigned char *theirs, unsigned int len, void *unused)
{
	struct tfw_handshake *hs = handshake_of(ssl);

	hs->http2 = hs->loan.flags & TFW_DAEMON_HTTP2 && pick(out, out_len, "\2h2", theirs, len);
	if (hs->http2 || (hs->loan.flags & TFW_DAEMON_HTTP1 &&
			  pick(out, out_len, "\10http/1.1\10http/1.0", theirs, len)))
		return SSL_TLSEXT_ERR_OK;
	return SSL_TLSEXT_ERR_ALERT_FATAL;
}

/* A ticket remembers the kind of key that the client took. The certificate may be renewed. */
const struct tfw_cert *tfw_policy_cert(const struct tfw_handshake *hs)
{
	const struct tfw_cert *const *certs = hs->offer->certs, *first = NULL;
	const X509 *shown = NULL;
	unsigned char *took;
	size_t len = 0;

	if (SSL_session_reused(hs->ssl))
		SSL_SESSION_get0_ticket_appdata(SSL_get_session(hs->ssl), (void **)&took, &len);
	else
		shown = SSL_get_certificate(hs->ssl);
	for (int kind = 0; kind < TFW_KEY_KINDS; kind++) {
		if (certs[kind] && (certs[kind]->leaf == shown || (len && *took == kind)))
			return certs[kind];
		first = first ?: certs[kind];
	}
	return first;
}

static int on_new_ticket(SSL *ssl, void *unused)
{
	const struct tfw_handshake *hs = handshake_of(ssl);
	unsigned char kind = tfw_policy_cert(hs)->kind;
	SSL_SESSION *session = SSL_get_session(ssl);

	return SSL_SESSION_set_timeout(session, site_of(hs)->lifetime) &&
	       SSL_SESSION_set1_ticket_appdata(session, &kind, sizeof(kind));
}

/* Returns -1 for a failure, 0 for no key, 1, or 2 to have the ticket replaced. */
static int on_ticket_key(SSL *ssl, unsigned char *name, unsigned char *iv, EVP_CIPHER_CTX *cipher,
			 EVP_MAC_CTX *mac, int sealing)
{
	const struct tfw_handshake *hs = handshake_of(ssl);
	struct tfw_tickets *tickets = &hs->sites->tickets[hs->offer->site];
	OSSL_PARAM digest[] = {
		OSSL_PARAM_utf8_string(OSSL_MAC_PARAM_DIGEST, "SHA256", 6), OSSL_PARAM_END
	};
	const struct tfw_ticket_key *key;

	if (sealing) {
		key = tfw_tickets_current(tickets, site_of(hs), time(NULL));
		if (!key || RAND_bytes(iv, EVP_CIPHER_get_iv_length(ticket_cipher)) <= 0)
			return -1;
		memcpy(name, key->name, sizeof(key->name));
	} else {
		key = tfw_tickets_find(tickets, site_of(hs), time(NULL), name);
		if (!key)
			return 0;
	}
	if (!EVP_CipherInit_ex(cipher, ticket_cipher, NULL, key->cipher, iv, sealing) ||
	    !EVP_MAC_init(mac, key->mac, sizeof(key->mac), digest))
		return -1;
	/* Clients of TLS 1.3 use a ticket once. */
	return !sealing && SSL_version(ssl) == TLS1_3_VERSION ? 2 : 1;
}

static void on_secret(const SSL *ssl, const char *line)
{
	if (tfw_ktls_note_secret(&handshake_of(ssl)->ktls, line))
		SSL_CTX_set_keylog_callback(SSL_get_SSL_CTX(ssl), NULL);
}

/*
 * OpenSSL spells each line of the key log with a sprintf() a byte. So the log is on only
 * from a Finished to its sender's traffic secret, which comes within the same turn.
 */
static void on_message(int sent, int version, int type, const void *data, size_t len, SSL *ssl,
		       void *unused)
{
	const unsigned char *bytes = data;

	if (type == SSL3_RT_HEADER)
		tfw_ktls_note_record(&handshake_of(ssl)->ktls, sent, *bytes);
	else if (type == SSL3_RT_HANDSHAKE && len && *bytes == SSL3_MT_FINISHED &&
		 version == TLS1_3_VERSION)
		SSL_CTX_set_keylog_callback(SSL_get_SSL_CTX(ssl), on_secret);
}

static bool configure(SSL_CTX *ctx)
{
	SSL_CTX_set_security_level(ctx, SECURITY_LEVEL);
	SSL_CTX_set_options(ctx, SSL_OP_NO_RENEGOTIATION | SSL_OP_NO_COMPRESSION |
				 SSL_OP_CIPHER_SERVER_PREFERENCE | SSL_OP_PRIORITIZE_CHACHA);
	SSL_CTX_set_mode(ctx, SSL_MODE_NO_AUTO_CHAIN);
	SSL_CTX_set_session_cache_mode(ctx, SSL_SESS_CACHE_OFF);
	SSL_CTX_set_client_hello_cb(ctx, on_hello, NULL);
	SSL_CTX_set_cert_cb(ctx, on_full_handshake, NULL);
	SSL_CTX_set_alpn_select_cb(ctx, on_alpn, NULL);
	SSL_CTX_set_msg_callback(ctx, on_message);
	return SSL_CTX_set_min_proto_version(ctx, TLS1_2_VERSION) &&
	       SSL_CTX_set_max_proto_version(ctx, TLS1_3_VERSION) &&
	       SSL_CTX_set_ciphersuites(ctx, SUITES_13) &&
	       SSL_CTX_set_cipher_list(ctx, SUITES_12) && SSL_CTX_set1_groups_list(ctx, GROUPS) &&
	       SSL_CTX_set_tlsext_servername_callback(ctx, on_server_name) &&
	       SSL_CTX_set_num_tickets(ctx, 1) &&
	       SSL_CTX_set_session_ticket_cb(ctx, on_new_ticket, NULL, NULL) &&
	       SSL_CTX_set_tlsext_ticket_key_evp_cb(ctx, on_ticket_key);
}

SSL_CTX *tfw_policy_init(void)
{
	SSL_CTX *ctx;

	/* The host's openssl.cnf could turn on what the kernel cannot carry on with. */
	if (!OPENSSL_init_ssl(OPENSSL_INIT_NO_LOAD_CONFIG | OPENSSL_INIT_LOAD_SSL_STRINGS, NULL))
		return NULL;
	ticket_cipher = EVP_CIPHER_fetch(NULL, "AES-256-CBC", NULL);
	ctx = SSL_CTX_new(TLS_server_method());
	if (ticket_cipher && ctx && configure(ctx) && tfw_kdf_init() && tfw_tickets_init() &&
	    tfw_wire_init())
		return ctx;
	SSL_CTX_free(ctx);
	return NULL;
}
