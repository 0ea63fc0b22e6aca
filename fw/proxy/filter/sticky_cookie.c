// SPDX-License-Identifier: GPL-2.0
#include "fw/proxy/filter/sticky_cookie.h"
#include "fw/str.h"

#define SERVER_AT	(TFW_HMAC_SIZE - sizeof(u32))

bool tfw_pair_next(struct tfw_str *list, struct tfw_str *name, struct tfw_str *value)
{
	const char *start = list->data, *end, *equals;
	u32 taken;

	if (!list->len)
		return false;
	end = memchr(start, ';', list->len) ?: start + list->len;
	equals = memchr(start, '=', end - start);
	*name = tfw_trim(tfw_str(start, (equals ?: end) - start));
	*value = equals ? tfw_trim(tfw_str(equals + 1, end - equals - 1)) : tfw_str(end, 0);
	taken = min_t(u32, end - start + 1, list->len);
	*list = tfw_str(start + taken, list->len - taken);
	return true;
}

static u32 veil_of(const struct tfw_cookie *cookie, const struct tfw_sticky_conf *conf)
{
	return hsiphash(cookie->signature, SERVER_AT, &conf->veil);
}

int tfw_cookie_sign(struct tfw_cookie *cookie, const struct tfw_sticky_conf *conf,
		    const struct tfw_bearer *bearer, const struct tfw_token *token)
{
	/* What one vhost gives away must not pass the challenge of another. */
	const char kind = (conf->challenge ? 1 : 0) + (token->server ? 2 : 0);
	const struct tfw_str parts[] = {
		tfw_str(bearer->addr->ip, sizeof(bearer->addr->ip)),
		bearer->agent.len ? bearer->agent : TFW_STR(""),
		tfw_str((const char *)&token->issued, sizeof(token->issued)),
		tfw_str((const char *)&token->server, token->server ? sizeof(token->server) : 0),
		tfw_str(&kind, 1),
	};
	int err = tfw_hmac_digest(conf->hmac, parts, ARRAY_SIZE(parts), cookie->signature);

	cookie->issued = token->issued;
	if (!err && token->server)
		put_unaligned_be32(token->server ^ veil_of(cookie, conf),
				   cookie->signature + SERVER_AT);
	return err;
}

char *tfw_cookie_put(char *to, const struct tfw_sticky_conf *conf,
		     const struct tfw_cookie *cookie)
{
	to = tfw_str_put(to, conf->name);
	*to++ = '=';
	return tfw_str_put(bin2hex(to, cookie, sizeof(*cookie)), conf->options);
}

static enum tfw_cookie_state check_time(const struct tfw_sticky_conf *conf, u64 issued,
					u64 now)
{
	const struct tfw_challenge *challenge = conf->challenge;

	if (issued > now + TFW_COOKIE_SKEW_MS)
		return TFW_COOKIE_EARLY;
	/* An allowance for skew would do away with this wait. */
	if (challenge && issued + challenge->delay_min + issued % challenge->delay_range > now)
		return TFW_COOKIE_EARLY;
	if (conf->lifetime && issued + conf->lifetime <= now)
		return TFW_COOKIE_EXPIRED;
	return TFW_COOKIE_VALID;
}

static bool is_signed(const struct tfw_cookie *shown, const struct tfw_sticky_conf *conf,
		      const struct tfw_bearer *bearer, const struct tfw_token *token)
{
	struct tfw_cookie due;

	return !tfw_cookie_sign(&due, conf, bearer, token) &&
	       tfw_hmac_equal(shown->signature, due.signature);
}

static enum tfw_cookie_state check_value(const struct tfw_sticky_conf *conf,
					 const struct tfw_bearer *bearer,
					 struct tfw_str value, struct tfw_token *token)
{
	struct tfw_cookie shown;

	if (value.len != 2 * sizeof(shown) || hex2bin((u8 *)&shown, value.data, sizeof(shown)))
		return TFW_COOKIE_WRONG;
	token->issued = shown.issued;
	token->server = get_unaligned_be32(shown.signature + SERVER_AT) ^ veil_of(&shown, conf);
	if (!conf->pins || !is_signed(&shown, conf, bearer, token)) {
		token->server = 0;
		if (!is_signed(&shown, conf, bearer, token))
			return TFW_COOKIE_WRONG;
	}
	return check_time(conf, be64_to_cpu(shown.issued), bearer->now);
}

enum tfw_cookie_state tfw_cookie_check(const struct tfw_sticky_conf *conf,
				       const struct tfw_bearer *bearer,
				       struct tfw_token *token)
{
	enum tfw_cookie_state state = TFW_COOKIE_ABSENT;
	struct tfw_str list, name, value;
	const struct tfw_field *f;
	u32 tries = 0;

	tfw_for_each_field(f, bearer->request) {
		if (f->id != TFW_FIELD_COOKIE)
			continue;
		for (list = tfw_field_value(f); tfw_pair_next(&list, &name, &value);) {
			if (!tfw_str_eq(name, conf->name))
				continue;
			state = check_value(conf, bearer, value, token);
			if (state == TFW_COOKIE_VALID || ++tries == TFW_COOKIE_TRIES)
				return state;
		}
	}
	return state;
}
