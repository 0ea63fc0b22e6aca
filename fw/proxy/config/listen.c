// SPDX-License-Identifier: GPL-2.0
#include "fw/proxy/config/value.h"

#define LISTENS_MAX	1024

static struct tfw_str key_of(const struct tfw_addr *addr)
{
	return tfw_str((const char *)addr, sizeof(*addr));
}

static int add_listen(struct tfw_cfg_reader *r, const struct tfw_addr *addr,
		      u32 protocols, const struct tfw_place *place)
{
	struct tfw_listen_conf *listen;

	listen = tfw_region_zalloc(&r->config->memory, sizeof(*listen));
	if (!listen)
		return -ENOMEM;
	listen->place = *place;
	listen->addr = *addr;
	listen->protocols = protocols;
	list_add_tail(&listen->link, &r->config->listens);
	return tfw_dict_add(&r->listens, &r->scratch, key_of(addr), listen);
}

static int read_proto(struct tfw_cfg_reader *r, const struct tfw_cfg_token *proto,
		      u32 *protocols)
{
	static const struct {
		const char *name;
		u32 protocols;
	} known[] = {
		{ "http", TFW_PROTO_HTTP1 },
		{ "h2c", TFW_PROTO_HTTP2 },
		{ "http,h2c", TFW_PROTO_HTTP1 | TFW_PROTO_HTTP2 },
		{ "h2c,http", TFW_PROTO_HTTP1 | TFW_PROTO_HTTP2 },
		{ "https", TFW_PROTO_TLS | TFW_PROTO_HTTP1 },
		{ "h2", TFW_PROTO_TLS | TFW_PROTO_HTTP2 },
		{ "h2,https", TFW_PROTO_TLS | TFW_PROTO_HTTP1 | TFW_PROTO_HTTP2 },
		{ "https,h2", TFW_PROTO_TLS | TFW_PROTO_HTTP1 | TFW_PROTO_HTTP2 },
	};
	u32 i;

	for (i = 0; i < ARRAY_SIZE(known); i++) {
		if (proto && !tfw_text_is(proto->text, known[i].name))
			continue;
		*protocols = known[i].protocols;
		return 0;
	}
	return tfw_cfg_fail(r, &proto->place,
			    "unknown protocol %s; use http, h2c or http,h2c, or in TLS https, h2 or h2,https",
			    tfw_cfg_quote(r, proto->text));
}

static int read_flag(struct tfw_cfg_reader *r, const struct tfw_cfg_entry *entry,
		     u32 *protocols)
{
	const struct tfw_cfg_token *flag = entry->values + 1;

	if (entry->nr_values < 2)
		return 0;
	*protocols |= TFW_PROTO_RELAYED;
	if (tfw_text_is(flag->text, "proxy_protocol"))
		return 0;
	return tfw_cfg_fail(r, &flag->place, "unexpected %s; the syntax is: listen %s;",
			    tfw_cfg_quote(r, flag->text), entry->directive->syntax);
}

static int read_listener(struct tfw_cfg_reader *r, const struct tfw_cfg_entry *entry,
			 u32 protocols)
{
	const struct tfw_cfg_token *value = entry->values;
	const struct tfw_listen_conf *first;
	struct tfw_addr addr;
	int err = tfw_cfg_port_or_addr(r, value, &addr);

	if (err)
		return err;
	first = tfw_dict_find(&r->listens, key_of(&addr));
	if (first)
		return tfw_cfg_fail(r, &value->place,
				    "duplicate listener %s; the first is at %s",
				    tfw_cfg_quote(r, value->text),
				    tfw_cfg_where(r, &first->place));
	if (r->listens.nr_items == LISTENS_MAX)
		return tfw_cfg_fail(r, &entry->place, "more than %d listeners",
				    LISTENS_MAX);
	return add_listen(r, &addr, protocols, &entry->place);
}

int tfw_cfg_listen(struct tfw_cfg_reader *r, const struct tfw_cfg_entry *entry)
{
	u32 protocols = 0;

	return read_proto(r, tfw_cfg_attr(entry, "proto"), &protocols) ?:
	       read_flag(r, entry, &protocols) ?:
	       read_listener(r, entry, protocols);
}

int tfw_cfg_metrics_listen(struct tfw_cfg_reader *r, const struct tfw_cfg_entry *entry)
{
	r->config->watch.on = true;
	r->config->watch.timed = true;
	r->config->watch.metrics = true;
	return read_listener(r, entry, TFW_PROTO_METRICS);
}

/* The listener that a connection to @addr is sure to reach, or NULL. */
static const struct tfw_listen_conf *listener_at(const struct tfw_cfg_reader *r,
						 struct tfw_addr addr)
{
	struct tfw_addr any = { .port = addr.port }, loopback;
	bool v4 = tfw_addr_is_v4(&addr);
	const struct tfw_listen_conf *listen;

	if (v4)
		any = tfw_addr_any_v4(addr.port);
	loopback = any;
	loopback.ip[12] = v4 ? 127 : 0;
	loopback.ip[15] = 1;

	/* connect() takes the wildcard address for the loopback one. */
	if (tfw_addr_eq(&addr, &any))
		addr = loopback;
	listen = tfw_dict_find(&r->listens, key_of(&addr));
	if (!listen && (v4 ? addr.ip[12] == 127 : tfw_addr_eq(&addr, &loopback)))
		listen = tfw_dict_find(&r->listens, key_of(&any));
	return listen;
}

static int check_loop(struct tfw_cfg_reader *r,
		      const struct tfw_server_conf *server, bool implied)
{
	const struct tfw_listen_conf *listen = listener_at(r, server->addr);
	char addr[TFW_ADDR_TEXT_MAX];

	if (!listen)
		return 0;
	tfw_addr_format(&server->addr, addr);
	return tfw_cfg_fail(r, &server->place,
			    "%s is the proxy's own listener (%s), so requests would loop",
			    addr, implied ? "the default, \"listen 80;\"" :
					    tfw_cfg_where(r, &listen->place));
}

static int check_relays(struct tfw_cfg_reader *r)
{
	const struct tfw_listen_conf *listen;

	list_for_each_entry(listen, &r->config->listens, link)
		if (listen->protocols & TFW_PROTO_RELAYED && !r->config->proxies.used)
			return tfw_cfg_fail(r, &listen->place,
					    "proxy_protocol needs \"trusted_proxies\", to say who may send the header");
	return 0;
}

int tfw_cfg_finish_listens(struct tfw_cfg_reader *r)
{
	struct tfw_addr any = tfw_addr_any_v4(TFW_CFG_DEFAULT_PORT);
	bool implied = r->listens.nr_items == r->config->watch.metrics;
	const struct tfw_group_conf *group;
	int err = 0;
	u32 i;

	if (implied && tfw_dict_find(&r->listens, key_of(&any)))
		return tfw_cfg_fail(r, &list_first_entry(&r->config->listens,
							 struct tfw_listen_conf, link)->place,
				    "with no \"listen\", port 80 is the site's");
	if (implied)
		err = add_listen(r, &any, TFW_PROTO_HTTP1, &r->block->place);
	list_for_each_entry(group, &r->config->groups, link)
		for (i = 0; !err && i < group->nr_servers; i++)
			err = check_loop(r, &group->servers[i], implied);
	return err ?: check_relays(r);
}
