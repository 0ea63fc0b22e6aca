// SPDX-License-Identifier: GPL-2.0
#include "fw/proxy/config/reader.h"

/* Prefers the row for the current scope, then one that is supported. */
static const struct tfw_directive *find(const struct tfw_cfg_reader *r,
					struct tfw_str name)
{
	const struct tfw_directive *d, *found = NULL;

	for (d = r->directives; d->name && name.len; d++) {
		if (d->name[0] != name.data[0] ||
		    !tfw_str_eq(tfw_text(d->name), name))
			continue;
		if (d->scopes & BIT(r->block->scope))
			return d;
		if (!found || d->read)
			found = d;
	}
	return found;
}

static bool is_among(struct tfw_str text, const char *const *words)
{
	while (words && *words)
		if (tfw_text_is(text, *words++))
			return true;
	return false;
}

const struct tfw_cfg_token *tfw_cfg_attr(const struct tfw_cfg_entry *entry,
					 const char *key)
{
	u32 i;

	for (i = 0; i < entry->nr_attrs; i++)
		if (tfw_text_is(entry->attrs[i].key.text, key))
			return &entry->attrs[i].value;
	return NULL;
}

static int fail_syntax(struct tfw_cfg_reader *r, const char *what,
		       const struct tfw_cfg_token *token)
{
	const struct tfw_directive *d = r->entry.directive;

	return tfw_cfg_fail(r, &token->place, "%s %s; the syntax is: %s%s%s%s",
			    what, tfw_cfg_quote(r, token->text), d->name,
			    *d->syntax ? " " : "", d->syntax,
			    d->opens ? " { ... }" : ";");
}

static int fail_unfinished(struct tfw_cfg_reader *r,
			   const struct tfw_cfg_token *last)
{
	return tfw_cfg_fail(r, &last->end, "missing '%c' after %s",
			    r->entry.directive->opens ? '{' : ';',
			    tfw_cfg_quote(r, last->text));
}

static int fail_unsupported(struct tfw_cfg_reader *r,
			    const struct tfw_cfg_token *word)
{
	return tfw_cfg_fail(r, &word->place, "%s of \"%s\" is not supported",
			    tfw_cfg_quote(r, word->text),
			    r->entry.directive->name);
}

/* The key is r->previous, and r->token the '='. */
static int read_attr(struct tfw_cfg_reader *r)
{
	struct tfw_cfg_entry *entry = &r->entry;
	const char *const *known = entry->directive->attrs;
	struct tfw_cfg_token key = r->previous;
	int err;

	if (is_among(key.text, entry->directive->unsupported))
		return fail_unsupported(r, &key);
	while (known && *known && !tfw_text_is(key.text, *known))
		known++;
	if (!known || !*known)
		return fail_syntax(r, "unknown attribute", &key);
	if (tfw_cfg_attr(entry, *known))
		return tfw_cfg_fail(r, &key.place, "\"%s\" is given twice",
				    *known);
	if (WARN_ON_ONCE(entry->nr_attrs == TFW_CFG_ATTRS_MAX))
		return fail_syntax(r, "unexpected", &key);

	err = tfw_cfg_advance(r);
	if (err)
		return err;
	if (r->token.kind != TFW_CFG_STRING || !r->token.text.len)
		return tfw_cfg_fail(r, &key.place, "\"%s=\" has no value",
				    *known);
	entry->attrs[entry->nr_attrs++] = (struct tfw_cfg_attr){ key, r->token };
	return tfw_cfg_advance(r);
}

/* Whether @word is no value but the next entry, after a forgotten ';'. */
static bool starts_entry(const struct tfw_cfg_reader *r,
			 const struct tfw_cfg_token *word)
{
	const struct tfw_cfg_entry *entry = &r->entry;
	const struct tfw_directive *d;

	if (word->quoted || entry->nr_values < entry->directive->min_values)
		return false;
	if (entry->nr_values == entry->directive->max_values ||
	    (entry->directive->flag && !tfw_text_is(word->text, entry->directive->flag)))
		return word->starts_line ? isalpha((u8)word->text.data[0]) :
					   !!find(r, word->text);
	d = word->starts_line ? find(r, word->text) : NULL;
	return d && d->scopes & BIT(r->block->scope);
}

/* The value is r->previous, and @last stands before it. */
static int add_value(struct tfw_cfg_reader *r, const struct tfw_cfg_token *last)
{
	const struct tfw_cfg_token *value = &r->previous;
	struct tfw_cfg_entry *entry = &r->entry;
	const struct tfw_directive *d = entry->directive;
	bool full = entry->nr_values == d->max_values;

	if (full && is_among(value->text, d->unsupported))
		return fail_unsupported(r, value);
	if (starts_entry(r, value))
		return fail_unfinished(r, last);
	if (entry->nr_values == TFW_CFG_VALUES_MAX)
		return tfw_cfg_fail(r, &value->place, "more than %d values",
				    TFW_CFG_VALUES_MAX);
	if (full)
		return fail_syntax(r, "unexpected", value);

	if (entry->nr_values == r->most_values) {
		entry->values = tfw_region_extend(&r->scratch, entry->values,
						  r->most_values++,
						  sizeof(*value));
		if (!entry->values)
			return -ENOMEM;
	}
	entry->values[entry->nr_values++] = *value;
	return 0;
}

