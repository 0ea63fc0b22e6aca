// SPDX-License-Identifier: GPL-2.0
#include <ftw.h>
#include <unistd.h>

#include <openssl/x509v3.h>

#include "tests/tempestad/kit.h"
#include "tools/tempestad/handshake.h"

/* The runner resets this, though nothing here allocates through the shim. */
long shim_fail_countdown;
struct tfw_fault kit_fault;

static char folder[32];

static int remove_entry(const char *path, const struct stat *st, int type, struct FTW *walk)
{
	return remove(path);
}

static void remove_folder(void)
{
	nftw(folder, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
}

static void enter_folder(void)
{
	static bool entered;

	if (entered)
		return;
	snprintf(folder, sizeof(folder), "/tmp/tempestad-test.XXXXXX");
	CHECK(mkdtemp(folder) && !chdir(folder) && !atexit(remove_folder));
	entered = true;
}

SSL_CTX *kit_ctx(void)
{
	static SSL_CTX *ctx;

	ctx = ctx ?: tfw_policy_init();
	CHECK(ctx);
	return ctx;
}

EVP_PKEY *kit_ecdsa(void)
{
	static EVP_PKEY *key;

	key = key ?: EVP_EC_gen("P-256");
	return key;
}

EVP_PKEY *kit_rsa(void)
{
	static EVP_PKEY *key;

	key = key ?: EVP_RSA_gen(2048);
	return key;
}

X509 *kit_cert(EVP_PKEY *key, const char *names, long seconds_left)
{
	X509 *cert = X509_new();
	X509_NAME *subject = X509_get_subject_name(cert);

	X509_set_version(cert, X509_VERSION_3);
	X509_NAME_add_entry_by_txt(subject, "CN", MBSTRING_ASC, "Common.Test", -1, -1, 0);
	X509_set_issuer_name(cert, subject);
	X509_gmtime_adj(X509_getm_notBefore(cert), -2 * DAY);
	X509_gmtime_adj(X509_getm_notAfter(cert), seconds_left);
	X509_set_pubkey(cert, key);
	if (names) {
		X509_EXTENSION *ext = X509V3_EXT_conf_nid(NULL, NULL, NID_subject_alt_name, names);

		CHECK(ext && X509_add_ext(cert, ext, -1));
		X509_EXTENSION_free(ext);
	}
	CHECK(X509_sign(cert, key, EVP_sha256()));
	return cert;
}

void kit_write(const char *file, const void *data, size_t len)
{
	FILE *out;

	enter_folder();
	out = fopen(file, "w");
	CHECK(out && fwrite(data, 1, len, out) == len && !fclose(out));
}

void kit_pair(const char *file, EVP_PKEY *key, const char *names)
{
	X509 *cert = kit_cert(key, names, DAY);
	BIO *out;

	enter_folder();
	out = BIO_new_file(file, "w");
	CHECK(PEM_write_bio_PrivateKey(out, key, NULL, NULL, 0, NULL, NULL));
	CHECK(PEM_write_bio_X509(out, cert));
	BIO_free(out);
	X509_free(cert);
}

struct tfw_sites *kit_load(const char *order)
{
	char text[1024], *at = text;

	enter_folder();
	for (int len; *order; order += len + !!order[len]) {
		len = strcspn(order, " ");
		if (*order == '+')
			at += sprintf(at, "cert=%.*s%ckey=%.*s", len - 1, order + 1, '\0', len - 1,
				      order + 1) + 1;
		else
			at += sprintf(at, "%.*s", len, order) + 1;
	}
	return tfw_sites_load(text, at - text, kit_ctx(), &kit_fault);
}
