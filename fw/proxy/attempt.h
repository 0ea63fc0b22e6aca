/* SPDX-License-Identifier: GPL-2.0 */
/* The part of a fetch that gets it a connection, and after a failure another. */
#ifndef TFW_ATTEMPT_H
#define TFW_ATTEMPT_H

#include "fw/proxy/fetch.h"

/* These two leave the fetch connecting, idle or failed. */
void tfw_attempt_first(struct tfw_fetch *fetch);
void tfw_attempt_resume(struct tfw_fetch *fetch);
/* For one whose stream has failed. Returns false, and leaves that, to give up. */
bool tfw_attempt_again(struct tfw_fetch *fetch);

/* Whether a failure now could be made good by another server. */
static inline bool tfw_attempt_has_spare(const struct tfw_fetch *fetch)
{
	const struct tfw_choice *choice = &fetch->choice;

	return fetch->replayable && !fetch->resends &&
	       (choice->groups[0]->conf->nr_servers > 1 || choice->groups[1]);
}

/* Counts and logs the failure of its stream. */
void tfw_attempt_report(const struct tfw_fetch *fetch);
/* Reports it, and fails the whole fetch. */
void tfw_attempt_fail(struct tfw_fetch *fetch, u16 status, const char *error);

#endif /* TFW_ATTEMPT_H */
