// SPDX-License-Identifier: GPL-2.0
#include "fw/field.h"
#include "fw/proxy/waf/body.h"

/* Beside the splitter's formats. Applications read JSON and XML whatever its label. */
enum {
	UNLABELLED = TFW_WAF_AS_MULTIPART + 1,
	PLAIN_TEXT,
	OPAQUE,
};

static bool ends_with(struct tfw_str text, struct tfw_str lower)
{
	return text.len >= lower.len &&
	       tfw_str_ieq(tfw_str_from(text, text.len - lower.len), lower);
}

/* PHP ends it at a comma or a space too. */
static bool ends_type(char c)
{
	return c == ';' || c == ',' || c <= ' ';
}

static u8 type_of(struct tfw_str field)
{
	struct tfw_str type = tfw_str(field.data, 0);

	while (type.len < field.len && !ends_type(field.data[type.len]))
		type.len++;
	if (!type.len)
		return UNLABELLED;
	if (tfw_str_iprefix(type, TFW_STR("application/x-www-form-urlencoded")))
		return TFW_WAF_AS_FORM;
	if (ends_with(type, TFW_STR("json")) || tfw_str_iprefix(type, TFW_STR("application/json")))
		return TFW_WAF_AS_JSON;
	if (ends_with(type, TFW_STR("/xml")) || ends_with(type, TFW_STR("+xml")))
		return TFW_WAF_AS_XML;
	if (tfw_str_iprefix(type, TFW_STR("multipart/")))
		return TFW_WAF_AS_MULTIPART;
	return tfw_str_ieq(type, TFW_STR("text/plain")) ? PLAIN_TEXT : OPAQUE;
}

/* UTF-16, UTF-32, UTF-7 and EBCDIC spell ASCII with other bytes. */
static bool hides_ascii(struct tfw_str charset)
{
	static const struct tfw_str prefixes[] = {
		TFW_STR_INIT("utf-16"), TFW_STR_INIT("utf16"), TFW_STR_INIT("utf-32"),
		TFW_STR_INIT("utf32"), TFW_STR_INIT("utf-7"), TFW_STR_INIT("utf7"),
		TFW_STR_INIT("ucs"), TFW_STR_INIT("ibm"), TFW_STR_INIT("ebcdic"),
		TFW_STR_INIT("cp0"), TFW_STR_INIT("cp5"),
	};
	u32 i;

	for (i = 0; i < ARRAY_SIZE(prefixes); i++)
		if (tfw_str_iprefix(charset, prefixes[i]))
			return true;
	return false;
}

static bool mentions_boundary(struct tfw_str text)
{
	for (; text.len; text = tfw_str_from(text, 1))
		if (tfw_str_iprefix(text, TFW_STR("boundary")))
			return true;
	return false;
}

static void read_parameters(struct tfw_waf_body *body, struct tfw_str field)
{
	struct tfw_str list = field, name, value;

	while (tfw_waf_next_parameter(&list, &name, &value)) {
		if (tfw_str_ieq(name, TFW_STR("charset")) && hides_ascii(value))
			body->faults |= BIT(TFW_WAF_ENCODED);
		if (body->type != TFW_WAF_AS_MULTIPART ||
		    !tfw_str_iprefix(name, TFW_STR("boundary")))
			continue;
		/* Some parsers take the first such word that they find, and some the last. */
		if (body->boundary.len || name.len != strlen("boundary") ||
		    mentions_boundary(tfw_str(field.data, name.data - field.data)))
			body->faults |= BIT(TFW_WAF_AMBIGUOUS);
		body->boundary = value;
		if (body->faults & BIT(TFW_WAF_AMBIGUOUS))
			return;
	}
}

static bool is_compressed(const struct tfw_field *f)
{
	struct tfw_str list = tfw_field_value(f), coding;

	/* Careless clients name their character set here, and origins ignore it. */
	while (tfw_list_next(&list, &coding))
		if (!tfw_str_ieq(coding, TFW_STR("identity")) &&
		    !tfw_str_ieq(coding, TFW_STR("utf-8")))
			return true;
	return false;
}

bool tfw_waf_body_open(struct tfw_waf_body *body, const struct tfw_stream *client, u32 limit)
{
	const struct tfw_msg *head = &client->head;
	const struct tfw_field *f, *type = NULL;

	*body = (struct tfw_waf_body){ .client = client, .limit = limit, .state = TFW_WAF_UNBEGUN };
	if (client->events & TFW_STREAM_END && !client->body.len)
		return false;
	tfw_for_each_field(f, head) {
		if (f->id == TFW_FIELD_CONTENT_ENCODING && is_compressed(f))
			body->faults |= BIT(TFW_WAF_ENCODED);
		if (f->id != TFW_FIELD_CONTENT_TYPE || f->flags & TFW_FIELD_DROPPED)
			continue;
		if (type && !tfw_str_eq(tfw_field_value(type), tfw_field_value(f)))
			body->faults |= BIT(TFW_WAF_AMBIGUOUS);
		type = f;
	}
	body->type = type ? type_of(tfw_field_value(type)) : UNLABELLED;
	if (type)
		read_parameters(body, tfw_field_value(type));
	/* No format is claimed, and an origin may ignore the coding: so the bytes decide. */
	if (body->type > TFW_WAF_AS_MULTIPART && body->faults == BIT(TFW_WAF_ENCODED)) {
		body->type = body->type == OPAQUE ? OPAQUE : PLAIN_TEXT;
		body->faults = 0;
	}
	if (body->faults)
		body->state = TFW_WAF_READ;
	else if (head->content_length > limit && body->type <= TFW_WAF_AS_MULTIPART)
		body->faults = BIT(TFW_WAF_OVERSIZE);
	return body->type != OPAQUE || body->faults;
}

