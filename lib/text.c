// SPDX-License-Identifier: GPL-2.0
#include "lib/text.h"

static u32 escape_byte(char *out, u8 c)
{
	if (c < ' ' || c > '~') {
		out[0] = '\\';
		out[1] = 'x';
		out[2] = "0123456789abcdef"[c >> 4];
		out[3] = "0123456789abcdef"[c & 0xf];
		return 4;
	}
	if (c == '"' || c == '\\') {
		out[0] = '\\';
		out[1] = c;
		return 2;
	}
	out[0] = c;
	return 1;
}

u32 tfw_text_escape(char *out, u32 size, struct tfw_str text)
{
	u32 i, len = 0, cut = 0;

	for (i = 0; i < text.len; i++) {
		char escaped[4];
		u32 n = escape_byte(escaped, text.data[i]);

		if (len + n >= size) {
			memcpy(out + cut, "...", 4);
			return cut + 3;
		}
		memcpy(out + len, escaped, n);
		len += n;
		if (len + 3 < size)
			cut = len;
	}
	out[len] = '\0';
	return len;
}

static bool alike(u8 a, u8 b)
{
	return tolower(a) == tolower(b);
}

u32 tfw_text_distance(struct tfw_str a, struct tfw_str b)
{
	u8 rows[3][TFW_TEXT_WORD_MAX + 1];
	u32 i, j;

	if (a.len > TFW_TEXT_WORD_MAX || b.len > TFW_TEXT_WORD_MAX)
		return U32_MAX;
	for (j = 0; j <= b.len; j++)
		rows[0][j] = j;
	for (i = 1; i <= a.len; i++) {
		const u8 *above = rows[(i + 2) % 3], *second = rows[(i + 1) % 3];
		u8 *row = rows[i % 3];

		row[0] = i;
		for (j = 1; j <= b.len; j++) {
			u32 n = above[j - 1] + !alike(a.data[i - 1], b.data[j - 1]);

			n = min_t(u32, n, above[j] + 1);
			n = min_t(u32, n, row[j - 1] + 1);
			if (i > 1 && j > 1 &&
			    alike(a.data[i - 1], b.data[j - 2]) &&
			    alike(a.data[i - 2], b.data[j - 1]))
				n = min_t(u32, n, second[j - 2] + 1);
			row[j] = n;
		}
	}
	return rows[a.len % 3][b.len];
}

/* Returns the length of the "[...]" at @p, or 0 if it is not closed. */
static u32 glob_class(const u8 *p, u32 len, u8 c, bool *match)
{
	bool negated = len > 1 && (p[1] == '!' || p[1] == '^'), found = false;
	u32 first = 1 + negated, i;

	for (i = first; i < len && (i == first || p[i] != ']'); i++) {
		u8 low = p[i];

		if (i + 2 < len && p[i + 1] == '-' && p[i + 2] != ']')
			i += 2;
		found |= c >= low && c <= p[i];
	}
	*match = found != negated;
	return i < len ? i + 1 : 0;
}

/* Returns the length of the element at @p if it matches @c, or else 0. */
static u32 glob_element(const u8 *p, u32 len, u8 c)
{
	bool match;
	u32 n;

	if (!len)
		return 0;
	if (*p == '\\' && len > 1)
		return p[1] == c ? 2 : 0;
	if (*p == '[') {
		n = glob_class(p, len, c, &match);
		if (n)
			return match ? n : 0;
	}
	return *p == '?' || *p == c;
}

bool tfw_text_glob(struct tfw_str pattern, struct tfw_str text)
{
	u32 p = 0, t = 0, after_star = 0, star_end = 0;

	for (;;) {
		u32 n;

		if (p < pattern.len && pattern.data[p] == '*') {
			after_star = ++p;
			star_end = t;
			continue;
		}
		if (t == text.len)
			return p == pattern.len;
		n = glob_element((const u8 *)pattern.data + p, pattern.len - p,
				 text.data[t]);
		if (n) {
			p += n;
			t++;
		} else if (after_star) {
			/* Only the latest star ever needs to take more. */
			p = after_star;
			t = ++star_end;
		} else {
			return false;
		}
	}
}

void tfw_text_printable(char *out, u32 size, struct tfw_str text)
{
	u32 i, len = min(text.len, size - 1);

	for (i = 0; i < len; i++)
		out[i] = text.data[i] >= ' ' && text.data[i] <= '~' ? text.data[i] : '?';
	out[len] = '\0';
}
