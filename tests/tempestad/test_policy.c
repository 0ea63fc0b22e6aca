// SPDX-License-Identifier: GPL-2.0
/* Handshakes in memory. There is no module, so every charge is refused. */
#include <sys/socket.h>
#include <unistd.h>

#include <openssl/err.h>

#include "tests/tempestad/kit.h"
#include "tools/tempestad/handshake.h"

#define for_each_version(v)	for (int v = TLS1_2_VERSION; v <= TLS1_3_VERSION; v++)

enum outcome { REFUSED, FULL, RESUMED };

struct visit {
	int version;
	const char *name, *groups, *sigalgs;
	bool metered;
	SSL_SESSION *session;	/* is offered, and the first that comes is kept */

	const struct tfw_cert *cert;
	uint64_t sent, received;
};

static SSL *new_client(const struct visit *v)
{
	static SSL_CTX *ctx;
	SSL *ssl;

	ctx = ctx ?: SSL_CTX_new(TLS_client_method());
	ssl = SSL_new(ctx);
	SSL_set_max_proto_version(ssl, v->version);
	SSL_set_tlsext_host_name(ssl, v->name);
	CHECK(!v->groups || SSL_set1_groups_list(ssl, v->groups));
	CHECK(!v->sigalgs || SSL_set1_sigalgs_list(ssl, v->sigalgs));
	SSL_set_session(ssl, v->session);
	SSL_set_connect_state(ssl);
	return ssl;
}

static enum outcome visit(struct tfw_sites *sites, struct visit *v)
{
	struct tfw_handshake hs = {
		.sites = sites, .module = -1, .ssl = SSL_new(kit_ctx()),
		.loan = { .fd = -1, .flags = TFW_DAEMON_HTTP1 | v->metered * TFW_DAEMON_METERED },
	};
	enum outcome outcome = REFUSED;
	SSL *client = new_client(v);
	BIO *ours, *theirs;
	char byte;

	CHECK(BIO_new_bio_pair(&ours, 0, &theirs, 0));
	SSL_set_bio(hs.ssl, ours, ours);
	SSL_set_bio(client, theirs, theirs);
	SSL_set_app_data(hs.ssl, &hs);
	for (int turn = 0; turn < 4; turn++) {
		SSL_read(client, &byte, 1);
		SSL_accept(hs.ssl);
	}
	if (SSL_is_init_finished(hs.ssl)) {
		outcome = SSL_session_reused(hs.ssl) ? RESUMED : FULL;
		v->cert = tfw_policy_cert(&hs);
		v->sent = hs.ktls.tx.records;
		v->received = hs.ktls.rx.records;
	}
	/* Or OpenSSL would never offer the session again. */
	SSL_set_shutdown(client, SSL_SENT_SHUTDOWN);
	if (outcome && !v->session)
		v->session = SSL_SESSION_dup(SSL_get_session(client));
	SSL_free(client);
	SSL_free(hs.ssl);
	ERR_clear_error();
	return outcome;
}

static struct tfw_sites *load(const char *order)
{
	struct tfw_sites *sites;

	kit_pair("ecdsa", kit_ecdsa(), "DNS:*.test");
	kit_pair("rsa", kit_rsa(), "DNS:*.test");
	sites = kit_load(order);
	CHECK(sites);
	return sites;
}

TEST(only_a_full_handshake_is_charged)
{
	struct tfw_sites *sites = load("site=a tickets=600 +ecdsa");

	for_each_version(version) {
		/* The second has a share for its first group only, and is asked to retry. */
		for (int retry = 0; retry < 2; retry++) {
			struct visit v = { version, "a.test", retry ? "ffdhe2048:P-256" : NULL };

			v.metered = true;
			CHECK_EQ(visit(sites, &v), REFUSED);
			v.metered = false;
			CHECK_EQ(visit(sites, &v), FULL);
			v.metered = true;
			CHECK_EQ(visit(sites, &v), RESUMED);
			SSL_SESSION_free(v.session);
		}
	}
	tfw_sites_free(sites);
}

TEST(a_ticket_is_for_one_name_of_one_site)
{
	struct tfw_sites *sites = load("site=a tickets=600 +ecdsa +rsa");
	struct tfw_sites *reloaded = load("site=a tickets=600 +ecdsa +rsa");
	struct tfw_sites *other = load("site=b tickets=600 +ecdsa +rsa");

	for_each_version(version) {
		struct visit v = { version, "a.test", .sigalgs = "rsa_pss_rsae_sha256" };

		CHECK_EQ(visit(sites, &v), FULL);
		CHECK(v.cert == &sites->certs[1]);
		CHECK_EQ(SSL_SESSION_get_ticket_lifetime_hint(v.session), 600);
		CHECK_EQ(visit(reloaded, &v), RESUMED);
		CHECK(v.cert == &reloaded->certs[1]);
		CHECK_EQ(visit(other, &v), FULL);
		v.name = "b.test";
		CHECK_EQ(visit(sites, &v), FULL);
		SSL_SESSION_free(v.session);
	}
	tfw_sites_free(sites);
	tfw_sites_free(reloaded);
	tfw_sites_free(other);
}

TEST(the_records_under_the_final_keys_are_counted)
{
	for (int tickets = 0; tickets < 2; tickets++) {
		struct tfw_sites *sites = load(tickets ? "site=a tickets=600 +rsa" : "site=a +rsa");

		for_each_version(version) {
			struct visit v = { version, "a.test" };

			for (int again = 0; again < 2; again++) {
				CHECK_EQ(visit(sites, &v), tickets && again ? RESUMED : FULL);
				CHECK_EQ(v.sent, version == TLS1_2_VERSION || tickets);
				CHECK_EQ(v.received, version == TLS1_2_VERSION);
			}
			SSL_SESSION_free(v.session);
		}
		tfw_sites_free(sites);
	}
}

static enum tfw_handshake_state first_turn(const char *input, size_t len)
{
	struct tfw_handshake hs = { .module = -1, .ssl = SSL_new(kit_ctx()) };
	enum tfw_handshake_state state;
	BIO *bio = tfw_wire_bio(&hs.wire);
	int ends[2];

	CHECK(!socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends));
	CHECK_EQ(write(ends[1], input, len), len);
	hs.loan.fd = ends[0];
	hs.wire.fd = ends[0];
	SSL_set_bio(hs.ssl, bio, bio);
	SSL_set_accept_state(hs.ssl);
	SSL_set_app_data(hs.ssl, &hs);
	state = tfw_handshake_turn(&hs);
	tfw_handshake_end(&hs, false);
	close(ends[1]);
	return state;
}

TEST(a_bad_record_ends_the_handshake_at_once)
{
	CHECK_EQ(first_turn("\x16\3\1\0\x40\1", 6), TFW_HANDSHAKE_READING);
	CHECK_EQ(first_turn("\x16\3\1\xff\xff", 5), TFW_HANDSHAKE_FAILED);
	CHECK_EQ(first_turn("\x17\3\1\0\1x", 6), TFW_HANDSHAKE_FAILED);
	/* The alerts handshake_failure and close_notify. */
	CHECK_EQ(first_turn("\x15\3\1\0\2\2\x28", 7), TFW_HANDSHAKE_FAILED);
	CHECK_EQ(first_turn("\x15\3\1\0\2\1\0", 7), TFW_HANDSHAKE_FAILED);
}
