// SPDX-License-Identifier: GPL-2.0
#include "fw/proxy/config/rules.h"
#include "fw/syntax.h"
#include "lib/log.h"

#define NAMES_MAX	250000
#define OF_REQUESTS	(TFW_CC(MAX_STALE) | TFW_CC(MIN_FRESH) | TFW_CC(ONLY_IF_CACHED))

#define for_each_value(v, entry) \
	for (v = (entry)->values; v < (entry)->values + (entry)->nr_values; v++)

static struct tfw_cache_policy *policy_here(const struct tfw_cfg_reader *r)
{
	return &tfw_cfg_level(r)->location->cache;
}

static int fail_value(struct tfw_cfg_reader *r, const struct tfw_cfg_token *value,
		      const char *fault)
{
	return tfw_cfg_fail(r, &value->place, "%s %s",
			    tfw_cfg_quote(r, value->text), fault);
}

int tfw_cfg_cache(struct tfw_cfg_reader *r, const struct tfw_cfg_entry *entry)
{
	u64 mode;
	int err = tfw_cfg_integer(r, entry->values, 0, 2, &mode);

	r->cache_on = !err && mode;
	return err;
}

int tfw_cfg_cache_methods(struct tfw_cfg_reader *r,
			  const struct tfw_cfg_entry *entry)
{
	struct tfw_cache_conf *cache = &r->config->cache;
	const struct tfw_cfg_token *value;

	for_each_value(value, entry) {
		if (tfw_text_is(value->text, "GET"))
			cache->methods |= BIT(TFW_METHOD_GET);
		else if (tfw_text_is(value->text, "HEAD"))
			cache->methods |= BIT(TFW_METHOD_HEAD);
		else if (tfw_text_is(value->text, "POST"))
			cache->methods |= BIT(TFW_METHOD_POST);
		else
			return fail_value(r, value,
					  "can't be cached; use GET, HEAD or POST");
	}
	return 0;
}

int tfw_cfg_cache_purge(struct tfw_cfg_reader *r,
			const struct tfw_cfg_entry *entry)
{
	struct tfw_cache_conf *cache = &r->config->cache;
	const struct tfw_cfg_token *mode = entry->values;

	r->purge_place = entry->place;
	if (!entry->nr_values || tfw_text_is(mode->text, "invalidate"))
		cache->purge = TFW_PURGE_INVALIDATE;
	else if (tfw_text_is(mode->text, "immediate"))
		cache->purge = TFW_PURGE_IMMEDIATE;
	else
		return fail_value(r, mode, "is neither invalidate nor immediate");
	return 0;
}

int tfw_cfg_cache_purge_acl(struct tfw_cfg_reader *r,
			    const struct tfw_cfg_entry *entry)
{
	r->purge_acl_place = entry->place;
	return tfw_cfg_addr_set(r, entry, &r->config->cache.purge_acl);
}

static int add_rules(struct tfw_cfg_reader *r, const struct tfw_cfg_entry *entry,
		     bool fulfill)
{
	struct tfw_cache_rules *list = &tfw_cfg_level(r)->location->cache_rules;
	int err = 0;
	u32 i;

	for (i = 1; i < entry->nr_values && !err; i++) {
		list->rules = tfw_region_extend(&r->config->memory, list->rules,
						list->nr, sizeof(*list->rules));
		if (!list->rules)
			return -ENOMEM;
		list->rules[list->nr].fulfill = fulfill;
		err = tfw_cfg_pattern(r, entry->values, entry->values + i,
				      &list->rules[list->nr++].pattern);
	}
	return err;
}

int tfw_cfg_cache_fulfill(struct tfw_cfg_reader *r,
			  const struct tfw_cfg_entry *entry)
{
	r->has_cache_fulfill = true;
	return add_rules(r, entry, true);
}

int tfw_cfg_cache_bypass(struct tfw_cfg_reader *r,
			 const struct tfw_cfg_entry *entry)
{
	return add_rules(r, entry, false);
}

/* Returns the TFW_CC() bit of the directive @name, or 0. */
static u32 find_cache_control(struct tfw_str name)
{
	static const char *const names[] = {
#define X(id, text) text,
		TFW_CC_DIRECTIVES(X)
#undef X
	};
	u32 i;

	for (i = 0; i < ARRAY_SIZE(names); i++)
		if (tfw_text_is(name, names[i]))
			return BIT(i);
	return 0;
}

int tfw_cfg_cache_control_ignore(struct tfw_cfg_reader *r,
				 const struct tfw_cfg_entry *entry)
{
	const struct tfw_cfg_token *value;

	for_each_value(value, entry) {
		u32 bit = find_cache_control(value->text);

		if (!bit || bit & OF_REQUESTS)
			return fail_value(r, value,
					  "is not a Cache-Control directive of responses, such as no-cache or max-age");
		policy_here(r)->ignored |= bit;
	}
	return 0;
}

static int add_name(struct tfw_cfg_reader *r, struct tfw_names *list,
		    const struct tfw_cfg_token *value, bool lower)
{
	struct tfw_region *memory = &r->config->memory;
	struct tfw_str *names, *name;

	if (++r->nr_cache_names > NAMES_MAX)
		return tfw_cfg_fail(r, &value->place,
				    "more than %d names of fields and parameters",
				    NAMES_MAX);
	names = tfw_region_extend(memory, (void *)list->names, list->nr,
				  sizeof(*names));
	if (!names)
		return -ENOMEM;
	list->names = names;
	name = &names[list->nr++];
	cond_resched();
	if (lower)
		return tfw_cfg_keep_lower(r, value->text, name);
	*name = tfw_str(tfw_region_strdup(memory, value->text), value->text.len);
	return name->data ? 0 : -ENOMEM;
}

