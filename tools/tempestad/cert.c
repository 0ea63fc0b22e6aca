// SPDX-License-Identifier: GPL-2.0
#include <arpa/inet.h>
#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include <openssl/err.h>
#include <openssl/x509v3.h>

#include "tools/tempestad/cert.h"
#include "tools/tempestad/pem.h"

bool tfw_name_of_host(char name[TFW_NAME_MAX + 1], const unsigned char *host, size_t len)
{
	if (len && host[len - 1] == '.')
		len--;
	if (!len || len > TFW_NAME_MAX)
		return false;
	for (size_t i = 0; i < len; i++) {
		if (!isgraph(host[i]))
			return false;
		name[i] = tolower(host[i]);
	}
	name[len] = '\0';
	return true;
}

bool tfw_name_of_address(char name[TFW_NAME_MAX + 1], const unsigned char *addr, size_t len)
{
	char text[INET6_ADDRSTRLEN];

	if (len == sizeof(struct in_addr))
		return inet_ntop(AF_INET, addr, name, TFW_NAME_MAX);
	if (len != sizeof(struct in6_addr) || !inet_ntop(AF_INET6, addr, text, sizeof(text)))
		return false;
	snprintf(name, TFW_NAME_MAX, "[%s]", text);
	return true;
}

static int add_name(struct tfw_cert *cert, const char *name)
{
	cert->names[cert->nr_names] = strdup(name);
	if (!cert->names[cert->nr_names])
		return -1;
	cert->nr_names++;
	return 0;
}

static bool alternative_name(char *name, const GENERAL_NAME *alt)
{
	if (alt->type == GEN_DNS)
		return tfw_name_of_host(name, ASN1_STRING_get0_data(alt->d.dNSName),
					ASN1_STRING_length(alt->d.dNSName));
	return alt->type == GEN_IPADD &&
	       tfw_name_of_address(name, ASN1_STRING_get0_data(alt->d.iPAddress),
				   ASN1_STRING_length(alt->d.iPAddress));
}

static bool common_name(char *name, const X509 *leaf)
{
	const X509_NAME *subject = X509_get_subject_name(leaf);
	int len, at = X509_NAME_get_index_by_NID(subject, NID_commonName, -1);
	unsigned char *text;
	bool good;

	if (at < 0)
		return false;
	len = ASN1_STRING_to_UTF8(&text,
				  X509_NAME_ENTRY_get_data(X509_NAME_get_entry(subject, at)));
	if (len < 0)
		return false;
	good = tfw_name_of_host(name, text, len);
	OPENSSL_free(text);
	return good;
}

static int find_names(struct tfw_cert *cert)
{
	GENERAL_NAMES *alts = X509_get_ext_d2i(cert->leaf, NID_subject_alt_name, NULL, NULL);
	int err, nr = alts ? sk_GENERAL_NAME_num(alts) : 0;
	char name[TFW_NAME_MAX + 1];

	cert->names = calloc(nr + 1, sizeof(*cert->names));
	err = cert->names ? 0 : -1;
	for (int i = 0; !err && i < nr; i++)
		if (alternative_name(name, sk_GENERAL_NAME_value(alts, i)))
			err = add_name(cert, name);
	if (!err && !cert->nr_names && common_name(name, cert->leaf))
		err = add_name(cert, name);
	GENERAL_NAMES_free(alts);
	return err;
}

static ssize_t read_all(int fd, char *text, size_t room)
{
	size_t len = 0;
	ssize_t n;

	do {
		n = read(fd, text + len, room - len);
		if (n < 0)
			return -1;
		len += n;
	} while (n && len < room);
	return len;
}

static int read_file(struct tfw_cert *cert, const struct tfw_order_file *file, bool is_key,
		     struct tfw_fault *fault)
{
	static char text[TFW_PEM_MAX + 1];
	const char *what = is_key ? "key" : "certificate", *flaw = NULL;
	/* Opening a FIFO must not hold the manager up. */
	int fd = open(file->path, O_RDONLY | O_NONBLOCK | O_NOCTTY);
	struct stat st;
	ssize_t len = 0;
	int err = 0;

	if (fd < 0 || fstat(fd, &st))
		len = -1;
	else if (!S_ISREG(st.st_mode))
		flaw = "is not a regular file";
	else
		len = read_all(fd, text, sizeof(text));

