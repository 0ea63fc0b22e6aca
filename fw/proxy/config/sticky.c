// SPDX-License-Identifier: GPL-2.0
#include "fw/proxy/config/sticky.h"
#include "fw/proxy/filter/challenge.h"
#include "lib/log.h"

#define COOKIE_NAME_MAX	32
/* An origin's own may be far longer. */
#define LEARNED_NAME_MAX 128
#define OPTIONS_MAX	256
#define DELAY_MAX_MS	600000
#define LIFETIME_MAX_MS	(U32_MAX * 1000ULL)

/* One block. The levels that it is the default for share it. */
struct tfw_cfg_sticky {
	const struct tfw_cfg_sticky *outer;	/* or NULL */
	struct tfw_sticky_conf conf;		/* with no name if it has no cookie */
	struct tfw_sticky_conf *kept;		/* the configuration's copy, or NULL */
	bool has_lifetime;
	struct tfw_place pins_place;		/* with no file if it is not given */
	struct tfw_challenge *challenge;	/* its own */
	struct tfw_str template;
	struct tfw_place options_place;		/* with no file if it gives none */
	struct tfw_str options;			/* as given, each after a "; " */
	char options_text[OPTIONS_MAX + 2];
};

static struct tfw_cfg_sticky *block_of(const struct tfw_cfg_reader *r)
{
	return tfw_cfg_level(r)->sticky;
}

int tfw_cfg_open_sticky(struct tfw_cfg_reader *r)
{
	struct tfw_cfg_level *level = tfw_cfg_level(r);

	level->sticky = level->outer ? level->outer->sticky : NULL;
	return 0;
}

int tfw_cfg_sticky(struct tfw_cfg_reader *r, const struct tfw_cfg_entry *entry)
{
	struct tfw_cfg_level *level = tfw_cfg_level(r);
	struct tfw_cfg_sticky *s = tfw_region_zalloc(&r->scratch, sizeof(*s));

	if (!s)
		return -ENOMEM;
	s->outer = level->outer ? level->sticky : NULL;
	s->options.data = s->options_text;
	level->sticky = s;
	return 0;
}

/* The cookie also stands in a script, between single quotes. */
static bool is_plain(struct tfw_str text, const char *also_not)
{
	u32 i;

	for (i = 0; i < text.len; i++) {
		u8 c = text.data[i];

		if (c < ' ' || c > '~' || strchr("\"'<\\", c) || strchr(also_not, c))
			return false;
	}
	return true;
}

static char *put_option(char *to, struct tfw_str key, struct tfw_str value)
{
	to = tfw_str_put(tfw_str_put(to, TFW_STR("; ")), key);
	return value.len ? tfw_str_put(tfw_str_put(to, TFW_STR("=")), value) : to;
}

static int add_option(struct tfw_cfg_reader *r, const struct tfw_place *place,
		      struct tfw_str key, struct tfw_str value)
{
	struct tfw_cfg_sticky *s = block_of(r);
	char *text = s->options_text;

	if (!is_plain(key, ";") || !is_plain(value, ";"))
		return tfw_cfg_fail(r, place,
				    "a cookie's option takes printable ASCII, without quotes, ';', '<' or '\\'");
	if (s->options.len + key.len + !!value.len + value.len > OPTIONS_MAX)
		return tfw_cfg_fail(r, place, "the cookie's options are longer than %d bytes",
				    OPTIONS_MAX);
	s->options.len = put_option(text + s->options.len, key, value) - text;
	s->options_place = *place;
	return 0;
}

static bool has_option(struct tfw_str options, const char *wanted)
{
	struct tfw_str key, value;

	while (tfw_pair_next(&options, &key, &value))
		if (tfw_text_is(key, wanted))
			return true;
	return false;
}

int tfw_cfg_cookie_options(struct tfw_cfg_reader *r, const struct tfw_cfg_entry *entry)
{
	const struct tfw_cfg_token *flag = entry->values;
	const struct tfw_cfg_attr *attr = entry->attrs;
	int err = 0;
	u32 i;

	block_of(r)->options_place = entry->place;
	for (i = 0; i < entry->nr_attrs && !err; i++, attr++)
		err = add_option(r, &attr->key.place, attr->key.text, attr->value.text);
	for (i = 0; i < entry->nr_values && !err; i++, flag++) {
		if (!tfw_text_is(flag->text, "Secure") && !tfw_text_is(flag->text, "HttpOnly") &&
		    !tfw_text_is(flag->text, "Partitioned"))
			return tfw_cfg_fail(r, &flag->place,
					    "a cookie's flags are Secure, HttpOnly and Partitioned");
		err = add_option(r, &flag->place, flag->text, TFW_STR(""));
	}
	return err;
}

