// SPDX-License-Identifier: GPL-2.0
#include <endian.h>
#include <errno.h>
#include <linux/tls.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <string.h>
#include <unistd.h>

#include "tools/tempestad/kdf.h"
#include "tools/tempestad/ktls.h"
#include "tools/tempestad/report.h"

#define KEY_MAX		32
#define IV_LEN		12
#define EXPANSION	"key expansion"

struct cipher {
	int nid;
	uint16_t type;
	size_t key_len;
	size_t fixed_iv_len;	/* how much of the IV is in TLS 1.2's key block */
};

struct keys {
	unsigned char key[KEY_MAX], iv[IV_LEN];
};

static const struct cipher ciphers[] = {
	{ NID_aes_128_gcm, TLS_CIPHER_AES_GCM_128, 16, 4 },
	{ NID_aes_256_gcm, TLS_CIPHER_AES_GCM_256, 32, 4 },
	{ NID_chacha20_poly1305, TLS_CIPHER_CHACHA20_POLY1305, 32, IV_LEN },
	{}
};

bool tfw_ktls_attach(int fd)
{
	return !setsockopt(fd, SOL_TCP, TCP_ULP, "tls", sizeof("tls"));
}

bool tfw_ktls_probe(void)
{
	int fd = socket(AF_INET, SOCK_STREAM, 0);
	bool there;

	if (fd < 0)
		tfw_die("cannot make a socket: %m");
	there = tfw_ktls_attach(fd) || errno == ENOTCONN;
	close(fd);
	return there;
}

void tfw_ktls_note_record(struct tfw_ktls *ktls, bool sent, unsigned char type)
{
	struct tfw_ktls_flow *flow = sent ? &ktls->tx : &ktls->rx;

	flow->records = type == SSL3_RT_CHANGE_CIPHER_SPEC ? 0 : flow->records + 1;
}

static bool starts_with(const char *line, const char *label)
{
	return !strncmp(line, label, strlen(label));
}

/* OpenSSL logs a secret at the moment that it starts to use it. */
bool tfw_ktls_note_secret(struct tfw_ktls *ktls, const char *line)
{
	struct tfw_ktls_flow *flow;

	if (starts_with(line, "SERVER_TRAFFIC_SECRET_0 "))
		flow = &ktls->tx;
	else if (starts_with(line, "CLIENT_TRAFFIC_SECRET_0 "))
		flow = &ktls->rx;
	else
		return false;
	flow->records = 0;
	if (!OPENSSL_hexstr2buf_ex(flow->secret, sizeof(flow->secret), &flow->secret_len,
				   strrchr(line, ' ') + 1, '\0'))
		flow->secret_len = 0;
	return true;
}

static bool derive_13(struct keys *keys, const struct cipher *cipher,
		      const struct tfw_ktls_flow *flow)
{
	return flow->secret_len &&
	       tfw_kdf_traffic(keys->key, cipher->key_len, keys->iv,
			       (struct tfw_bytes){ flow->secret, flow->secret_len });
}

/* The key block of RFC 5246, section 6.3. These ciphers have no MAC keys in it. */
static bool derive_12(struct keys *tx, struct keys *rx, const struct cipher *cipher,
		      const SSL *ssl)
{
	unsigned char seed[sizeof(EXPANSION) - 1 + 2 * SSL3_RANDOM_SIZE] = EXPANSION;
	unsigned char master[SSL_MAX_MASTER_KEY_LENGTH], block[2 * sizeof(struct keys)];
	const EVP_MD *md = SSL_CIPHER_get_handshake_digest(SSL_get_current_cipher(ssl));
	size_t len = SSL_SESSION_get_master_key(SSL_get_session(ssl), master, sizeof(master));
	size_t key_len = cipher->key_len, iv_len = cipher->fixed_iv_len;
	unsigned char *randoms = seed + strlen(EXPANSION);
	bool done;

	SSL_get_server_random(ssl, randoms, SSL3_RANDOM_SIZE);
	SSL_get_client_random(ssl, randoms + SSL3_RANDOM_SIZE, SSL3_RANDOM_SIZE);
	done = md && tfw_kdf_prf(block, 2 * (key_len + iv_len), md,
				 (struct tfw_bytes){ master, len },
				 (struct tfw_bytes){ seed, sizeof(seed) });
	if (done) {
		memcpy(rx->key, block, key_len);
		memcpy(tx->key, block + key_len, key_len);
		memcpy(rx->iv, block + 2 * key_len, iv_len);
		memcpy(tx->iv, block + 2 * key_len + iv_len, iv_len);
	}
	OPENSSL_cleanse(master, sizeof(master));
	OPENSSL_cleanse(block, sizeof(block));
	return done;
}

