/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The head of a request or response, or its trailers, in a form that is the
 * same for every HTTP version. A message owns no bytes: its strings point
 * into received fragments, an arena or the configuration, and whoever holds
 * the message keeps those alive. Only the owning core uses it.
 */
#ifndef TFW_MSG_H
#define TFW_MSG_H

#include "fw/arena.h"
#include "lib/str.h"

#define TFW_METHODS(X)							\
	X(GET) X(HEAD) X(POST) X(PUT) X(DELETE) X(OPTIONS) X(PATCH)	\
	X(TRACE) X(CONNECT) X(PURGE) X(COPY) X(MOVE) X(LOCK) X(UNLOCK)	\
	X(MKCOL) X(PROPFIND) X(PROPPATCH)

enum tfw_method {
	TFW_METHOD_OTHER,
#define X(name) TFW_METHOD_##name,
	TFW_METHODS(X)
#undef X
	TFW_NR_METHODS
};

/* The fields that the proxy acts on: fewer than 64, for tfw_msg.present. */
#define TFW_FIELDS(X)							\
	X(ACCEPT, "accept")						\
	X(ACCEPT_ENCODING, "accept-encoding")				\
	X(AGE, "age")							\
	X(AUTHORIZATION, "authorization")				\
	X(CACHE_CONTROL, "cache-control")				\
	X(CDN_CACHE_CONTROL, "cdn-cache-control")			\
	X(CONNECTION, "connection")					\
	X(CONTENT_ENCODING, "content-encoding")				\
	X(CONTENT_LENGTH, "content-length")				\
	X(CONTENT_LOCATION, "content-location")				\
	X(CONTENT_RANGE, "content-range")				\
	X(CONTENT_TYPE, "content-type")					\
	X(COOKIE, "cookie")						\
	X(DATE, "date")							\
	X(ETAG, "etag")							\
	X(EXPECT, "expect")						\
	X(EXPIRES, "expires")						\
	X(FORWARDED, "forwarded")					\
	X(HOST, "host")							\
	X(HTTP2_SETTINGS, "http2-settings")				\
	X(IF_MATCH, "if-match")						\
	X(IF_MODIFIED_SINCE, "if-modified-since")			\
	X(IF_NONE_MATCH, "if-none-match")				\
	X(IF_RANGE, "if-range")						\
	X(IF_UNMODIFIED_SINCE, "if-unmodified-since")			\
	X(KEEP_ALIVE, "keep-alive")					\
	X(LAST_MODIFIED, "last-modified")				\
	X(LOCATION, "location")						\
	X(PRAGMA, "pragma")						\
	X(PRIORITY, "priority")						\
	X(PROXY_AUTHENTICATE, "proxy-authenticate")			\
	X(PROXY_AUTHORIZATION, "proxy-authorization")			\
	X(PROXY_CONNECTION, "proxy-connection")				\
	X(RANGE, "range")						\
	X(REFERER, "referer")						\
	X(SET_COOKIE, "set-cookie")					\
	X(SURROGATE_KEY, "surrogate-key")				\
	X(TE, "te")							\
	X(TRAILER, "trailer")						\
	X(TRANSFER_ENCODING, "transfer-encoding")			\
	X(UPGRADE, "upgrade")						\
	X(USER_AGENT, "user-agent")					\
	X(VARY, "vary")							\
	X(VIA, "via")							\
	X(X_FORWARDED_FOR, "x-forwarded-for")				\
	X(X_TEMPESTA_CACHE, "x-tempesta-cache")

enum tfw_field_id {
	TFW_FIELD_OTHER,
#define X(id, name) TFW_FIELD_##id,
	TFW_FIELDS(X)
#undef X
	/* Families of names. */
	TFW_FIELD_X_FORWARDED,		/* any other X-Forwarded-* */
	TFW_FIELD_METHOD_OVERRIDE,	/* X-HTTP-Method(-Override), X-Method-Override */
	TFW_NR_FIELDS
};

#define TFW_HAS(id)		BIT_ULL(TFW_FIELD_##id)

/* Name to value is an HTTP/1 line as received, and CR LF follows the value. */
#define TFW_FIELD_LINE		BIT(0)
/* Not to be sent on. */
#define TFW_FIELD_DROPPED	BIT(1)
/* Added to a request as it leaves, after the cache has looked at it. */
#define TFW_FIELD_LATE		BIT(2)

struct tfw_field {
	const char *name;	/* in the sender's case */
	const char *value;	/* without the white space around it */
	u32 value_len;
	u16 name_len;
	u8 id;
	u8 flags;
};

/* The body is content_length bytes long (for HEAD or 304: would be). */
#define TFW_MSG_LENGTH		BIT(0)
/* The body's length is not known ahead; in HTTP/1, it is chunked. */
#define TFW_MSG_CHUNKED		BIT(1)
/* Connection has "close", "keep-alive", "upgrade", or any other option. */
#define TFW_MSG_CLOSE		BIT(2)
#define TFW_MSG_KEEP_ALIVE	BIT(3)
#define TFW_MSG_UPGRADE		BIT(4)
#define TFW_MSG_CONN_OPTIONS	BIT(5)
/* Expect: 100-continue. */
#define TFW_MSG_CONTINUE	BIT(6)
/* The authority came from an absolute target, not from Host. */
#define TFW_MSG_ABSOLUTE	BIT(7)
/* Expect asks for something other than 100-continue. */
#define TFW_MSG_EXPECTS_OTHER	BIT(8)
/* The request's Upgrade goes on to the origin. */
#define TFW_MSG_OFFERS		BIT(9)

