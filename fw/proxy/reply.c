// SPDX-License-Identifier: GPL-2.0
#include "fw/date.h"
#include "fw/proxy/reply.h"

struct tfw_str tfw_reason(u16 status)
{
	static const struct {
		u16 status;
		struct tfw_str text;
	} reasons[] = {
		{ 100, TFW_STR_INIT("Continue") },
		{ 200, TFW_STR_INIT("OK") },
		{ 206, TFW_STR_INIT("Partial Content") },
		{ 304, TFW_STR_INIT("Not Modified") },
		{ 400, TFW_STR_INIT("Bad Request") },
		{ 403, TFW_STR_INIT("Forbidden") },
		{ 404, TFW_STR_INIT("Not Found") },
		{ 405, TFW_STR_INIT("Method Not Allowed") },
		{ 408, TFW_STR_INIT("Request Timeout") },
		{ 413, TFW_STR_INIT("Content Too Large") },
		{ 414, TFW_STR_INIT("URI Too Long") },
		{ 416, TFW_STR_INIT("Range Not Satisfiable") },
		{ 417, TFW_STR_INIT("Expectation Failed") },
		{ 431, TFW_STR_INIT("Request Header Fields Too Large") },
		{ 501, TFW_STR_INIT("Not Implemented") },
		{ 502, TFW_STR_INIT("Bad Gateway") },
		{ 503, TFW_STR_INIT("Service Unavailable") },
		{ 504, TFW_STR_INIT("Gateway Timeout") },
		{ 505, TFW_STR_INIT("HTTP Version Not Supported") },
	};
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(reasons); i++)
		if (reasons[i].status == status)
			return reasons[i].text;
	return TFW_STR("");
}

void tfw_reply(struct tfw_stream *client, u16 status)
{
	struct tfw_field fields[2];
	struct tfw_msg head;

	tfw_msg_init(&head, fields, ARRAY_SIZE(fields));
	head.status = status;
	head.reason = tfw_reason(status);
	if (status >= 200) {
		head.flags = TFW_MSG_LENGTH;
		tfw_msg_add(&head, NULL, TFW_FIELD_DATE, TFW_STR("Date"),
			    tfw_date_now());
	}
	if (status == 405)
		tfw_msg_add(&head, NULL, TFW_FIELD_OTHER, TFW_STR("Allow"),
			    TFW_STR("GET, HEAD, POST, PUT, DELETE, OPTIONS, PATCH"));
	tfw_stream_send_head(client, &head, NULL, status >= 200);
}