static int ignore_older(struct tfw_cfg_reader *r, const struct tfw_cfg_entry *entry,
			const char *key)
{
	u32 unused = 0;

	if (tfw_cfg_attr(entry, key))
		tfw_notice("%s: \"%s=\" is from an older release, and is ignored",
			   tfw_cfg_where(r, &entry->place), key);
	return tfw_cfg_attr_integer(r, entry, key, 0, U32_MAX, &unused);
}

static int read_older_options(struct tfw_cfg_reader *r, const struct tfw_cfg_entry *entry)
{
	const struct tfw_cfg_token *options = tfw_cfg_attr(entry, "options");
	const struct tfw_cfg_token *path = tfw_cfg_attr(entry, "path");
	struct tfw_str list = options ? options->text : TFW_STR(""), key, value;
	int err = path ? add_option(r, &path->place, TFW_STR("Path"), path->text) : 0;

	while (!err && tfw_pair_next(&list, &key, &value))
		if (key.len)
			err = add_option(r, &options->place, key, value);
	if (options || path)
		tfw_notice("%s: \"options=\" and \"path=\" are older spellings of cookie_options",
			   tfw_cfg_where(r, &entry->place));
	return err;
}

static int read_name(struct tfw_cfg_reader *r, const struct tfw_cfg_token *token,
		     u32 max, struct tfw_str *name)
{
	struct tfw_str text = token->text;

	if (text.len > max || !is_plain(text, " (),/:;=>?@[]{}"))
		return tfw_cfg_fail(r, &token->place,
				    "a cookie's name is a token of up to %u bytes, without quotes",
				    max);
	*name = tfw_str(tfw_region_strdup(&r->config->memory, text), text.len);
	return name->data ? 0 : -ENOMEM;
}

static int fail_both(struct tfw_cfg_reader *r, const struct tfw_cfg_entry *entry)
{
	return tfw_cfg_fail(r, &entry->place, "a block has \"cookie\" or \"learn\", not both");
}

int tfw_cfg_learn(struct tfw_cfg_reader *r, const struct tfw_cfg_entry *entry)
{
	const struct tfw_cfg_token *name = tfw_cfg_attr(entry, "name");
	struct tfw_sticky_conf *conf = &block_of(r)->conf;

	if (conf->name.len)
		return fail_both(r, entry);
	if (!name)
		return tfw_cfg_fail(r, &entry->place, "\"learn\" needs name=");
	conf->place = entry->place;
	conf->learns = true;
	r->config->upstream.learns = true;
	return read_name(r, name, LEARNED_NAME_MAX, &conf->name);
}

int tfw_cfg_sticky_sessions(struct tfw_cfg_reader *r, const struct tfw_cfg_entry *entry)
{
	struct tfw_cfg_sticky *s = block_of(r);

	if (entry->nr_values && !tfw_text_is(entry->values->text, "allow_failover"))
		return tfw_cfg_fail(r, &entry->values->place,
				    "the only flag of \"sticky_sessions\" is \"allow_failover\"");
	s->pins_place = entry->place;
	s->conf.pins = true;
	s->conf.fails_over = entry->nr_values;
	return 0;
}

int tfw_cfg_cookie(struct tfw_cfg_reader *r, const struct tfw_cfg_entry *entry)
{
	const struct tfw_cfg_token *name = tfw_cfg_attr(entry, "name");
	struct tfw_sticky_conf *conf = &block_of(r)->conf;

	if (conf->learns)
		return fail_both(r, entry);
	if (entry->nr_values && !tfw_text_is(entry->values->text, "enforce"))
		return tfw_cfg_fail(r, &entry->values->place,
				    "the only flag of \"cookie\" is \"enforce\"");
	conf->place = entry->place;
	conf->name = TFW_STR("__tfw");
	conf->enforce = entry->nr_values;
	return (name ? read_name(r, name, COOKIE_NAME_MAX, &conf->name) : 0) ?:
	       tfw_cfg_attr_integer(r, entry, "max_misses", 0, INT_MAX, &conf->max_misses) ?:
	       read_older_options(r, entry) ?:
	       ignore_older(r, entry, "timeout");
}

static int make_key(struct tfw_cfg_reader *r, const struct tfw_place *place,
		    struct tfw_str secret, struct tfw_hmac **hmac)
{
	struct tfw_sticky_key *key = tfw_region_zalloc(&r->config->memory, sizeof(*key));
	int err = key ? tfw_hmac_new(&key->hmac, secret) : -ENOMEM;

