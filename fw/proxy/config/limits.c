// SPDX-License-Identifier: GPL-2.0
#include "fw/proxy/config/limits.h"
#include "fw/proxy/filter/limits.h"
#include "lib/log.h"

#define WINDOW_MIN_MS	64
/* What a head needs beside its longest field. */
#define HEAD_REST	SZ_32K
#define FNV_BASIS	0xcbf29ce484222325ULL
#define FNV_PRIME	0x100000001b3ULL

struct tfw_cfg_limits {
	u64 id;				/* a hash of the level's names */
	struct tfw_local_limits *draft;	/* NULL while they are shared */
};

static u64 mix(u64 hash, const void *data, u32 len)
{
	const u8 *p = data;

	while (len--)
		hash = (hash ^ *p++) * FNV_PRIME;
	return hash * FNV_PRIME;
}

int tfw_cfg_open_limits(struct tfw_cfg_reader *r)
{
	struct tfw_cfg_level *level = tfw_cfg_level(r);
	const struct tfw_cfg_level *outer = level->outer;
	const struct tfw_cfg_token *names = r->entry.values;
	u32 i;

	level->limits = tfw_region_zalloc(&r->scratch, sizeof(*level->limits));
	if (!level->limits)
		return -ENOMEM;
	level->limits->id = outer ? outer->limits->id : FNV_BASIS;
	if (!outer)
		return 0;
	for (i = 0; i < r->entry.nr_values; i++)
		level->limits->id = mix(level->limits->id, names[i].text.data,
					names[i].text.len);
	level->location->limits = outer->location->limits;
	outer->limits->draft = NULL;
	return 0;
}

/* The current level's limits, fit to be changed; or NULL. */
static struct tfw_local_limits *draft(struct tfw_cfg_reader *r)
{
	struct tfw_cfg_level *level = tfw_cfg_level(r);
	struct tfw_location_limits *limits = &level->location->limits;
	struct tfw_local_limits *copy = level->limits->draft;

	if (!copy)
		copy = tfw_region_dup(&r->config->memory,
				      limits->own ?: &tfw_default_limits,
				      sizeof(*copy));
	level->limits->draft = copy;
	limits->own = copy;
	return copy;
}

static u64 meter_id(struct tfw_cfg_reader *r, char kind, u32 window)
{
	return mix(mix(tfw_cfg_level(r)->limits->id, &kind, 1), &window,
		   sizeof(window));
}

static int require_top(struct tfw_cfg_reader *r, const struct tfw_cfg_entry *entry)
{
	if (!tfw_cfg_level(r)->outer)
		return 0;
	return tfw_cfg_fail(r, &entry->place,
			    "\"%s\" acts before a vhost is chosen: move it to a top-level frang_limits",
			    entry->directive->name);
}

int tfw_cfg_frang(struct tfw_cfg_reader *r, const struct tfw_cfg_entry *entry)
{
	return 0;
}

static int store(struct tfw_cfg_reader *r, const struct tfw_cfg_entry *entry, u64 n)
{
	const struct tfw_directive *d = entry->directive;
	bool global = d->object == TFW_CFG_OBJECT_config;
	void *object = global ? (void *)r->config : draft(r);

	if (!object)
		return -ENOMEM;
	*(struct tfw_limit *)(object + d->offset) = (struct tfw_limit){ n, entry->place };
	return global ? require_top(r, entry) : 0;
}

int tfw_cfg_limit_count(struct tfw_cfg_reader *r, const struct tfw_cfg_entry *entry)
{
	u64 n;

	return tfw_cfg_integer(r, entry->values, 0, entry->directive->max, &n) ?:
	       store(r, entry, n);
}

int tfw_cfg_limit_size(struct tfw_cfg_reader *r, const struct tfw_cfg_entry *entry)
{
	u64 n;

	return tfw_cfg_size(r, entry->values, 0, entry->directive->max, &n) ?:
	       store(r, entry, n);
}

static int store_switch(struct tfw_cfg_reader *r, const struct tfw_cfg_entry *entry,
			bool refuses_when)
{
	bool on = true;
	int err = entry->nr_values ? tfw_cfg_bool(r, entry->values, &on) : 0;

	return err ?: store(r, entry, on == refuses_when);
}