/* Reads from the name up to the ';' or '{'. */
static int read_arguments(struct tfw_cfg_reader *r)
{
	const struct tfw_directive *d = r->entry.directive;
	int err = tfw_cfg_advance(r);

	if (r->token.kind == TFW_CFG_TILDE && d->takes_tilde)
		r->token.kind = TFW_CFG_STRING;
	while (!err && r->token.kind == TFW_CFG_STRING) {
		struct tfw_cfg_token last = r->previous;

		if (tfw_text_is(r->token.text, "secret") && is_among(r->token.text, d->attrs))
			r->near_secret = true;
		err = tfw_cfg_advance(r);
		if (err)
			break;
		if (r->token.kind == TFW_CFG_ASSIGN)
			err = read_attr(r);
		else
			err = add_value(r, &last);
	}
	if (err)
		return err;

	switch (r->token.kind) {
	case TFW_CFG_END:
	case TFW_CFG_INCLUDE:
	case TFW_CFG_CLOSE:
		return fail_unfinished(r, &r->previous);
	default:
		if (is_among(r->token.text, d->unsupported))
			return fail_unsupported(r, &r->token);
		if (r->token.kind != (d->opens ? TFW_CFG_OPEN : TFW_CFG_SEMICOLON))
			return fail_syntax(r, "unexpected", &r->token);
		if (r->entry.nr_values < d->min_values)
			return fail_syntax(r, "missing value before", &r->token);
		return 0;
	}
}

static int open_block(struct tfw_cfg_reader *r)
{
	struct tfw_cfg_block *block = r->block + 1;

	if (block == r->blocks + ARRAY_SIZE(r->blocks))
		return tfw_cfg_fail(r, &r->entry.place,
				    "blocks are nested too deep");
	block->directive = r->entry.directive;
	block->source = r->source;
	block->place = r->entry.place;
	block->scope = block->directive->opens;
	memcpy(block->objects, r->block->objects, sizeof(block->objects));
	memset(block->seen, 0, sizeof(block->seen));
	r->block = block;
	return 0;
}

static int close_block(struct tfw_cfg_reader *r)
{
	int err = 0;

	if (r->block->source != r->source)
		return tfw_cfg_fail(r, &r->token.place,
				    "this '}' closes no block of this file");
	if (r->block->directive->close)
		err = r->block->directive->close(r);
	r->block--;
	return err;
}

static int check_repeat(struct tfw_cfg_reader *r, const struct tfw_directive *d)
{
	struct tfw_cfg_block *block = r->block;
	u32 row = d - r->directives;

	if (!d->repeats && test_bit(row, block->seen))
		return tfw_cfg_fail(r, &r->token.place,
				    "\"%s\" is already set at %s", d->name,
				    tfw_cfg_where(r, &block->seen_at[row]));
	__set_bit(row, block->seen);
	block->seen_at[row] = r->token.place;
	return 0;
}

static int read_entry(struct tfw_cfg_reader *r)
{
	const struct tfw_cfg_token *name = &r->token;
	const struct tfw_directive *d;
	int err;

	if (name->kind == TFW_CFG_SEMICOLON)
		return tfw_cfg_fail(r, &name->place, "stray ';'%s",
				    r->previous.kind == TFW_CFG_CLOSE ?
				    ": none follows a '}'" : "");
	if (name->kind != TFW_CFG_STRING)
		return tfw_cfg_fail(r, &name->place,
				    "expected a directive, not %s",
				    tfw_cfg_quote(r, name->text));
	d = find(r, name->text);
	if (!d)
		return tfw_cfg_fail_unknown(r, name);
	if (!d->read)
		return tfw_cfg_fail(r, &name->place, "\"%s\" is not supported",
				    d->name);
	if (!(d->scopes & BIT(r->block->scope)))
		return tfw_cfg_fail_misplaced(r, name);

	r->entry.directive = d;
	r->entry.place = name->place;
	r->entry.nr_values = 0;
	r->entry.nr_attrs = 0;
	err = check_repeat(r, d) ?: read_arguments(r);
	if (!err && d->opens)
		err = open_block(r);
	return err ?: d->read(r, &r->entry);
}

static int apply_presets(struct tfw_cfg_reader *r)
{
	struct tfw_cfg_token value = { .kind = TFW_CFG_STRING };
	const struct tfw_directive *d;
	int err = 0;

	r->entry.place = r->source->place;
	r->entry.values = &value;
	r->entry.nr_values = 1;
	value.place = r->entry.place;
	for (d = r->directives; d->name && !err; d++) {
		if (!d->preset)
			continue;
		value.raw = tfw_text(d->preset);
		value.text = value.raw;
		r->entry.directive = d;
		err = d->read(r, &r->entry);
	}
	r->entry.values = NULL;
	return err;
}

static int read_files(struct tfw_cfg_reader *r)
{
	int err;

	do {
		const struct tfw_directive *outer = r->block->directive;

		err = tfw_cfg_advance(r);
		if (err)
			break;
		if (r->token.starts_line || r->token.kind == TFW_CFG_END)
			r->near_secret = false;
		switch (r->token.kind) {
		case TFW_CFG_END:
			if (r->block->source == r->source)
				return tfw_cfg_fail(r, &r->block->place,
						    "missing '}': this \"%s\" is never closed",
						    outer->name);
			if (!r->source->parent)
				return 0;
			err = tfw_cfg_next_file(r);
			break;
		case TFW_CFG_INCLUDE:
			err = tfw_cfg_include(r);
			break;
		case TFW_CFG_CLOSE:
			err = close_block(r);
			break;
		default:
			if (outer && outer->read_rule)
				err = outer->read_rule(r);
			else
				err = read_entry(r);
		}
	} while (!err);
	return err;
}

int tfw_cfg_read(struct tfw_cfg_reader *r, const char *path)
{
	int err;

	r->block = r->blocks;
	r->block->scope = TFW_CFG_TOP;
	err = tfw_cfg_open_main(r, path);
	if (!err) {
		r->block->place = r->source->place;
		err = apply_presets(r) ?: read_files(r);
	}
	tfw_cfg_close_files(r);
	return err;
}
