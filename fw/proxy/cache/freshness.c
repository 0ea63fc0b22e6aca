// SPDX-License-Identifier: GPL-2.0
#include "fw/date.h"
#include "fw/field.h"
#include "fw/proxy/cache/freshness.h"
#include "fw/proxy/witness.h"

#define MAX_SECONDS	(1U << 31)
/* The heuristic: a tenth of the time since the last change, up to a day. */
#define GUESS_DIVISOR	10
#define MAX_GUESS	(24 * 60 * 60LL)

#define FORBIDDING	(TFW_CC(NO_STORE) | TFW_CC(PRIVATE) | TFW_CC(NO_CACHE))

static const struct tfw_str directive_names[] = {
#define X(id, name) TFW_STR_INIT(name),
	TFW_CC_DIRECTIVES(X)
#undef X
};

static bool read_seconds(struct tfw_str text, u32 *seconds)
{
	u64 n = 0;
	u32 i;

	if (text.len >= 2 && text.data[0] == '"' && text.data[text.len - 1] == '"')
		text = tfw_str(text.data + 1, text.len - 2);
	for (i = 0; i < text.len; i++) {
		if (!tfw_is_digit(text.data[i]))
			return false;
		n = min_t(u64, n * 10 + text.data[i] - '0', MAX_SECONDS);
	}
	*seconds = n;
	return text.len;
}

/* A stray quote after a directive's name could be hiding "private". */
static bool is_well_quoted(struct tfw_str text)
{
	u32 i;

	if (text.len < 2 || memcmp(text.data, "=\"", 2))
		return !memchr(text.data, '"', text.len);
	for (i = 2; i < text.len && text.data[i] != '"'; i++)
		i += text.data[i] == '\\';
	return i == text.len - 1;
}

/* A bad time counts as 0, and of two the lesser. Returns whether it was good. */
static bool read_directive(struct tfw_cache_control *cc, struct tfw_str text)
{
	struct tfw_str name = tfw_str(text.data, 0), rest;
	u32 id, seconds = 0;
	bool good = true;

	while (name.len < text.len && tfw_is_tchar(text.data[name.len]))
		name.len++;
	rest = tfw_str(text.data + name.len, text.len - name.len);
	if (!is_well_quoted(rest))
		cc->present |= TFW_CC(NO_STORE);
	for (id = 0; !tfw_str_ieq(name, directive_names[id]);)
		if (++id == TFW_CC_NR_DIRECTIVES)
			return true;

	if (id < TFW_CC_NR_TIMED) {
		if (id == TFW_CC_MAX_STALE && !rest.len)
			seconds = MAX_SECONDS;
		else
			good = rest.len && rest.data[0] == '=' &&
			       read_seconds(tfw_str(rest.data + 1, rest.len - 1),
					    &seconds);
		if (!(cc->present & BIT(id)) || seconds < cc->seconds[id])
			cc->seconds[id] = seconds;
	}
	cc->present |= BIT(id);
	return good;
}

static bool read_directives(struct tfw_cache_control *cc,
			    const struct tfw_msg *msg, enum tfw_field_id id)
{
	struct tfw_str list, item;
	const struct tfw_field *f;
	bool good = true;

	if (!(msg->present & BIT_ULL(id)))
		return true;
	tfw_for_each_field(f, msg) {
		if (f->id != id || f->flags & TFW_FIELD_DROPPED)
			continue;
		for (list = tfw_field_value(f); tfw_list_next(&list, &item);)
			good &= read_directive(cc, item);
	}
	return good;
}

void tfw_cache_control_of_request(struct tfw_cache_control *cc,
				  const struct tfw_msg *request)
{
	if (request->present & TFW_HAS(CACHE_CONTROL)) {
		read_directives(cc, request, TFW_FIELD_CACHE_CONTROL);
	} else {
		read_directives(cc, request, TFW_FIELD_PRAGMA);
		cc->present &= TFW_CC(NO_CACHE);
	}
}

/* Returns whether CDN-Cache-Control spoke, in place of all else (RFC 9213). */
static bool control_of_response(struct tfw_cache_control *cc,
				const struct tfw_msg *response)
{
	if (read_directives(cc, response, TFW_FIELD_CDN_CACHE_CONTROL) &&
	    cc->present)
		return true;
	cc->present &= FORBIDDING;
	read_directives(cc, response, TFW_FIELD_CACHE_CONTROL);
	return false;
}

static u32 seconds_of(const struct tfw_cache_control *cc, enum tfw_cc_directive id)
{
	return cc->present & BIT(id) ? cc->seconds[id] : 0;
}

