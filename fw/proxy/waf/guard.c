// SPDX-License-Identifier: GPL-2.0
#include "fw/proxy/filter/refusal.h"
#include "fw/proxy/reply.h"
#include "fw/proxy/waf.h"
#include "fw/proxy/witness.h"
#include "lib/text.h"

/* Under "waf log" a request is read on after a finding, up to this many. */
#define MAX_FINDINGS	8
/* How much of what leads up to an injection its excerpt shows. */
#define EXCERPT_LEAD	24
/* Looking for an exception costs about as much as this many bytes. */
#define EXCEPTION_FUEL	64

static const char *const place_words[TFW_WAF_NR_PLACES] = {
#define X(id, word) word,
	TFW_WAF_PLACES(X)
#undef X
};

static const char *const subject_keys[TFW_WAF_NR_SUBJECTS] = {
#define X(id, key) key,
	TFW_WAF_SUBJECTS(X)
#undef X
};

static const char *const fault_words[TFW_WAF_NR_FAULTS] = {
#define X(id, word) word,
	TFW_WAF_FAULTS(X)
#undef X
};

static const enum tfw_reason reasons[TFW_WAF_NR_CLASSES] = {
#define X(id, name) TFW_REASON_WAF_##id,
	TFW_WAF_CLASSES(X)
#undef X
};

static enum tfw_waf_subject subject_of(enum tfw_waf_place place)
{
	if (place == TFW_WAF_IN_FIELD)
		return TFW_WAF_OF_FIELD;
	return place == TFW_WAF_IN_COOKIE ? TFW_WAF_OF_COOKIE : TFW_WAF_OF_PARAM;
}

static bool names(const struct tfw_waf_exception *exception, struct tfw_str name)
{
	if (exception->is_prefix)
		name.len = min(name.len, exception->name.len);
	return exception->subject == TFW_WAF_OF_FIELD ? tfw_str_ieq(name, exception->name) :
							tfw_str_eq(name, exception->name);
}

/* Findings are rare, so only they pay for exceptions. */
static bool is_excepted(const struct tfw_waf_policy *policy, struct tfw_waf_scan *scan)
{
	const struct tfw_waf_item *item = &scan->splitter.item;
	const struct tfw_waf_exception *e;

	if (item->raw.place == TFW_WAF_IN_PATH)
		return false;
	scan->fuel -= EXCEPTION_FUEL;
	for (e = policy->exceptions; e; e = e->next)
		if (e->classes & BIT(scan->judge.found) &&
		    e->subject == subject_of(item->raw.place) && names(e, item->name))
			return true;
	return false;
}

static bool stands(const struct tfw_waf_policy *policy, struct tfw_waf_scan *scan)
{
	enum tfw_waf_place place = scan->splitter.item.raw.place;
	bool excepted = is_excepted(policy, scan);

	tfw_tell(finding, scan, place_words[place],
		 place == TFW_WAF_IN_PATH ? NULL : subject_keys[subject_of(place)], excepted);
	return !excepted;
}

/* Appends to a refusal's cause, which has room for all of its parts. */
static char *put_quoted(char *p, const char *key, struct tfw_str text, u32 most)
{
	p += sprintf(p, " %s=\"", key);
	p += tfw_text_escape(p, most, text);
	return p + sprintf(p, "\"");
}

#define CAUSE_MAX	384
#define QUOTED_MAX	80

static char *put_request(char *p, const struct tfw_request *request)
{
	struct tfw_str target = request->client->head.target;
	const char *query = memchr(target.data, '?', target.len);

	if (query)
		target.len = query - target.data;
	p += sprintf(p, "id=%.*s", request->id.len, request->id.data);
	p = put_quoted(p, "host", request->client->head.authority, QUOTED_MAX);
	return put_quoted(p, "path", target, QUOTED_MAX);
}

static void describe_finding(char *p, const struct tfw_request *request)
{
	const struct tfw_waf_scan *scan = request->scan;
	const struct tfw_waf_item *item = &scan->splitter.item;

	p = put_request(p, request);
	p += sprintf(p, " class=%s place=%s", tfw_waf_class_names[scan->judge.found],
		     place_words[item->raw.place]);
	if (item->raw.place != TFW_WAF_IN_PATH)
		put_quoted(p, subject_keys[subject_of(item->raw.place)], item->name, QUOTED_MAX);
}

