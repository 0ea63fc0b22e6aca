// SPDX-License-Identifier: GPL-2.0
/* Reads the sets of bytes, and shares them out between parser and filter. */
#include "fw/proxy/config/edits.h"
#include "fw/proxy/filter/alphabets.h"

#define FIELD_SETS_MAX	64

/* The fields that each set for parts of values concerns. */
#define TOKEN_FIELDS							\
	(TFW_HAS(ACCEPT) | TFW_HAS(CONNECTION) | TFW_HAS(COOKIE) |	\
	 TFW_HAS(CONTENT_ENCODING) | TFW_HAS(CONTENT_TYPE) | TFW_HAS(TE) | \
	 TFW_HAS(TRANSFER_ENCODING) | TFW_HAS(UPGRADE))
#define QETOKEN_FIELDS							\
	(TFW_HAS(CACHE_CONTROL) | TFW_HAS(KEEP_ALIVE) | TFW_HAS(PRAGMA))
#define NCTL_FIELDS							\
	(TFW_HAS(DATE) | TFW_HAS(IF_MODIFIED_SINCE) | TFW_HAS(IF_RANGE) | \
	 TFW_HAS(IF_UNMODIFIED_SINCE) | TFW_HAS(X_TEMPESTA_CACHE))
#define XFF_FIELDS	(TFW_HAS(FORWARDED) | TFW_HAS(X_FORWARDED_FOR))
#define ETAG_FIELDS							\
	(TFW_HAS(IF_MATCH) | TFW_HAS(IF_NONE_MATCH) | TFW_HAS(IF_RANGE))
/* Those with a grammar of their own, which ctext_vchar does not govern. */
#define STRUCTURED							\
	(TOKEN_FIELDS | QETOKEN_FIELDS | NCTL_FIELDS | XFF_FIELDS |	\
	 ETAG_FIELDS | TFW_HAS(CONTENT_LENGTH) | TFW_HAS(HOST) |	\
	 TFW_HAS(REFERER))

/*
 * The parser cannot take a set for these: they stand for many names, or the
 * versions of HTTP would differ in what they show it or how they refuse.
 */
#define BEYOND_PARSER							\
	(TFW_HAS(OTHER) | TFW_HAS(X_FORWARDED) | TFW_HAS(METHOD_OVERRIDE) | \
	 TFW_HAS(COOKIE) | TFW_HAS(HOST) | TFW_HAS(CONTENT_LENGTH))

enum kind {
	URI, PATH, QUERY, PATH_DECODED, QUERY_DECODED, TOKEN, QETOKEN, NCTL,
	CTEXT_VCHAR, XFF, COOKIE, ETAG, NR_KINDS
};

/* What may not be listed: the bytes below @lowest, and @barred. */
struct bounds {
	u8 lowest;
	const char *barred;
	bool tab;			/* is allowed even so */
};

static const struct {
	const char *directive;
	struct bounds bounds;
} kinds[NR_KINDS] = {
	[URI]		= { "http_uri_brange", { '!', "" } },
	[PATH]		= { "http_path_brange", { '!', "" } },
	[QUERY]		= { "http_query_brange", { '!', "" } },
	[PATH_DECODED]	= { "http_path_decoded_brange", { 0, "" } },
	[QUERY_DECODED]	= { "http_query_decoded_brange", { 0, "" } },
	[TOKEN]		= { "http_token_brange", { '!', ",;" } },
	[QETOKEN]	= { "http_qetoken_brange", { ' ', "\"\\\x7f", true } },
	[NCTL]		= { "http_nctl_brange", { ' ', "" } },
	[CTEXT_VCHAR]	= { "http_ctext_vchar_brange", { ' ', "" } },
	[XFF]		= { "http_xff_brange", { '!', "," } },
	[COOKIE]	= { "http_cookie_brange", { '!', ";=" } },
	[ETAG]		= { "http_etag_brange", { '!', "\"" } },
};

struct field_set {
	struct tfw_named_set named;
	enum tfw_field_id id;
};

struct tfw_cfg_alphabets {
	const struct tfw_byte_set *sets[NR_KINDS];
	struct field_set fields[FIELD_SETS_MAX];
	u32 nr_fields;
};

