/* SPDX-License-Identifier: GPL-2.0 */
/* Tracepoints, for perf and bpftrace. fw/kernel/trace.c defines them. */
#ifndef __KERNEL__
#define trace_tempesta_request(request)		((void)0)
#define trace_tempesta_step(request, step)	((void)(step))
#define trace_tempesta_done(request)		((void)0)
#else

#undef TRACE_SYSTEM
#define TRACE_SYSTEM tempesta

#if !defined(TFW_WATCH_TRACE_H) || defined(TRACE_HEADER_MULTI_READ)
#define TFW_WATCH_TRACE_H

#include <linux/tracepoint.h>

#include "fw/proxy/request.h"
#include "lib/text.h"

TRACE_EVENT(tempesta_request,
	    TP_PROTO(const struct tfw_request *request),
	    TP_ARGS(request),
	    TP_STRUCT__entry(__field(const void *, request)
			     __array(char, client, TFW_ADDR_TEXT_MAX)
			     __array(char, method, 16)
			     __array(char, host, 64)
			     __array(char, target, 128)),
	    TP_fast_assign(const struct tfw_msg *head = &request->client->head;

			   memset_after(__entry, 0, request);
			   __entry->request = request;
			   tfw_addr_format(&request->client->peer.remote, __entry->client);
			   tfw_text_escape(__entry->method, 16, head->method_name);
			   tfw_text_escape(__entry->host, 64, head->authority);
			   tfw_text_escape(__entry->target, 128, head->target);),
	    TP_printk("request=%p client=%s method=%s host=\"%s\" target=\"%s\"", __entry->request,
		      __entry->client, __entry->method, __entry->host, __entry->target)
);

TRACE_EVENT(tempesta_step,
	    TP_PROTO(const struct tfw_request *request, const char *step),
	    TP_ARGS(request, step),
	    TP_STRUCT__entry(__field(const void *, request)
			     __array(char, step, 16)),
	    TP_fast_assign(__entry->request = request;
			   strscpy_pad(__entry->step, step, 16);),
	    TP_printk("request=%p step=%s", __entry->request, __entry->step)
);

TRACE_EVENT(tempesta_done,
	    TP_PROTO(const struct tfw_request *request),
	    TP_ARGS(request),
	    TP_STRUCT__entry(__field(const void *, request)
			     __field(u64, bytes)
			     __field(u16, status)),
	    TP_fast_assign(__entry->request = request;
			   __entry->bytes = request->client->sent;
			   __entry->status = request->account.status;),
	    TP_printk("request=%p status=%u bytes=%llu", __entry->request, __entry->status,
		      __entry->bytes)
);

#endif /* TFW_WATCH_TRACE_H */

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH	fw/proxy/watch
#undef TRACE_INCLUDE_FILE
#define TRACE_INCLUDE_FILE	trace
#include <trace/define_trace.h>

#endif /* __KERNEL__ */
