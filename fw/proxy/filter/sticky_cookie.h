/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A sticky cookie's value: a time and a signature, in hexadecimal. One that pins
 * its session signs the tag of a server too, and has that, veiled, in place of the
 * signature's last four bytes. The caller owns everything. Any context outside FPU
 * sections.
 */
#ifndef TFW_STICKY_COOKIE_H
#define TFW_STICKY_COOKIE_H

#include "fw/msg.h"
#include "fw/proxy/filter/sticky_conf.h"
#include "lib/addr.h"
#include "lib/hmac.h"

/* How far ahead the clock of another host may be. */
#define TFW_COOKIE_SKEW_MS	30000
/* A browser may hold several of one name, for different paths and domains. */
#define TFW_COOKIE_TRIES	4

struct tfw_cookie {
	__be64 issued;			/* ms since 1970 */
	u8 signature[TFW_HMAC_SIZE];
} __packed;

/* Who shows a cookie or is to get one, and when. */
struct tfw_bearer {
	const struct tfw_addr *addr;
	const struct tfw_msg *request;
	u64 now;			/* ms since 1970 */
	struct tfw_str agent;
};

/* What a cookie says. */
struct tfw_token {
	__be64 issued;
	u32 server;			/* a tag, or 0 */
};

enum tfw_cookie_state {
	TFW_COOKIE_VALID,
	TFW_COOKIE_ABSENT,
	TFW_COOKIE_WRONG,
	TFW_COOKIE_EXPIRED,
	TFW_COOKIE_EARLY,
};

/* @token means something if the cookie is valid. */
enum tfw_cookie_state tfw_cookie_check(const struct tfw_sticky_conf *conf,
				       const struct tfw_bearer *bearer,
				       struct tfw_token *token);

/* Returns 0 or an errno. */
int tfw_cookie_sign(struct tfw_cookie *cookie, const struct tfw_sticky_conf *conf,
		    const struct tfw_bearer *bearer, const struct tfw_token *token);

/* As Set-Cookie has it: with its name and options. */
static inline u32 tfw_cookie_len(const struct tfw_sticky_conf *conf)
{
	return conf->name.len + 1 + 2 * sizeof(struct tfw_cookie) + conf->options.len;
}

/* Writes that many bytes, and returns where they end. */
char *tfw_cookie_put(char *to, const struct tfw_sticky_conf *conf,
		     const struct tfw_cookie *cookie);

/*
 * Takes the next "name=value" off a @list that ';' separates, without the blanks
 * around either part. With no '=' the value is empty. Returns false at the end.
 */
bool tfw_pair_next(struct tfw_str *list, struct tfw_str *name, struct tfw_str *value);

#endif /* TFW_STICKY_COOKIE_H */
