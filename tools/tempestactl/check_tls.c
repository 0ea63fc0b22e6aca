// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <unistd.h>

#include "tools/tempestad/handshake.h"
#include "lib/text.h"
#include "tools/tempestactl/check.h"

static void say(const char *text)
{
	char printable[sizeof(struct tfw_fault)];

	tfw_text_printable(printable, sizeof(printable), tfw_text(text));
	fprintf(stderr, "%s\n", printable);
}

static bool is_closed_to_caller(const struct tfw_order_file *file)
{
	struct tfw_fault notice;

	if (!faccessat(AT_FDCWD, file->path, R_OK, AT_EACCESS) || errno != EACCES)
		return false;
	tfw_fault(&notice, "%s: you may not read %s, so this certificate and its key are not checked; root can check them",
		  file->place, file->path);
	say(notice.text);
	return true;
}

/* Shows the line of @file, if it is the one that @fault is about. */
static void show_if_meant(const struct tfw_order_file *file, const struct tfw_fault *fault)
{
	size_t len = strlen(file->place);
	char path[sizeof(fault->text)];
	struct tfw_place place = { .file = path };
	char *colon;

	if (strncmp(fault->text, file->place, len) || fault->text[len] != ':')
		return;
	snprintf(path, sizeof(path), "%s", file->place);
	colon = strrchr(path, ':');
	place.column = atoi(colon + 1);
	*colon = '\0';
	colon = strrchr(path, ':');
	place.line = atoi(colon + 1);
	*colon = '\0';
	tfw_ctl_show_place(stderr, &place);
}

static int check_pair(const struct tfw_order_pair *pair, SSL *probe)
{
	struct tfw_cert cert = {};
	struct tfw_fault fault;
	int err;

	if (is_closed_to_caller(&pair->cert) || is_closed_to_caller(&pair->key))
		return 0;
	err = tfw_cert_load(&cert, pair, probe, &fault);
	tfw_cert_free(&cert);
	if (err) {
		say(fault.text);
		show_if_meant(&pair->cert, &fault);
		show_if_meant(&pair->key, &fault);
	}
	return err;
}

int tfw_ctl_check_certificates(struct tfw_str text)
{
	struct tfw_order order = {};
	struct tfw_fault fault;
	SSL_CTX *ctx;
	SSL *probe;
	int err;

	if (!text.len)
		return 0;
	ctx = tfw_policy_init();
	probe = ctx ? SSL_new(ctx) : NULL;
	err = probe ? tfw_order_parse(&order, text.data, text.len, &fault) :
		      tfw_fault(&fault, "OpenSSL cannot be set up");
	if (err)
		say(fault.text);
	for (size_t i = 0; !err && i < order.nr_pairs; i++)
		err = check_pair(&order.pairs[i], probe);
	tfw_order_free(&order);
	SSL_free(probe);
	SSL_CTX_free(ctx);
	return !!err;
}
