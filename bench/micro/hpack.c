// SPDX-License-Identifier: GPL-2.0
/*
 * The header blocks, and the peers that decode them. The peers only hand over
 * names and values: they check no byte and build no message.
 */
#include <ctype.h>
#include <err.h>
#include <ls-hpack/lshpack.h>
#include <nghttp2/nghttp2.h>
#include <stdlib.h>
#include <string.h>

#include "bench/micro/micro.h"

#define MAX_FIELDS	128

struct list {
	nghttp2_nv fields[MAX_FIELDS];
	size_t nr;
};

static void add(struct list *list, const char *name, const char *value)
{
	if (list->nr == MAX_FIELDS)
		errx(1, "a request has over %d fields", MAX_FIELDS);
	list->fields[list->nr++] = (nghttp2_nv) {
		.name = (uint8_t *)name, .namelen = strlen(name),
		.value = (uint8_t *)value, .valuelen = strlen(value),
	};
}

/* Cuts up an HTTP/1 request, whose first field is Host, as a browser would. */
static void translate(struct list *list, char *request)
{
	char *name, *value, *p;

	add(list, ":method", strtok(request, " "));
	add(list, ":scheme", "https");
	add(list, ":path", strtok(NULL, " "));
	strtok(NULL, "\r\n");
	while ((name = strtok(NULL, "\r\n"))) {
		for (p = name; *p != ':'; p++)
			*p = tolower(*p);
		*p = '\0';
		value = p + 2;
		while (!strcmp(name, "cookie") && (p = strstr(value, "; "))) {
			*p = '\0';
			add(list, name, value);
			value = p + 2;
		}
		if (strcmp(name, "connection"))
			add(list, strcmp(name, "host") ? name : ":authority", value);
	}
}

static void scramble(nghttp2_nv *field)
{
	uint8_t *p;

	for (p = field->value; *p; p++) {
		if (isdigit(*p))
			*p = '0' + rand() % 10;
		else if (isalpha(*p))
			*p = (isupper(*p) ? 'A' : 'a') + rand() % 26;
	}
}

static void vary_list(struct list *list)
{
	nghttp2_nv *field, *cookie = NULL;

	for (field = list->fields; field < list->fields + list->nr; field++) {
		const char *name = (const char *)field->name;

		if (!strcmp(name, ":path") || !strcmp(name, "referer"))
			scramble(field);
		else if (!strcmp(name, "cookie"))
			cookie = field;
	}
	if (cookie)
		scramble(cookie);
}

void make_blocks(struct blocks *blocks, const char *request, size_t nr, int vary)
{
	nghttp2_hd_deflater *deflater;
	char *text = strdup(request);
	struct list list = {};
	size_t at = 0;

	if (!text || nghttp2_hd_deflate_new(&deflater, 4096))
		errx(1, "out of memory");
	translate(&list, text);
	srand(1);
	for (blocks->nr = 0; blocks->nr < nr; blocks->ends[blocks->nr++] = at) {
		ssize_t len = nghttp2_hd_deflate_hd(deflater, blocks->data + at,
						    sizeof(blocks->data) - at,
						    list.fields, list.nr);

		if (len < 0)
			errx(1, "nghttp2: %s", nghttp2_strerror(len));
		at += len;
		if (vary)
			vary_list(&list);
	}
	nghttp2_hd_deflate_del(deflater);
	free(text);
}

static int nghttp2_block(nghttp2_hd_inflater *inflater, const uint8_t *p,
			 const uint8_t *end)
{
	nghttp2_nv field;
	int flags;

	do {
		ssize_t used;

		flags = 0;
		used = nghttp2_hd_inflate_hd2(inflater, &field, &flags, p, end - p, 1);
		if (used < 0)
			return 0;
		p += used;
	} while (!(flags & NGHTTP2_HD_INFLATE_FINAL));
	nghttp2_hd_inflate_end_headers(inflater);
	return 1;
}

size_t hpack_nghttp2(const struct input *in, size_t turns)
{
	const struct blocks *blocks = in->blocks;
	nghttp2_hd_inflater *inflater;
	size_t sum = 0, at, i;

	while (turns-- && !nghttp2_hd_inflate_new(&inflater)) {
		for (i = 0, at = 0; i < blocks->nr; at = blocks->ends[i++])
			sum += nghttp2_block(inflater, blocks->data + at,
					     blocks->data + blocks->ends[i]);
		nghttp2_hd_inflate_del(inflater);
	}
	return sum;
}

static int ls_block(struct lshpack_dec *dec, const uint8_t *p, const uint8_t *end)
{
	static char text[32 * 1024];
	struct lsxpack_header field;
	size_t at = 0;

	while (p < end) {
		lsxpack_header_prepare_decode(&field, text, at, sizeof(text) - at);
		if (lshpack_dec_decode(dec, &p, end, &field))
			return 0;
		at += field.name_len + field.val_len;
	}
	return 1;
}

size_t hpack_ls(const struct input *in, size_t turns)
{
	const struct blocks *blocks = in->blocks;
	struct lshpack_dec dec;
	size_t sum = 0, at, i;

	while (turns--) {
		lshpack_dec_init(&dec);
		for (i = 0, at = 0; i < blocks->nr; at = blocks->ends[i++])
			sum += ls_block(&dec, blocks->data + at,
					blocks->data + blocks->ends[i]);
		lshpack_dec_cleanup(&dec);
	}
	return sum;
}