/* The next bytes that have come and lie within the limit, or none. */
static struct tfw_str take_block(struct tfw_waf_body *body)
{
	u32 len = min(body->client->body.len, body->limit) - body->taken;

	if (!len)
		return TFW_STR("");
	if (!body->frag || body->offset == body->frag->len) {
		body->frag = body->frag ? body->frag->next : body->client->body.head;
		body->offset = 0;
	}
	len = min_t(u32, min(len, body->frag->len - body->offset), TFW_WAF_BLOCK);
	body->offset += len;
	body->taken += len;
	return tfw_str(body->frag->data + body->offset - len, len);
}

static bool is_cut(const struct tfw_waf_body *body)
{
	return body->taken == body->limit && body->client->body.len > body->limit;
}

static bool is_whole(const struct tfw_waf_body *body)
{
	return body->client->events & TFW_STREAM_END && body->taken == body->client->body.len;
}

/* White space, or a byte of UTF-8's byte-order mark. */
static bool says_nothing(u8 c)
{
	return c <= ' ' || c == 0xef || c == 0xbb || c == 0xbf;
}

static u8 guess_format(u8 type, u8 first)
{
	if (first == '{' || first == '[')
		return TFW_WAF_AS_JSON;
	if (first == '<')
		return TFW_WAF_AS_XML;
	return type == UNLABELLED ? TFW_WAF_AS_FORM : OPAQUE;
}

/* Returns whether there is input, or its end, for the splitter. */
static bool begin(struct tfw_waf_body *body, struct tfw_waf_splitter *s, struct tfw_str block)
{
	u8 format = body->type;

	if (format > TFW_WAF_AS_MULTIPART) {
		while (block.len && says_nothing(block.data[0]))
			block = tfw_str_from(block, 1);
		if (!block.len)
			return false;
		format = guess_format(format, block.data[0]);
	}
	if (format == OPAQUE) {
		body->state = TFW_WAF_READ;
		return false;
	}
	tfw_waf_split_start(s, format, block);
	s->boundary = body->boundary;
	s->malformed = format == TFW_WAF_AS_MULTIPART && !s->boundary.len;
	return true;
}

/* A body that was only guessed to have a format has no faults of that format. */
static void finish(struct tfw_waf_body *body, const struct tfw_waf_splitter *s)
{
	if (body->type <= TFW_WAF_AS_MULTIPART && (is_cut(body) || s->malformed))
		body->faults |= BIT(is_cut(body) ? TFW_WAF_OVERSIZE : TFW_WAF_MALFORMED);
	body->state = TFW_WAF_READ;
}

/* Returns TFW_WAF_ITEM to go on. */
static enum tfw_waf_event refill(struct tfw_waf_body *body, struct tfw_waf_splitter *s, int *fuel)
{
	struct tfw_str block = take_block(body);

	*fuel -= block.len;
	if (!block.len && !is_cut(body) && !is_whole(body))
		return TFW_WAF_HUNGRY;
	if (body->state == TFW_WAF_UNBEGUN) {
		if (!block.len)
			body->state = TFW_WAF_READ;
		else if (begin(body, s, block))
			body->state = TFW_WAF_SPLITTING;
		return TFW_WAF_ITEM;
	}
	if (block.len && tfw_waf_split_feed(s, block))
		return TFW_WAF_NO_MEMORY;
	/* What is cut off looks malformed, but an error before the cut is one. */
	if (!block.len && s->malformed && body->type <= TFW_WAF_AS_MULTIPART)
		body->faults |= BIT(TFW_WAF_MALFORMED);
	s->last = !block.len;
	body->state = TFW_WAF_SPLITTING;
	return TFW_WAF_ITEM;
}

/* @event is what the splitter has said, if it has been asked. */
enum tfw_waf_event __tfw_waf_body_next(struct tfw_waf_body *body, struct tfw_waf_splitter *s,
				       enum tfw_waf_event event, int *fuel)
{
	for (;;) {
		if (body->state == TFW_WAF_SPLITTING) {
			if (event == TFW_WAF_DONE)
				finish(body, s);
			else if (event == TFW_WAF_HUNGRY)
				body->state = TFW_WAF_STARVED;
			else
				return event;
		}
		if (body->faults & ~body->told) {
			body->fault = __ffs(body->faults & ~body->told);
			body->told |= BIT(body->fault);
			return TFW_WAF_FAULT;
		}
		if (body->state == TFW_WAF_READ)
			return TFW_WAF_DONE;
		if (*fuel <= 0)
			return TFW_WAF_TIRED;
		event = refill(body, s, fuel);
		if (event != TFW_WAF_ITEM)
			return event;
		if (body->state == TFW_WAF_SPLITTING)
			event = tfw_waf_split(s);
	}
}
