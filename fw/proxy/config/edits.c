// SPDX-License-Identifier: GPL-2.0
#include "fw/path.h"
#include "fw/proxy/config/edits.h"
#include "fw/proxy/filter/edits.h"
#include "fw/uri.h"

#define EDITS_MAX	256	/* of one block, in each direction */
#define FIELD_NAME_MAX	255
#define VALUE_MAX	SZ_8K
#define PREFIX_MAX	SZ_1K
#define HOST_MAX	255

/* The codecs write these, or they end at this hop. */
#define NOT_EDITABLE							\
	(TFW_HAS(CONNECTION) | TFW_HAS(CONTENT_LENGTH) | TFW_HAS(EXPECT) | \
	 TFW_HAS(HTTP2_SETTINGS) | TFW_HAS(KEEP_ALIVE) |		\
	 TFW_HAS(PROXY_AUTHENTICATE) | TFW_HAS(PROXY_AUTHORIZATION) |	\
	 TFW_HAS(PROXY_CONNECTION) | TFW_HAS(TE) | TFW_HAS(TRAILER) |	\
	 TFW_HAS(TRANSFER_ENCODING) | TFW_HAS(UPGRADE))

/* The lists of a block while they grow. */
struct tfw_cfg_edits {
	struct tfw_field_edits *request, *response;
};

static struct tfw_location_edits *edits_of(const struct tfw_cfg_level *level)
{
	return &level->location->edits;
}

static int keep(struct tfw_cfg_reader *r, struct tfw_str text, struct tfw_str *kept)
{
	*kept = tfw_str(tfw_region_strdup(&r->config->memory, text), text.len);
	return kept->data ? 0 : -ENOMEM;
}

static bool occurs_once(struct tfw_str name)
{
	static const char *const names[] = {
		"access-control-allow-origin", "age", "authorization",
		"content-disposition", "content-location", "content-range",
		"content-type", "cookie", "date", "etag", "expires", "from",
		"if-modified-since", "if-range", "if-unmodified-since",
		"last-modified", "location", "max-forwards", "origin", "range",
		"referer", "retry-after", "server", "strict-transport-security",
		"user-agent", "x-frame-options",
	};
	u32 i;

	for (i = 0; i < ARRAY_SIZE(names); i++)
		if (tfw_text_is(name, names[i]))
			return true;
	return false;
}

/* No directive changes the response's syntax, so it is the standard here. */
static const struct tfw_syntax *standard(const struct tfw_cfg_reader *r)
{
	return &r->config->settings.response;
}

int tfw_cfg_field_name(struct tfw_cfg_reader *r, const struct tfw_cfg_token *name,
		       enum tfw_field_id *id)
{
	struct tfw_str text = name->text;

	*id = TFW_FIELD_OTHER;
	if (!text.len || text.len > FIELD_NAME_MAX ||
	    tfw_span(&standard(r)->token, text) != text.len)
		return tfw_cfg_fail(r, &name->place,
				    "%s can't name a field: use a token of 1 to %d bytes",
				    tfw_cfg_quote(r, text), FIELD_NAME_MAX);
	*id = tfw_field_id(standard(r), text);
	return 0;
}

static int check_value(struct tfw_cfg_reader *r, const struct tfw_cfg_token *value)
{
	struct tfw_str text = value->text;

	if (text.len > VALUE_MAX)
		return tfw_cfg_fail(r, &value->place,
				    "a field's value may have at most %d bytes",
				    VALUE_MAX);
	if (tfw_span(&standard(r)->value, text) != text.len ||
	    tfw_trim(text).len != text.len)
		return tfw_cfg_fail(r, &value->place,
				    "%s can't be a field's value: it has a control character, or a blank at one end",
				    tfw_cfg_quote(r, text));
	return 0;
}

/* Returns the length of the variable that @text starts with, or 0. */
static u32 variable_at(struct tfw_str text, enum tfw_variable *variable)
{
	static const struct tfw_str names[] = {
#define X(id, name) TFW_STR_INIT("$" name),
		TFW_VARIABLES(X)
#undef X
	};
	u32 len = 1;

	if (text.data[0] != '$')
		return 0;
	while (len < text.len && (u8)text.data[len] < 0x80 &&
	       (isalnum(text.data[len]) || text.data[len] == '_'))
		len++;
	for (*variable = 0; *variable < TFW_NR_VARIABLES; ++*variable)
		if (tfw_str_eq(tfw_str(text.data, len), names[*variable]))
			return len;
	return 0;
}

static int read_template(struct tfw_cfg_reader *r, const struct tfw_cfg_token *value,
			 struct tfw_template *t)
{
	int err = check_value(r, value) ?: keep(r, value->text, &t->rest);
	u32 at = 0;

