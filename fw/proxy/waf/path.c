// SPDX-License-Identifier: GPL-2.0
/*
 * Counts the climbs in a value, and then looks at how it starts and how it ends.
 * Whether it is a path at all is asked last, and only of a value that would be refused.
 */
#include "fw/proxy/waf/lexicon.h"
#include "fw/proxy/waf/path_names.h"

#define EACH_BYTE	0x0101010101010101ULL
/* A relative link seldom climbs further. */
#define LINK_CLIMBS	2

enum { WRAPPER = 1, FILE_SCHEME, SYSTEM_DIRECTORY, ASSET };

static const struct tfw_words words[] = {
	{ WRAPPER, "php expect phar zip rar glob ogg zlib compress.zlib compress.bzip2 data jar" },
	{ WRAPPER, "netdoc ssh2.exec ssh2.sftp" },
	{ FILE_SCHEME, "file" },
	{ SYSTEM_DIRECTORY, "etc proc sys root var dev boot home usr bin opt tmp windows winnt" },
	{ SYSTEM_DIRECTORY, "inetpub users web-inf" },
	{ ASSET, "md rst html htm css scss js mjs jsx ts tsx vue map png jpg jpeg gif svg webp" },
	{ ASSET, "ico woff woff2 ttf mp3 mp4 mov heic pdf docx xlsx pptx h" },
	{}
};

static struct tfw_lexicon lexicon __read_mostly;
/* What a path has, and text around a path has not. */
static struct tfw_alphabet unspaced __read_mostly, name_bytes __read_mostly;
/* What a file system, or the parser of a URL, drops from the end of a name. */
static struct tfw_alphabet trailing __read_mostly;

void tfw_waf_path_init(void)
{
	tfw_lexicon_build(&lexicon, words);
	tfw_path_names_init();

	tfw_alphabet_init(&unspaced);
	tfw_alphabet_set_range(&unspaced, '!', 0xff, true);
	tfw_alphabet_set(&unspaced, "\"`<>([{", false);
	tfw_alphabet_init(&name_bytes);
	tfw_alphabet_set_range(&name_bytes, 'a', 'z', true);
	tfw_alphabet_set_range(&name_bytes, 'A', 'Z', true);
	tfw_alphabet_set(&name_bytes, "0123456789.-", true);
	tfw_alphabet_init(&trailing);
	tfw_alphabet_set(&trailing, "/\\. \t\r\n?#", true);
}

static __always_inline const u8 *span(const struct tfw_alphabet *alphabet,
				      const u8 *p, const u8 *end)
{
	return (const u8 *)tfw_skip(alphabet, (const char *)p, (const char *)end);
}

static __always_inline bool starts(const u8 *p, const u8 *end, struct tfw_str lower)
{
	return tfw_str_iprefix(tfw_str((const char *)p, end - p), lower);
}

static u8 kind_at(const u8 *p, const u8 *end)
{
	const u8 *stop = span(&name_bytes, p, end - p > 16 ? p + 16 : end);

	return stop > p ? tfw_lexicon_find(&lexicon, p, stop - p) : 0;
}

/* The first ".." that starts before @stop, which is not the value's end; or @stop. */
static __always_inline const u8 *find_dots(const u8 *p, const u8 *stop)
{
	for (; stop - p >= 8; p += 8) {
		u64 differs = (get_unaligned_le64(p) ^ '.' * EACH_BYTE) |
			      (get_unaligned_le64(p + 1) ^ '.' * EACH_BYTE);
		u64 found = (differs - EACH_BYTE) & ~differs & 0x80 * EACH_BYTE;

		if (found)
			return p + __ffs(found) / 8;
	}
	while (p < stop && get_unaligned_le16(p) != ('.' << 8 | '.'))
		p++;
	return p;
}

/* A browser resolves the dots in a request's path, and sends a bare name for a file. */
static __always_inline bool is_strict(const struct tfw_waf_value *value)
{
	return value->place == TFW_WAF_IN_PATH || value->place == TFW_WAF_IN_FILE;
}

/* Reads the run of dots at @dots, and returns where to go on. */
static __always_inline const u8 *read_dots(struct tfw_waf_path *path,
					   const struct tfw_waf_value *value, const u8 *dots)
{
	const u8 *p = dots + 2, *end = value->data + value->len;
	bool is_long, is_disguised = false;

	while (p < end && *p == '.')
		p++;
	is_long = p - dots > 2;
	if (p == end) {
		if (is_long || !tfw_is_slash(dots[-1]))
			return p;
	} else if (!tfw_is_slash(*p)) {
		/* Servlet containers drop a parameter, and some filters a control character. */
		if (is_long || (*p != ';' && *p >= ' ') || end - p < 2)
			return p;
		if (*p++ == ';')
			while (p < end && *p > '/' && *p != '\\')
				p++;
		if (p == end || !tfw_is_slash(*p))
			return p;
		is_disguised = true;
	} else if (is_long) {
		/* An ellipsis, unless a filter that removes "../" would leave another. */
		if (end - p < 3 || (p[1] != '.' && !tfw_is_slash(p[1])))
			return p;
		is_disguised = true;
	}
	if (dots > value->data && !tfw_is_slash(dots[-1]) && name_bytes.has[dots[-1]] &&
	    (is_disguised || value->place != TFW_WAF_IN_PATH))
		return p;

	if (!path->climbs++)
		path->first_climb = dots - value->data;
	path->last_climb = p - value->data;
	path->is_disguised |= is_disguised;
	return p;
}

/* Whether nothing before @p makes the value a sentence, markup or code. */
static bool is_path_up_to(const struct tfw_waf_value *value, const u8 *p)
{
	const u8 *start = value->data;

	if (is_strict(value))
		return true;
	while (start < p && tfw_is_blank(*start))
		start++;
	return span(&unspaced, start, p) == p;
}

