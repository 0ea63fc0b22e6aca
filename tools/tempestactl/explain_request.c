// SPDX-License-Identifier: GPL-2.0
#include <err.h>

#include "lib/text.h"
#include "tools/tempestactl/explain.h"

#define FILE_MAX	(16 * SZ_1M)

void tfw_ctl_append(struct tfw_ctl_bytes *bytes, const void *data, size_t len)
{
	bytes->data = realloc(bytes->data, bytes->len + len + 1);
	if (!bytes->data)
		errx(1, "out of memory");
	if (len)
		memcpy(bytes->data + bytes->len, data, len);
	bytes->len += len;
	bytes->data[bytes->len] = '\0';
}

void tfw_ctl_appendf(struct tfw_ctl_bytes *bytes, const char *fmt, ...)
{
	va_list args;
	char *text;
	int len;

	va_start(args, fmt);
	len = vasprintf(&text, fmt, args);
	va_end(args);
	if (len < 0)
		errx(1, "out of memory");
	tfw_ctl_append(bytes, text, len);
	free(text);
}

int tfw_ctl_append_file(struct tfw_ctl_bytes *bytes, const char *path)
{
	FILE *file = strcmp(path, "-") ? fopen(path, "re") : stdin;
	static char block[SZ_64K];
	bool failed = !file;

	while (!failed && !feof(file) && bytes->len <= FILE_MAX) {
		tfw_ctl_append(bytes, block, fread(block, 1, sizeof(block), file));
		failed = ferror(file);
	}
	if (failed)
		warn("cannot read %s", path);
	else if (bytes->len > FILE_MAX)
		warnx("%s: a request to explain has at most %d MiB", path, FILE_MAX / SZ_1M);
	if (file && file != stdin)
		fclose(file);
	return failed || bytes->len > FILE_MAX;
}

void tfw_ctl_append_encoded(struct tfw_ctl_bytes *bytes, struct tfw_str text,
			    int (*is_plain)(int))
{
	for (u32 i = 0; i < text.len; i++)
		tfw_ctl_appendf(bytes, is_plain((u8)text.data[i]) ? "%c" : "%%%02X",
				(u8)text.data[i]);
}

struct tfw_str tfw_ctl_field(const char *lines, const char *name)
{
	size_t len = strlen(name);

	for (const char *p = lines; p && *p && *p != '\r';) {
		if (!strncasecmp(p, name, len) && p[len] == ':') {
			p += len + 1;
			p += strspn(p, " \t");
			return tfw_str(p, strcspn(p, "\r\n"));
		}
		p = strchrnul(p, '\n');
		p += !!*p;
	}
	return (struct tfw_str){};
}

static void settle_port(struct tfw_peer *peer, struct tfw_str authority)
{
	const char *colon = authority.len ? memrchr(authority.data, ':', authority.len) : NULL;
	unsigned long port = 0;

	if (colon && authority.data[authority.len - 1] != ']')
		port = strtoul(colon + 1, NULL, 10);
	if (!port || port > U16_MAX)
		port = peer->secure ? 443 : 80;
	peer->local.port = peer->local.port ?: port;
}

static void add_unless_given(struct tfw_ctl_bytes *request, const struct tfw_ctl_draft *draft,
			     const char *name, struct tfw_str value)
{
	if (!tfw_ctl_field(draft->fields.data, name).data)
		tfw_ctl_appendf(request, "%s: %.*s\r\n", name, value.len, value.data);
}

/* As with curl, "Name:" only takes away a field that there would be. */
static void add_given(struct tfw_ctl_bytes *request, const char *lines)
{
	while (lines && *lines) {
		size_t len = strcspn(lines, "\n") + 1;
		const char *value = strchr(lines, ':') + 1;

		if (value[strspn(value, " \t")] != '\r')
			tfw_ctl_append(request, lines, len);
		lines += len;
	}
}

static void add_body(struct tfw_ctl_bytes *request, const struct tfw_ctl_draft *draft)
{
	bool chunked = tfw_ctl_field(draft->fields.data, "Transfer-Encoding").len;

	add_unless_given(request, draft, "Content-Type",
			 TFW_STR("application/x-www-form-urlencoded"));
	if (!chunked && !tfw_ctl_field(draft->fields.data, "Content-Length").data)
		tfw_ctl_appendf(request, "Content-Length: %zu\r\n", draft->body.len);
	tfw_ctl_appendf(request, "\r\n");
	if (chunked)
		tfw_ctl_appendf(request, "%zx\r\n", draft->body.len);
	tfw_ctl_append(request, draft->body.data, draft->body.len);
	if (chunked)
		tfw_ctl_appendf(request, "%s\r\n", draft->body.len ? "\r\n0\r\n" : "");
}

