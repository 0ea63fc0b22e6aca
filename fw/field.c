// SPDX-License-Identifier: GPL-2.0
#include "fw/field.h"

#include "fw/uri.h"

#define HOP_BY_HOP							\
	(TFW_HAS(HTTP2_SETTINGS) | TFW_HAS(KEEP_ALIVE) |		\
	 TFW_HAS(PROXY_AUTHENTICATE) | TFW_HAS(PROXY_AUTHORIZATION) |	\
	 TFW_HAS(PROXY_CONNECTION) | TFW_HAS(TE) |			\
	 TFW_HAS(TRANSFER_ENCODING) | TFW_HAS(UPGRADE))

/* Any other known field would get around a decision made on the head. */
#define FIT_FOR_TRAILERS						\
	(TFW_HAS(OTHER) | TFW_HAS(ETAG) | TFW_HAS(EXPIRES) |		\
	 TFW_HAS(LAST_MODIFIED))

bool tfw_list_next(struct tfw_str *list, struct tfw_str *element)
{
	const char *p = list->data, *end = p + list->len, *start;
	bool quoted = false;

	while (p < end && (*p == ',' || tfw_is_blank(*p)))
		p++;
	if (p == end)
		return false;

	for (start = p; p < end && (quoted || *p != ','); p++) {
		if (*p == '"')
			quoted = !quoted;
		else if (*p == '\\' && quoted && p + 1 < end)
			p++;
	}
	*list = tfw_str(p, end - p);
	while (tfw_is_blank(p[-1]))
		p--;
	*element = tfw_str(start, p - start);
	return true;
}

static __always_inline u32 option_flag(struct tfw_str option)
{
	if (tfw_str_ieq(option, TFW_STR("keep-alive")))
		return TFW_MSG_KEEP_ALIVE;
	if (tfw_str_ieq(option, TFW_STR("close")))
		return TFW_MSG_CLOSE;
	if (tfw_str_ieq(option, TFW_STR("upgrade")))
		return TFW_MSG_UPGRADE;
	return TFW_MSG_CONN_OPTIONS;
}

static noinline int apply_options(struct tfw_msg *msg, struct tfw_str list,
				  const struct tfw_syntax *syntax,
				  const char **error)
{
	struct tfw_str option;

	while (tfw_list_next(&list, &option)) {
		if (tfw_span(&syntax->token, option) != option.len)
			return tfw_refuse(error, 400, tfw_bad_option);
		msg->flags |= option_flag(option);
	}
	return 0;
}

static int apply_connection(struct tfw_msg *msg, struct tfw_str value,
			    const struct tfw_syntax *syntax, const char **error)
{
	u32 flag = option_flag(value);

	if (unlikely(flag == TFW_MSG_CONN_OPTIONS))
		return apply_options(msg, value, syntax, error);
	msg->flags |= flag;
	return 0;
}

static int apply_content_length(struct tfw_msg *msg, struct tfw_str value,
				const char **error)
{
	u64 length = 0;
	u32 i;

	if (!value.len)
		return tfw_refuse(error, 400, "Content-Length is empty");
	for (i = 0; i < value.len; i++) {
		u8 digit = value.data[i] - '0';

		if (digit > 9)
			return tfw_refuse(error, 400, "Content-Length is no number");
		if (length > S64_MAX / 10 || length * 10 + digit > S64_MAX)
			return tfw_refuse(error, 400, "Content-Length overflows");
		length = length * 10 + digit;
	}
	if (msg->flags & TFW_MSG_LENGTH && msg->content_length != length)
		return tfw_refuse(error, 400, "Content-Length fields differ");
	msg->content_length = length;
	msg->flags |= TFW_MSG_LENGTH;
	return 0;
}

static noinline int apply_expect(struct tfw_msg *msg, struct tfw_str list)
{
	struct tfw_str expectation;

	/* An HTTP/1.0 client could not read the answer: RFC 9110, 10.1.1. */
	if (msg->version == 10)
		return 0;
	while (tfw_list_next(&list, &expectation))
		msg->flags |= tfw_str_ieq(expectation, TFW_STR("100-continue")) ?
			      TFW_MSG_CONTINUE : TFW_MSG_EXPECTS_OTHER;
	return 0;
}

static noinline int apply_host(struct tfw_msg *msg, struct tfw_str value,
			       const struct tfw_syntax *syntax,
			       const char **error)
{
	if (msg->present & TFW_HAS(HOST))
		return tfw_refuse(error, 400, "more than one Host");
	if (value.len && !tfw_uri_is_authority(syntax, value))
		return tfw_refuse(error, 400, "Host is no host and port");
	msg->authority = value;
	return 0;
}