/* Where the suffix of the last name starts, or NULL if it has none. */
static const u8 *find_suffix(const u8 *start, const u8 *end)
{
	for (const u8 *p = end - 1; p > start && end - p <= 12 && !tfw_is_slash(*p); p--)
		if (*p == '.')
			return p + 1;
	return NULL;
}

static bool is_asset(const u8 *start, const u8 *end)
{
	const u8 *suffix = find_suffix(start, end);

	return suffix && kind_at(suffix, end) == ASSET;
}

/* Whether what follows @climbs is where a page might link to: an asset, or another page. */
static bool is_link(const struct tfw_waf_value *value, u32 climbs, const u8 *p, const u8 *end)
{
	const u8 *stop = span(&unspaced, p, end);

	/* A compiler's "file:line: message". */
	if (stop < end && stop[-1] == ':')
		return true;
	if (climbs > 2 * LINK_CLIMBS || value->marks & TFW_MARK('\\'))
		return false;
	if (is_asset(p, end))
		return true;
	return climbs <= LINK_CLIMBS && !find_suffix(p, end) && span(&name_bytes, p + 1, end) < end;
}

static noinline bool climbs_too_far(const struct tfw_waf_path *path,
				    const struct tfw_waf_value *value, const u8 *end, u8 grade)
{
	const u8 *first = value->data + path->first_climb, *last = value->data + path->last_climb;

	if (is_strict(value))
		return true;
	if (!is_path_up_to(value, first))
		return grade && path->climbs > (tfw_is_slash(first[-1]) ? 1 : LINK_CLIMBS);
	if (grade || path->is_disguised)
		return true;
	if (last < end && kind_at(last + 1, end) == SYSTEM_DIRECTORY)
		return path->climbs > 1;
	return path->climbs > 1 && (last >= end || !is_link(value, path->climbs, last, end));
}

/* Whether the value starts with a scheme that opens a local file, or runs a filter. */
static noinline bool has_wrapper(const u8 *start, const u8 *end, u8 grade)
{
	const u8 *p = span(&name_bytes, start, end - start > 16 ? start + 16 : end);

	if (p == start || end - p < 3 || *p != ':')
		return false;
	switch (tfw_lexicon_find(&lexicon, start, p++ - start)) {
	case WRAPPER:
		return (p[0] == '/' && p[1] == '/' && end - p > 2) ||
		       starts(p, end, TFW_STR("file:")) || starts(start, end, TFW_STR("netdoc:/"));
	case FILE_SCHEME:
		/* A browser shows pages and documents at such addresses. */
		return grade || (tfw_is_slash(*p) && !is_asset(p, end) &&
				 span(&unspaced, p, end) == end);
	}
	return false;
}

static __always_inline bool is_system_tree(const u8 *p, const u8 *end)
{
	if (end - p < 6)
		return false;
	if (p[1] == '.')
		return starts(p, end, TFW_STR("/.git/")) || starts(p, end, TFW_STR("/.svn/")) ||
		       starts(p, end, TFW_STR("/.ssh/"));
	return p[1] == 'p' && starts(p, end, TFW_STR("/proc/")) && end - p > 8 &&
	       (starts(p + 6, end, TFW_STR("self/")) || (tfw_is_digit(p[6]) && p[7] == '/'));
}

/* A NUL ends the name early, and sheds the suffix that the application checks or adds. */
static noinline const u8 *find_truncation(const struct tfw_waf_value *value)
{
	const u8 *end = value->data + value->len, *p = span(&unspaced, value->data, end);

	if (is_strict(value))
		while (p < end && *p)
			p++;
	return p < end && !*p && p - value->data > 2 ? p : NULL;
}

static __always_inline bool is_web_url(const struct tfw_waf_value *value)
{
	return value->len > 7 && !memcmp(value->data, "http", 4) &&
	       (value->data[4] == ':' || value->data[5] == ':');
}

static __always_inline int judge(const struct tfw_waf_path *path,
				 const struct tfw_waf_value *value)
{
	const u8 *start = value->data, *end = start + value->len;
	u8 grade;

	if (unlikely(value->marks & TFW_MARK(0))) {
		const u8 *nul = find_truncation(value);

		if (nul && value->marks & (TFW_MARK('.') | TFW_PATH_SLASHES))
			return 0;
	}
	if (!path->climbs && is_web_url(value))
		return TFW_WAF_CLEAN;
	while (end > start && trailing.has[end[-1]])
		end--;
	/* NTFS reads a file by the name of its main stream too. */
	if (value->marks & TFW_MARK('$') && end - start > 7 &&
	    starts(end - 7, end, TFW_STR("::$data")))
		end -= 7;
	grade = tfw_path_grade(start, end);

	if (unlikely(path->climbs) && climbs_too_far(path, value, end, grade))
		return path->first_climb;
	if (*start == '/') {
		if (is_system_tree(start, end) && is_path_up_to(value, end))
			return 0;
	} else if (value->marks & TFW_MARK(':') && has_wrapper(start, end, grade)) {
		return 0;
	}
	return grade == TFW_PATH_SECRET && is_path_up_to(value, end) ? 0 : TFW_WAF_CLEAN;
}

int tfw_waf_scan_path(struct tfw_waf_path *path, const struct tfw_waf_value *value, u32 until)
{
	if (value->marks & TFW_MARK('.')) {
		const u8 *p = value->data + path->pos;
		const u8 *stop = value->data + min(until, value->len - 1);

		while ((p = find_dots(p, stop)) < stop)
			p = read_dots(path, value, p);
		path->pos = p - value->data;
	}
	return until < value->len ? TFW_WAF_CLEAN : judge(path, value);
}
