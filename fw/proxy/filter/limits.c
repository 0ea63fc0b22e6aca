// SPDX-License-Identifier: GPL-2.0
#include "fw/proxy/filter/limits.h"
#include "fw/syntax.h"

#define USUALLY_BODILESS						\
	(BIT(TFW_METHOD_GET) | BIT(TFW_METHOD_HEAD) |			\
	 BIT(TFW_METHOD_DELETE) | BIT(TFW_METHOD_TRACE))

/* Checks that may run again, and must not fill the log in log-only mode. */
enum {
	HEAD_PIECES	= BIT(0),
	BODY_PIECES	= BIT(1),
	BODY_LEN	= BIT(2),
	TRAILERS	= BIT(3),
};

const struct tfw_local_limits tfw_default_limits = {
	.requests.meter.window = 1000,
	.allow = TFW_STR_INIT("GET, HEAD, POST, PUT, DELETE, OPTIONS, PATCH"),
	.no_split.value = 1,
};

static const struct tfw_local_limits *limits_of(const struct tfw_request *request)
{
	const struct tfw_location *location = request->route.location;

	return (location ? location->limits.own : NULL) ?: &tfw_default_limits;
}

struct tfw_str tfw_allowed_methods(const struct tfw_request *request)
{
	return limits_of(request)->allow;
}

bool __tfw_is_whitelisted(const struct tfw_limits_conf *conf, u32 mark)
{
	u32 low = 0, high = conf->nr_marks;

	while (low < high) {
		u32 middle = (low + high) / 2;

		if (conf->marks[middle] == mark)
			return true;
		if (conf->marks[middle] < mark)
			low = middle + 1;
		else
			high = middle;
	}
	return false;
}

static noinline enum tfw_verdict refuse(struct tfw_request *request,
					enum tfw_reason reason, u16 status,
					const struct tfw_limit *limit,
					struct tfw_str value)
{
	return tfw_refuse_request(request, &(struct tfw_refusal){
		.reason = reason, .status = request->responding ? 0 : status,
		.place = limit->place.file ? &limit->place : NULL, .value = value,
	});
}

static bool exceeds(u64 n, const struct tfw_limit *limit)
{
	return unlikely(limit->value && n > limit->value);
}

static noinline enum tfw_verdict refuse_number(struct tfw_request *request,
					       enum tfw_reason reason, u16 status,
					       const struct tfw_limit *limit, u64 n)
{
	char digits[TFW_NUMBER_MAX];

	return refuse(request, reason, status, limit,
		      tfw_str_number(digits + sizeof(digits), n, 10));
}

static bool first_time(struct tfw_request *request, u8 check)
{
	bool first = !(request->limits_judged & check);

	request->limits_judged |= check;
	return first;
}

enum tfw_verdict tfw_limit_pieces(struct tfw_request *request)
{
	const struct tfw_limit *limit = &request->config->limits.head_pieces;
	u32 pieces = request->client->head_pieces;

	if (!exceeds(pieces, limit) || tfw_is_whitelisted(request) ||
	    !first_time(request, HEAD_PIECES))
		return TFW_PASS;
	return refuse_number(request, TFW_REASON_HEADER_CHUNKS, 403, limit, pieces);
}

static enum tfw_verdict check_field_count(struct tfw_request *request, u32 n)
{
	const struct tfw_limit *limit = &request->config->limits.nr_fields;

	if (!exceeds(n, limit))
		return TFW_PASS;
	return refuse_number(request, TFW_REASON_FIELD_COUNT, 431, limit, n);
}

/* The log gets the name alone, since a long value is often a credential. */
static enum tfw_verdict check_field_lengths(struct tfw_request *request,
					    const struct tfw_msg *msg)
{
	const struct tfw_limit *limit = &request->config->limits.field_len;
	const struct tfw_field *f;

	if (!limit->value)
		return TFW_PASS;
	if (msg->authority.len && exceeds(strlen("Host: ") + msg->authority.len, limit))
		return refuse(request, TFW_REASON_FIELD_LEN, 431, limit, TFW_STR("Host"));
	tfw_for_each_field(f, msg)
		if (exceeds(f->name_len + strlen(": ") + f->value_len, limit))
			return refuse(request, TFW_REASON_FIELD_LEN, 431, limit,
				      tfw_field_name(f));
	return TFW_PASS;
}

static enum tfw_verdict check_idle_type(struct tfw_request *request)
{
	const struct tfw_limit *limit = &request->config->limits.no_idle_type;
	const struct tfw_msg *head = &request->client->head;
	const struct tfw_field *type;

	if (!limit->value || !(BIT(head->method) & USUALLY_BODILESS) ||
	    head->content_length || head->flags & TFW_MSG_CHUNKED)
		return TFW_PASS;
	type = tfw_msg_find(head, TFW_FIELD_CONTENT_TYPE);
	return type ? refuse(request, TFW_REASON_CT_EMPTY, 400, limit,
			     tfw_field_value(type)) : TFW_PASS;
}

