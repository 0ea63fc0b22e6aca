// SPDX-License-Identifier: GPL-2.0
#include <sys/stat.h>
#include <unistd.h>

#include "tests/tempestad/kit.h"
#include "tests/tempestad/readers_model.h"

enum form { PKCS8, TRADITIONAL };

static char text[16384];
static size_t len;

static void add(const char *string)
{
	len = stpcpy(text + len, string) - text;
}

static void add_bio(BIO *bio)
{
	len += BIO_read(bio, text + len, sizeof(text) - len);
	BIO_free(bio);
}

static void add_key(EVP_PKEY *key, enum form form, const EVP_CIPHER *cipher)
{
	BIO *bio = BIO_new(BIO_s_mem());

	if (form == PKCS8)
		PEM_write_bio_PrivateKey(bio, key, cipher, "word", 4, NULL, NULL);
	else
		PEM_write_bio_PrivateKey_traditional(bio, key, cipher, "word", 4, NULL, NULL);
	add_bio(bio);
}

static void add_cert(EVP_PKEY *key, long seconds_left)
{
	X509 *cert = kit_cert(key, "DNS:a.test", seconds_left);
	BIO *bio = BIO_new(BIO_s_mem());

	PEM_write_bio_X509(bio, cert);
	X509_free(cert);
	add_bio(bio);
}

static void save(const char *file)
{
	kit_write(file, text, len);
	len = 0;
}

/* With @width 2 it is UTF-16. */
static void save_as(const char *file, bool crlf, int width, bool big_endian)
{
	static char out[4 * sizeof(text)];
	size_t at = width == 2 ? 2 : 0;

	memset(out, 0, sizeof(out));
	memcpy(out, big_endian ? "\xfe\xff" : "\xff\xfe", at);
	for (size_t i = 0; i < len; i++, at += width) {
		size_t offset = width == 2 && big_endian;

		if (crlf && text[i] == '\n') {
			out[at + offset] = '\r';
			at += width;
		}
		out[at + offset] = text[i];
	}
	kit_write(file, out, at);
	len = 0;
}

static void add_filler(void)
{
	static const char *const fillers[] = {
		"", "\n\n", "\xef\xbb\xbf",
		"Bag Attributes\n    localKeyID: 01 00\nsubject=CN = \xc3\xa9\n",
		"-----BEGIN EC PARAMETERS-----\nBggqhkjOPQMBBw==\n-----END EC PARAMETERS-----\n",
	};

	if (len && unit_random(2))
		len--;
	add(fillers[unit_random(ARRAY_SIZE(fillers))]);
}

TEST(pem_loads_however_it_is_written)
{
	for (int round = 0; round < 60; round++) {
		EVP_PKEY *key = round % 2 ? kit_rsa() : kit_ecdsa();
		EVP_PKEY *issuer = round % 2 ? kit_ecdsa() : kit_rsa();
		struct tfw_sites *sites;

		for (int part = unit_random(3), n = 0; n < 3; n++, part++) {
			add_filler();
			if (part % 3)
				add_cert(part % 3 == 1 ? key : issuer, DAY);
			else
				add_key(key, unit_random(2), NULL);
		}
		add_filler();
		save_as("all", unit_random(2), 1 + unit_random(2), unit_random(2));
		sites = kit_load("site=a +all");
		CHECK_MSG(sites, "round %d: %s", round, kit_fault.text);
		CHECK_EQ(EVP_PKEY_eq(X509_get0_pubkey(sites->certs[0].leaf), key), 1);
		CHECK_EQ(sk_X509_num(sites->certs[0].chain), 1);
		tfw_sites_free(sites);
	}
}

TEST(damaged_pem_is_safe)
{
	char copy[sizeof(text)];

	add_cert(kit_ecdsa(), DAY);
	add_key(kit_ecdsa(), TRADITIONAL, NULL);
	for (int round = 0; round < 150; round++) {
		memcpy(copy, text, len);
		for (int n = unit_random(4); n; n--)
			copy[unit_random(len)] = "-=A\n\xff"[unit_random(6)];
		model_check_pem(copy, round % 2 ? len : unit_random(len));
	}
	len = 0;
}

static void expect_fault(const char *cert, const char *key, const char *words)
{
	char order[128];

	snprintf(order, sizeof(order), "site=a place=C cert=%s place=K key=%s", cert, key);
	CHECK_MSG(!kit_load(order), "%s loads", order);
	CHECK_MSG(!strncmp(kit_fault.text, words, strlen(words)), "%s", kit_fault.text);
}

TEST(a_bad_file_is_named_with_its_place_and_the_cause)
{
	kit_pair("good", kit_ecdsa(), NULL);
	expect_fault("none", "good", "C: the certificate none cannot be read: No such file");
	expect_fault("good", ".", "K: the key . is not a regular file");
	CHECK(!mkfifo("fifo", 0600));
	expect_fault("fifo", "good", "C: the certificate fifo is not a regular file");
	save("f");
	expect_fault("good", "f", "K: the key f is empty");
	CHECK(!truncate("f", TFW_PEM_MAX + 1));
	expect_fault("f", "good", "C: the certificate f is larger than");
	add("hello");
	save("f");
	expect_fault("f", "good", "C: the certificate f has no certificate");
	expect_fault("good", "f", "K: the key f has no private key");
	add("-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n");
	add("-----BEGIN PRIVATE KEY-----\nAAAA\n-----END PRIVATE KEY-----\n");
	save("f");
	expect_fault("f", "good", "C: the certificate f has a certificate that cannot be parsed");
	expect_fault("good", "f", "K: the key f has a private key that cannot be parsed");
	add_cert(kit_ecdsa(), DAY);
	add_cert(kit_rsa(), DAY);
	len -= 100;
	save("f");
	expect_fault("f", "good", "C: the certificate f has a PEM block that is cut short");
	for (enum form form = PKCS8; form <= TRADITIONAL; form++) {
		add_key(kit_ecdsa(), form, EVP_aes_128_cbc());
		save("f");
		expect_fault("good", "f", "K: the key f is encrypted");
	}
	kit_pair("f", kit_rsa(), NULL);
	expect_fault("good", "f", "K: the key f does not match the certificate good");
}

TEST(a_key_that_no_handshake_could_use_is_refused)
{
	EVP_PKEY *weak = EVP_RSA_gen(1024), *odd = EVP_EC_gen("secp256k1");

	kit_pair("f", weak, NULL);
	expect_fault("f", "f", "C: the certificate f cannot be used: ee key too small");
	kit_pair("f", odd, NULL);
	expect_fault("f", "f", "K: the key f is not RSA, EdDSA, or ECDSA on");
	EVP_PKEY_free(weak);
	EVP_PKEY_free(odd);
}

TEST(an_expired_certificate_loads_with_a_warning)
{
	FILE *real = stderr;
	struct tfw_sites *sites;
	char said[128] = "";

	add_cert(kit_ecdsa(), -DAY);
	add_key(kit_ecdsa(), PKCS8, NULL);
	save("old");
	stderr = fmemopen(said, sizeof(said), "w");
	sites = kit_load("site=a place=C +old");
	fclose(stderr);
	stderr = real;
	CHECK(sites);
	CHECK_MSG(strstr(said, "C: warning: the certificate old has expired"), "%s", said);
	tfw_sites_free(sites);
}
