/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the proxy knows of certificates: their names, which tempestad gives it for
 * each configuration. Those are shared by all cores, and last while a connection
 * that was shown one of the certificates does.
 */
#ifndef TFW_TLS_H
#define TFW_TLS_H

#include "fw/proxy/request.h"

/*
 * Reads a good answer of the daemon, about @nr_certs certificates. Returns 0,
 * -EINVAL or -ENOMEM. May sleep, as may the last put.
 */
int tfw_cert_names_read(struct tfw_cert_names **names, struct tfw_str answer, u32 nr_certs);
struct tfw_cert_names *tfw_cert_names_get(struct tfw_cert_names *names);
/* @names may be NULL. */
void tfw_cert_names_put(struct tfw_cert_names *names);

/* Whether @host may be asked for on a connection that was shown @shown. */
bool tfw_cert_serves(const struct tfw_shown *shown, struct tfw_str host);

/* Takes the next "key=value" off a text of the daemon's. Returns false at its end. */
bool tfw_item_next(struct tfw_str *text, struct tfw_str *key, struct tfw_str *value);

enum tfw_verdict __tfw_check_authority(struct tfw_request *request);

/* On a core, before a request without a host is given one. */
static inline enum tfw_verdict tfw_check_authority(struct tfw_request *request)
{
	return request->client->peer.encrypted ? __tfw_check_authority(request) : TFW_PASS;
}

#endif /* TFW_TLS_H */