static struct tfw_cfg_alphabets *given(struct tfw_cfg_reader *r)
{
	if (!r->alphabets)
		r->alphabets = tfw_region_zalloc(&r->scratch, sizeof(*r->alphabets));
	return r->alphabets;
}

static int read_range(struct tfw_cfg_reader *r, const struct tfw_cfg_token *item,
		      u64 *first, u64 *last)
{
	const char *dash = memchr(item->text.data, '-', item->text.len);
	struct tfw_cfg_token low = *item, high = *item;
	int err;

	if (dash && dash > item->text.data) {
		low.text.len = dash - item->text.data;
		high.text = tfw_str_from(item->text, low.text.len + 1);
	}
	err = tfw_cfg_integer(r, &low, 0, U8_MAX, first) ?:
	      tfw_cfg_integer(r, &high, 0, U8_MAX, last);
	if (!err && *first > *last)
		return tfw_cfg_fail(r, &item->place, "the range %s does not rise",
				    tfw_cfg_quote(r, item->text));
	return err;
}

static bool may_be_listed(const struct bounds *bounds, u8 c)
{
	if (c < bounds->lowest)
		return c == '\t' && bounds->tab;
	return !memchr(bounds->barred, c, strlen(bounds->barred));
}

static int read_set(struct tfw_cfg_reader *r, const struct tfw_cfg_entry *entry,
		    u32 from, const struct bounds *bounds,
		    const struct tfw_byte_set **result)
{
	struct tfw_region *memory = &r->config->memory;
	struct tfw_byte_set *set = tfw_region_zalloc(memory, sizeof(*set));
	const struct tfw_cfg_token *item;

	if (!set)
		return -ENOMEM;
	tfw_alphabet_init(&set->bytes);
	for (item = entry->values + from; item < entry->values + entry->nr_values; item++) {
		u64 first, last, c;
		int err = read_range(r, item, &first, &last);

		if (err)
			return err;
		for (c = first; c <= last; c++)
			if (!may_be_listed(bounds, c))
				return tfw_cfg_fail(r, &item->place,
						    "%s may not list the byte 0x%02llx",
						    entry->directive->name, c);
		tfw_alphabet_set_range(&set->bytes, first, last, true);
		cond_resched();
	}
	*result = set;
	set->place = tfw_region_dup(memory, &entry->place, sizeof(entry->place));
	return set->place ? 0 : -ENOMEM;
}

int tfw_cfg_brange(struct tfw_cfg_reader *r, const struct tfw_cfg_entry *entry)
{
	enum kind kind = 0;

	if (!given(r))
		return -ENOMEM;
	while (kind < NR_KINDS - 1 && strcmp(kinds[kind].directive, entry->directive->name))
		kind++;
	return read_set(r, entry, 0, &kinds[kind].bounds, &r->alphabets->sets[kind]);
}

static int read_field_set(struct tfw_cfg_reader *r, const struct tfw_cfg_entry *entry,
			  struct tfw_str name, u32 from, const struct bounds *bounds)
{
	struct tfw_cfg_alphabets *all = given(r);
	struct field_set *field;

	if (!all)
		return -ENOMEM;
	for (field = all->fields; field < all->fields + all->nr_fields; field++)
		if (tfw_str_ieq(name, field->named.name))
			return tfw_cfg_fail(r, &entry->place,
					    "%s already has an alphabet, at %s",
					    tfw_cfg_quote(r, name),
					    tfw_cfg_where(r, field->named.set->place));
	if (all->nr_fields == FIELD_SETS_MAX)
		return tfw_cfg_fail(r, &entry->place,
				    "more than %d fields have an alphabet", FIELD_SETS_MAX);
	all->nr_fields++;
	field->id = tfw_field_id(&r->config->settings.request, name);
	return tfw_cfg_keep_lower(r, name, &field->named.name) ?:
	       read_set(r, entry, from, bounds, &field->named.set);
}

int tfw_cfg_field_brange(struct tfw_cfg_reader *r, const struct tfw_cfg_entry *entry)
{
	static const struct bounds bounds = { ' ', "", true };
	enum tfw_field_id id;

	return tfw_cfg_field_name(r, entry->values, &id) ?:
	       read_field_set(r, entry, entry->values->text, 1, &bounds);
}

