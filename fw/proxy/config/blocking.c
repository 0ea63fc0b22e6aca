// SPDX-License-Identifier: GPL-2.0
/* What follows a refusal: the answer, its body, and a block. */
#include "fw/proxy/config/blocking.h"
#include "fw/proxy/filter/block_table.h"
#include "lib/log.h"

/* Each answer takes a copy of its body. */
#define BODY_MAX	SZ_256K

static int either(struct tfw_cfg_reader *r, const struct tfw_cfg_token *token,
		  const char *first, const char *second, bool *is_second)
{
	*is_second = tfw_text_is(token->text, second);
	if (*is_second || tfw_text_is(token->text, first))
		return 0;
	return tfw_cfg_fail(r, &token->place, "%s is neither %s nor %s",
			    tfw_cfg_quote(r, token->text), first, second);
}

int tfw_cfg_block_action(struct tfw_cfg_reader *r, const struct tfw_cfg_entry *entry)
{
	struct tfw_blocking_conf *conf = &r->config->blocking;
	const struct tfw_cfg_token *values = entry->values;
	struct tfw_block_action *action;
	bool attack;
	int err;

	err = either(r, values, "error", "attack", &attack);
	if (err)
		return err;
	action = attack ? &conf->attack : &conf->error;
	if (action->place.file)
		return tfw_cfg_fail(r, &entry->place,
				    "\"block_action %s\" is already set at %s",
				    attack ? "attack" : "error",
				    tfw_cfg_where(r, &action->place));
	action->place = entry->place;
	action->nolog = entry->nr_values == 3;
	if (action->nolog && !tfw_text_is(values[2].text, "nolog"))
		return tfw_cfg_fail(r, &values[2].place, "expected nolog, not %s",
				    tfw_cfg_quote(r, values[2].text));
	return either(r, &values[1], "reply", "drop", &action->drop);
}

int tfw_cfg_filter_mode(struct tfw_cfg_reader *r, const struct tfw_cfg_entry *entry)
{
	return either(r, entry->values, "enforce", "log", &r->config->blocking.only_logs);
}

static struct tfw_str content_type(struct tfw_str name)
{
	static const struct {
		const char *ending, *type;
	} types[] = {
		{ ".html", "text/html; charset=utf-8" },
		{ ".htm", "text/html; charset=utf-8" },
		{ ".json", "application/json" },
		{ ".xml", "application/xml" },
		{ ".svg", "image/svg+xml" },
		{ ".png", "image/png" },
		{ ".gif", "image/gif" },
		{ ".jpg", "image/jpeg" },
		{ ".jpeg", "image/jpeg" },
	};
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(types); i++) {
		u32 len = min_t(u32, strlen(types[i].ending), name.len);

		if (tfw_text_is(tfw_str(name.data + name.len - len, len), types[i].ending))
			return tfw_text(types[i].type);
	}
	return TFW_STR("text/plain; charset=utf-8");
}

static int body_slot(struct tfw_cfg_reader *r, const struct tfw_cfg_token *token,
		     u32 *slot)
{
	u32 first, last;

	if (!tfw_cfg_is_status(token->text, &first, &last) ||
	    first < (first == last ? 200 : 400))
		return tfw_cfg_fail(r, &token->place,
				    "%s is not a status from 200 to 599, 4* or 5*",
				    tfw_cfg_quote(r, token->text));
	if (first == 204 || first == 205 || first == 304)
		return tfw_cfg_fail(r, &token->place, "a %u response has no body", first);
	*slot = first == last ? first : first / 100;
	return 0;
}

int tfw_cfg_response_body(struct tfw_cfg_reader *r, const struct tfw_cfg_entry *entry)
{
	const struct tfw_cfg_token *status = entry->values, *file = status + 1;
	struct tfw_blocking_conf *conf = &r->config->blocking;
	struct tfw_region *memory = &r->config->memory;
	struct tfw_response_body *body;
	u32 slot = 0;
	int err;

	err = body_slot(r, status, &slot);
	if (err)
		return err;
	if (!conf->bodies)
		conf->bodies = tfw_region_zalloc(memory,
						 TFW_STATUS_END * sizeof(*conf->bodies));
	body = tfw_region_zalloc(memory, sizeof(*body));
	if (!conf->bodies || !body)
		return -ENOMEM;
	if (conf->bodies[slot])
		return tfw_cfg_fail(r, &status->place, "%s already has a body, from %s",
				    tfw_cfg_quote(r, status->text),
				    tfw_cfg_where(r, &conf->bodies[slot]->place));
	conf->bodies[slot] = body;
	body->place = entry->place;
	body->type = content_type(file->text);
	return tfw_cfg_load(r, file, BODY_MAX, &r->config->memory, &body->text);
}

/* Up to release 0.8.2 the dialect's ip_block was a BOOL. */
static int read_old_ip_block(struct tfw_cfg_reader *r, const struct tfw_cfg_entry *entry,
			     u64 *ms)
{
	const struct tfw_cfg_token *value = entry->values;
	bool on = true;

	if (entry->nr_values && tfw_cfg_bool(r, value, &on))
		return tfw_cfg_fail(r, &value->place, "%s is not a time, forever or off",
				    tfw_cfg_quote(r, value->text));
	tfw_notice("%s: this is an older spelling of \"ip_block %s\"",
		   tfw_cfg_where(r, &entry->place), on ? "forever" : "off");
	*ms = on ? TFW_BLOCK_FOREVER : 0;
	return 0;
}

int tfw_cfg_ip_block(struct tfw_cfg_reader *r, const struct tfw_cfg_entry *entry)
{
	const struct tfw_cfg_token *value = entry->values;
	struct tfw_str text = entry->nr_values ? value->text : TFW_STR("");
	u64 *ms = &r->config->blocking.ip_block;
	int err;

	if (r->block[-1].scope != TFW_CFG_TOP)
		return tfw_cfg_fail(r, &entry->place,
				    "\"ip_block\" belongs in a frang_limits at the top level");
	if (tfw_text_is(text, "forever") || tfw_text_is(text, "off")) {
		*ms = tfw_text_is(text, "off") ? 0 : TFW_BLOCK_FOREVER;
		return 0;
	}
	if (!text.len || !isdigit((u8)text.data[0]))
		return read_old_ip_block(r, entry, ms);

	err = tfw_cfg_time(r, value, 0, 1000ULL * TFW_BLOCK_SECONDS_MAX, ms);
	if (err || *ms)
		return err;
	return tfw_cfg_fail(r, &value->place,
			    "\"ip_block 0\" has meant both: write off or forever");
}

int tfw_cfg_never_block(struct tfw_cfg_reader *r, const struct tfw_cfg_entry *entry)
{
	return tfw_cfg_addr_set(r, entry, &r->config->blocking.never);
}

int tfw_cfg_trusted_proxies(struct tfw_cfg_reader *r, const struct tfw_cfg_entry *entry)
{
	r->config->proxies.used = true;
	return tfw_cfg_addr_set(r, entry, &r->config->proxies.trusted);
}

int tfw_cfg_finish_blocking(struct tfw_cfg_reader *r)
{
	if (r->config->blocking.only_logs)
		tfw_notice("filter_mode is log: what breaks a rule or a limit passes");
	return 0;
}
