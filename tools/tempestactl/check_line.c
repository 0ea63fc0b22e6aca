// SPDX-License-Identifier: GPL-2.0
/* A line of a configuration with a caret. Lines and columns count as in config/lexer.c. */
#include <locale.h>
#include <wchar.h>

#include "fw/proxy/config/lexer.h"
#include "lib/text.h"
#include "tools/tempestactl/check.h"

/* Characters shown on each side of the caret. */
#define REACH		100
#define TAB_WIDTH	8

struct cursor {
	const char *pos, *end;
	bool quoted, escaped;
	bool secret;		/* in an entry that has one */
};

static char *load(const char *path, struct cursor *at)
{
	struct tfw_file_info info;
	char *text;
	u32 size;

	if (tfw_cfg_stat_file(path, &info) || info.size > TFW_CFG_BYTES_MAX)
		return NULL;
	size = info.size;
	text = calloc(1, size + 1);
	if (!text || tfw_file_read(path, text, &size) || memchr(text, '\0', size)) {
		free(text);
		return NULL;
	}
	*at = (struct cursor){ text + (strncmp(text, "\xef\xbb\xbf", 3) ? 0 : 3), text + size };
	return text;
}

static struct tfw_str next_line(struct cursor *at)
{
	struct tfw_str line = tfw_str(at->pos, strcspn(at->pos, "\r\n"));

	at->pos += line.len;
	at->pos += *at->pos == '\r';
	at->pos += *at->pos == '\n';
	return line;
}

/* The error may be that the word is misspelt. */
static bool announces_secret(struct tfw_str word)
{
	return tfw_text_distance(word, TFW_STR("secret")) <= 2 ||
	       tfw_text_distance(word, TFW_STR("sticky_secret")) <= 2 ||
	       tfw_text_distance(word, TFW_STR("tls_tickets")) <= 2;
}

static bool is_in_word(char c)
{
	return isalnum((u8)c) || c == '_' || c == '/' || c == '.';
}

/* To be given each line in turn, since an entry may take several. */
static bool may_hold_secret(struct cursor *at, struct tfw_str line)
{
	bool found = at->secret, comment = false;
	u32 word = 0;

	for (u32 i = 0; i <= line.len; i++) {
		char c = i < line.len ? line.data[i] : '\n';

		if (!is_in_word(c)) {
			if (!at->quoted && announces_secret(tfw_str(line.data + word, i - word))) {
				found = true;
				at->secret |= !comment;
			}
			word = i + 1;
		}
		if (comment || at->escaped)
			at->escaped = false;
		else if (c == '\\')
			at->escaped = true;
		else if (c == '"')
			at->quoted = !at->quoted;
		else if (!at->quoted && c == '#')
			comment = true;
		else if (!at->quoted && c == ';')
			at->secret = false;
	}
	return found;
}

/* Returns the cells that it took. What could command a terminal becomes a '?'. */
static u32 put_character(FILE *out, struct tfw_str bytes, u32 cell)
{
	mbstate_t state = {};
	wchar_t wide;

	if (*bytes.data == '\t')
		return fprintf(out, "%*s", TAB_WIDTH - cell % TAB_WIDTH, "");
	if (mbrtowc(&wide, bytes.data, bytes.len, &state) != bytes.len || wcwidth(wide) < 0) {
		fputc('?', out);
		return 1;
	}
	fwrite(bytes.data, 1, bytes.len, out);
	return wcwidth(wide);
}

/* Returns the cell at which @column stands. */
static u32 put_line(FILE *out, struct tfw_str line, u32 column)
{
	u32 cell = 0, caret = 0, here = 1, len;

	if (column > REACH + 1)
		cell = fprintf(out, "...");
	for (u32 i = 0; i < line.len; i += len, here++) {
		for (len = 1; i + len < line.len && (line.data[i + len] & 0xc0) == 0x80;)
			len++;
		if (here > column + REACH) {
			fputs("...", out);
			break;
		}
		if (here + REACH >= column)
			cell += put_character(out, tfw_str(line.data + i, len), cell);
		if (here < column)
			caret = cell;
	}
	return caret;
}

static void put_with_caret(FILE *out, struct tfw_str line, const struct tfw_place *place)
{
	int margin = fprintf(out, "%5u | ", place->line) - strlen("| ");
	u32 caret = put_line(out, line, place->column);

	fprintf(out, "\n%*s| %*s^\n", margin, "", caret, "");
}

static void put_trimmed(FILE *out, struct tfw_str line, const struct tfw_place *place)
{
	u32 indent = strspn(line.data, " \t");

	put_line(out, tfw_str_from(line, indent), max(place->column, indent + 1) - indent);
}

/* Returns false if the line is kept back. */
static bool put_place(FILE *out, const struct tfw_place *place,
		      void (*put)(FILE *, struct tfw_str, const struct tfw_place *))
{
	struct tfw_str line = {};
	locale_t utf8, before;
	bool secret = false;
	struct cursor at;
	char *text = place->line ? load(place->file, &at) : NULL;

	if (!text)
		return true;
	for (u32 nr = 0; nr < place->line; nr++) {
		line = next_line(&at);
		secret = may_hold_secret(&at, line);
	}
	utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
	before = uselocale(utf8);
	if (!secret)
		put(out, line, place);
	uselocale(before);
	if (utf8)
		freelocale(utf8);
	free(text);
	return !secret;
}

void tfw_ctl_show_place(FILE *out, const struct tfw_place *place)
{
	if (!put_place(out, place, put_with_caret))
		fprintf(out, "%5u | (not shown: it may hold a secret)\n", place->line);
}

void tfw_ctl_quote_place(FILE *out, const struct tfw_place *place)
{
	put_place(out, place, put_trimmed);
}