enum tfw_verdict tfw_limit_asking(struct tfw_request *request)
{
	if (tfw_is_whitelisted(request))
		return TFW_PASS;
	return tfw_limit_banned(request) ?:
	       tfw_limit_rate(request, &request->config->limits.requests);
}

enum tfw_verdict __tfw_limit_client(struct tfw_request *request)
{
	const struct tfw_msg *head = &request->client->head;
	/* The host counts as a field, however it has come. */
	u32 nr_fields = head->nr_fields + !(head->present & TFW_HAS(HOST));

	if (tfw_is_whitelisted(request))
		return TFW_PASS;
	return tfw_limit_asking(request) ?:
	       tfw_limit_pieces(request) ?:
	       check_field_count(request, nr_fields) ?:
	       check_field_lengths(request, head) ?:
	       check_idle_type(request);
}

static enum tfw_verdict check_method(struct tfw_request *request,
				     const struct tfw_limit *methods)
{
	const struct tfw_msg *head = &request->client->head;

	if (likely(BIT(head->method) & (methods->value ?: ~BIT(TFW_METHOD_TRACE))))
		return TFW_PASS;
	return refuse(request, TFW_REASON_METHOD, 405, methods, head->method_name);
}

static enum tfw_verdict check_override(struct tfw_request *request,
				       const struct tfw_local_limits *limits)
{
	const struct tfw_msg *head = &request->client->head;
	const struct tfw_limit *methods = &limits->methods;
	const struct tfw_field *f;

	if (likely(!(head->present & TFW_HAS(METHOD_OVERRIDE))))
		return TFW_PASS;
	tfw_for_each_field(f, head) {
		struct tfw_str name = tfw_field_value(f);

		if (f->id != TFW_FIELD_METHOD_OVERRIDE)
			continue;
		if (limits->no_override.value)
			return refuse(request, TFW_REASON_METHOD_OVERRIDE, 403,
				      &limits->no_override, name);
		if (methods->value && !(methods->value & BIT(tfw_method_like(name))))
			return refuse(request, TFW_REASON_METHOD, 405, methods, name);
	}
	return TFW_PASS;
}

/* URL parsers read any host that ends in a number as IPv4: "0x7f.1" too. */
static bool is_address(struct tfw_str host)
{
	const char *end = host.data + host.len, *label = end;
	bool hex;

	if (!host.len || host.data[0] == '[')
		return true;
	while (label > host.data && label[-1] != '.')
		label--;
	hex = tfw_str_iprefix(tfw_str(label, end - label), TFW_STR("0x"));
	for (label += hex ? 2 : 0; label < end; label++)
		if (!(hex ? isxdigit((u8)*label) : tfw_is_digit(*label)))
			return false;
	return true;
}

/* The parser has seen to it that a port fits 16 bits. */
static bool names_other_port(struct tfw_str authority, u16 own)
{
	const char *end = authority.data + authority.len, *p = end;
	u32 port = 0;

	while (p > authority.data && tfw_is_digit(p[-1]))
		p--;
	if (p == end || p == authority.data || p[-1] != ':')
		return false;
	while (p < end)
		port = port * 10 + *p++ - '0';
	return port != own;
}

static const char *host_fault(const struct tfw_stream *client)
{
	const struct tfw_msg *head = &client->head;
	const struct tfw_field *host = tfw_msg_find(head, TFW_FIELD_HOST);

	if (head->version == 10 && host)
		return "Host in HTTP/1.0";
	if (head->version == 10 && !(head->flags & TFW_MSG_ABSOLUTE))
		return NULL;
	if (host && !tfw_str_case_eq(tfw_field_value(host), head->authority))
		return "Host differs from the target";
	if (is_address(tfw_route_host(head->authority)))
		return "the host is an address";
	if (names_other_port(head->authority, client->peer.local.port))
		return "the port is not the listener's";
	return NULL;
}

static enum tfw_verdict check_host(struct tfw_request *request,
				   const struct tfw_limit *strict)
{
	const char *fault = strict->value ? host_fault(request->client) : NULL;

	if (likely(!fault))
		return TFW_PASS;
	return tfw_refuse_request(request, &(struct tfw_refusal){
		.reason = TFW_REASON_HOST, .status = 403, .place = &strict->place,
		.value = request->client->head.authority, .cause = fault,
	});
}

static bool is_listed(const struct tfw_local_limits *limits, struct tfw_str type)
{
	u32 i;

	for (i = 0; i < limits->nr_types.value; i++)
		if (tfw_str_iprefix(type, limits->types[i]))
			return true;
	return false;
}