int tfw_cfg_limit_if(struct tfw_cfg_reader *r, const struct tfw_cfg_entry *entry)
{
	return store_switch(r, entry, true);
}

int tfw_cfg_limit_unless(struct tfw_cfg_reader *r, const struct tfw_cfg_entry *entry)
{
	return store_switch(r, entry, false);
}

int tfw_cfg_client_timeout(struct tfw_cfg_reader *r, const struct tfw_cfg_entry *entry)
{
	struct tfw_blocking_conf *blocking = &r->config->blocking;
	bool head = !strcmp(entry->directive->name, "client_header_timeout");

	if (r->block->scope == TFW_CFG_FRANG)
		*(head ? &blocking->header_timeout : &blocking->body_timeout) = entry->place;
	return require_top(r, entry) ?: tfw_cfg_set_time(r, entry);
}

static int compare_marks(const void *a, const void *b)
{
	const u32 *x = a, *y = b;

	return (*x > *y) - (*x < *y);
}

int tfw_cfg_whitelist_mark(struct tfw_cfg_reader *r, const struct tfw_cfg_entry *entry)
{
	u32 i, nr = entry->nr_values;
	u32 *marks = tfw_region_zalloc(&r->config->memory, nr * sizeof(*marks));

	if (!marks)
		return -ENOMEM;
	for (i = 0; i < nr; i++) {
		u64 mark;
		int err = tfw_cfg_integer(r, &entry->values[i], 1, U32_MAX, &mark);

		if (err)
			return err;
		marks[i] = mark;
	}
	sort(marks, nr, sizeof(*marks), compare_marks, NULL);
	r->config->limits.marks = marks;
	r->config->limits.nr_marks = nr;
	return 0;
}

static int read_count(struct tfw_cfg_reader *r, const struct tfw_cfg_token *token,
		      u32 *count)
{
	u64 n = 0;
	int err = tfw_cfg_integer(r, token, 0, INT_MAX, &n);

	*count = n;
	if (n)
		r->config->limits.counts_clients = true;
	return err;
}

static int read_window(struct tfw_cfg_reader *r, const struct tfw_cfg_token *token,
		       u32 *window)
{
	u64 ms = 0;
	int err = tfw_cfg_time(r, token, WINDOW_MIN_MS, TFW_CFG_DAY_MS, &ms);

	*window = ms;
	return err;
}

static int read_rate(struct tfw_cfg_reader *r, const struct tfw_cfg_entry *entry,
		     struct tfw_rate_limit *limit, bool burst)
{
	struct tfw_meter *meter = &limit->meter;

	if (burst) {
		limit->burst_place = entry->place;
		return read_count(r, entry->values, &meter->burst);
	}
	limit->rate_place = entry->place;
	meter->window = tfw_default_limits.requests.meter.window;
	return read_count(r, entry->values, &meter->rate) ?:
	       (entry->nr_values > 1 ? read_window(r, entry->values + 1, &meter->window) : 0);
}

static int read_requests(struct tfw_cfg_reader *r, const struct tfw_cfg_entry *entry,
			 bool burst)
{
	struct tfw_local_limits *limits;
	int err;

	if (!tfw_cfg_level(r)->outer)
		return read_rate(r, entry, &r->config->limits.requests, burst);
	limits = draft(r);
	if (!limits)
		return -ENOMEM;
	err = read_rate(r, entry, &limits->requests, burst);
	limits->requests.meter.id = meter_id(r, 'r', limits->requests.meter.window);
	return err;
}

int tfw_cfg_request_rate(struct tfw_cfg_reader *r, const struct tfw_cfg_entry *entry)
{
	return read_requests(r, entry, false);
}

int tfw_cfg_request_burst(struct tfw_cfg_reader *r, const struct tfw_cfg_entry *entry)
{
	return read_requests(r, entry, true);
}