/* An Age that is no number, or stands on two lines, makes the response stale. */
static u32 stated_age(const struct tfw_msg *response)
{
	const struct tfw_field *f, *first = tfw_msg_find(response, TFW_FIELD_AGE);
	struct tfw_str list, item;
	u32 age;

	if (!first)
		return 0;
	tfw_for_each_field(f, response)
		if (f > first && f->id == TFW_FIELD_AGE)
			return MAX_SECONDS;
	list = tfw_field_value(first);
	return tfw_list_next(&list, &item) && read_seconds(item, &age) ? age :
									 MAX_SECONDS;
}

static bool may_be_guessed(u16 status)
{
	switch (status) {
	case 200: case 203: case 204: case 300: case 301: case 308:
	case 404: case 405: case 410: case 414: case 501:
		return true;
	}
	return false;
}

/* These speak of one request or one client, and not of the resource. */
static bool is_never_stored(u16 status)
{
	switch (status) {
	case 206: case 304: case 407: case 408: case 412: case 416: case 417:
	case 421: case 428: case 429: case 431: case 511:
		return true;
	}
	return false;
}

static bool is_understood(u16 status)
{
	switch (status) {
	case 200 ... 205: case 300 ... 303: case 307: case 308:
	case 400 ... 415: case 422: case 426: case 451: case 500 ... 505:
		return true;
	}
	return false;
}

static bool is_allowed(const struct tfw_cache_control *cc, u16 status)
{
	if (is_never_stored(status) || cc->present & TFW_CC(PRIVATE))
		return false;
	if (cc->present & TFW_CC(MUST_UNDERSTAND))
		return is_understood(status);
	return !(cc->present & TFW_CC(NO_STORE));
}

/* Sets @seconds, and returns false if the origin states none. */
static bool stated_lifetime(const struct tfw_cache_control *cc, bool targeted,
			    const struct tfw_msg *response, s64 date, s64 *seconds)
{
	s64 expires;

	if (cc->present & TFW_CC(S_MAXAGE))
		*seconds = cc->seconds[TFW_CC_S_MAXAGE];
	else if (cc->present & TFW_CC(MAX_AGE))
		*seconds = cc->seconds[TFW_CC_MAX_AGE];
	else if (targeted || !tfw_msg_find(response, TFW_FIELD_EXPIRES))
		return false;
	else if (tfw_date_of(response, TFW_FIELD_EXPIRES, &expires))
		*seconds = min_t(s64, expires - date, MAX_SECONDS);
	else
		*seconds = 0;
	return true;
}

static s64 guessed_lifetime_ms(const struct tfw_msg *response, s64 date,
			       u64 default_ttl)
{
	s64 modified;

	if (default_ttl != TFW_NO_TTL)
		return default_ttl;
	if (!tfw_date_of(response, TFW_FIELD_LAST_MODIFIED, &modified))
		return 0;
	return min((date - modified) / GUESS_DIVISOR, MAX_GUESS) * 1000;
}

/* s-maxage bars stale use, but beside these two it is meant not to bar them. */
static void read_flags(struct tfw_freshness *fresh,
		       const struct tfw_cache_control *cc)
{
	const u32 revalidate = TFW_CC(MUST_REVALIDATE) | TFW_CC(PROXY_REVALIDATE) |
			       TFW_CC(NO_CACHE);

	if (!(cc->present & revalidate)) {
		fresh->while_revalidate = seconds_of(cc, TFW_CC_STALE_WHILE_REVALIDATE);
		fresh->if_error = seconds_of(cc, TFW_CC_STALE_IF_ERROR);
	}
	if (cc->present & (revalidate | TFW_CC(S_MAXAGE)))
		fresh->flags |= TFW_FRESH_STRICT;
	if (cc->present & TFW_CC(IMMUTABLE))
		fresh->flags |= TFW_FRESH_IMMUTABLE;
	if (cc->present & (TFW_CC(PUBLIC) | TFW_CC(S_MAXAGE) | TFW_CC(MUST_REVALIDATE)))
		fresh->flags |= TFW_FRESH_PUBLIC;
}

