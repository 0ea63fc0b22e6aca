// SPDX-License-Identifier: GPL-2.0
#include "fw/date.h"
#include "fw/field.h"
#include "fw/proxy/cache/internal.h"
#include "fw/proxy/reply.h"

/* A head in the making, and which bytes of the body go with it. */
struct answer {
	struct tfw_msg head;
	struct tfw_field fields[10];
	u64 start, end;
	char age[TFW_NUMBER_MAX];
};

/* RFC 9110, section 13.2.2: a tag, where one is given, decides alone. */
static bool is_not_modified(const struct tfw_msg *request,
			    const struct tfw_entry *entry)
{
	struct tfw_str list, tag;
	const struct tfw_field *f;
	s64 since;

	if (!(request->present & TFW_HAS(IF_NONE_MATCH)))
		return tfw_date_of(request, TFW_FIELD_IF_MODIFIED_SINCE, &since) &&
		       entry->modified <= since;
	tfw_for_each_field(f, request) {
		if (f->id != TFW_FIELD_IF_NONE_MATCH)
			continue;
		for (list = tfw_field_value(f); tfw_list_next(&list, &tag);)
			if (tfw_str_eq(tag, TFW_STR("*")) ||
			    tfw_str_eq(tfw_opaque_tag(tag), tfw_opaque_tag(entry->etag)))
				return true;
	}
	return false;
}

/* Parts may only be put together under a strong validator. */
static bool range_applies(const struct tfw_msg *request,
			  const struct tfw_entry *entry)
{
	const struct tfw_field *f = tfw_msg_find(request, TFW_FIELD_IF_RANGE);
	s64 date;

	if (request->method != TFW_METHOD_GET || entry->status != 200 ||
	    !entry->length || entry->length == U64_MAX ||
	    entry->present & TFW_HAS(CONTENT_RANGE))
		return false;
	if (!f)
		return true;
	if (f->value_len && f->value[0] == '"')
		return tfw_str_eq(tfw_field_value(f), entry->etag);
	return entry->modified_is_strong && tfw_date_parse(tfw_field_value(f), &date) &&
	       date == entry->modified;
}

/* Returns whether there was a digit. A number too large to matter saturates. */
static bool read_number(const char **p, const char *end, u64 *n)
{
	const char *start = *p;

	for (*n = 0; *p < end && tfw_is_digit(**p); ++*p)
		*n = min_t(u64, *n * 10 + **p - '0', 1ULL << 60);
	return *p > start;
}

/* Returns the status. Several ranges, or a bad one, get the whole. */
static u16 read_range(struct tfw_str range, struct answer *a)
{
	const char *p, *end = range.data + range.len;
	bool has_first, has_last;
	u64 first, last;

	if (!tfw_str_iprefix(range, TFW_STR("bytes=")))
		return 200;
	p = range.data + strlen("bytes=");
	has_first = read_number(&p, end, &first);
	if (p == end || *p++ != '-')
		return 200;
	has_last = read_number(&p, end, &last);
	if (p != end || (has_first ? has_last && last < first : !has_last))
		return 200;

	a->start = has_first ? first : a->end - min(last, a->end);
	if (a->start >= a->end)
		return 416;
	if (has_first && has_last)
		a->end = min(a->end, last + 1);
	return 206;
}

static int answer_range(struct answer *a, struct tfw_stream *client,
			const struct tfw_entry *entry)
{
	const struct tfw_field *range = tfw_msg_find(&client->head, TFW_FIELD_RANGE);
	u16 status = range ? read_range(tfw_field_value(range), a) : 200;
	const size_t size = sizeof("bytes -/") + 3 * TFW_NUMBER_MAX;
	char *text;
	int len;

	if (status == 200)
		return 0;
	text = tfw_arena_alloc(&client->arena, size);
	if (!text)
		return -ENOMEM;
	a->head.status = status;
	a->head.reason = tfw_reason(status);
	if (status == 206) {
		len = snprintf(text, size, "bytes %llu-%llu/%llu", a->start,
			       a->end - 1, entry->length);
	} else {
		len = snprintf(text, size, "bytes */%llu", entry->length);
		a->head.frozen = NULL;
		a->start = a->end;
		tfw_msg_add(&a->head, NULL, TFW_FIELD_DATE, TFW_STR("Date"),
			    tfw_date_now());
	}
	return tfw_msg_add(&a->head, NULL, TFW_FIELD_CONTENT_RANGE,
			   TFW_STR("Content-Range"), tfw_str(text, len));
}

