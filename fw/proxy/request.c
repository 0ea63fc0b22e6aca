// SPDX-License-Identifier: GPL-2.0
#include "fw/proxy/request.h"

/* 128 random bits, so that neither CPUs nor hosts need to agree on anything. */
int tfw_need_request_id(struct tfw_request *request)
{
	char *text;
	u32 end;

	if (request->id.len)
		return 0;
	text = tfw_arena_alloc(&request->client->arena, TFW_REQUEST_ID_LEN);
	if (!text)
		return -ENOMEM;
	memset(text, '0', TFW_REQUEST_ID_LEN);
	for (end = TFW_REQUEST_ID_LEN / 2; end <= TFW_REQUEST_ID_LEN; end += TFW_REQUEST_ID_LEN / 2)
		tfw_str_number(text + end, get_random_u64(), 16);
	request->id = tfw_str(text, TFW_REQUEST_ID_LEN);
	return 0;
}