/* Origins differ on which of several fields counts, so all must pass. */
static enum tfw_verdict check_type(struct tfw_request *request,
				   const struct tfw_local_limits *limits)
{
	const struct tfw_limit *required = &limits->type_required;
	const struct tfw_limit *listed = &limits->nr_types;
	const struct tfw_msg *head = &request->client->head;
	const struct tfw_field *f;

	if (head->method != TFW_METHOD_POST || !(required->value || listed->value))
		return TFW_PASS;
	if (!tfw_msg_find(head, TFW_FIELD_CONTENT_TYPE))
		return refuse(request, TFW_REASON_CT_REQUIRED, 403,
			      required->value ? required : listed, TFW_STR(""));
	tfw_for_each_field(f, head)
		if (f->id == TFW_FIELD_CONTENT_TYPE && listed->value &&
		    !is_listed(limits, tfw_field_value(f)))
			return refuse(request, TFW_REASON_CT_VALS, 403, listed,
				      tfw_field_value(f));
	return TFW_PASS;
}

static enum tfw_verdict check_target(struct tfw_request *request,
				     const struct tfw_limit *limit)
{
	struct tfw_str target = request->client->head.target;

	if (!exceeds(target.len, limit))
		return TFW_PASS;
	return refuse(request, TFW_REASON_URI_LEN, 414, limit, target);
}

enum tfw_verdict __tfw_limit_head(struct tfw_request *request)
{
	const struct tfw_local_limits *limits = limits_of(request);

	if (tfw_is_whitelisted(request))
		return TFW_PASS;
	return tfw_limit_rate(request, &limits->requests) ?:
	       check_method(request, &limits->methods) ?:
	       check_override(request, limits) ?:
	       check_target(request, &limits->uri_len) ?:
	       check_host(request, &limits->strict_host) ?:
	       check_type(request, limits);
}

static int compare_names(const void *a, const void *b)
{
	const struct tfw_str *x = a, *y = b;

	return (int)x->len - (int)y->len ?: strncasecmp(x->data, y->data, x->len);
}

static bool is_among(struct tfw_str name, const struct tfw_str *sorted, u32 nr)
{
	while (nr) {
		int order = compare_names(&name, &sorted[nr / 2]);

		if (!order)
			return true;
		if (order > 0)
			sorted += nr / 2 + 1;
		nr = order > 0 ? (nr - 1) / 2 : nr / 2;
	}
	return false;
}

/* A trailer that is dropped can contradict nothing at the origin. */
static enum tfw_verdict check_split(struct tfw_request *request,
				    const struct tfw_limit *limit)
{
	struct tfw_stream *client = request->client;
	const struct tfw_field *f;
	struct tfw_str *names;
	u32 nr = 0;

	if (!limit->value)
		return TFW_PASS;
	names = tfw_arena_alloc(&client->arena,
				client->trailers->nr_fields * sizeof(*names));
	if (!names)
		return TFW_NO_MEMORY;
	tfw_for_each_field(f, client->trailers)
		if (!(f->flags & TFW_FIELD_DROPPED))
			names[nr++] = tfw_field_name(f);
	sort(names, nr, sizeof(*names), compare_names, NULL);
	tfw_for_each_field(f, &client->head)
		if (is_among(tfw_field_name(f), names, nr))
			return refuse(request, TFW_REASON_TRAILER_SPLIT, 403, limit,
				      tfw_field_name(f));
	return TFW_PASS;
}

static enum tfw_verdict check_trailers(struct tfw_request *request)
{
	const struct tfw_stream *client = request->client;

	if (likely(!client->trailers) || !(client->events & TFW_STREAM_END) ||
	    !first_time(request, TRAILERS))
		return TFW_PASS;
	return check_field_count(request, client->trailers->nr_fields) ?:
	       check_field_lengths(request, client->trailers) ?:
	       check_split(request, &limits_of(request)->no_split);
}

static enum tfw_verdict check_body_len(struct tfw_request *request)
{
	const struct tfw_limit *limit = &limits_of(request)->body_len;
	const struct tfw_stream *client = request->client;
	u64 len = max(client->head.content_length, client->received);

	if (!exceeds(len, limit) || !first_time(request, BODY_LEN))
		return TFW_PASS;
	return refuse_number(request, TFW_REASON_BODY_LEN, 413, limit, len);
}

enum tfw_verdict tfw_limit_body_pieces(struct tfw_request *request)
{
	const struct tfw_limit *limit = &request->config->limits.body_pieces;
	u32 pieces = request->client->body_pieces;

	if (!exceeds(pieces, limit) || tfw_is_whitelisted(request) ||
	    !first_time(request, BODY_PIECES))
		return TFW_PASS;
	return refuse_number(request, TFW_REASON_BODY_CHUNKS, 403, limit, pieces);
}

enum tfw_verdict tfw_limit_body(struct tfw_request *request)
{
	if (tfw_is_whitelisted(request))
		return TFW_PASS;
	return check_body_len(request) ?:
	       tfw_limit_body_pieces(request) ?:
	       check_trailers(request);
}
