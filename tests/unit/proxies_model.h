/* SPDX-License-Identifier: GPL-2.0 */
/* What must hold of any PROXY header and X-Forwarded-For, for tests and fuzzers. */
#ifndef TFW_PROXIES_MODEL_H
#define TFW_PROXIES_MODEL_H

#include "fw/proxy/filter/proxies.h"
#include "fw/proxy_header.h"

static inline struct tfw_proxy_header parse_in_steps(struct tfw_str text, u32 step)
{
	struct tfw_proxy_header header = {};
	u32 taken = 0;

	while (taken < text.len && !header.done && !header.error) {
		u32 len = min(step, text.len - taken), n;
		char *piece = memcpy(malloc(len), text.data + taken, len);

		n = tfw_proxy_header_parse(&header, tfw_str(piece, len));
		assert(n == len || (n < len && (header.done || header.error)));
		taken += n;
		free(piece);
	}
	assert(header.len == taken);
	return header;
}

/* A header reads alike whole and in pieces. */
static inline struct tfw_proxy_header check_header(struct tfw_str text, u32 step)
{
	struct tfw_proxy_header a = parse_in_steps(text, U32_MAX);
	struct tfw_proxy_header b = parse_in_steps(text, step);

	assert(a.len == b.len && a.done == b.done && a.error == b.error);
	assert(a.names_client == b.names_client);
	assert(!a.names_client || (a.done && !a.error));
	assert(tfw_addr_eq(&a.remote, &b.remote) && tfw_addr_eq(&a.local, &b.local));
	return a;
}

/* The client that 10.0.0.1 names in two fields, where 10.0.0.0/8 is trusted. */
static inline const char *client_of(struct tfw_str first, struct tfw_str second)
{
	static char text[TFW_ADDR_TEXT_MAX];
	struct tfw_proxies_conf conf = { .used = true };
	struct tfw_region region = {};
	struct tfw_field fields[2];
	struct tfw_peer peer = {};
	struct tfw_cidr cidr;
	struct tfw_msg head;

	assert(!tfw_cidr_parse(&cidr, TFW_STR("10.0.0.1/8")));
	assert(!tfw_addr_set_add(&conf.trusted, &region, &cidr));
	tfw_addr_set_finish(&conf.trusted);
	peer.remote = cidr.addr;
	tfw_msg_init(&head, fields, ARRAY_SIZE(fields));
	tfw_msg_add(&head, NULL, TFW_FIELD_X_FORWARDED_FOR, TFW_STR("x"), first);
	tfw_msg_add(&head, NULL, TFW_FIELD_X_FORWARDED_FOR, TFW_STR("x"), second);
	tfw_read_forwarded(&peer, &head, &conf);
	tfw_region_free(&region);
	tfw_addr_format_ip(&peer.remote, text);
	return text;
}

/* Nothing that a visitor sends displaces the address that is appended to it. */
static inline void check_forgery(struct tfw_str sent)
{
	struct tfw_str appended = TFW_STR(", 203.0.113.1, 10.0.0.2");
	u32 len = sent.len + appended.len;
	char *list = malloc(len), alone[TFW_ADDR_TEXT_MAX];

	tfw_str_put(tfw_str_put(list, sent), appended);
	assert(!strcmp(client_of(sent, tfw_str(list, len)), "203.0.113.1"));
	assert(!strcmp(client_of(sent, TFW_STR("203.0.113.1")), "203.0.113.1"));
	free(list);

	/* A further trusted hop changes nothing. */
	memcpy(alone, client_of(TFW_STR(""), sent), sizeof(alone));
	assert(!strcmp(client_of(sent, TFW_STR("10.0.0.1")), alone));
}

#endif /* TFW_PROXIES_MODEL_H */