static void note_spelling(struct tfw_cfg_reader *r, const struct tfw_cfg_entry *entry,
			  const char *name)
{
	if (strcmp(entry->directive->name, name))
		tfw_notice("%s: \"%s\" is an older spelling of \"%s\"",
			   tfw_cfg_where(r, &entry->place), entry->directive->name, name);
}

int tfw_cfg_connection_rate(struct tfw_cfg_reader *r, const struct tfw_cfg_entry *entry)
{
	note_spelling(r, entry, "tcp_connection_rate");
	return require_top(r, entry) ?:
	       read_rate(r, entry, &r->config->limits.connections, false);
}

int tfw_cfg_connection_burst(struct tfw_cfg_reader *r, const struct tfw_cfg_entry *entry)
{
	note_spelling(r, entry, "tcp_connection_burst");
	return require_top(r, entry) ?:
	       read_rate(r, entry, &r->config->limits.connections, true);
}

int tfw_cfg_connections(struct tfw_cfg_reader *r, const struct tfw_cfg_entry *entry)
{
	note_spelling(r, entry, "concurrent_tcp_connections");
	return tfw_cfg_limit_count(r, entry);
}

int tfw_cfg_handshake_rate(struct tfw_cfg_reader *r, const struct tfw_cfg_entry *entry)
{
	return require_top(r, entry) ?: read_rate(r, entry, &r->config->limits.handshakes, false);
}

int tfw_cfg_handshake_burst(struct tfw_cfg_reader *r, const struct tfw_cfg_entry *entry)
{
	return require_top(r, entry) ?: read_rate(r, entry, &r->config->limits.handshakes, true);
}

int tfw_cfg_unfinished_rate(struct tfw_cfg_reader *r, const struct tfw_cfg_entry *entry)
{
	return require_top(r, entry) ?: read_rate(r, entry, &r->config->limits.unfinished, false);
}

static int find_method(struct tfw_str name)
{
	int method = tfw_method_like(name);

	if (tfw_text_is(name, "unknown"))
		return TFW_METHOD_OTHER;
	return method == TFW_METHOD_OTHER || method == TFW_METHOD_CONNECT ? -ENOENT : method;
}

static int list_methods(struct tfw_cfg_reader *r, struct tfw_local_limits *limits)
{
#define X(name) #name ", "
	char text[sizeof(TFW_METHODS(X))], *p = text;
#undef X
	int method;

	for (method = TFW_METHOD_OTHER + 1; method < TFW_NR_METHODS; method++) {
		if (!(limits->methods.value & BIT(method)))
			continue;
		if (p != text)
			p = tfw_str_put(p, TFW_STR(", "));
		p = tfw_str_put(p, tfw_method_names[method]);
	}
	limits->allow.len = p - text;
	limits->allow.data = tfw_region_strdup(&r->config->memory,
					       tfw_str(text, p - text));
	return limits->allow.data ? 0 : -ENOMEM;
}

int tfw_cfg_http_methods(struct tfw_cfg_reader *r, const struct tfw_cfg_entry *entry)
{
	struct tfw_local_limits *limits = draft(r);
	u32 i;

	if (!limits)
		return -ENOMEM;
	limits->methods = (struct tfw_limit){ .place = entry->place };
	for (i = 0; i < entry->nr_values; i++) {
		const struct tfw_cfg_token *name = &entry->values[i];
		int method = find_method(name->text);

		if (method < 0)
			return tfw_cfg_fail(r, &name->place,
					    "%s is no method that can be listed; \"unknown\" stands for all that have no name here",
					    tfw_cfg_quote(r, name->text));
		limits->methods.value |= BIT(method);
	}
	return list_methods(r, limits);
}

int tfw_cfg_http_ct_vals(struct tfw_cfg_reader *r, const struct tfw_cfg_entry *entry)
{
	struct tfw_local_limits *limits = draft(r);
	u32 i, nr = entry->nr_values;
	struct tfw_str *types;

	if (nr > TFW_CFG_TYPES_MAX)
		return tfw_cfg_fail(r, &entry->values[TFW_CFG_TYPES_MAX].place,
				    "more than %d types", TFW_CFG_TYPES_MAX);
	types = tfw_region_zalloc(&r->config->memory, nr * sizeof(*types));
	if (!limits || !types)
		return -ENOMEM;
	for (i = 0; i < nr; i++)
		if (tfw_cfg_keep_lower(r, entry->values[i].text, &types[i]))
			return -ENOMEM;
	limits->types = types;
	limits->nr_types = (struct tfw_limit){ nr, entry->place };
	return 0;
}