int tfw_cfg_referer_brange(struct tfw_cfg_reader *r,
			   const struct tfw_cfg_entry *entry)
{
	return read_field_set(r, entry, TFW_STR("Referer"), 0, &kinds[URI].bounds);
}

static bool is_subset(const struct tfw_alphabet *part, const struct tfw_alphabet *whole)
{
	u32 c;

	for (c = 0; c <= U8_MAX; c++)
		if (part->has[c] && !whole->has[c])
			return false;
	return true;
}

static void widen(struct tfw_alphabet *alphabet, const struct tfw_byte_set *set)
{
	u32 c;

	for (c = 0; set && c <= U8_MAX; c++)
		if (set->bytes.has[c])
			tfw_alphabet_set_range(alphabet, c, c, true);
}

/* The sharing out. The parser takes nothing if refusals are only logged. */
struct plan {
	const struct tfw_cfg_alphabets *given;
	struct tfw_syntax *syntax;
	bool enforced;
	struct tfw_alphabets left;
	struct tfw_byte_set usual_target, usual_value;
};

/* No check is needed where the parser lets nothing else through. */
static const struct tfw_byte_set *if_needed(const struct tfw_byte_set *set,
					    const struct tfw_alphabet *parsers)
{
	return is_subset(parsers, &set->bytes) ? NULL : set;
}

static void plan_target(struct plan *plan)
{
	const struct tfw_byte_set *const *sets = plan->given->sets;
	const struct tfw_byte_set *uri = sets[URI] ?: &plan->usual_target;
	struct tfw_alphabet *parsers = &plan->syntax->target;
	struct tfw_alphabets *left = &plan->left;

	left->path_decoded = sets[PATH_DECODED];
	left->query_decoded = sets[QUERY_DECODED];
	tfw_alphabet_init(&left->unescaped);
	tfw_alphabet_set_range(&left->unescaped, 0, U8_MAX, true);
	tfw_alphabet_set(&left->unescaped, "%", false);

	if (sets[PATH] || sets[QUERY]) {
		widen(parsers, sets[PATH] ?: uri);
		widen(parsers, sets[QUERY] ?: uri);
		left->path = if_needed(sets[PATH] ?: uri, parsers);
		left->query = if_needed(sets[QUERY] ?: uri, parsers);
	} else if (plan->enforced) {
		*parsers = uri->bytes;
		left->parser.target = uri->place;
	} else {
		widen(parsers, uri);
		left->target = if_needed(uri, parsers);
	}
}

/* Names never get wider than RFC 9110 has them, or origins could misread them. */
static void plan_token(struct plan *plan)
{
	const struct tfw_byte_set *set = plan->given->sets[TOKEN];
	struct tfw_alphabet *parsers = &plan->syntax->token;
	bool spares_known_methods = true;
	u32 c;

	if (!set)
		return;
	for (c = 'A'; c <= 'Z'; c++)
		spares_known_methods &= set->bytes.has[c];
	if (!plan->enforced || !spares_known_methods) {
		plan->left.names = set;
		plan->left.ids = U64_MAX;
		return;
	}
	for (c = 0; c <= U8_MAX; c++)
		if (!set->bytes.has[c])
			tfw_alphabet_set_range(parsers, c, c, false);
	plan->left.parser.token = set->place;
}

/* The set for the fields @id, unless their name gives them one by the filter. */
static const struct tfw_byte_set *set_for(const struct plan *plan, enum tfw_field_id id)
{
	const struct tfw_cfg_alphabets *all = plan->given;
	u32 i;

	for (i = 0; i < all->nr_fields; i++)
		if (all->fields[i].id == id && !(BEYOND_PARSER & BIT_ULL(id)))
			return all->fields[i].named.set;
	if (id == TFW_FIELD_REFERER && all->sets[URI])
		return all->sets[URI];
	if (STRUCTURED & BIT_ULL(id) || !all->sets[CTEXT_VCHAR])
		return &plan->usual_value;
	return all->sets[CTEXT_VCHAR];
}