const char *tfw_ctl_request_of_url(struct tfw_ctl_question *question, const char *url,
				   const struct tfw_ctl_draft *draft)
{
	struct tfw_ctl_bytes *request = &question->request;
	size_t scheme = strcspn(url, ":/?#");
	bool is_path = *url == '/';
	struct tfw_str authority;

	if (!strncmp(url + scheme, "://", 3)) {
		if (tfw_text_is(tfw_str(url, scheme), "https"))
			question->peer.secure = true;
		else if (!tfw_text_is(tfw_str(url, scheme), "http"))
			return "the URL's scheme is neither http nor https";
		url += scheme + 3;
	}
	authority = tfw_str(url, strcspn(url, "/?#"));
	url += authority.len;
	for (u32 i = 0; i < authority.len; i++)
		if (!isgraph((u8)authority.data[i]) || authority.data[i] == '@')
			return "the URL's host has a user's name, a space, or more than ASCII";
	if (is_path)
		authority = TFW_STR("localhost");
	if (!authority.len)
		return "the URL has no host";
	settle_port(&question->peer, authority);
	tfw_ctl_appendf(request, "%s %s", draft->method ?: draft->body.data ? "POST" : "GET",
			*url == '/' ? "" : "/");
	tfw_ctl_append_encoded(request, tfw_str(url, strcspn(url, "#")), isgraph);
	tfw_ctl_appendf(request, " HTTP/1.1\r\n");
	add_unless_given(request, draft, "Host", authority);
	add_unless_given(request, draft, "User-Agent", TFW_STR("tempestactl"));
	add_unless_given(request, draft, "Accept", TFW_STR("*/*"));
	add_given(request, draft->fields.data);
	if (draft->body.data)
		add_body(request, draft);
	else
		tfw_ctl_appendf(request, "\r\n");
	return NULL;
}

static struct tfw_str without_final_blanks(struct tfw_str text)
{
	while (text.len && isspace((u8)text.data[text.len - 1]))
		text.len--;
	return text;
}

/* Copies the head with CRLF, whatever an editor has ended its lines with, and takes it off. */
static void take_head(struct tfw_ctl_bytes *request, struct tfw_str *text)
{
	while (text->len) {
		u32 len = 0, end;

		while (len < text->len && text->data[len] != '\r' && text->data[len] != '\n')
			len++;
		end = len + (len < text->len && text->data[len] == '\r');
		end += end < text->len && text->data[end] == '\n';
		len = without_final_blanks(tfw_str(text->data, len)).len;
		tfw_ctl_append(request, text->data, len);
		*text = tfw_str_from(*text, end);
		if (len)
			tfw_ctl_appendf(request, "\r\n");
		else if (request->len)
			break;
	}
}

const char *tfw_ctl_request_of_text(struct tfw_ctl_question *question, struct tfw_str text)
{
	struct tfw_ctl_bytes *request = &question->request;
	struct tfw_str length, bare;

	if (text.len >= 2 && (!text.data[0] || !text.data[1] || (u8)text.data[0] >= 0xfe))
		return "the request is in UTF-16: save it as UTF-8";
	if (text.len >= 3 && !memcmp(text.data, "\xef\xbb\xbf", 3))
		text = tfw_str_from(text, 3);
	take_head(request, &text);
	if (!request->len)
		return "the request is empty";
	settle_port(&question->peer, tfw_ctl_field(request->data, "Host"));

	length = tfw_ctl_field(request->data, "Content-Length");
	bare = without_final_blanks(text);
	if (length.len && isdigit((u8)*length.data)) {
		unsigned long stated = strtoul(length.data, NULL, 10);

		if (stated < bare.len)
			return "the body is longer than its Content-Length: correct that, or leave it out";
		text.len = min_t(unsigned long, text.len, stated);
	} else if (!length.data && !tfw_ctl_field(request->data, "Transfer-Encoding").data) {
		text = bare;
		if (text.len)
			tfw_ctl_appendf(request, "Content-Length: %u\r\n", text.len);
	}
	tfw_ctl_appendf(request, "\r\n");
	tfw_ctl_append(request, text.data, text.len);
	return NULL;
}