static noinline int meet_conditions(struct answer *a, struct tfw_stream *client,
				    const struct tfw_entry *entry)
{
	if (entry->status >= 300 || client->head.method == TFW_METHOD_POST)
		return 0;
	if (!is_not_modified(&client->head, entry))
		return range_applies(&client->head, entry) ?
		       answer_range(a, client, entry) : 0;

	a->head.status = 304;
	a->head.reason = tfw_reason(304);
	a->head.frozen = NULL;
	a->end = U64_MAX;
	if (tfw_thaw(&entry->head, &a->head, &client->arena))
		return -ENOMEM;
	tfw_msg_drop(&a->head, TFW_HAS(CONTENT_TYPE) | TFW_HAS(CONTENT_ENCODING) |
			       TFW_HAS(CONTENT_RANGE));
	return 0;
}

static noinline int add_own_fields(struct tfw_msg *head, struct tfw_visit *visit)
{
	const struct tfw_field *f;

	tfw_for_each_field(f, visit->own_fields)
		if (tfw_msg_add(head, &visit->client->arena, f->id,
				tfw_field_name(f), tfw_field_value(f)))
			return -ENOMEM;
	return 0;
}

static int prepare(struct answer *a, struct tfw_visit *visit,
		   const struct tfw_entry *entry, struct tfw_str status)
{
	struct tfw_stream *client = visit->client;
	struct tfw_msg *head = &a->head;

	tfw_msg_init(head, a->fields, ARRAY_SIZE(a->fields));
	head->status = entry->status;
	head->reason = entry->reason;
	head->frozen = &entry->head;
	a->start = 0;
	a->end = visit->bodiless ? 0 : entry->length;
	if (unlikely(client->head.present & TFW_CONDITIONS) && !visit->bodiless &&
	    meet_conditions(a, client, entry))
		return -ENOMEM;
	if (unlikely(visit->own_fields) && add_own_fields(head, visit))
		return -ENOMEM;
	if (a->end != U64_MAX) {
		head->flags = TFW_MSG_LENGTH;
		head->content_length = a->end - a->start;
	}
	return tfw_msg_add(head, &client->arena, TFW_FIELD_AGE, TFW_STR("Age"),
			   tfw_str_number(a->age + sizeof(a->age),
					  tfw_age(&entry->fresh), 10)) ?:
	       tfw_msg_add(head, &client->arena, TFW_FIELD_OTHER,
			   TFW_STR("Cache-Status"), status) ?:
	       tfw_finish_head(visit->request, head);
}

enum tfw_cache_result tfw_serve(struct tfw_visit *visit,
				const struct tfw_entry *entry,
				struct tfw_str status)
{
	struct tfw_stream *client = visit->client;
	struct answer a __tfw_uninitialized;

	if (unlikely(prepare(&a, visit, entry, status))) {
		tfw_reply(visit->request, 503);
	} else if (a.start == a.end || tfw_msg_has_no_body(&a.head, client->head.method)) {
		tfw_stream_send_head(client, &a.head, NULL, true);
	} else if (!entry->body) {
		tfw_stream_send_whole(client, &a.head,
				      tfw_str(entry->small.data + a.start, a.end - a.start));
	} else {
		tfw_stream_send_head(client, &a.head, NULL, false);
		visit->reader.cursor.pos = a.start;
		visit->end = a.end;
		visit->state = TFW_VISIT_SENDING;
		return TFW_CACHE_WAIT;
	}
	return TFW_CACHE_DONE;
}

enum tfw_cache_result tfw_serve_body(struct tfw_visit *visit)
{
	struct tfw_reader *reader = &visit->reader;
	const struct tfw_body *body = visit->entry->body;
	enum tfw_flight_state state = reader->flight ? tfw_flight_state(reader->flight) :
						       TFW_FLIGHT_WHOLE;
	u64 there = min(tfw_body_len(body), visit->end);
	u64 upto = min(there, reader->cursor.pos +
			      tfw_stream_room(visit->client, 0));
	struct tfw_buf data = {};

	if (upto > reader->cursor.pos) {
		int err = tfw_body_read(body, &reader->cursor, upto, &data);

		tfw_stream_send_data(visit->client, &data);
		if (err)
			return TFW_CACHE_DONE;
		if (state == TFW_FLIGHT_STREAMING && visit->end == U64_MAX)
			tfw_reader_moved(reader);
	}
	if (reader->cursor.pos < there)
		return TFW_CACHE_WAIT;
	if (there == visit->end || state == TFW_FLIGHT_WHOLE)
		tfw_stream_send_end(visit->client, NULL);
	else if (state == TFW_FLIGHT_STREAMING)
		return TFW_CACHE_WAIT;
	return TFW_CACHE_DONE;
}
