// SPDX-License-Identifier: GPL-2.0
#include "fw/proxy/waf/agents.h"
#include "fw/proxy/waf/scan.h"

enum stage { WHOLE_PATH, PATH_TAIL, QUERY, AUTHORITY, FIELDS, BODY, END };

/* Applications log or trust these, and any whose name starts with "X-". */
#define TRUSTED_FIELDS							\
	(TFW_HAS(USER_AGENT) | TFW_HAS(REFERER) | TFW_HAS(FORWARDED) |	\
	 TFW_HAS(X_FORWARDED_FOR) | TFW_HAS(X_FORWARDED))

/* Bytes that any request has beside its values. */
#define LEAST_HEAD	24

struct tfw_slab tfw_waf_slab = TFW_SLAB("waf", struct tfw_waf_scan, 16);

struct tfw_waf_scan *tfw_waf_scan_new(const struct tfw_stream *client, u32 classes,
				      u32 body_limit)
{
	struct tfw_waf_scan *scan = tfw_slab_alloc(&tfw_waf_slab);

	if (!scan)
		return NULL;
	memset(scan, 0, offsetof(struct tfw_waf_scan, body));
	scan->classes = classes;
	scan->judge.credit = LEAST_HEAD * TFW_WAF_CREDIT;
	scan->body.client = client;
	scan->body.limit = body_limit;
	tfw_waf_room_init(&scan->judge.room);
	tfw_waf_splitter_init(&scan->splitter, false);
	return scan;
}

void tfw_waf_scan_free(struct tfw_waf_scan *scan)
{
	tfw_waf_room_free(&scan->judge.room);
	tfw_waf_splitter_free(&scan->splitter);
	tfw_slab_free(&tfw_waf_slab, scan);
}

static enum tfw_waf_event offer(struct tfw_waf_scan *scan, enum tfw_waf_place place,
				struct tfw_str name, struct tfw_str text, u32 classes)
{
	scan->splitter.item = (struct tfw_waf_item){
		.raw = { (const u8 *)text.data, text.len, place, .marks = TFW_WAF_UNSIFTED },
		.name = name, .classes = classes,
		.coding = place == TFW_WAF_IN_PATH ? TFW_WAF_PERCENT : TFW_WAF_VERBATIM,
	};
	return TFW_WAF_ITEM;
}

static enum tfw_waf_event split(struct tfw_waf_scan *scan, enum tfw_waf_format format,
				struct tfw_str text)
{
	tfw_waf_split_start(&scan->splitter, format, text);
	scan->splitter.last = true;
	scan->splitting = true;
	scan->fuel -= text.len;
	return TFW_WAF_DONE;
}

static struct tfw_str path_of(struct tfw_str target, u64 *marks)
{
	const u8 *start = (const u8 *)target.data;

	*marks = 0;
	return tfw_str(target.data,
		       tfw_waf_sift(start, start + target.len, TFW_MARK('?'), marks) - start);
}

#define PLAIN_PATH	(TFW_MARK('/') | TFW_MARK('.') | TFW_MARK('-'))

/* From the first segment on that could hold an injection, as a router would take it out. */
static struct tfw_str tail_of(struct tfw_str path)
{
	const u8 *start = (const u8 *)path.data, *p;
	u64 marks = 0;

	for (p = tfw_waf_sift(start, start + path.len, ~PLAIN_PATH, &marks); p > start; p--)
		if (p[-1] == '/')
			break;
	return tfw_str_from(path, p - start);
}

static enum tfw_waf_event take_target(struct tfw_waf_scan *scan, struct tfw_str target)
{
	u64 marks;
	struct tfw_str path = path_of(target, &marks);

	if (scan->stage == WHOLE_PATH && marks & ~(TFW_MARK('/') | TFW_MARK('-'))) {
		scan->stage = marks & ~PLAIN_PATH ? PATH_TAIL : QUERY;
		return offer(scan, TFW_WAF_IN_PATH, TFW_STR(""), path, BIT(TFW_WAF_PATH));
	}
	if (scan->stage == PATH_TAIL) {
		scan->stage = QUERY;
		return offer(scan, TFW_WAF_IN_PATH, TFW_STR(""), tail_of(path),
			     TFW_WAF_ALL & ~BIT(TFW_WAF_PATH));
	}
	scan->stage = AUTHORITY;
	if (path.len == target.len)
		return TFW_WAF_DONE;
	return split(scan, TFW_WAF_AS_QUERY, tfw_str_from(target, path.len + 1));
}