struct tfw_msg {
	struct tfw_field *fields;
	u16 nr_fields;
	u16 max_fields;		/* room in @fields */
	u16 status;		/* 0 in a request */
	u8 method;
	u8 version;		/* 10, 11 or 20 */
	u32 flags;
	u64 present;		/* TFW_HAS() of its fields, dropped or not */
	u64 content_length;
	union {
		struct tfw_str method_name;
		struct tfw_str reason;
	};
	union {
		struct tfw_str target;	/* path and query as sent, or "*" */
		const struct tfw_frozen *frozen; /* more of a response's fields */
	};
	struct tfw_str authority; /* host and port as sent; may be empty */
};

/* Stands for no room at all, since even NULL + 0 is undefined. Never written. */
extern struct tfw_field tfw_no_fields[1];

/* With no @fields, the first that is added makes room. */
static inline void tfw_msg_init(struct tfw_msg *msg, struct tfw_field *fields,
				unsigned int max_fields)
{
	*msg = (struct tfw_msg){ .fields = fields ?: tfw_no_fields, .max_fields = max_fields };
}

#define tfw_for_each_field(f, msg) \
	for (f = (msg)->fields; f < (msg)->fields + (msg)->nr_fields; f++)

static inline struct tfw_str tfw_field_name(const struct tfw_field *field)
{
	return tfw_str(field->name, field->name_len);
}

static inline struct tfw_str tfw_field_value(const struct tfw_field *field)
{
	return tfw_str(field->value, field->value_len);
}

static inline void tfw_field_set_value(struct tfw_field *field, struct tfw_str value)
{
	field->value = value.data;
	field->value_len = value.len;
	field->flags &= ~TFW_FIELD_LINE;
}

/* Moves the fields to a larger array in @arena. Returns 0 or -ENOMEM. */
int tfw_msg_grow(struct tfw_msg *msg, struct tfw_arena *arena);

/* Appends a field whose strings outlive @msg. Returns 0 or -ENOMEM. */
static inline int tfw_msg_add(struct tfw_msg *msg, struct tfw_arena *arena,
			      enum tfw_field_id id, struct tfw_str name,
			      struct tfw_str value)
{
	if (unlikely(msg->nr_fields == msg->max_fields) &&
	    tfw_msg_grow(msg, arena))
		return -ENOMEM;
	msg->fields[msg->nr_fields++] = (struct tfw_field){
		.name = name.data, .name_len = name.len,
		.value = value.data, .value_len = value.len, .id = id,
	};
	msg->present |= BIT_ULL(id);
	return 0;
}

/* The same, with copies of the strings of @field. */
int tfw_msg_add_copy(struct tfw_msg *msg, struct tfw_arena *arena,
		     const struct tfw_field *field);
/* Makes the fresh @msg a copy, wholly in @arena, of a request without a body. */
int tfw_msg_copy_request(struct tfw_msg *msg, struct tfw_arena *arena,
			 const struct tfw_msg *from);

/* The bytes in the values of the fields @id, and one more for each. */
u32 tfw_msg_values_len(const struct tfw_msg *msg, enum tfw_field_id id);

/* What this hop adds to Via. */
static inline struct tfw_str tfw_msg_via(const struct tfw_msg *msg)
{
	if (msg->version == 20)
		return TFW_STR("2 tempesta");
	return msg->version == 11 ? TFW_STR("1.1 tempesta") :
				    TFW_STR("1.0 tempesta");
}

/* Whether a request only reads (RFC 9110, section 9.2.1). */
static inline bool tfw_msg_safe(const struct tfw_msg *msg)
{
	return BIT(msg->method) &
	       (BIT(TFW_METHOD_GET) | BIT(TFW_METHOD_HEAD) |
		BIT(TFW_METHOD_OPTIONS) | BIT(TFW_METHOD_PROPFIND)) &&
	       !(msg->present & TFW_HAS(METHOD_OVERRIDE));
}

/* Whether sending a request twice does no more than once (RFC 9110, 9.2.2). */
static inline bool tfw_msg_idempotent(const struct tfw_msg *msg)
{
	return tfw_msg_safe(msg) ||
	       ((msg->method == TFW_METHOD_PUT || msg->method == TFW_METHOD_DELETE) &&
		!(msg->present & TFW_HAS(METHOD_OVERRIDE)));
}

/* Whether a response ends with its head, whatever its fields say. */
static inline bool tfw_msg_has_no_body(const struct tfw_msg *response,
				       enum tfw_method method)
{
	return method == TFW_METHOD_HEAD || response->status == 204 ||
	       response->status == 304;
}

/* The first field with @id that is not dropped, or NULL. */
struct tfw_field *tfw_msg_find(const struct tfw_msg *msg, enum tfw_field_id id);

/* Drops every field in the TFW_HAS() mask @ids. */
void tfw_msg_drop(struct tfw_msg *msg, u64 ids);

#endif /* TFW_MSG_H */
