/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the access log knows of one request, as it travels from a core to whoever
 * writes the lines. The module and tempestad may be of different releases, so any
 * change here needs a new TFW_RECORD_VERSION.
 */
#ifndef TFW_WATCH_RECORD_H
#define TFW_WATCH_RECORD_H

#include "lib/addr.h"

#define TFW_RECORD_VERSION	1

/* A record's texts: X(id, the most bytes of it that are kept). */
#define TFW_RECORD_TEXTS(X)						\
	X(VHOST, 255)							\
	X(METHOD, 64)							\
	X(TARGET, 4096)							\
	X(HOST, 320)							\
	X(REFERER, 1024)						\
	X(AGENT, 1024)							\
	X(VERDICT, 64)		/* the reason of a refusal */		\
	X(ID, 32)		/* if it has been given one */

enum tfw_record_text {
#define X(id, most) TFW_TEXT_##id,
	TFW_RECORD_TEXTS(X)
#undef X
	TFW_NR_TEXTS
};

#define TFW_RECORD_MAX		SZ_8K

#define TFW_CACHE_OUTCOMES(X)						\
	X(NONE, "-")							\
	X(HIT, "hit")							\
	X(STALE, "stale")						\
	X(REVALIDATED, "revalidated")					\
	X(MISS, "miss")							\
	X(BYPASS, "bypass")

enum tfw_cache_outcome {
#define X(id, word) TFW_OUTCOME_##id,
	TFW_CACHE_OUTCOMES(X)
#undef X
	TFW_NR_OUTCOMES
};

/* For a request that got no answer, because it was dropped or its client left. */
#define TFW_STATUS_DROPPED	444
#define TFW_STATUS_LEFT		499

#define TFW_RECORD_SECURE	0x01
#define TFW_RECORD_WAITED	0x02	/* for an origin */
#define TFW_RECORD_LET_PASS	0x04	/* its refusal was only logged */

struct tfw_record {
	u16 size;			/* with its texts; a multiple of 8 */
	u16 status;
	u8 version;			/* 10, 11 or 20; 0 if its head never came whole */
	u8 cache;
	u16 flags;
	u64 ended_ns;			/* since 1970 */
	u64 took_ns, waited_ns;
	u64 body_bytes;
	u64 serial[2];			/* stands in for an id */
	struct tfw_addr client, origin;	/* the second has port 0 if there is none */
	u16 lens[TFW_NR_TEXTS];
	char texts[];
};

#define TFW_LOG_FORMATS(X) X(TEMPESTA, "tempesta") X(COMBINED, "combined")	\
	X(EXTENDED, "extended") X(JSON, "json")

enum tfw_log_format {
#define X(id, word) TFW_FORMAT_##id,
	TFW_LOG_FORMATS(X)
#undef X
	TFW_NR_FORMATS
};

#define TFW_LOGS_MAX		8

struct tfw_log_target {
	u32 format;
	char path[512];			/* empty for the journal */
};

#endif /* TFW_WATCH_RECORD_H */