/* Fields such as Accept have a grammar of their own, which has no use for some bytes. */
static __always_inline bool is_out_of_place(struct tfw_str text)
{
	const u8 *p = (const u8 *)text.data;

	return text.len > TFW_WAF_SHORTEST &&
	       tfw_waf_skip(&tfw_waf_usual, p, p + text.len) < p + text.len;
}

static bool is_trusted(const struct tfw_field *f)
{
	struct tfw_str name = tfw_field_name(f);

	if (BIT_ULL(f->id) & TRUSTED_FIELDS)
		return true;
	return name.len > 2 && ((name.data[1] == '-' && tfw_lower(name.data[0]) == 'x') ||
				(name.data[name.len - 3] == '-' &&
				 tfw_mem_ieq(name.data + name.len - 2, "ip", 2)));
}

static enum tfw_waf_event take_field(struct tfw_waf_scan *scan, const struct tfw_msg *head)
{
	while (scan->next_field < head->nr_fields) {
		const struct tfw_field *f = &head->fields[scan->next_field++];
		struct tfw_str text = tfw_field_value(f);

		if (f->flags & TFW_FIELD_DROPPED || f->id == TFW_FIELD_HOST)
			continue;
		if (f->id == TFW_FIELD_COOKIE)
			return split(scan, TFW_WAF_AS_COOKIES, text);
		if (f->id == TFW_FIELD_USER_AGENT) {
			if (tfw_agent_is_clean(text, scan->classes))
				continue;
			scan->agent = text;
		}
		if (is_trusted(f) || is_out_of_place(text))
			return offer(scan, TFW_WAF_IN_FIELD, tfw_field_name(f), text, TFW_WAF_ALL);
	}
	tfw_agent_remember(scan->agent, scan->classes);
	scan->stage = tfw_waf_body_open(&scan->body, scan->body.client, scan->body.limit) ?
		      BODY : END;
	return TFW_WAF_DONE;
}

/* Returns TFW_WAF_DONE if it has only moved on. */
static enum tfw_waf_event next_of_head(struct tfw_waf_scan *scan)
{
	const struct tfw_msg *head = &scan->body.client->head;
	enum tfw_waf_event event;

	if (scan->splitting) {
		event = tfw_waf_split_pairs(&scan->splitter);
		scan->splitting = event != TFW_WAF_DONE;
		return event;
	}
	if (scan->stage < AUTHORITY)
		return take_target(scan, head->target);
	if (scan->stage++ == AUTHORITY && is_out_of_place(head->authority))
		return offer(scan, TFW_WAF_IN_FIELD, TFW_STR("Host"), head->authority, TFW_WAF_ALL);
	scan->stage = FIELDS;
	return take_field(scan, head);
}

static __always_inline enum tfw_waf_event next_item(struct tfw_waf_scan *scan)
{
	while (unlikely(scan->stage < BODY)) {
		enum tfw_waf_event event = next_of_head(scan);

		if (event != TFW_WAF_DONE)
			return event;
	}
	if (scan->stage == END)
		return TFW_WAF_DONE;
	return tfw_waf_body_next(&scan->body, &scan->splitter, &scan->fuel);
}

static enum tfw_waf_event run(struct tfw_waf_scan *scan)
{
	struct tfw_waf_item *item = &scan->splitter.item;
	enum tfw_waf_event event = TFW_WAF_DONE;

	if (scan->judging)
		event = tfw_waf_judge_on(&scan->judge, &scan->fuel);
	while (event == TFW_WAF_DONE) {
		event = next_item(scan);
		if (event != TFW_WAF_ITEM) {
			scan->judging = false;
			return event;
		}
		item->classes &= scan->classes;
		event = tfw_waf_judge(&scan->judge, item, &scan->fuel);
	}
	if (event == TFW_WAF_FOUND)
		scan->agent.len = 0;
	scan->judging = true;
	return event;
}

enum tfw_waf_event tfw_waf_scan_run(struct tfw_waf_scan *scan)
{
	enum tfw_waf_event event;

	tfw_simd_begin();
	event = run(scan);
	tfw_simd_end();
	return event;
}