	if (len < 0)
		err = tfw_fault(fault, "%s: the %s %s cannot be read: %m", file->place, what,
				file->path);
	else if (len > TFW_PEM_MAX)
		flaw = "is larger than 1 MiB";
	else if (len && is_key)
		flaw = tfw_pem_key(text, len, &cert->key);
	else if (len)
		flaw = tfw_pem_chain(text, len, &cert->chain);
	else if (!flaw)
		flaw = "is empty";
	if (flaw)
		err = tfw_fault(fault, "%s: the %s %s %s", file->place, what, file->path, flaw);

	OPENSSL_cleanse(text, len < 0 ? sizeof(text) : (size_t)len);
	if (fd >= 0)
		close(fd);
	return err;
}

/* An export from PKCS#12 may have the issuers first. */
static bool find_leaf(struct tfw_cert *cert)
{
	for (int i = 0; i < sk_X509_num(cert->chain); i++) {
		X509 *x509 = sk_X509_value(cert->chain, i);

		if ((!i || !X509_check_ca(x509)) && X509_check_private_key(x509, cert->key)) {
			cert->leaf = sk_X509_delete(cert->chain, i);
			return true;
		}
	}
	return false;
}

static bool has_tls_curve(const EVP_PKEY *key)
{
	char curve[32];

	return EVP_PKEY_get_group_name(key, curve, sizeof(curve), NULL) &&
	       (!strcmp(curve, SN_X9_62_prime256v1) || !strcmp(curve, SN_secp384r1) ||
		!strcmp(curve, SN_secp521r1));
}

static enum tfw_key_kind kind_of(const EVP_PKEY *key)
{
	switch (EVP_PKEY_get_base_id(key)) {
	case EVP_PKEY_EC:
		return has_tls_curve(key) ? TFW_KEY_ECDSA : TFW_KEY_KINDS;
	case EVP_PKEY_RSA:
		return TFW_KEY_RSA;
	case EVP_PKEY_RSA_PSS:
		return TFW_KEY_RSA_PSS;
	case EVP_PKEY_ED25519:
		return TFW_KEY_ED25519;
	case EVP_PKEY_ED448:
		return TFW_KEY_ED448;
	}
	return TFW_KEY_KINDS;
}

static void check_dates(const X509 *leaf, const struct tfw_order_file *file)
{
	if (X509_cmp_current_time(X509_get0_notAfter(leaf)) < 0)
		tfw_report("%s: warning: the certificate %s has expired", file->place, file->path);
	else if (X509_cmp_current_time(X509_get0_notBefore(leaf)) > 0)
		tfw_report("%s: warning: the certificate %s is not valid yet", file->place,
			   file->path);
}

int tfw_cert_load(struct tfw_cert *cert, const struct tfw_order_pair *pair, SSL *probe,
		  struct tfw_fault *fault)
{
	if (read_file(cert, &pair->cert, false, fault) || read_file(cert, &pair->key, true, fault))
		return -1;
	if (!find_leaf(cert))
		return tfw_fault(fault, "%s: the key %s does not match the certificate %s",
				 pair->key.place, pair->key.path, pair->cert.path);
	cert->kind = kind_of(cert->key);
	if (cert->kind == TFW_KEY_KINDS)
		return tfw_fault(fault,
				 "%s: the key %s is not RSA, EdDSA, or ECDSA on P-256, P-384 or P-521",
				 pair->key.place, pair->key.path);
	ERR_clear_error();
	if (!SSL_use_cert_and_key(probe, cert->leaf, cert->key, cert->chain, 1))
		return tfw_fault(fault, "%s: the certificate %s cannot be used: %s",
				 pair->cert.place, pair->cert.path,
				 ERR_reason_error_string(ERR_peek_last_error()) ?: "out of memory");
	if (find_names(cert))
		return tfw_fault(fault, "tempestad is out of memory");
	check_dates(cert->leaf, &pair->cert);
	return 0;
}

void tfw_cert_free(struct tfw_cert *cert)
{
	X509_free(cert->leaf);
	sk_X509_pop_free(cert->chain, X509_free);
	EVP_PKEY_free(cert->key);
	for (size_t i = 0; i < cert->nr_names; i++)
		free(cert->names[i]);
	free(cert->names);
}
