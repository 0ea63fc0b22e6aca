// SPDX-License-Identifier: GPL-2.0
#include "fw/date.h"
#include "fw/proxy/filter/edits.h"
#include "fw/proxy/filter/limits.h"
#include "fw/proxy/filter/sticky.h"
#include "fw/proxy/reply.h"
#include "fw/proxy/watch.h"

/* Adds a field unless its value is empty. */
#define add(request, head, id, name, value) \
	add_field(request, head, TFW_FIELD_##id, TFW_STR(name), value)

static int add_field(struct tfw_request *request, struct tfw_msg *head,
		     enum tfw_field_id id, struct tfw_str name, struct tfw_str value)
{
	return value.len ? tfw_msg_add(head, &request->client->arena, id, name, value) : 0;
}

struct tfw_str tfw_reason(u16 status)
{
	static const struct tfw_str phrases[] = {
		[100] = TFW_STR_INIT("Continue"),
		[101] = TFW_STR_INIT("Switching Protocols"),
		[103] = TFW_STR_INIT("Early Hints"),
		[200] = TFW_STR_INIT("OK"),
		[201] = TFW_STR_INIT("Created"),
		[202] = TFW_STR_INIT("Accepted"),
		[203] = TFW_STR_INIT("Non-Authoritative Information"),
		[204] = TFW_STR_INIT("No Content"),
		[205] = TFW_STR_INIT("Reset Content"),
		[206] = TFW_STR_INIT("Partial Content"),
		[300] = TFW_STR_INIT("Multiple Choices"),
		[301] = TFW_STR_INIT("Moved Permanently"),
		[302] = TFW_STR_INIT("Found"),
		[303] = TFW_STR_INIT("See Other"),
		[304] = TFW_STR_INIT("Not Modified"),
		[307] = TFW_STR_INIT("Temporary Redirect"),
		[308] = TFW_STR_INIT("Permanent Redirect"),
		[400] = TFW_STR_INIT("Bad Request"),
		[401] = TFW_STR_INIT("Unauthorized"),
		[402] = TFW_STR_INIT("Payment Required"),
		[403] = TFW_STR_INIT("Forbidden"),
		[404] = TFW_STR_INIT("Not Found"),
		[405] = TFW_STR_INIT("Method Not Allowed"),
		[406] = TFW_STR_INIT("Not Acceptable"),
		[407] = TFW_STR_INIT("Proxy Authentication Required"),
		[408] = TFW_STR_INIT("Request Timeout"),
		[409] = TFW_STR_INIT("Conflict"),
		[410] = TFW_STR_INIT("Gone"),
		[411] = TFW_STR_INIT("Length Required"),
		[412] = TFW_STR_INIT("Precondition Failed"),
		[413] = TFW_STR_INIT("Content Too Large"),
		[414] = TFW_STR_INIT("URI Too Long"),
		[415] = TFW_STR_INIT("Unsupported Media Type"),
		[416] = TFW_STR_INIT("Range Not Satisfiable"),
		[417] = TFW_STR_INIT("Expectation Failed"),
		[421] = TFW_STR_INIT("Misdirected Request"),
		[422] = TFW_STR_INIT("Unprocessable Content"),
		[425] = TFW_STR_INIT("Too Early"),
		[426] = TFW_STR_INIT("Upgrade Required"),
		[428] = TFW_STR_INIT("Precondition Required"),
		[429] = TFW_STR_INIT("Too Many Requests"),
		[431] = TFW_STR_INIT("Request Header Fields Too Large"),
		[451] = TFW_STR_INIT("Unavailable For Legal Reasons"),
		[500] = TFW_STR_INIT("Internal Server Error"),
		[501] = TFW_STR_INIT("Not Implemented"),
		[502] = TFW_STR_INIT("Bad Gateway"),
		[503] = TFW_STR_INIT("Service Unavailable"),
		[504] = TFW_STR_INIT("Gateway Timeout"),
		[505] = TFW_STR_INIT("HTTP Version Not Supported"),
		[511] = TFW_STR_INIT("Network Authentication Required"),
	};

	if (status < ARRAY_SIZE(phrases) && phrases[status].len)
		return phrases[status];
	return TFW_STR("");
}

int tfw_finish_head(struct tfw_request *request, struct tfw_msg *head)
{
	tfw_account_answer(request, head->status);
	if (likely(head->status < TFW_FIRST_STATUS + TFW_NR_STATUSES))
		tfw_core()->statuses[head->status - TFW_FIRST_STATUS]++;
	if (!request->route.location)
		return tfw_edit_response(request, head);
	tfw_limit_response(request, head->status);
	return tfw_edit_response(request, head) ?: tfw_issue_cookie(request, head);
}

static int add_fields(struct tfw_request *request, struct tfw_msg *head,
		      const struct tfw_reply *reply, char *digits_end)
{
	struct tfw_str none = TFW_STR("");

	return add(request, head, DATE, "Date", tfw_date_now()) ?:
	       add(request, head, LOCATION, "Location", reply->location) ?:
	       add(request, head, CONTENT_TYPE, "Content-Type", reply->content_type) ?:
	       add(request, head, CACHE_CONTROL, "Cache-Control",
		   reply->no_store ? TFW_STR("no-store") : none) ?:
	       add(request, head, OTHER, "Retry-After", reply->retry_after ?
		   tfw_str_number(digits_end, reply->retry_after, 10) : none) ?:
	       add(request, head, OTHER, "X-Request-Id", reply->id) ?:
	       add(request, head, OTHER, "Allow", reply->status != 405 ? none :
		   tfw_allowed_methods(request)) ?:
	       tfw_finish_head(request, head);
}

static void send_reply(struct tfw_request *request, const struct tfw_reply *reply)
{
	struct tfw_stream *client = request->client;
	char digits[TFW_NUMBER_MAX];
	struct tfw_field fields[7];
	struct tfw_msg head;

	tfw_msg_init(&head, fields, ARRAY_SIZE(fields));
	head.status = reply->status;
	head.reason = tfw_reason(head.status);
	if (head.status < 200) {
		tfw_stream_send_head(client, &head, NULL, false);
		return;
	}
	head.flags = TFW_MSG_LENGTH;
	head.content_length = reply->body.len;
	if (add_fields(request, &head, reply, digits + sizeof(digits)))
		return;
	if (!reply->body.len || tfw_msg_has_no_body(&head, client->head.method))
		tfw_stream_send_head(client, &head, NULL, true);
	else
		tfw_stream_send_whole(client, &head, reply->body);
}

#define BEFORE_ID	"This request was refused. Its id is "

void tfw_send_reply(struct tfw_request *request, const struct tfw_reply *reply)
{
	const struct tfw_response_body **bodies = request->config->blocking.bodies;
	const struct tfw_response_body *body = NULL;
	char text[sizeof(BEFORE_ID ".\n") + TFW_REQUEST_ID_LEN];
	struct tfw_response_body quote;
	struct tfw_reply with_body;

	if (bodies && !reply->body.data && reply->status < TFW_STATUS_END)
		body = bodies[reply->status] ?: bodies[reply->status / 100];
	if (!body && reply->id.len) {
		quote.type = TFW_STR("text/plain; charset=utf-8");
		quote.text = tfw_str(text, sprintf(text, BEFORE_ID "%.*s.\n", TFW_REQUEST_ID_LEN,
						   reply->id.data));
		body = &quote;
	}
	if (body) {
		with_body = *reply;
		with_body.content_type = body->type;
		with_body.body = body->text;
		reply = &with_body;
	}
	send_reply(request, reply);
}

void tfw_ask_for_body(struct tfw_request *request)
{
	struct tfw_stream *client = request->client;

	if (likely(!(client->head.flags & TFW_MSG_CONTINUE)))
		return;
	client->head.flags &= ~TFW_MSG_CONTINUE;
	tfw_msg_drop(&client->head, TFW_HAS(EXPECT));
	if (!(client->events & TFW_STREAM_END))
		tfw_reply(request, 100);
}
