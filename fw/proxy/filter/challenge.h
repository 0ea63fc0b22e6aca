/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The page of the JavaScript challenge. It is built once, in a configuration's
 * memory, and sent from a core.
 */
#ifndef TFW_CHALLENGE_H
#define TFW_CHALLENGE_H

#include "fw/proxy/filter/sticky_cookie.h"
#include "fw/proxy/request.h"

#define TFW_CHALLENGE_FILE_MAX	SZ_64K

extern const struct tfw_str tfw_challenge_page;

/*
 * Gives @challenge, which has its delays, the page that @template makes for the
 * cookie @name. Returns 0, -ENOMEM, or -EINVAL with the placeholder that it cannot
 * fill in @bad. May sleep.
 */
int tfw_challenge_build(struct tfw_challenge *challenge, struct tfw_region *memory,
			struct tfw_str template, struct tfw_str name, struct tfw_str *bad);

/* Whether the answer to @request is likely to be shown, and its script run. */
bool tfw_can_be_challenged(const struct tfw_msg *request);

enum tfw_verdict tfw_send_challenge(struct tfw_request *request,
				    const struct tfw_sticky_conf *conf,
				    const struct tfw_cookie *cookie);

#endif /* TFW_CHALLENGE_H */
