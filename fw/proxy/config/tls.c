// SPDX-License-Identifier: GPL-2.0
/* Certificates and tickets, into the order that fw/kernel/daemon_abi.h describes. */
#include "fw/proxy/config/value.h"
#include "lib/log.h"

#define PAIRS_MAX		8
#define SECRET_MAX		1024
#define ORDER_MAX		(64 * SZ_1M)
#define DEFAULT_LIFETIME_MS	(3600 * 1000)
/* RFC 8446, section 4.6.1. */
#define LIFETIME_MAX_MS		(7 * TFW_CFG_DAY_MS)

struct named_file {
	struct tfw_place place;
	const char *path;
};

struct tickets {
	struct tfw_place place;		/* with no file if it is not given */
	u64 lifetime;			/* ms, or 0 if they are off */
	struct tfw_str secret;
};

struct tfw_cfg_tls {
	u32 nr_files;			/* a certificate, its key, and so on */
	struct named_file files[2 * PAIRS_MAX];
	struct tickets tickets;
};

/* With no data, it only measures. */
struct draft {
	char *data;
	u64 len;
	u32 nr_certs;
};

static struct tfw_cfg_tls *tls_here(struct tfw_cfg_reader *r)
{
	struct tfw_cfg_level *level = tfw_cfg_level(r);

	level->tls = level->tls ?: tfw_region_zalloc(&r->scratch, sizeof(*level->tls));
	return level->tls;
}

static int fail_keyless(struct tfw_cfg_reader *r, const struct tfw_cfg_tls *tls)
{
	return tfw_cfg_fail(r, &tls->files[tls->nr_files - 1].place,
			    "no \"tls_certificate_key\" follows this certificate");
}

/* The module never opens these files: a key does not belong in the kernel. */
static int add_file(struct tfw_cfg_reader *r, struct tfw_cfg_tls *tls,
		    const struct tfw_cfg_token *name)
{
	char *path = tfw_cfg_resolve(r, name->text);
	struct tfw_file_info info;
	int err = path ? tfw_cfg_stat_file(path, &info) : -ENOMEM;

	if (err == -ENOMEM)
		return err;
	/* The daemon may be let in where whoever checks the configuration is not. */
	if (err && err != -EACCES)
		return tfw_cfg_fail(r, &name->place, "cannot read \"%s\": %s",
				    tfw_cfg_path(r, path), tfw_cfg_file_fault(err));
	tls->files[tls->nr_files++] = (struct named_file){ name->place, path };
	return 0;
}

int tfw_cfg_certificate(struct tfw_cfg_reader *r, const struct tfw_cfg_entry *entry)
{
	struct tfw_cfg_tls *tls = tls_here(r);

	if (!tls)
		return -ENOMEM;
	if (tls->nr_files % 2)
		return fail_keyless(r, tls);
	if (tls->nr_files == ARRAY_SIZE(tls->files))
		return tfw_cfg_fail(r, &entry->place, "more than %d certificates in one place",
				    PAIRS_MAX);
	return add_file(r, tls, entry->values);
}

int tfw_cfg_certificate_key(struct tfw_cfg_reader *r, const struct tfw_cfg_entry *entry)
{
	struct tfw_cfg_tls *tls = tfw_cfg_level(r)->tls;

	if (!tls || !(tls->nr_files % 2))
		return tfw_cfg_fail(r, &entry->place,
				    "a key has to follow its \"tls_certificate\"");
	return add_file(r, tls, entry->values);
}

int tfw_cfg_tickets(struct tfw_cfg_reader *r, const struct tfw_cfg_entry *entry)
{
	const struct tfw_cfg_token *lifetime = tfw_cfg_attr(entry, "lifetime");
	const struct tfw_cfg_token *secret = tfw_cfg_attr(entry, "secret");
	struct tfw_cfg_tls *tls = tls_here(r);
	u64 ms = DEFAULT_LIFETIME_MS;
	bool on = true;
	int err;

	if (!tls)
		return -ENOMEM;
	err = (entry->nr_values ? tfw_cfg_bool(r, entry->values, &on) : 0) ?:
	      (lifetime ? tfw_cfg_time(r, lifetime, 1000, LIFETIME_MAX_MS, &ms) : 0);
	tls->tickets = (struct tickets){ entry->place, on ? ms : 0 };
	if (err || !secret)
		return err;
	if (secret->text.len > SECRET_MAX)
		return tfw_cfg_fail(r, &secret->place, "the secret is longer than %d bytes",
				    SECRET_MAX);
	tls->tickets.secret = tfw_str(tfw_region_strdup(&r->scratch, secret->text),
				      secret->text.len);
	return tls->tickets.secret.data ? 0 : -ENOMEM;
}

