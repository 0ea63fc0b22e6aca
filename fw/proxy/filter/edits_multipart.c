// SPDX-License-Identifier: GPL-2.0
/*
 * Parsers disagree on a Content-Type with odd parameters, so that an inspector
 * and an application may split one body at different boundaries.
 */
#include "fw/proxy/filter/edits.h"
#include "fw/proxy/filter/refusal.h"

static bool take_byte(struct tfw_str *text, char c)
{
	if (!text->len || text->data[0] != c)
		return false;
	*text = tfw_str_from(*text, 1);
	return true;
}

/* How many bytes at the start of @text are a token's, or among @others. */
static u32 word_len(struct tfw_str text, const char *others)
{
	u32 len = 0;

	while (len < text.len && text.data[len] &&
	       (tfw_is_tchar(text.data[len]) || strchr(others, text.data[len])))
		len++;
	return len;
}

static struct tfw_str take_word(struct tfw_str *text, const char *others)
{
	struct tfw_str word = tfw_str(text->data, word_len(*text, others));

	*text = tfw_str_from(*text, word.len);
	return word;
}

/* Some clients leave out the quotes that RFC 2046's boundaries may need. */
static bool take_value(struct tfw_str *text, struct tfw_str *value)
{
	u32 len;

	if (!take_byte(text, '"')) {
		*value = take_word(text, "()/:=?");
		return value->len;
	}
	for (len = 0; len < text->len && text->data[len] != '"'; len++)
		len += text->data[len] == '\\';
	if (len >= text->len)
		return false;
	*value = tfw_str(text->data, len);
	*text = tfw_str_from(*text, len + 1);
	return true;
}

/* parameters = *( OWS ";" OWS [ name "=" value ] ) */
static bool find_boundary(struct tfw_str text, struct tfw_str *boundary)
{
	struct tfw_str name, value;

	*boundary = tfw_str(NULL, 0);
	for (text = tfw_trim(text); text.len; text = tfw_trim(text)) {
		if (!take_byte(&text, ';'))
			return false;
		text = tfw_trim(text);
		name = take_word(&text, "");
		if (!name.len)
			continue;
		if (!take_byte(&text, '=') || !take_value(&text, &value))
			return false;
		if (!tfw_str_ieq(name, TFW_STR("boundary")))
			continue;
		if (boundary->data)
			return false;
		*boundary = value;
	}
	return boundary->len && word_len(*boundary, "()/:=?, ") == boundary->len &&
	       boundary->data[boundary->len - 1] != ' ';
}

int tfw_multipart_reduce(struct tfw_str *type, struct tfw_arena *arena)
{
	struct tfw_str rest = *type, media, boundary, quote = TFW_STR("");
	char *start, *p;

	if (!tfw_str_ieq(take_word(&rest, ""), TFW_STR("multipart")))
		return 0;
	if (!take_byte(&rest, '/') || !take_word(&rest, "").len ||
	    !find_boundary(rest, &boundary))
		return -EINVAL;
	media = tfw_str(type->data, rest.data - type->data);
	if (word_len(boundary, "") < boundary.len)
		quote = TFW_STR("\"");

	start = tfw_arena_alloc(arena, media.len + strlen("; boundary=\"\"") +
				       boundary.len);
	if (!start)
		return -ENOMEM;
	p = tfw_str_put(tfw_str_put(start, media), TFW_STR("; boundary="));
	p = tfw_str_put(tfw_str_put(tfw_str_put(p, quote), boundary), quote);
	*type = tfw_str(start, p - start);
	return 0;
}

static enum tfw_verdict refuse(struct tfw_request *request,
			       const struct tfw_field *f, const char *cause)
{
	return tfw_refuse_request(request, &(struct tfw_refusal){
		.reason = TFW_REASON_POST_VALIDATE, .status = 400,
		.place = request->route.location->edits.post_validate,
		.value = tfw_field_value(f), .cause = cause });
}

enum tfw_verdict tfw_validate_post(struct tfw_request *request)
{
	struct tfw_stream *client = request->client;
	struct tfw_field *first = tfw_msg_find(&client->head, TFW_FIELD_CONTENT_TYPE);
	const struct tfw_field *f;
	struct tfw_str type;
	int err;

	if (!first)
		return TFW_PASS;
	tfw_for_each_field(f, &client->head)
		if (f > first && f->id == TFW_FIELD_CONTENT_TYPE)
			return refuse(request, f, "more than one Content-Type");
	type = tfw_field_value(first);
	err = tfw_multipart_reduce(&type, &client->arena);
	if (err == -EINVAL)
		return refuse(request, first, "no single, plain multipart boundary");
	if (err)
		return TFW_NO_MEMORY;
	tfw_field_set_value(first, type);
	return TFW_PASS;
}