	if (err == -ENOMEM)
		return err;
	if (err)
		return tfw_cfg_fail(r, place,
				    "the kernel gives no hmac(sha1) with this secret: error %d",
				    err);
	key->next = r->config->sticky_keys;
	r->config->sticky_keys = key;
	*hmac = key->hmac;
	return 0;
}

void tfw_cfg_free_sticky(struct tfw_config *config)
{
	const struct tfw_sticky_key *key;

	for (key = config->sticky_keys; key; key = key->next) {
		tfw_hmac_free(key->hmac);
		cond_resched();
	}
}

int tfw_cfg_secret(struct tfw_cfg_reader *r, const struct tfw_cfg_entry *entry)
{
	const struct tfw_cfg_token *secret = entry->values;

	if (!secret->text.len)
		return tfw_cfg_fail(r, &secret->place, "the secret is empty");
	return make_key(r, &secret->place, secret->text, &block_of(r)->conf.hmac);
}

int tfw_cfg_sess_lifetime(struct tfw_cfg_reader *r, const struct tfw_cfg_entry *entry)
{
	struct tfw_cfg_sticky *s = block_of(r);

	s->has_lifetime = true;
	return tfw_cfg_time(r, entry->values, 0, LIFETIME_MAX_MS, &s->conf.lifetime);
}

static int read_status(struct tfw_cfg_reader *r, const struct tfw_cfg_entry *entry,
		       u16 *status)
{
	u32 n = 503;
	int err = tfw_cfg_attr_integer(r, entry, "resp_code", 200, 599, &n);

	if (!err && (n == 204 || n == 205 || n == 304))
		return tfw_cfg_fail(r, &tfw_cfg_attr(entry, "resp_code")->place,
				    "a %u response cannot carry the page", n);
	*status = n;
	return err;
}

int tfw_cfg_js_challenge(struct tfw_cfg_reader *r, const struct tfw_cfg_entry *entry)
{
	struct tfw_cfg_sticky *s = block_of(r);
	struct tfw_challenge *c;

	if (!tfw_cfg_attr(entry, "delay_min") || !tfw_cfg_attr(entry, "delay_range"))
		return tfw_cfg_fail(r, &entry->place,
				    "\"js_challenge\" needs delay_min= and delay_range=");
	c = tfw_region_zalloc(&r->config->memory, sizeof(*c));
	if (!c)
		return -ENOMEM;
	c->place = entry->place;
	s->challenge = c;
	s->template = tfw_challenge_page;
	return tfw_cfg_attr_integer(r, entry, "delay_min", 0, DELAY_MAX_MS, &c->delay_min) ?:
	       tfw_cfg_attr_integer(r, entry, "delay_range", 0, DELAY_MAX_MS, &c->delay_range) ?:
	       read_status(r, entry, &c->status) ?:
	       ignore_older(r, entry, "delay_limit") ?:
	       (entry->nr_values ? tfw_cfg_load(r, entry->values, TFW_CHALLENGE_FILE_MAX,
						&r->scratch, &s->template) : 0);
}

static int build_challenge(struct tfw_cfg_reader *r, struct tfw_cfg_sticky *s)
{
	struct tfw_challenge *c = s->challenge;
	struct tfw_str bad;
	char shown[48];
	int err;

	if (!s->conf.name.len || s->conf.learns)
		return tfw_cfg_fail(r, &c->place,
				    "\"js_challenge\" needs a \"cookie\" in the same block");
	c->delay_range = c->delay_range ?: 1;
	s->conf.challenge = c;
	s->conf.enforce = true;
	err = tfw_challenge_build(c, &r->config->memory, s->template, s->conf.name, &bad);
	if (err != -EINVAL)
		return err;
	tfw_text_escape(shown, sizeof(shown), bad);
	return tfw_cfg_fail(r, &c->place,
			    "cannot fill in \"%s\": a page may have STICKY_NAME, DELAY_MIN, DELAY_RANGE and one SCRIPT",
			    shown);
}

static void inherit(struct tfw_cfg_sticky *s, const struct tfw_cfg_sticky *outer)
{
	const struct tfw_sticky_conf own = s->conf;

	if (!own.name.len) {
		s->conf = outer->conf;
		if (!s->options_place.file)
			s->options = outer->options;
	}
	s->conf.hmac = own.hmac ?: outer->conf.hmac;
	s->conf.lifetime = s->has_lifetime ? own.lifetime : outer->conf.lifetime;
	s->conf.pins = own.pins || outer->conf.pins;
	s->conf.fails_over = own.pins ? own.fails_over : outer->conf.fails_over;
}