static void put(struct draft *order, struct tfw_str text)
{
	if (order->data)
		memcpy(order->data + order->len, text.data, text.len);
	order->len += text.len;
}

static void put_item(struct draft *order, const char *key, struct tfw_str value)
{
	put(order, tfw_text(key));
	put(order, TFW_STR("="));
	put(order, value);
	put(order, tfw_str("", 1));
}

static void put_file(struct draft *order, const char *key, const struct named_file *file)
{
	char position[2 * TFW_NUMBER_MAX];

	snprintf(position, sizeof(position), ":%u:%u", file->place.line, file->place.column);
	put(order, TFW_STR("place="));
	put(order, tfw_text(file->place.file));
	put(order, tfw_str(position, strlen(position) + 1));
	put_item(order, key, tfw_text(file->path));
}

static void put_site(struct draft *order, const struct tfw_cfg_level *level)
{
	static const struct tickets usual = { .lifetime = DEFAULT_LIFETIME_MS };
	const struct tickets *tickets = &usual;
	const struct tfw_cfg_level *from;
	char digits[TFW_NUMBER_MAX];
	u32 i;

	if (!level || !level->tls || !level->tls->nr_files)
		return;
	for (from = level; from && tickets == &usual; from = from->outer)
		if (from->tls && from->tls->tickets.place.file)
			tickets = &from->tls->tickets;
	put_item(order, "site", level->vhost->name);
	if (tickets->lifetime)
		put_item(order, "tickets",
			 tfw_str_number(digits + sizeof(digits), tickets->lifetime / 1000, 10));
	if (tickets->lifetime && tickets->secret.len)
		put_item(order, "secret", tickets->secret);
	for (i = 0; i < level->tls->nr_files; i++)
		put_file(order, i % 2 ? "key" : "cert", &level->tls->files[i]);
	order->nr_certs += level->tls->nr_files / 2;
}

/* The top level is the first of the levels. */
static void put_order(struct draft *order, const struct tfw_cfg_reader *r)
{
	const struct tfw_cfg_level *level, *fallback;

	fallback = tfw_dict_find(&r->vhosts, TFW_STR("default"));
	if (r->config->tls.matches_any)
		put_item(order, "any", TFW_STR("1"));
	put_site(order, fallback);
	list_for_each_entry(level, &r->levels, link) {
		if (level != fallback)
			put_site(order, level);
		cond_resched();
	}
}

static int check_levels(struct tfw_cfg_reader *r)
{
	const struct tfw_cfg_level *level;

	list_for_each_entry(level, &r->levels, link) {
		const struct tfw_cfg_tls *tls = level->tls;

		if (tls && tls->nr_files % 2)
			return fail_keyless(r, tls);
		if (tls && !tls->nr_files && level->outer)
			tfw_notice("%s: this vhost has no certificate of its own, so the top level's \"tls_tickets\" holds",
				   tfw_cfg_where(r, &tls->tickets.place));
	}
	return 0;
}

static const struct tfw_listen_conf *first_tls_listener(const struct tfw_config *config)
{
	const struct tfw_listen_conf *listen;

	list_for_each_entry(listen, &config->listens, link)
		if (listen->protocols & TFW_PROTO_TLS)
			return listen;
	return NULL;
}

int tfw_cfg_finish_tls(struct tfw_cfg_reader *r)
{
	const struct tfw_listen_conf *listen = first_tls_listener(r->config);
	struct draft order = {};
	int err = check_levels(r);

	if (err || !listen)
		return err;
	put_order(&order, r);
	if (!order.nr_certs)
		return tfw_cfg_fail(r, &listen->place,
				    "a TLS listener needs a \"tls_certificate\" and its key");
	if (order.len > ORDER_MAX)
		return tfw_cfg_fail(r, &listen->place,
				    "the paths of the certificates take more than %d MiB",
				    ORDER_MAX / SZ_1M);
	order = (struct draft){ .data = tfw_region_zalloc(&r->config->memory, order.len) };
	if (!order.data)
		return -ENOMEM;
	put_order(&order, r);
	r->config->tls.order = tfw_str(order.data, order.len);
	r->config->tls.nr_certs = order.nr_certs;
	return 0;
}