static bool is_field_name(struct tfw_str name)
{
	u32 i;

	for (i = 0; i < name.len; i++)
		if (!tfw_is_tchar(name.data[i]))
			return false;
	return name.len;
}

int tfw_cfg_cache_resp_hdr_del(struct tfw_cfg_reader *r,
			       const struct tfw_cfg_entry *entry)
{
	struct tfw_names *list = &policy_here(r)->removed_fields;
	const struct tfw_cfg_token *value;
	int err;

	if (list->nr)
		tfw_notice("%s: this \"cache_resp_hdr_del\" replaces the one above it",
			   tfw_cfg_where(r, &entry->place));
	list->nr = 0;
	for_each_value(value, entry) {
		if (!is_field_name(value->text))
			return fail_value(r, value, "is not the name of a field");
		err = add_name(r, list, value, true);
		if (err)
			return err;
	}
	return 0;
}

static bool is_param_name(struct tfw_str name)
{
	u32 i;

	for (i = 0; i < name.len; i++)
		if ((u8)name.data[i] <= ' ' || strchr("#&;=", name.data[i]) ||
		    (name.data[i] == '*' && i + 1 < name.len))
			return false;
	return name.len;
}

int tfw_cfg_cache_key_ignore_query(struct tfw_cfg_reader *r,
				   const struct tfw_cfg_entry *entry)
{
	const struct tfw_cfg_token *value;
	int err;

	for_each_value(value, entry) {
		if (!is_param_name(value->text))
			return fail_value(r, value,
					  "is not the name of a parameter, or the start of one and a '*'");
		err = add_name(r, &policy_here(r)->ignored_params, value, false);
		if (err)
			return err;
	}
	return 0;
}

int tfw_cfg_cache_use_stale(struct tfw_cfg_reader *r,
			    const struct tfw_cfg_entry *entry)
{
	const struct tfw_cfg_token *value;
	u32 status, last;

	for_each_value(value, entry) {
		if (!tfw_cfg_is_status(value->text, &status, &last) ||
		    status < TFW_FIRST_ERROR)
			return fail_value(r, value,
					  "is not a status from 400 to 599, or 4* or 5*");
		for (; status <= last; status++)
			__set_bit(status - TFW_FIRST_ERROR,
				  policy_here(r)->use_stale);
		cond_resched();
	}
	tfw_cfg_level(r)->sets_use_stale = true;
	return 0;
}

int tfw_cfg_cache_with_cookies(struct tfw_cfg_reader *r,
			       const struct tfw_cfg_entry *entry)
{
	bool *on = &policy_here(r)->guess_with_cookies;

	tfw_cfg_level(r)->sets_with_cookies = true;
	*on = true;
	return entry->nr_values ? tfw_cfg_bool(r, entry->values, on) : 0;
}

/* Of each kind of entry, the nearest level that has any is used alone. */
static void inherit(struct tfw_cfg_level *level)
{
	const struct tfw_location *outer = level->outer->location;
	struct tfw_location *location = level->location;
	struct tfw_cache_policy *own = &location->cache;

	if (!own->ignored)
		own->ignored = outer->cache.ignored;
	if (!own->removed_fields.nr)
		own->removed_fields = outer->cache.removed_fields;
	if (!own->ignored_params.nr)
		own->ignored_params = outer->cache.ignored_params;
	if (!level->sets_use_stale)
		memcpy(own->use_stale, outer->cache.use_stale,
		       sizeof(own->use_stale));
	if (!level->sets_with_cookies)
		own->guess_with_cookies = outer->cache.guess_with_cookies;
	/* A location falls back on its vhost's rules as each request comes. */
	if (location == &level->vhost->rest && !location->cache_rules.nr)
		location->cache_rules = outer->cache_rules;
}

static int check_purge(struct tfw_cfg_reader *r)
{
	bool purge = r->config->cache.purge, acl = r->purge_acl_place.line;

	if (purge && !acl)
		return tfw_cfg_fail(r, &r->purge_place,
				    "\"cache_purge\" needs \"cache_purge_acl\", to say who may purge");
	if (acl && !purge)
		return tfw_cfg_fail(r, &r->purge_acl_place,
				    "\"cache_purge_acl\" needs \"cache_purge\"");
	if (purge && !r->cache_on)
		return tfw_cfg_fail(r, &r->purge_place,
				    "\"cache_purge\" needs the cache, which \"cache 0\" turns off");
	return 0;
}

int tfw_cfg_finish_cache(struct tfw_cfg_reader *r)
{
	struct tfw_cache_conf *cache = &r->config->cache;
	struct tfw_cfg_level *level;

	cache->used = r->cache_on && r->has_cache_fulfill;
	if (!cache->methods)
		cache->methods = BIT(TFW_METHOD_GET) | BIT(TFW_METHOD_HEAD);
	list_for_each_entry(level, &r->levels, link) {
		struct tfw_cache_rules *list = &level->location->cache_rules;
		int err;

		if (!cache->used)
			list->nr = 0;
		err = tfw_cfg_index_cache_rules(r, list);
		if (err)
			return err;
		if (level->outer)
			inherit(level);
		cond_resched();
	}
	return check_purge(r);
}
