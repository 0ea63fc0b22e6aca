// SPDX-License-Identifier: GPL-2.0
/* Each peer parses in place and notes where the fields are, and no more. */
#include <ngx_config.h>
#include <ngx_core.h>
#include <ngx_http.h>

#include <llhttp.h>
#include <picohttpparser.h>

#include "bench/micro/micro.h"

#define MAX_FIELDS	128

/* Not static, so that the stores to it stay. */
struct phr_header peer_fields[MAX_FIELDS];

static size_t next_cut(const struct input *in, size_t at)
{
	return in->len - at < in->piece ? in->len : at + in->piece;
}

size_t parse_pico(const struct input *in, size_t turns)
{
	size_t sum = 0, method_len, path_len, nr_fields = 0, at;
	const char *method, *path;
	int ret, minor;

	while (turns--) {
		for (at = 0, ret = -2; ret == -2 && at < in->len; at = next_cut(in, at)) {
			nr_fields = MAX_FIELDS;
			ret = phr_parse_request(in->data, next_cut(in, at), &method,
						&method_len, &path, &path_len, &minor,
						peer_fields, &nr_fields, at);
		}
		if (ret > 0)
			sum += nr_fields;
	}
	return sum;
}

static size_t llhttp_fields;

static int on_name(llhttp_t *parser, const char *data, size_t len)
{
	peer_fields[llhttp_fields % MAX_FIELDS].name = data;
	peer_fields[llhttp_fields % MAX_FIELDS].name_len = len;
	return 0;
}

static int on_value(llhttp_t *parser, const char *data, size_t len)
{
	peer_fields[llhttp_fields % MAX_FIELDS].value = data;
	peer_fields[llhttp_fields % MAX_FIELDS].value_len = len;
	return 0;
}

static int on_value_end(llhttp_t *parser)
{
	llhttp_fields++;
	return 0;
}

size_t parse_llhttp(const struct input *in, size_t turns)
{
	static const llhttp_settings_t settings = {
		.on_url = on_name,
		.on_header_field = on_name,
		.on_header_value = on_value,
		.on_header_value_complete = on_value_end,
	};
	llhttp_t parser;
	size_t at;

	llhttp_fields = 0;
	llhttp_init(&parser, HTTP_REQUEST, &settings);
	while (turns--)
		for (at = 0; at < in->len; at = next_cut(in, at))
			if (llhttp_execute(&parser, in->data + at, next_cut(in, at) - at))
				return 0;
	return llhttp_fields;
}

static size_t nginx_request(const struct input *in, ngx_http_request_t *r)
{
	u_char *start = (u_char *)in->data;
	size_t n = 0, at = next_cut(in, 0);
	static ngx_buf_t buf;
	ngx_int_t ret;

	buf.pos = start;
	buf.last = start + at;
	while ((ret = ngx_http_parse_request_line(r, &buf)) == NGX_AGAIN && at < in->len) {
		at = next_cut(in, at);
		buf.last = start + at;
	}
	while (ret == NGX_OK || (ret == NGX_AGAIN && at < in->len)) {
		if (ret == NGX_AGAIN) {
			at = next_cut(in, at);
			buf.last = start + at;
		}
		ret = ngx_http_parse_header_line(r, &buf, 1);
		n += ret == NGX_OK;
	}
	return ret == NGX_HTTP_PARSE_HEADER_DONE ? n : 0;
}

size_t parse_nginx(const struct input *in, size_t turns)
{
	static ngx_http_request_t request;
	size_t sum = 0;

	while (turns--)
		sum += nginx_request(in, &request);
	return sum;
}

size_t span_glibc(const struct input *in, size_t turns)
{
	size_t sum = 0;

	for (; turns--; FORGET())
		sum += strspn(in->data, in->set);
	return sum;
}

size_t compare_glibc(const struct input *in, size_t turns)
{
	size_t sum = 0;

	for (; turns--; FORGET())
		sum += !strncasecmp(in->data, in->lower, in->len);
	return sum;
}