static int check(struct tfw_cfg_reader *r, const struct tfw_cfg_sticky *s)
{
	const struct tfw_sticky_conf *conf = &s->conf;
	const struct tfw_challenge *c = conf->challenge;

	if (!conf->name.len && s->pins_place.file && tfw_cfg_level(r)->outer)
		return tfw_cfg_fail(r, &s->pins_place,
				    "\"sticky_sessions\" needs a \"cookie\" or \"learn\"");
	if ((!conf->name.len || conf->learns) && s->options_place.file)
		return tfw_cfg_fail(r, &s->options_place, "\"cookie_options\" needs a \"cookie\"");
	if (conf->max_misses && !conf->enforce)
		return tfw_cfg_fail(r, &conf->place, "\"max_misses\" needs \"enforce\"");
	if (c && has_option(s->options, "HttpOnly"))
		return tfw_cfg_fail(r, &r->block->place,
				    "the script of \"js_challenge\" cannot set an HttpOnly cookie");
	if (c && conf->lifetime && conf->lifetime <= c->delay_min + c->delay_range)
		return tfw_cfg_fail(r, &r->block->place,
				    "\"sess_lifetime\" must be longer than the delay of \"js_challenge\"");
	return 0;
}

static int keep(struct tfw_cfg_reader *r, struct tfw_cfg_sticky *s)
{
	u64 max_age = s->conf.lifetime ? DIV_ROUND_UP(s->conf.lifetime, 1000) : U32_MAX;
	const size_t room = s->options.len + sizeof("; Path=/; Max-Age=4294967295");
	char digits[TFW_NUMBER_MAX], *text, *p;

	text = tfw_region_zalloc(&r->config->memory, room);
	if (!text)
		return -ENOMEM;
	p = tfw_str_put(text, s->options);
	if (!has_option(s->options, "Path"))
		p = put_option(p, TFW_STR("Path"), TFW_STR("/"));
	if (!has_option(s->options, "Max-Age") && !has_option(s->options, "Expires"))
		p = put_option(p, TFW_STR("Max-Age"),
			       tfw_str_number(digits + sizeof(digits), max_age, 10));
	s->conf.options = tfw_str(text, p - text);
	s->kept = tfw_region_dup(&r->config->memory, &s->conf, sizeof(s->conf));
	return s->kept ? 0 : -ENOMEM;
}

int tfw_cfg_close_sticky(struct tfw_cfg_reader *r)
{
	struct tfw_cfg_sticky *s = block_of(r);
	int err = s->challenge ? build_challenge(r, s) : 0;

	if (err)
		return err;
	if (s->outer)
		inherit(s, s->outer);
	return check(r, s) ?: s->conf.name.len ? keep(r, s) : 0;
}

/* One for as long as the module is loaded, so that a reload ends no session. */
static int make_random_key(struct tfw_cfg_reader *r, const struct tfw_place *place,
			   struct tfw_hmac **hmac)
{
	static char secret[32];
	static bool drawn;

	if (!drawn)
		get_random_bytes(secret, sizeof(secret));
	drawn = true;
	return make_key(r, place, tfw_str(secret, sizeof(secret)), hmac);
}

static int derive_veil(struct tfw_sticky_conf *conf)
{
	u8 digest[TFW_HMAC_SIZE];

	static_assert(sizeof(conf->veil) <= sizeof(digest));
	if (tfw_hmac_digest(conf->hmac, &TFW_STR("veil"), 1, digest))
		return -ENOMEM;
	memcpy(&conf->veil, digest, sizeof(conf->veil));
	return 0;
}

int tfw_cfg_finish_sticky(struct tfw_cfg_reader *r)
{
	const struct tfw_cfg_level *level;
	struct tfw_hmac *random = NULL;

	list_for_each_entry(level, &r->levels, link) {
		struct tfw_sticky_conf *conf = level->sticky ? level->sticky->kept : NULL;
		int err;

		cond_resched();
		if (!conf || level->location != &level->vhost->rest)
			continue;
		err = conf->hmac || random ? 0 : make_random_key(r, &conf->place, &random);
		if (err)
			return err;
		conf->hmac = conf->hmac ?: random;
		level->vhost->sticky = conf;
		if (conf->pins && derive_veil(conf))
			return -ENOMEM;
	}
	return 0;
}