static int read_statuses(struct tfw_cfg_reader *r, const struct tfw_cfg_token *token,
			 u32 nr, unsigned long *statuses)
{
	u32 first, last;

	for (; nr--; token++) {
		if (!tfw_cfg_is_status(token->text, &first, &last) || first < 200)
			return tfw_cfg_fail(r, &token->place,
					    "%s is not a final status such as 401, or a class such as 4*",
					    tfw_cfg_quote(r, token->text));
		while (first <= last)
			__set_bit(first++, statuses);
	}
	return 0;
}

int tfw_cfg_resp_code_block(struct tfw_cfg_reader *r, const struct tfw_cfg_entry *entry)
{
	struct tfw_dict *by_id = &r->config->limits.status_limits;
	struct tfw_local_limits *limits = draft(r);
	u32 nr_statuses = entry->nr_values - 2;
	struct tfw_status_limit *limit;
	struct tfw_str id;
	int err;

	limit = tfw_region_zalloc(&r->config->memory, sizeof(*limit));
	if (!limits || !limit)
		return -ENOMEM;
	err = read_statuses(r, entry->values, nr_statuses, limit->statuses) ?:
	      read_count(r, entry->values + nr_statuses, &limit->meter.rate) ?:
	      read_window(r, entry->values + nr_statuses + 1, &limit->meter.window);
	limits->statuses = limit->meter.rate ? limit : NULL;
	if (err || !limits->statuses)
		return err;

	limit->place = entry->place;
	limit->meter.id = meter_id(r, 's', limit->meter.window);
	id = tfw_str((const char *)&limit->meter.id, sizeof(limit->meter.id));
	if (tfw_dict_find(by_id, id))
		return 0;
	return tfw_dict_add(by_id, &r->config->memory, id, limit);
}

static bool sets_head_size(const struct tfw_cfg_reader *r)
{
	const struct tfw_directive *d = r->directives;

	while (strcmp(d->name, "http_max_header_list_size"))
		d++;
	return test_bit(d - r->directives, r->blocks->seen);
}

/* The parser stays looser than a limit, since only the filter can just log. */
static void loosen_parser(struct tfw_cfg_reader *r)
{
	struct tfw_syntax *syntax = &r->config->settings.request;
	const struct tfw_limits_conf *conf = &r->config->limits;
	const struct tfw_limit *fields = &conf->nr_fields;

	if (fields->place.file && (!fields->value || fields->value >= syntax->max_fields))
		syntax->max_fields = TFW_CFG_FIELDS_MAX;
	if (!sets_head_size(r))
		syntax->max_head = max_t(u32, syntax->max_head,
					 conf->field_len.value + HEAD_REST);
}

static void finish_meter(struct tfw_meter *meter, u64 id)
{
	meter->id = id;
	meter->window = meter->window ?: tfw_default_limits.requests.meter.window;
}

int tfw_cfg_finish_limits(struct tfw_cfg_reader *r)
{
	struct tfw_limits_conf *conf = &r->config->limits;
	const struct tfw_meter *requests = &conf->requests.meter;

	finish_meter(&conf->requests.meter, TFW_METER_REQUESTS);
	finish_meter(&conf->connections.meter, TFW_METER_CONNECTIONS);
	finish_meter(&conf->handshakes.meter, TFW_METER_HANDSHAKES);
	finish_meter(&conf->unfinished.meter, TFW_METER_UNFINISHED);
	loosen_parser(r);
	conf->counts_clients |= !!conf->open_connections.value;
	conf->before_routing = requests->rate || requests->burst ||
			       conf->status_limits.nr_items ||
			       conf->head_pieces.value || conf->nr_fields.value ||
			       conf->field_len.value || conf->no_idle_type.value;
	return 0;
}