/* The kernel has a structure for each cipher, and the same members in all. */
#define FILL(to, keys, sequence) ({						\
	typeof(to) *p = &(to);							\
	const struct keys *k = keys;						\
										\
	memcpy(p->key, k->key, sizeof(p->key));					\
	memcpy(p->salt, k->iv, sizeof(p->salt));				\
	memcpy(p->iv, k->iv + sizeof(p->salt), sizeof(p->iv));			\
	memcpy(p->rec_seq, sequence, sizeof(p->rec_seq));			\
	sizeof(*p);								\
})

static bool set_keys(int fd, int direction, int version, const struct cipher *cipher,
		     struct keys *keys, uint64_t records)
{
	union {
		struct tls_crypto_info head;
		struct tls12_crypto_info_aes_gcm_128 aes128;
		struct tls12_crypto_info_aes_gcm_256 aes256;
		struct tls12_crypto_info_chacha20_poly1305 chacha;
	} info = { .head = { version, cipher->type } };
	uint64_t sequence = htobe64(records);
	socklen_t len;
	bool done;

	/* The rest of the nonce is the sender's to choose: RFC 5288, section 3. */
	if (version == TLS1_2_VERSION && cipher->fixed_iv_len < IV_LEN)
		memcpy(keys->iv + cipher->fixed_iv_len, &sequence, sizeof(sequence));
	if (cipher->type == TLS_CIPHER_AES_GCM_128)
		len = FILL(info.aes128, keys, &sequence);
	else if (cipher->type == TLS_CIPHER_AES_GCM_256)
		len = FILL(info.aes256, keys, &sequence);
	else
		len = FILL(info.chacha, keys, &sequence);
	done = !setsockopt(fd, SOL_TLS, direction, &info, len);
	OPENSSL_cleanse(&info, sizeof(info));
	return done;
}

/* Once only, since clients decide how often it happens. */
static void report_refusal(const SSL *ssl)
{
	static bool reported;

	if (!reported)
		tfw_report("the kernel does not take keys for %s: %m", SSL_get_cipher_name(ssl));
	reported = true;
}

/* No TLS_RX_EXPECT_NO_PAD: with it, the kernel may misplace the bytes of a padded record. */
bool tfw_ktls_install(const struct tfw_ktls *ktls, const SSL *ssl, int fd)
{
	int nid = SSL_CIPHER_get_cipher_nid(SSL_get_current_cipher(ssl));
	int version = SSL_version(ssl);
	const struct cipher *cipher = ciphers;
	struct keys tx, rx;
	bool done;

	while (cipher->nid != nid)
		if (!(++cipher)->nid)
			return false;
	if (version == TLS1_3_VERSION)
		done = derive_13(&tx, cipher, &ktls->tx) && derive_13(&rx, cipher, &ktls->rx);
	else
		done = derive_12(&tx, &rx, cipher, ssl);
	if (done) {
		done = set_keys(fd, TLS_TX, version, cipher, &tx, ktls->tx.records) &&
		       set_keys(fd, TLS_RX, version, cipher, &rx, ktls->rx.records);
		if (!done)
			report_refusal(ssl);
	}
	OPENSSL_cleanse(&tx, sizeof(tx));
	OPENSSL_cleanse(&rx, sizeof(rx));
	return done;
}