/* It must not refuse what a named set, which it cannot take, would allow. */
static bool parser_takes_values(const struct plan *plan)
{
	const struct field_set *field = plan->given->fields;
	u32 i;

	for (i = 0; i < plan->given->nr_fields; i++, field++)
		if (!is_subset(&field->named.set->bytes, &set_for(plan, field->id)->bytes))
			return false;
	return plan->enforced;
}

static void give_values_to_parser(struct plan *plan)
{
	const struct tfw_byte_set *generic = set_for(plan, TFW_FIELD_OTHER);
	u32 id;

	plan->syntax->value = generic->bytes;
	for (id = 0; id < TFW_NR_FIELDS; id++) {
		const struct tfw_byte_set *set = set_for(plan, id);

		if (set != generic)
			tfw_syntax_set_value(plan->syntax, id, &set->bytes);
		plan->left.parser.values[id] = set->place;
	}
}

static void keep_values_for_filter(struct plan *plan)
{
	struct tfw_alphabet *parsers = &plan->syntax->value;
	u32 i;

	for (i = 0; i < plan->given->nr_fields; i++)
		widen(parsers, plan->given->fields[i].named.set);
	for (i = 0; i < TFW_NR_FIELDS; i++)
		widen(parsers, set_for(plan, i));
	for (i = 0; i < TFW_NR_FIELDS; i++) {
		plan->left.values[i] = if_needed(set_for(plan, i), parsers);
		if (plan->left.values[i])
			plan->left.ids |= BIT_ULL(i);
	}
}

static int plan_named(struct plan *plan, struct tfw_region *memory)
{
	const struct field_set *field = plan->given->fields;
	struct tfw_alphabets *left = &plan->left;
	u32 i;

	for (i = 0; i < plan->given->nr_fields; i++, field++) {
		if (field->id == TFW_FIELD_HOST) {
			left->authority = field->named.set;
		} else if (BEYOND_PARSER & BIT_ULL(field->id)) {
			left->named = tfw_region_extend(memory, left->named, left->nr_named,
							sizeof(*left->named));
			if (!left->named)
				return -ENOMEM;
			left->named[left->nr_named++] = field->named;
			left->ids |= BIT_ULL(field->id);
		}
	}
	return 0;
}

static const struct tfw_byte_set *plan_part(struct plan *plan, enum kind kind, u64 ids)
{
	if (plan->given->sets[kind])
		plan->left.ids |= ids;
	return plan->given->sets[kind];
}

int tfw_cfg_finish_alphabets(struct tfw_cfg_reader *r)
{
	struct tfw_config *config = r->config;
	struct tfw_alphabets *left;
	struct plan *plan;

	if (!r->alphabets)
		return 0;
	/* What it leaves points into it, so it lasts as long. */
	plan = tfw_region_zalloc(&config->memory, sizeof(*plan));
	if (!plan)
		return -ENOMEM;
	left = &plan->left;
	plan->given = r->alphabets;
	plan->syntax = &config->settings.request;
	plan->enforced = !config->blocking.only_logs;
	plan->usual_target.bytes = plan->syntax->target;
	plan->usual_value.bytes = plan->syntax->value;

	plan_target(plan);
	plan_token(plan);
	if (parser_takes_values(plan))
		give_values_to_parser(plan);
	else
		keep_values_for_filter(plan);
	if (plan_named(plan, &config->memory))
		return -ENOMEM;
	left->token = plan_part(plan, TOKEN, TOKEN_FIELDS);
	left->qetoken = plan_part(plan, QETOKEN, QETOKEN_FIELDS);
	left->nctl = plan_part(plan, NCTL, NCTL_FIELDS);
	left->xff = plan_part(plan, XFF, XFF_FIELDS);
	left->cookie = plan_part(plan, COOKIE, TFW_HAS(COOKIE));
	left->etag = plan_part(plan, ETAG, ETAG_FIELDS);
	tfw_syntax_renew(plan->syntax);

	config->edits.alphabets = left;
	config->edits.checks_alphabets = left->ids || left->target || left->path ||
					 left->query || left->authority ||
					 left->path_decoded || left->query_decoded;
	return 0;
}