	while (!err && at < t->rest.len) {
		enum tfw_variable variable;
		u32 len = variable_at(tfw_str_from(t->rest, at), &variable);

		if (!len) {
			at++;
			continue;
		}
		if (t->nr_pieces == TFW_TEMPLATE_VARIABLES_MAX)
			return tfw_cfg_fail(r, &value->place,
					    "more than %d variables in one value",
					    TFW_TEMPLATE_VARIABLES_MAX);
		t->pieces = tfw_region_extend(&r->config->memory, t->pieces,
					      t->nr_pieces, sizeof(*t->pieces));
		if (!t->pieces)
			return -ENOMEM;
		t->pieces[t->nr_pieces++] = (struct tfw_template_piece){
			tfw_str(t->rest.data, at), variable
		};
		t->rest = tfw_str_from(t->rest, at + len);
		at = 0;
	}
	return err;
}

/* Origins answer by Host without saying so in Vary: it must follow from the key. */
static int read_host(struct tfw_cfg_reader *r, const struct tfw_cfg_entry *entry,
		     bool sets)
{
	const struct tfw_cfg_token *value = entry->values + 1;
	struct tfw_template *host;
	u32 i;
	int err;

	if (!sets || entry->nr_values < 2)
		return tfw_cfg_fail(r, &entry->values->place,
				    "a request has just one Host: use \"req_hdr_set Host VALUE\"");
	if (value->text.len > HOST_MAX || !tfw_uri_is_authority(standard(r), value->text))
		return tfw_cfg_fail(r, &value->place, "%s is no host and port",
				    tfw_cfg_quote(r, value->text));
	host = tfw_region_zalloc(&r->config->memory, sizeof(*host));
	if (!host)
		return -ENOMEM;
	edits_of(tfw_cfg_level(r))->host = host;
	err = read_template(r, value, host);
	for (i = 0; !err && i < host->nr_pieces; i++)
		if (host->pieces[i].variable != TFW_VARIABLE_HOST &&
		    host->pieces[i].variable != TFW_VARIABLE_SCHEME)
			return tfw_cfg_fail(r, &value->place,
					    "Host may use only $host and $scheme");
	return err;
}

static struct tfw_field_edits *list_for(struct tfw_cfg_reader *r, bool request)
{
	struct tfw_cfg_level *level = tfw_cfg_level(r);
	struct tfw_field_edits **list;

	if (!level->edits)
		level->edits = tfw_region_zalloc(&r->scratch, sizeof(*level->edits));
	if (!level->edits)
		return NULL;
	list = request ? &level->edits->request : &level->edits->response;
	if (!*list)
		*list = tfw_region_zalloc(&r->config->memory, sizeof(**list));
	edits_of(level)->request = level->edits->request;
	edits_of(level)->response = level->edits->response;
	return *list;
}

static u8 own_field(struct tfw_str name)
{
	if (tfw_text_is(name, "via"))
		return TFW_OWN_VIA;
	if (tfw_text_is(name, "x-forwarded-for"))
		return TFW_OWN_FOR;
	return tfw_text_is(name, "x-forwarded-proto") ? TFW_OWN_PROTO : 0;
}

int tfw_cfg_hdr_edit(struct tfw_cfg_reader *r, const struct tfw_cfg_entry *entry)
{
	bool request = !strncmp(entry->directive->name, "req_", 4);
	bool sets = strstr(entry->directive->name, "_set");
	const struct tfw_cfg_token *name = entry->values;
	struct tfw_field_edits *list;
	struct tfw_field_edit *edit;
	enum tfw_field_id id;
	int err = tfw_cfg_field_name(r, name, &id);

	if (err)
		return err;
	if (NOT_EDITABLE & BIT_ULL(id))
		return tfw_cfg_fail(r, &name->place,
				    "%s can't be edited: it frames a message or concerns one hop",
				    tfw_cfg_quote(r, name->text));
	list = list_for(r, request);
	if (!list)
		return -ENOMEM;
	if (request && id == TFW_FIELD_HOST)
		return read_host(r, entry, sets);
	if (list->nr == EDITS_MAX)
		return tfw_cfg_fail(r, &entry->place,
				    "more than %d edits of %s in one block", EDITS_MAX,
				    request ? "requests" : "responses");
	list->edits = tfw_region_extend(&r->config->memory, list->edits, list->nr,
					sizeof(*edit));
	if (!list->edits)
		return -ENOMEM;

	edit = &list->edits[list->nr++];
	*edit = (struct tfw_field_edit){ .id = id };
	if (sets)
		edit->kind = entry->nr_values > 1 ? TFW_EDIT_SET : TFW_EDIT_DELETE;
	else
		edit->kind = occurs_once(name->text) ? TFW_EDIT_ADD_IF_ABSENT : TFW_EDIT_ADD;
	if (sets && request)
		edits_of(tfw_cfg_level(r))->replaced |= own_field(name->text);
	tfw_name_filter_add(&edit->filter, name->text);
	return keep(r, name->text, &edit->name) ?:
	       (entry->nr_values > 1 ? read_template(r, name + 1, &edit->value) : 0);
}

