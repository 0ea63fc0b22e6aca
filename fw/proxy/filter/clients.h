/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What each client has lately done, in one table that all CPUs share and that
 * the generations which need it own. A client is an IPv4 address or an IPv6 /64,
 * and has a record for each meter that counts it.
 *
 * A full table gives a newcomer the record that has lain unused the longest, but
 * never that of an offender, nor of a client with an open connection. If it
 * finds no other, the newcomer is not counted, and so passes.
 *
 * Getting and putting the table may sleep. The rest runs on a core and does not.
 */
#ifndef TFW_CLIENTS_H
#define TFW_CLIENTS_H

#include "lib/addr.h"

struct tfw_clients;
struct tfw_client;

/* Other ids are hashes of where a meter stands, and so outlast a reload. */
enum {
	TFW_METER_CONNECTIONS = 1,
	TFW_METER_REQUESTS,
	TFW_METER_BAN,
	TFW_METER_HANDSHAKES,
	TFW_METER_UNFINISHED,
};

struct tfw_meter {
	u64 id;
	u32 window;		/* ms */
	u32 rate, burst;	/* in the window, and in an eighth; 0 is any */
};

enum tfw_excess {
	TFW_EXCESS_NONE,
	TFW_EXCESS_RATE,
	TFW_EXCESS_BURST,
	TFW_EXCESS_OPEN,
};

/* Returns the table, or NULL. The caller serialises these. */
struct tfw_clients *tfw_clients_get(void);
void tfw_clients_put(struct tfw_clients *clients);

/* Counts an event, unless it is one too many: that may come in @wait ms. */
enum tfw_excess tfw_clients_count(struct tfw_clients *clients,
				  const struct tfw_addr *addr,
				  const struct tfw_meter *meter, u32 *wait);

/* Whether one more would be too many for the rate. Counts nothing. */
bool tfw_clients_at_limit(struct tfw_clients *clients, const struct tfw_addr *addr,
			  const struct tfw_meter *meter);

/* Counts an event, and bans the client while it has more than the rate. */
void tfw_clients_strike(struct tfw_clients *clients, const struct tfw_addr *addr,
			const struct tfw_meter *meter);
/* The id of the meter that has banned a client, or 0. */
u64 tfw_clients_banned(struct tfw_clients *clients, const struct tfw_addr *addr);
void tfw_clients_lift_ban(struct tfw_clients *clients, const struct tfw_addr *addr);
/* Forgets what a client, or with NULL every one, has done. Any process context. */
void tfw_clients_forgive(const struct tfw_addr *addr);

/* Counts a connection as open, until what this returns is closed. */
struct tfw_client *tfw_client_open(struct tfw_clients *clients,
				   const struct tfw_addr *addr);
/* Judges the connection that @client has just opened. A @max_open of 0 is any. */
enum tfw_excess tfw_client_admit(struct tfw_client *client,
				 const struct tfw_meter *meter, u32 max_open);
void tfw_client_close(struct tfw_client *client);

/* Counts this core's connections in @to, and no longer in @from. NULL is none. */
void tfw_clients_move(struct tfw_clients *from, struct tfw_clients *to);

/* Returns false unless every open connection is counted. Any process context. */
bool tfw_clients_online(u64 *nr);

#endif /* TFW_CLIENTS_H */
