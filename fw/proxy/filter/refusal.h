/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What follows when the filter objects to something: a count, a line in the log,
 * and unless it only logs, an answer or a close, and perhaps a block. On a core.
 */
#ifndef TFW_REFUSAL_H
#define TFW_REFUSAL_H

#include "fw/proxy/request.h"

/* An attack is a broken limit or rule; anything else is an error. */
struct tfw_refusal {
	enum tfw_reason reason;
	u16 status;
	const struct tfw_place *place;	/* of the directive, or NULL */
	struct tfw_str value;		/* the client's own bytes, or empty */
	const char *cause;		/* safe to print, or NULL */
	u32 retry_after;		/* seconds, with 429 */
	bool shows_id;			/* the answer has request->id */
	bool only_logs;			/* as under "filter_mode log" */
};

extern const char *const tfw_reason_names[TFW_NR_REASONS];

/*
 * Returns TFW_PASS if the refusal is only logged, and checking goes on. With a
 * status of 0 nothing is answered, since a response has begun, and nothing sleeps.
 */
enum tfw_verdict tfw_refuse_request(struct tfw_request *request,
				    const struct tfw_refusal *refusal);

/* Returns whether the caller is to close the connection. */
bool tfw_refuse_connection(const struct tfw_config *config,
			   const struct tfw_peer *peer,
			   const struct tfw_refusal *refusal);

#endif /* TFW_REFUSAL_H */