static int write_via(struct tfw_cfg_reader *r, struct tfw_str *via,
		     struct tfw_str version, struct tfw_str text)
{
	char *p = tfw_region_zalloc(&r->config->memory, version.len + text.len);

	if (!p)
		return -ENOMEM;
	*via = tfw_str(p, tfw_str_put(tfw_str_put(p, version), text) - p);
	return 0;
}

int tfw_cfg_hdr_via(struct tfw_cfg_reader *r, const struct tfw_cfg_entry *entry)
{
	struct tfw_via *via = tfw_region_zalloc(&r->config->memory, sizeof(*via));
	struct tfw_str text = entry->values->text;

	if (!via)
		return -ENOMEM;
	if (!text.len)
		return tfw_cfg_fail(r, &entry->values->place, "Via needs a name");
	edits_of(tfw_cfg_level(r))->via = via;
	return check_value(r, entry->values) ?:
	       write_via(r, &via->v10, TFW_STR("1.0 "), text) ?:
	       write_via(r, &via->v11, TFW_STR("1.1 "), text) ?:
	       write_via(r, &via->v20, TFW_STR("2 "), text);
}

int tfw_cfg_post_validate(struct tfw_cfg_reader *r,
			  const struct tfw_cfg_entry *entry)
{
	struct tfw_location_edits *edits = edits_of(tfw_cfg_level(r));
	bool on = true;
	int err = entry->nr_values ? tfw_cfg_bool(r, entry->values, &on) : 0;

	if (err || !on)
		return err;
	edits->post_validate = tfw_region_dup(&r->config->memory, &entry->place,
					      sizeof(entry->place));
	return edits->post_validate ? 0 : -ENOMEM;
}

static int read_prefix(struct tfw_cfg_reader *r, const struct tfw_cfg_token *value,
		       struct tfw_str *prefix)
{
	void *space = tfw_region_zalloc(&r->scratch, ALIGN(value->text.len, 8));
	struct tfw_str text = value->text;
	struct tfw_target seen;
	struct tfw_arena arena;

	if (!space)
		return -ENOMEM;
	if (!text.len || text.len > PREFIX_MAX || text.data[0] != '/' ||
	    tfw_span(&standard(r)->target, text) != text.len)
		return tfw_cfg_fail(r, &value->place,
				    "%s is no path: it must start with '/', have at most %d bytes, and escape blanks",
				    tfw_cfg_quote(r, text), PREFIX_MAX);
	tfw_arena_init(&arena, space, ALIGN(text.len, 8));
	if (tfw_target_normalise(&seen, text, &arena))
		return -ENOMEM;
	if (seen.ambiguous || seen.path.len != text.len)
		return tfw_cfg_fail(r, &value->place,
				    "%s is no plain path: leave out queries, dot segments, repeated slashes and needless escapes",
				    tfw_cfg_quote(r, text));
	text.len -= text.data[text.len - 1] == '/';
	return keep(r, text, prefix);
}

int tfw_cfg_replace_prefix(struct tfw_cfg_reader *r,
			   const struct tfw_cfg_entry *entry)
{
	struct tfw_prefix_edit *prefix;

	prefix = tfw_region_zalloc(&r->config->memory, sizeof(*prefix));
	if (!prefix)
		return -ENOMEM;
	prefix->place = entry->place;
	edits_of(tfw_cfg_level(r))->prefix = prefix;
	return read_prefix(r, entry->values, &prefix->from) ?:
	       read_prefix(r, entry->values + 1, &prefix->to);
}

static void inherit(struct tfw_location_edits *edits,
		    const struct tfw_location_edits *outer)
{
	if (!edits->request) {
		edits->request = outer->request;
		edits->host = outer->host;
		edits->replaced = outer->replaced;
	}
	edits->response = edits->response ?: outer->response;
	edits->prefix = edits->prefix ?: outer->prefix;
	edits->post_validate = edits->post_validate ?: outer->post_validate;
	edits->via = outer->via;
}

int tfw_cfg_finish_edits(struct tfw_cfg_reader *r)
{
	const struct tfw_cfg_level *level;

	list_for_each_entry(level, &r->levels, link) {
		struct tfw_location_edits *edits = edits_of(level);

		if (level->outer)
			inherit(edits, edits_of(level->outer));
		else
			r->config->edits.response = edits->response;
		edits->used = edits->request || edits->prefix || edits->post_validate;
		cond_resched();
	}
	return tfw_cfg_finish_alphabets(r);
}
