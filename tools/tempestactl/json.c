// SPDX-License-Identifier: GPL-2.0
#include <openssl/asn1.h>

#include "tools/tempestactl/json.h"

static int depth;
static bool is_empty;

static void put_text(const char *text)
{
	putchar('"');
	for (int len, left = strlen(text); left; text += len, left -= len) {
		unsigned long c;

		len = UTF8_getc(text, left, &c);
		if (len <= 0 || c > 0x10ffff || (c >= 0xd800 && c <= 0xdfff)) {
			fputs("\\ufffd", stdout);
			len = 1;
		} else if (c < ' ' || c == '"' || c == '\\') {
			printf("\\u%04lx", c);
		} else {
			fwrite(text, 1, len, stdout);
		}
	}
	putchar('"');
}

static void begin_value(const char *name)
{
	if (depth)
		printf("%s\n%*s", is_empty ? "" : ",", 2 * depth, "");
	is_empty = false;
	if (name) {
		put_text(name);
		fputs(": ", stdout);
	}
}

void tfw_json_open(const char *name, char bracket)
{
	begin_value(name);
	putchar(bracket);
	depth++;
	is_empty = true;
}

void tfw_json_close(char bracket)
{
	depth--;
	if (!is_empty)
		printf("\n%*s", 2 * depth, "");
	is_empty = false;
	printf("%c%s", bracket, depth ? "" : "\n");
}

void tfw_json_string(const char *name, const char *text)
{
	begin_value(name);
	if (text)
		put_text(text);
	else
		fputs("null", stdout);
}

void tfw_json_raw(const char *name, const char *fmt, ...)
{
	va_list args;

	begin_value(name);
	va_start(args, fmt);
	vprintf(fmt, args);
	va_end(args);
}
