// SPDX-License-Identifier: GPL-2.0
#include "fw/hpack/message.h"

#include "fw/uri.h"

#define HAS(what)	TFW_HPACK_PSEUDO(TFW_HPACK_##what)
#define REQUIRED	(HAS(METHOD) | HAS(SCHEME) | HAS(PATH))

/* What a request line has besides the method and the target. */
#define LINE_REST	(sizeof("  HTTP/1.1") - 1)

static const char *const causes[TFW_HPACK_NR_VERDICTS] = {
	[TFW_HPACK_UNWANTED_NAME]	= tfw_bad_name,
	[TFW_HPACK_UNWANTED_METHOD]	= tfw_bad_method,
	[TFW_HPACK_UNWANTED_PATH]	= tfw_bad_target,
	[TFW_HPACK_UNWANTED_AUTHORITY]	= ":authority is no host and port",
	[TFW_HPACK_BAD_NAME]		= "a field name is no lower-case token",
	[TFW_HPACK_BAD_VALUE]		= "forbidden byte in a field value",
	[TFW_HPACK_BAD_METHOD]		= ":method is no token",
	[TFW_HPACK_BAD_SCHEME]		= ":scheme is neither http nor https",
	[TFW_HPACK_BAD_PATH]		= ":path is no path",
	[TFW_HPACK_UNKNOWN_PSEUDO]	= "unknown pseudo-field",
	[TFW_HPACK_HOP_BY_HOP]		= "connection-specific field",
};

void tfw_hpack_refuse(struct tfw_hpack_decoder *dec, u16 status, const char *cause)
{
	dec->status = status;
	dec->error = cause;
	dec->msg = NULL;
}

void tfw_hpack_malformed(struct tfw_hpack_decoder *dec, const char *cause)
{
	dec->malformed = true;
	tfw_hpack_refuse(dec, 400, cause);
}

void tfw_hpack_no_memory(struct tfw_hpack_decoder *dec)
{
	tfw_hpack_refuse(dec, 503, "out of memory");
}

void tfw_hpack_too_large(struct tfw_hpack_decoder *dec, bool is_path)
{
	if (is_path)
		tfw_hpack_refuse(dec, 414, "request line too long");
	else
		tfw_hpack_refuse(dec, 431, "head too large");
}

void tfw_hpack_join(struct tfw_hpack_decoder *dec, const struct tfw_syntax *syntax,
		    struct tfw_str crumb)
{
	struct tfw_field *cookie = &dec->msg->fields[dec->cookie_at];
	size_t len = cookie->value_len, need = len + 2 + crumb.len;
	char *text = (char *)cookie->value;

	dec->head_size += crumb.len + TFW_HPACK_LINE_COST;
	/* It would leave a blank at the end of the value. */
	if (!crumb.len)
		return;
	if (need > dec->cookie_room) {
		dec->cookie_room = min_t(size_t, tfw_arena_good_size(2 * need + 64),
					 syntax->max_head);
		text = tfw_arena_alloc(dec->arena, dec->cookie_room);
		if (!text) {
			tfw_hpack_no_memory(dec);
			return;
		}
		cookie->value = memcpy(text, cookie->value, len);
	}
	if (len) {
		text[len++] = ';';
		text[len++] = ' ';
	}
	cookie->value_len = len + crumb.len;
	memcpy(text + len, crumb.data, crumb.len);
}

static bool apply(struct tfw_hpack_decoder *dec, const struct tfw_syntax *syntax,
		  struct tfw_field field)
{
	const char *cause;
	int err;

	if (field.id == TFW_FIELD_HOST && dec->pseudo & HAS(AUTHORITY) &&
	    !tfw_str_case_eq(tfw_field_value(&field), dec->msg->authority)) {
		tfw_hpack_malformed(dec, "Host differs from :authority");
		return false;
	}
	err = tfw_field_apply(dec->msg, &field, syntax, &cause);
	if (err && field.id == TFW_FIELD_CONTENT_LENGTH)
		tfw_hpack_malformed(dec, cause);
	else if (err)
		tfw_hpack_refuse(dec, -err, cause);
	return !err;
}

void __tfw_hpack_take(struct tfw_hpack_decoder *dec, const struct tfw_syntax *syntax,
		      u32 verdict, const struct tfw_field *field)
{
	struct tfw_msg *msg = dec->msg;

	if (tfw_hpack_joins(dec, verdict)) {
		/* It counts as a crumb, and not as a line. */
		dec->head_size -= field->name_len + field->value_len +
				  TFW_HPACK_LINE_COST;
		tfw_hpack_join(dec, syntax, tfw_field_value(field));
	} else if (verdict >= TFW_HPACK_FIRST_MALFORMED) {
		tfw_hpack_malformed(dec, causes[verdict]);
	} else if (verdict == TFW_HPACK_UNWANTED_VALUE) {
		tfw_hpack_refuse(dec, 400, tfw_bad_value(syntax, field->id));
	} else if (verdict >= TFW_HPACK_FIRST_FAULT) {
		tfw_hpack_refuse(dec, 400, causes[verdict]);
	} else if (tfw_hpack_is_pseudo(verdict)) {
		tfw_hpack_malformed(dec, "a pseudo-field is repeated or misplaced");
	} else if (msg->nr_fields >= syntax->max_fields) {
		tfw_hpack_refuse(dec, 431, "too many fields");
	} else if (verdict != TFW_HPACK_APPLIED || dec->trailers ||
		   apply(dec, syntax, *field)) {
		if (verdict == TFW_HPACK_CRUMB) {
			dec->cookie_at = msg->nr_fields;
			dec->cookie_room = 0;
		}
		if (tfw_msg_add(msg, dec->arena, field->id, tfw_field_name(field),
				tfw_field_value(field)))
			tfw_hpack_no_memory(dec);
	}
}

static noinline void finish_connect(struct tfw_hpack_decoder *dec,
				    const struct tfw_syntax *syntax)
{
	const char *cause;
	int err;

	if (dec->pseudo != (HAS(METHOD) | HAS(AUTHORITY))) {
		tfw_hpack_malformed(dec, "CONNECT takes :authority alone");
		return;
	}
	dec->msg->target = dec->msg->authority;
	err = tfw_uri_resolve(dec->msg, dec->arena, syntax, &cause);
	if (err)
		tfw_hpack_malformed(dec, cause);
}

/* The fields that tfw_msg_finish() looks at are all malformed here. */
void tfw_hpack_finish(struct tfw_hpack_decoder *dec,
		      const struct tfw_syntax *syntax)
{
	struct tfw_msg *msg = dec->msg;

	if (unlikely(dec->trailers))
		tfw_msg_finish_trailers(msg);
	else if (unlikely(msg->method == TFW_METHOD_CONNECT))
		finish_connect(dec, syntax);
	else if (unlikely((dec->pseudo & REQUIRED) != REQUIRED))
		tfw_hpack_malformed(dec, "a pseudo-field is missing");
	else if (unlikely(msg->target.data[0] == '*' &&
			  msg->method != TFW_METHOD_OPTIONS))
		tfw_hpack_malformed(dec, "target * is only for OPTIONS");
	else if (unlikely(LINE_REST + msg->method_name.len + msg->target.len >
			  syntax->max_target))
		tfw_hpack_too_large(dec, true);
	else if (unlikely(!(dec->pseudo & HAS(AUTHORITY)) &&
			  !(msg->present & TFW_HAS(HOST))))
		tfw_hpack_refuse(dec, 400, "neither :authority nor Host");
}