bool tfw_assess(struct tfw_freshness *fresh, const struct tfw_msg *request,
		const struct tfw_msg *response, u64 sent_at,
		const struct tfw_cache_policy *policy, u64 default_ttl)
{
	s64 wall = ktime_get_real_seconds(), now = tfw_core()->now;
	struct tfw_cache_control cc = {};
	bool targeted = control_of_response(&cc, response);
	s64 date, lifetime, apparent_age;

	cc.present &= ~policy->ignored;
	*fresh = (struct tfw_freshness){ .received = now };
	read_flags(fresh, &cc);
	if (!tfw_date_of(response, TFW_FIELD_DATE, &date))
		date = wall;
	/* Date is cut to the second, so a difference of one proves no age. */
	apparent_age = min_t(s64, wall - date - 1, MAX_SECONDS);
	fresh->born = min_t(s64, now - apparent_age * 1000,
			    sent_at - stated_age(response) * 1000LL);

	if (stated_lifetime(&cc, targeted, response, date, &lifetime)) {
		lifetime *= 1000;
	} else {
		fresh->flags |= TFW_FRESH_GUESSED;
		lifetime = guessed_lifetime_ms(response, date, default_ttl);
		if (!may_be_guessed(response->status) && !(cc.present & TFW_CC(PUBLIC)))
			return tfw_not_stored("it states no lifetime, and its status gets none");
	}
	fresh->expires = fresh->born;
	if (lifetime > 0 && !(cc.present & TFW_CC(NO_CACHE)))
		fresh->expires += lifetime;
	if (now < fresh->expires + fresh->while_revalidate * 1000LL)
		fresh->flags |= TFW_FRESH_ARRIVED;

	if (!is_allowed(&cc, response->status))
		return tfw_not_stored("it says private or no-store, or its status is never stored");
	if (!tfw_may_share(fresh, request, policy))
		return tfw_not_stored("the request has Authorization or Cookie, and it may be personal");
	if (fresh->flags & TFW_FRESH_ARRIVED)
		return true;

	/* "Expired" is how many an application marks a page as one user's. */
	if (request->present & TFW_HAS(COOKIE) && !(cc.present & TFW_CC(PUBLIC)))
		return tfw_not_stored("it is not fresh, and the request has a Cookie");
	return fresh->if_error ||
	       response->present & (TFW_HAS(ETAG) | TFW_HAS(LAST_MODIFIED)) ||
	       tfw_not_stored("it is not fresh, and has neither ETag nor Last-Modified");
}

static bool is_past(const struct tfw_freshness *fresh, s64 time, u32 seconds)
{
	return tfw_fresh_now(fresh) >= time + seconds * 1000LL;
}

/* Whether anyone but the origin may have it used stale. */
static bool may_outlive(const struct tfw_freshness *fresh)
{
	return !(fresh->flags & TFW_FRESH_STRICT) && fresh->expires > fresh->born;
}

enum tfw_use __tfw_use(const struct tfw_freshness *fresh,
		       const struct tfw_cache_control *cc)
{
	bool stale = is_past(fresh, fresh->expires, 0);
	enum tfw_use refusal = stale ? TFW_USE_STALE : TFW_USE_REFUSED;

	if (cc->present & TFW_CC(NO_CACHE))
		return refusal;
	/* A reload sends max-age=0, which is no reason to doubt what is immutable. */
	if (cc->present & TFW_CC(MAX_AGE) &&
	    is_past(fresh, fresh->born, cc->seconds[TFW_CC_MAX_AGE]) &&
	    (stale || !(fresh->flags & TFW_FRESH_IMMUTABLE)))
		return refusal;
	if (cc->present & TFW_CC(MIN_FRESH) &&
	    is_past(fresh, fresh->expires - cc->seconds[TFW_CC_MIN_FRESH] * 1000LL, 0))
		return refusal;
	if (!stale)
		return TFW_USE_AS_IT_IS;

	if (!is_past(fresh, fresh->expires, fresh->while_revalidate))
		return TFW_USE_AND_REFRESH;
	if (may_outlive(fresh) &&
	    !is_past(fresh, fresh->expires, seconds_of(cc, TFW_CC_MAX_STALE)))
		return TFW_USE_AS_IT_IS;
	return TFW_USE_STALE;
}

bool tfw_use_on_error(const struct tfw_freshness *fresh,
		      const struct tfw_cache_control *cc,
		      const struct tfw_cache_policy *policy, u16 status)
{
	bool strict = fresh->flags & TFW_FRESH_STRICT;
	u32 seconds = fresh->if_error;

	if (status < TFW_FIRST_ERROR)
		return false;
	if (!strict && test_bit(status - TFW_FIRST_ERROR, policy->use_stale))
		return true;
	if (may_outlive(fresh))
		seconds = max(seconds, seconds_of(cc, TFW_CC_STALE_IF_ERROR));
	return seconds && !is_past(fresh, fresh->expires, seconds) &&
	       (status == 500 || (status >= 502 && status <= 504));
}
