// SPDX-License-Identifier: GPL-2.0
#include "fw/proxy/filter/block.h"
#include "fw/proxy/filter/proxies.h"
#include "fw/proxy/filter/refusal.h"
#include "fw/proxy/forward.h"
#include "fw/str.h"
#include "lib/text.h"

/*
 * Takes the last entry off @list, whose data is NULL once it has none. Quotes
 * mean nothing here, or a visitor's could swallow what a proxy has appended.
 */
static struct tfw_str take_last(struct tfw_str *list)
{
	struct tfw_str entry;
	u32 at = list->len;

	while (at && list->data[at - 1] != ',')
		at--;
	entry = tfw_trim(tfw_str_from(*list, at));
	*list = at ? tfw_str(list->data, at - 1) : tfw_str(NULL, 0);
	return entry;
}

static bool read_node(struct tfw_addr *addr, struct tfw_str node)
{
	if (!tfw_addr_parse_ip(addr, node))
		return true;
	/* The port of a client that has none. */
	if (node.len > 2 && !memcmp(node.data + node.len - 2, ":0", 2))
		node.len -= 2;
	return !tfw_addr_parse(addr, node, 0);
}

/* Returns whether @list holds trusted addresses alone, so that the walk goes on. */
static bool walk(struct tfw_addr *client, struct tfw_str list,
		 const struct tfw_proxies_conf *conf)
{
	struct tfw_addr addr;

	do {
		if (!read_node(&addr, take_last(&list)))
			return false;
		*client = addr;
		if (!tfw_is_trusted(conf, client))
			return false;
	} while (list.data);
	return true;
}

static void read_scheme(struct tfw_peer *peer, struct tfw_str list)
{
	struct tfw_str scheme = take_last(&list);

	if (tfw_text_is(scheme, "https") || tfw_text_is(scheme, "wss"))
		peer->secure = true;
	else if (tfw_text_is(scheme, "http") || tfw_text_is(scheme, "ws"))
		peer->secure = false;
}

/* Dropped fields count too, so Connection cannot hide a client. */
void tfw_read_forwarded(struct tfw_peer *peer, const struct tfw_msg *head,
			const struct tfw_proxies_conf *conf)
{
	bool walking = true, has_scheme = false;
	u32 i = head->nr_fields;

	while (i--) {
		const struct tfw_field *f = &head->fields[i];

		if (f->id == TFW_FIELD_X_FORWARDED_FOR && walking) {
			peer->relayed = true;
			walking = f->value_len &&
				  walk(&peer->remote, tfw_field_value(f), conf);
		} else if (f->id == TFW_FIELD_X_FORWARDED && !has_scheme &&
			   tfw_text_is(tfw_field_name(f), "x-forwarded-proto")) {
			has_scheme = true;
			if (f->value_len)
				read_scheme(peer, tfw_field_value(f));
		}
	}
}

enum tfw_verdict __tfw_identify_client(struct tfw_request *request)
{
	struct tfw_stream *client = request->client;

	/* A part of a head may have the visitor's field, and not yet the proxy's. */
	if (!(client->events & TFW_STREAM_HEAD) || !tfw_is_proxys_own(request))
		return TFW_PASS;
	tfw_read_forwarded(&client->peer, &client->head, &request->config->proxies);
	if (likely(!tfw_is_blocked(&client->peer.remote)))
		return TFW_PASS;
	return tfw_refuse_request(request, &(struct tfw_refusal){
		.reason = TFW_REASON_BLOCKED, .status = 403 });
}

enum tfw_verdict __tfw_pass_chain(struct tfw_request *request)
{
	struct tfw_stream *client = request->client;
	const struct tfw_conn *conn = tfw_stream_conn(client);

	if (!conn)
		return TFW_ANSWERED;
	if (request->route.location->edits.replaced & TFW_OWN_FOR)
		return TFW_PASS;
	return tfw_forward_chain(client, &conn->peer.remote,
				 tfw_shares_connection(request)) ? TFW_NO_MEMORY : TFW_PASS;
}

void tfw_proxies_recount(const struct tfw_config *config)
{
	struct tfw_clients *clients = config->limits.clients;
	struct tfw_conn *conn;

	if (!clients)
		return;
	list_for_each_entry(conn, &tfw_core()->conns, link) {
		bool counts = !(conn->flags & TFW_CONN_ORIGIN) &&
			      !tfw_is_trusted(&config->proxies, &conn->peer.remote);

		if (counts && !conn->client) {
			conn->client = tfw_client_open(clients, &conn->peer.remote);
		} else if (!counts && conn->client) {
			tfw_client_close(conn->client);
			conn->client = NULL;
		}
		cond_resched();
	}
}
