// SPDX-License-Identifier: GPL-2.0
#include "fw/proxy/config/reader.h"

#define QUOTE_MAX	64
#define PATH_SHOWN_MAX	160

static const char *const scope_names[TFW_CFG_NR_SCOPES] = {
	[TFW_CFG_TOP] = "at the top level",
	[TFW_CFG_GROUP] = "in srv_group",
	[TFW_CFG_VHOST] = "in vhost",
	[TFW_CFG_LOCATION] = "in location",
	[TFW_CFG_FRANG] = "in frang_limits",
	[TFW_CFG_STICKY] = "in sticky",
	[TFW_CFG_HEALTH] = "in health_check",
	[TFW_CFG_CHAIN] = "in http_chain",
};

static char *new_phrase(struct tfw_cfg_reader *r)
{
	return r->phrases[r->nr_phrases++ % ARRAY_SIZE(r->phrases)];
}

/* A long path loses its beginning, since its end says more. */
static u32 format_path(char *out, const char *path)
{
	struct tfw_str tail = tfw_text(path);
	u32 i, len = 0, dots;
	char escaped[5];

	for (i = tail.len; i; i--) {
		len += tfw_text_escape(escaped, sizeof(escaped),
				       tfw_str(path + i - 1, 1));
		if (len >= PATH_SHOWN_MAX)
			break;
	}
	dots = i ? 3 : 0;
	memset(out, '.', dots);
	return dots + tfw_text_escape(out + dots, PATH_SHOWN_MAX,
				      tfw_str(path + i, tail.len - i));
}

static u32 format_place(char *out, const struct tfw_place *place)
{
	u32 len = format_path(out, place->file);

	if (place->line)
		len += snprintf(out + len, sizeof(":4294967295:4294967295"),
				":%u:%u", place->line, place->column);
	return len;
}

const char *tfw_cfg_quote(struct tfw_cfg_reader *r, struct tfw_str text)
{
	char *out = new_phrase(r);

	/* After a slip of the pen, any word there may be a piece of the secret. */
	if (r->block->scope == TFW_CFG_STICKY || r->near_secret)
		text = TFW_STR("...");
	out[0] = '"';
	memcpy(out + 1 + tfw_text_escape(out + 1, QUOTE_MAX, text), "\"", 2);
	return out;
}

const char *tfw_cfg_path(struct tfw_cfg_reader *r, const char *path)
{
	char *out = new_phrase(r);

	format_path(out, path);
	return out;
}

const char *tfw_cfg_where(struct tfw_cfg_reader *r,
			  const struct tfw_place *place)
{
	char *out = new_phrase(r);

	format_place(out, place);
	return out;
}

static u32 start_error(struct tfw_config_error *error,
		       const struct tfw_place *place)
{
	size_t len = strnlen(place->file, sizeof(error->file) - 1);

	memcpy(error->file, place->file, len);
	error->file[len] = '\0';
	error->place = *place;
	error->place.file = error->file;
	len = format_place(error->text, place);
	memcpy(error->text + len, ": ", 3);
	return len + 2;
}

int tfw_cfg_fail(struct tfw_cfg_reader *r, const struct tfw_place *place,
		 const char *fmt, ...)
{
	u32 len = start_error(r->error, place);
	va_list args;

	va_start(args, fmt);
	vsnprintf(r->error->text + len, sizeof(r->error->text) - len, fmt, args);
	va_end(args);
	return -EINVAL;
}

void tfw_cfg_report_no_memory(struct tfw_config_error *error,
			      const struct tfw_place *place)
{
	u32 len = start_error(error, place);

	snprintf(error->text + len, sizeof(error->text) - len, "out of memory");
}

/* Of equally near ones, prefers what would work here. NULL if all are far. */
static const struct tfw_directive *nearest(const struct tfw_cfg_reader *r,
					   struct tfw_str word)
{
	const struct tfw_directive *d, *best = NULL;
	u32 best_cost = U32_MAX;

	for (d = r->directives; d->name; d++) {
		struct tfw_str name = tfw_text(d->name);
		u32 cost = tfw_text_distance(word, name);

		if (cost > max(word.len, name.len) / 2)
			continue;
		cost = 4 * cost + 2 * !d->read +
		       !(d->scopes & BIT(r->block->scope));
		if (cost < best_cost) {
			best_cost = cost;
			best = d;
		}
	}
	return best;
}

int tfw_cfg_fail_unknown(struct tfw_cfg_reader *r,
			 const struct tfw_cfg_token *name)
{
	const struct tfw_directive *d = nearest(r, name->text);
	const char *word = tfw_cfg_quote(r, name->text);
	const char *meant = d ? d->name : NULL;

	if (name->text.len && name->text.data[0] == '/')
		return tfw_cfg_fail(r, &name->place,
				    "unknown directive %s; a comment starts with '#'",
				    word);
	if (tfw_text_distance(name->text, TFW_STR("!include")) <= 2) {
		meant = "!include";
		d = NULL;
	}
	if (!meant)
		return tfw_cfg_fail(r, &name->place, "unknown directive %s", word);
	return tfw_cfg_fail(r, &name->place,
			    "unknown directive %s; did you mean \"%s\"%s?", word,
			    meant, d && !d->read ? " (which this version lacks)" : "");
}

int tfw_cfg_fail_misplaced(struct tfw_cfg_reader *r,
			   const struct tfw_cfg_token *name)
{
	const struct tfw_directive *d;
	char *homes = new_phrase(r);
	u32 scope, scopes = 0, len = 0;

	for (d = r->directives; d->name; d++)
		if (d->read && tfw_str_eq(tfw_text(d->name), name->text))
			scopes |= d->scopes;
	for (scope = TFW_CFG_TOP; scope < TFW_CFG_NR_SCOPES; scope++)
		if (scopes & BIT(scope))
			len += snprintf(homes + len, sizeof(*r->phrases) - len,
					"%s%s", len ? " or " : "",
					scope_names[scope]);
	return tfw_cfg_fail(r, &name->place, "%s belongs %s, not %s",
			    tfw_cfg_quote(r, name->text), homes,
			    scope_names[r->block->scope]);
}