static noinline enum tfw_verdict refuse_finding(struct tfw_request *request,
						const struct tfw_waf_policy *policy)
{
	const struct tfw_waf_judge *judge = &request->scan->judge;
	u32 skip = judge->found_at - min_t(u32, judge->found_at, EXCERPT_LEAD);
	char cause[CAUSE_MAX];

	if (tfw_need_request_id(request))
		return TFW_NO_MEMORY;
	describe_finding(cause, request);
	return tfw_refuse_request(request, &(struct tfw_refusal){
		.reason = reasons[judge->found], .status = 403, .place = policy->place,
		.value = tfw_str((const char *)judge->value.data + skip, judge->value.len - skip),
		.cause = cause, .shows_id = true, .only_logs = policy->mode == TFW_WAF_LOG,
	});
}

static noinline enum tfw_verdict refuse_fault(struct tfw_request *request,
					      const struct tfw_waf_policy *policy)
{
	static const u16 statuses[TFW_WAF_NR_FAULTS] = {
		[TFW_WAF_OVERSIZE] = 413, [TFW_WAF_ENCODED] = 415,
		[TFW_WAF_MALFORMED] = 400, [TFW_WAF_AMBIGUOUS] = 400,
	};
	const struct tfw_field *type = tfw_msg_find(&request->client->head, TFW_FIELD_CONTENT_TYPE);
	enum tfw_waf_fault fault = request->scan->body.fault;
	/* Rules hold whatever the mode, so a body must not get past them unread. */
	bool for_rules = request->scan->splitter.wants_all;
	char cause[CAUSE_MAX];

	if (tfw_need_request_id(request))
		return TFW_NO_MEMORY;
	sprintf(put_request(cause, request), " body=%s", fault_words[fault]);
	return tfw_refuse_request(request, &(struct tfw_refusal){
		.reason = TFW_REASON_WAF_BODY, .status = statuses[fault], .place = policy->place,
		.value = type ? tfw_field_value(type) : TFW_STR(""), .cause = cause,
		.shows_id = true, .only_logs = policy->mode == TFW_WAF_LOG && !for_rules,
	});
}

enum tfw_verdict tfw_waf_react(struct tfw_request *request, const struct tfw_waf_policy *policy,
			       enum tfw_waf_event event)
{
	switch (event) {
	case TFW_WAF_FAULT:
		tfw_tell(body_fault, fault_words[request->scan->body.fault]);
		return policy->refused & BIT(request->scan->body.fault) ?
		       refuse_fault(request, policy) : TFW_PASS;
	case TFW_WAF_HUNGRY:
		tfw_ask_for_body(request);
		/* One byte more tells a body at the limit from one past it. */
		tfw_stream_want(request->client, policy->body_limit + 1);
		return TFW_PENDING;
	case TFW_WAF_TIRED:
		tfw_task_yield(request->client->owner);
		return TFW_PENDING;
	default:
		return event == TFW_WAF_DONE ? TFW_PASS : TFW_NO_MEMORY;
	}
}

enum tfw_verdict tfw_waf_inspect(struct tfw_request *request)
{
	const struct tfw_waf_policy *policy = &request->route.location->waf;
	enum tfw_verdict verdict = TFW_PASS;
	enum tfw_waf_event event;

	if (!request->scan)
		request->scan = tfw_waf_scan_new(request->client, TFW_WAF_ALL & ~policy->excepted,
						 policy->body_limit);
	if (!request->scan)
		return TFW_NO_MEMORY;
	tfw_tell(inspection);
	request->scan->fuel = TFW_WAF_TURN;
	do {
		event = tfw_waf_scan_run(request->scan);
		if (event != TFW_WAF_FOUND) {
			verdict = tfw_waf_react(request, policy, event);
		} else if (stands(policy, request->scan)) {
			verdict = refuse_finding(request, policy);
			if (++request->scan->nr_findings == MAX_FINDINGS)
				break;
		}
	} while (verdict == TFW_PASS && event != TFW_WAF_DONE);
	if (verdict != TFW_PENDING)
		tfw_waf_leave(request);
	return verdict;
}
