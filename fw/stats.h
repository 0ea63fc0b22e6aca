/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The counters of /proc/tempesta/perfstat, in its order and with its labels.
 * Each core writes its own; a reader adds them up.
 */
#ifndef TFW_STATS_H
#define TFW_STATS_H

/* The statuses that are counted. */
#define TFW_FIRST_STATUS	100
#define TFW_NR_STATUSES		500

#define TFW_STATS(X)							\
	X(CACHE_HITS, "Cache hits")					\
	X(CACHE_MISSES, "Cache misses")					\
	X(CLIENT_RECEIVED, "Client messages received")			\
	X(CLIENT_FORWARDED, "Client messages forwarded")		\
	X(CLIENT_FROM_CACHE, "Client messages served from cache")	\
	X(CLIENT_MALFORMED, "Client messages parsing errors")		\
	X(CLIENT_FILTERED, "Client messages filtered out")		\
	X(CLIENT_ERRORS, "Client messages other errors")		\
	X(CLIENT_UNCOUNTED, "Client table overflows")			\
	X(CLIENT_ATTEMPTS, "Client connection attempts")		\
	X(CLIENT_ESTABLISHED, "Client established connections")		\
	X(CLIENT_ACTIVE, "Client connections active")			\
	X(CLIENT_RX_BYTES, "Client RX bytes")				\
	X(H2_STREAMS, "Client max streams number exceeded")		\
	X(H2_PRIORITY, "Client priority frames number exceeded")	\
	X(H2_RESET, "Client rst frames number exceeded")		\
	X(H2_SETTINGS, "Client settings frames number exceeded")	\
	X(H2_PING, "Client ping frames number exceeded")		\
	X(H2_WINDOW_UPDATE, "Client window update frames number exceeded") \
	X(H2_EMPTY, "Client empty frames number exceeded")		\
	X(H2_CONTINUATION, "Client continuation frames number exceeded") \
	X(H2_EXPANSION, "Client header expansion exceeded")		\
	X(H2_DRIBBLE, "Client tiny windows number exceeded")		\
	X(H2_ERRORS, "Client HTTP/2 connection errors")			\
	X(SERVER_RECEIVED, "Server messages received")			\
	X(SERVER_FORWARDED, "Server messages forwarded")		\
	X(SERVER_MALFORMED, "Server messages parsing errors")		\
	X(SERVER_ERRORS, "Server messages other errors")		\
	X(SERVER_ATTEMPTS, "Server connection attempts")		\
	X(SERVER_ESTABLISHED, "Server established connections")		\
	X(SERVER_ACTIVE, "Server connections active")			\
	X(SERVER_IDLE, "Server connections schedulable")		\
	X(SERVER_RX_BYTES, "Server RX bytes")				\
	X(TLS_SUCCEEDED, "Server successful TLS handshakes")		\
	X(TLS_FAILED, "Server failed TLS handshakes")			\
	X(TLS_RESUMED, "Server resumed TLS handshakes")			\
	X(BYTES_REFERENCED, "Bytes sent by reference")			\
	X(BYTES_COPIED, "Bytes sent by copy")				\
	X(BYTES_BUFFERED, "Bytes copied into buffers")			\
	X(LOG_DROPPED, "Access log lines dropped")			\
	X(CLIENT_LOCAL, "Client connections on their packets' CPU")	\
	X(CLIENT_REMOTE, "Client connections on another CPU")		\
	X(CLIENT_SHED, "Client connections shed")			\
	X(POLLS_HIT, "Busy polls that found work")

enum tfw_stat {
#define X(id, label) TFW_STAT_##id,
	TFW_STATS(X)
#undef X
	TFW_NR_STATS
};

#define tfw_stat_add(id, n)	(tfw_core()->stats[TFW_STAT_##id] += (n))
#define tfw_stat_inc(id)	tfw_stat_add(id, 1)
#define tfw_stat_dec(id)	tfw_stat_add(id, -1)

#endif /* TFW_STATS_H */
