// SPDX-License-Identifier: GPL-2.0
/*
 * OpenSSL's own reader wants each marker on a line of its own, which files that were
 * joined without a final newline, or with their byte-order marks, do not have.
 */
#include <stdbool.h>
#include <string.h>

#include "tools/tempestad/pem.h"

#define NO_MEMORY	"does not fit in memory"

struct span {
	const char *data;
	size_t len;
};

struct block {
	struct span label, body;
};

/* Without its zero bytes, ASCII in UTF-16 of either order is ASCII. */
static struct span narrow(char *text, size_t len)
{
	size_t kept = 0;

	for (size_t i = 0; i < len; i++)
		if (text[i])
			text[kept++] = text[i];
	return (struct span){ text, kept };
}

/* Moves @rest past the next @mark, and leaves what came before that in @before. */
static bool cut(struct span *rest, const char *mark, struct span *before)
{
	const char *at = memmem(rest->data, rest->len, mark, strlen(mark));

	if (!at)
		return false;
	*before = (struct span){ rest->data, at - rest->data };
	rest->data = at + strlen(mark);
	rest->len -= before->len + strlen(mark);
	return true;
}

static bool has(struct span span, const char *word)
{
	return memmem(span.data, span.len, word, strlen(word));
}

static bool ends_in(struct span span, const char *word)
{
	size_t len = strlen(word);

	return span.len >= len && !memcmp(span.data + span.len - len, word, len);
}

/* Returns 1, or 0 if there are no more, or -1 for one that does not end. */
static int next_block(struct span *rest, struct block *block)
{
	struct span passed;

	if (!cut(rest, "-----BEGIN ", &passed))
		return 0;
	if (!cut(rest, "-----", &block->label) || !cut(rest, "-----END ", &block->body))
		return -1;
	return has(block->body, "-----") ? -1 : 1;
}

/* Returns the length of the block's bytes, or -1. @der is to be freed in either case. */
static int decode(const struct block *block, unsigned char **der)
{
	const unsigned char *base64 = (const unsigned char *)block->body.data;
	EVP_ENCODE_CTX *ctx = EVP_ENCODE_CTX_new();
	int len, tail, total = -1;

	*der = OPENSSL_malloc(block->body.len + 1);
	if (ctx && *der) {
		EVP_DecodeInit(ctx);
		if (EVP_DecodeUpdate(ctx, *der, &len, base64, block->body.len) >= 0 &&
		    EVP_DecodeFinal(ctx, *der + len, &tail) > 0)
			total = len + tail;
	}
	EVP_ENCODE_CTX_free(ctx);
	return total;
}

static const char *add_certificate(struct stack_st_X509 *chain, const struct block *block)
{
	unsigned char *der;
	int len = decode(block, &der);
	const unsigned char *at = der;
	X509 *cert = len > 0 ? d2i_X509(NULL, &at, len) : NULL;

	OPENSSL_free(der);
	if (!cert)
		return "has a certificate that cannot be parsed";
	if (sk_X509_push(chain, cert))
		return NULL;
	X509_free(cert);
	return NO_MEMORY;
}

const char *tfw_pem_chain(char *text, size_t len, struct stack_st_X509 **chain)
{
	struct span rest = narrow(text, len);
	const char *flaw = NULL;
	struct block block;
	int found = 0;

	*chain = sk_X509_new_null();
	if (!*chain)
		return NO_MEMORY;
	while (!flaw && (found = next_block(&rest, &block)) > 0)
		if (ends_in(block.label, "CERTIFICATE"))
			flaw = add_certificate(*chain, &block);
	if (found < 0)
		flaw = "has a PEM block that is cut short";
	if (!flaw && !sk_X509_num(*chain))
		flaw = "has no certificate in PEM form";
	if (flaw) {
		sk_X509_pop_free(*chain, X509_free);
		*chain = NULL;
	}
	return flaw;
}

static const char *read_key(const struct block *block, EVP_PKEY **key)
{
	const unsigned char *at;
	unsigned char *der;
	int len;

	if (has(block->label, "ENCRYPTED") || has(block->body, ",ENCRYPTED"))
		return "is encrypted, and tempestad asks for no passphrase";
	len = decode(block, &der);
	at = der;
	if (len > 0)
		*key = d2i_AutoPrivateKey(NULL, &at, len);
	OPENSSL_clear_free(der, block->body.len);
	return *key ? NULL : "has a private key that cannot be parsed";
}

const char *tfw_pem_key(char *text, size_t len, EVP_PKEY **key)
{
	struct span rest = narrow(text, len);
	struct block block;
	int found;

	*key = NULL;
	while ((found = next_block(&rest, &block)) > 0)
		if (ends_in(block.label, "PRIVATE KEY"))
			return read_key(&block, key);
	return found ? "has a PEM block that is cut short" : "has no private key in PEM form";
}