int tfw_field_apply(struct tfw_msg *msg, struct tfw_field *field,
		    const struct tfw_syntax *syntax, const char **error)
{
	struct tfw_str value = tfw_field_value(field);

	switch (field->id) {
	case TFW_FIELD_CONNECTION:
		field->flags |= TFW_FIELD_DROPPED;
		return apply_connection(msg, value, syntax, error);
	case TFW_FIELD_CONTENT_LENGTH:
		return apply_content_length(msg, value, error);
	case TFW_FIELD_EXPECT:
		return msg->status ? 0 : apply_expect(msg, value);
	case TFW_FIELD_HOST:
		return msg->status ? 0 : apply_host(msg, value, syntax, error);
	}
	return 0;
}

static int finish_codings(struct tfw_msg *msg, const char **error)
{
	bool chunked = false, others = false;
	struct tfw_str list, coding;
	struct tfw_field *f;

	if (msg->flags & TFW_MSG_LENGTH)
		return tfw_refuse(error, 400, "Transfer-Encoding with Content-Length");
	if (msg->version != 11)
		return tfw_refuse(error, 400, "Transfer-Encoding outside HTTP/1.1");

	tfw_for_each_field(f, msg) {
		if (f->id != TFW_FIELD_TRANSFER_ENCODING)
			continue;
		list = tfw_field_value(f);
		if (!tfw_list_next(&list, &coding))
			return tfw_refuse(error, 400, "Transfer-Encoding is empty");
		do {
			if (chunked)
				return tfw_refuse(error, 400, "a coding follows chunked");
			chunked = tfw_str_ieq(coding, TFW_STR("chunked"));
			others |= !chunked;
		} while (tfw_list_next(&list, &coding));
	}
	if (!chunked)
		return tfw_refuse(error, 400, "the last coding is not chunked");
	if (others)
		return tfw_refuse(error, 501, "a coding other than chunked");
	msg->flags |= TFW_MSG_CHUNKED;
	return 0;
}

/* Lists the options that name fields. Returns how many, or -E2BIG. */
static int list_options(const struct tfw_msg *msg,
			struct tfw_str options[TFW_MAX_CONN_OPTIONS])
{
	struct tfw_str list, option;
	struct tfw_field *f;
	int n = 0;

	tfw_for_each_field(f, msg) {
		if (f->id != TFW_FIELD_CONNECTION)
			continue;
		list = tfw_field_value(f);
		while (tfw_list_next(&list, &option)) {
			if (option_flag(option) != TFW_MSG_CONN_OPTIONS)
				continue;
			if (n == TFW_MAX_CONN_OPTIONS)
				return -E2BIG;
			options[n++] = option;
		}
	}
	return n;
}

static noinline bool too_many_options(const struct tfw_msg *msg)
{
	struct tfw_str options[TFW_MAX_CONN_OPTIONS];

	return list_options(msg, options) < 0;
}

int __tfw_msg_finish(struct tfw_msg *msg, const char **error)
{
	if (msg->flags & TFW_MSG_CONN_OPTIONS && too_many_options(msg))
		return tfw_refuse(error, 400, "too many options in Connection");
	if (msg->present & TFW_HAS(TRANSFER_ENCODING))
		return finish_codings(msg, error);
	return 0;
}

void tfw_msg_finish_trailers(struct tfw_msg *trailers)
{
	tfw_msg_drop(trailers, ~FIT_FOR_TRAILERS);
}

static noinline void drop_options(struct tfw_msg *msg)
{
	struct tfw_str options[TFW_MAX_CONN_OPTIONS];
	int i, n = list_options(msg, options);
	struct tfw_field *f;

	tfw_for_each_field(f, msg) {
		if (f->id == TFW_FIELD_HOST || f->id == TFW_FIELD_CONTENT_LENGTH)
			continue;
		for (i = 0; i < n; i++)
			if (tfw_str_case_eq(tfw_field_name(f), options[i]))
				f->flags |= TFW_FIELD_DROPPED;
	}
}

void tfw_msg_drop_hop_by_hop(struct tfw_msg *msg)
{
	if (unlikely(msg->flags & TFW_MSG_CONN_OPTIONS))
		drop_options(msg);
	if (msg->present & HOP_BY_HOP)
		tfw_msg_drop(msg, HOP_BY_HOP);
}
