// SPDX-License-Identifier: GPL-2.0
#include "fw/proxy/watch/line.h"

#ifndef __KERNEL__
#include <immintrin.h>
#endif

#define put(p, literal)		tfw_str_put(p, TFW_STR(literal))
#define CUT_MARK		"..."

struct line {
	const struct tfw_scribe *scribe;
	const struct tfw_record *record;
	struct tfw_str texts[TFW_NR_TEXTS];
	bool json;
	bool plain;		/* no text needs an escape, or is cut */
};

static __always_inline bool is_plain(u8 c)
{
	return c >= ' ' && c <= '~' && c != '"' && c != '\\';
}

#ifdef __KERNEL__
#define are_plain(p, end)	false
#else
/* Backwards, so that the last vector overlaps the record's head and not what follows it. */
static __attribute__((target("avx2"))) bool are_plain_avx2(const char *p, const char *end)
{
	const __m256i one = _mm256_set1_epi8(1), first = _mm256_set1_epi8(' ' + 1);
	const __m256i quote = _mm256_set1_epi8('"'), backslash = _mm256_set1_epi8('\\');
	u32 odd;

	do {
		__m256i bytes = _mm256_loadu_si256((const void *)(end -= 32));

		/* As signed numbers, 0x7f and above wrap round to below the space. */
		odd = _mm256_movemask_epi8(_mm256_cmpgt_epi8(first, _mm256_add_epi8(bytes, one)) |
					   _mm256_cmpeq_epi8(bytes, quote) |
					   _mm256_cmpeq_epi8(bytes, backslash));
	} while (!odd && end > p);
	return end <= p && !((u64)odd >> (p - end));
}

/* False if in doubt. */
#define are_plain(p, end)	(__builtin_cpu_supports("avx2") && are_plain_avx2(p, end))
#endif

static char *put_escape(char *p, u8 c, bool json)
{
	if (json && (c == '"' || c == '\\')) {
		*p++ = '\\';
		*p++ = c;
		return p;
	}
	p = json ? put(p, "\\u00") : put(p, "\\x");
	*p++ = "0123456789ABCDEF"[c >> 4];
	*p++ = "0123456789ABCDEF"[c & 15];
	return p;
}

static noinline char *put_escaped(char *p, const struct line *line, enum tfw_record_text id)
{
	const char *c = line->texts[id].data, *end = c + line->texts[id].len;

	for (; c < end; c++) {
		if (likely(is_plain(*c)))
			*p++ = *c;
		else
			p = put_escape(p, *c, line->json);
	}
	return line->texts[id].len < line->record->lens[id] ? put(p, CUT_MARK) : p;
}

static __always_inline char *put_text(char *p, const struct line *line, enum tfw_record_text id)
{
	if (!line->record->lens[id])
		return line->json ? p : put(p, "-");
	return likely(line->plain) ? tfw_str_put(p, line->texts[id]) : put_escaped(p, line, id);
}

/* A copy of a fixed size is quicker, and a line has room to spare. */
static __always_inline char *put_number(char *p, u64 n)
{
	char room[2 * TFW_NUMBER_MAX] __tfw_uninitialized;
	struct tfw_str digits = tfw_str_number(room + TFW_NUMBER_MAX, n, 10);

	memcpy(p, digits.data, TFW_NUMBER_MAX);
	return p + digits.len;
}

static __always_inline char *put_digits(char *p, u32 n, u32 width)
{
	u32 i;

#pragma GCC unroll 6
	for (i = width; i--; n /= 10)
		p[i] = '0' + n % 10;
	return p + width;
}

static char *put_seconds(char *p, u64 ns)
{
	u64 us = ns / 1000;

	return put_digits(put(put_number(p, us / 1000000), "."), us % 1000000, 6);
}

static __always_inline char *put_protocol(char *p, u8 version)
{
	if (version == 20)
		return put(p, "HTTP/2.0");
	return version == 11 ? put(p, "HTTP/1.1") : put(p, "HTTP/1.0");
}

static char *put_origin(char *p, const struct tfw_addr *origin)
{
	bool v4 = tfw_addr_is_v4(origin);

	p = v4 ? p : put(p, "[");
	p += tfw_addr_format_ip(origin, p);
	return put_number(v4 ? put(p, ":") : put(p, "]:"), origin->port);
}

static char *put_outcome(char *p, enum tfw_cache_outcome outcome)
{
	static const struct tfw_str words[TFW_NR_OUTCOMES] = {
#define X(id, word) TFW_STR_INIT(word),
		TFW_CACHE_OUTCOMES(X)
#undef X
	};

	return tfw_str_put(p, words[outcome]);
}

static char *put_verdict(char *p, const struct line *line)
{
	if (!line->record->lens[TFW_TEXT_VERDICT])
		return put(p, "pass");
	p = line->record->flags & TFW_RECORD_LET_PASS ? put(p, "logged:") : put(p, "refused:");
	return put_text(p, line, TFW_TEXT_VERDICT);
}

/* Spreads the nibbles of @n over bytes, and turns them all into digits at once. */
static __always_inline char *put_hex(char *p, u32 n)
{
	const u64 each = 0x0101010101010101ULL;
	u64 x = n;

	x = (x | x << 16) & 0x0000ffff0000ffffULL;
	x = (x | x << 8) & 0x00ff00ff00ff00ffULL;
	x = (x | x << 4) & 0x0f * each;
	x += '0' * each + ((x + 6 * each) >> 4 & each) * ('a' - '9' - 1);
	put_unaligned(cpu_to_be64(x), (__be64 *)p);
	return p + 8;
}

static char *put_id(char *p, const struct line *line)
{
	const u64 *serial = line->record->serial;

	if (line->record->lens[TFW_TEXT_ID])
		return put_text(p, line, TFW_TEXT_ID);
	p = put_hex(put_hex(p, serial[0] >> 32), serial[0]);
	return put_hex(put_hex(p, serial[1] >> 32), serial[1]);
}

/* From the request's line to its User-Agent, which the formats of plain text share. */
static __always_inline char *put_exchange(char *p, const struct line *line)
{
	const struct tfw_record *record = line->record;

	p = put_text(put(p, " \""), line, TFW_TEXT_METHOD);
	if (record->version) {
		p = put_text(put(p, " "), line, TFW_TEXT_TARGET);
		p = put_protocol(put(p, " "), record->version);
	}
	p = put_digits(put(p, "\" "), record->status, 3);
	p = put_number(put(p, " "), record->body_bytes);
	p = put_text(put(p, " \""), line, TFW_TEXT_REFERER);
	p = put_text(put(p, "\" \""), line, TFW_TEXT_AGENT);
	return put(p, "\"");
}

static char *put_tempesta(char *p, const struct line *line)
{
	p += tfw_addr_format_ip(&line->record->client, p);
	p = put(put_text(put(p, " \""), line, TFW_TEXT_VHOST), "\"");
	return put(put_exchange(p, line), " \"tft=0\" \"tfh=0\"");
}

static __always_inline char *put_combined(char *p, const struct line *line)
{
	const struct tfw_scribe *scribe = line->scribe;

	p += tfw_addr_format_ip(&line->record->client, p);
	p = tfw_str_put(put(p, " - - ["), tfw_str(scribe->common, sizeof(scribe->common) - 1));
	return put_exchange(put(p, "]"), line);
}

static char *put_extended(char *p, const struct line *line)
{
	const struct tfw_record *record = line->record;

	p = put_text(put(put_combined(p, line), " vhost=\""), line, TFW_TEXT_VHOST);
	p = put_seconds(put(p, "\" request_time="), record->took_ns);
	p = put(p, " origin=");
	p = record->origin.port ? put_origin(p, &record->origin) : put(p, "-");
	p = put(p, " origin_time=");
	p = record->flags & TFW_RECORD_WAITED ? put_seconds(p, record->waited_ns) : put(p, "-");
	p = put_outcome(put(p, " cache="), record->cache);
	p = put_verdict(put(p, " verdict="), line);
	return put_id(put(p, " id="), line);
}

static char *put_json(char *p, const struct line *line)
{
	const struct tfw_record *record = line->record;
	const struct tfw_scribe *scribe = line->scribe;

	p = tfw_str_put(put(p, "{\"time\":\""), tfw_str(scribe->iso, sizeof(scribe->iso) - 1));
	put_digits(p - strlen("000+00:00"), record->ended_ns / 1000000 % 1000, 3);
	p = put(p, "\",\"client\":\"");
	p += tfw_addr_format_ip(&record->client, p);
	p = put_text(put(p, "\",\"vhost\":\""), line, TFW_TEXT_VHOST);
	p = put(p, "\",\"scheme\":\"https") - !(record->flags & TFW_RECORD_SECURE);
	p = put_text(put(p, "\",\"host\":\""), line, TFW_TEXT_HOST);
	p = put_text(put(p, "\",\"method\":\""), line, TFW_TEXT_METHOD);
	p = put_text(put(p, "\",\"target\":\""), line, TFW_TEXT_TARGET);
	p = put(p, "\",\"protocol\":\"");
	p = record->version ? put_protocol(p, record->version) : p;
	p = put_number(put(p, "\",\"status\":"), record->status);
	p = put_number(put(p, ",\"bytes\":"), record->body_bytes);
	p = put_text(put(p, ",\"referer\":\""), line, TFW_TEXT_REFERER);
	p = put_text(put(p, "\",\"user_agent\":\""), line, TFW_TEXT_AGENT);
	p = put_seconds(put(p, "\",\"request_time\":"), record->took_ns);
	p = put(p, ",\"origin\":");
	p = record->origin.port ? put(put_origin(put(p, "\""), &record->origin), "\"") :
				  put(p, "null");
	p = put(p, ",\"origin_time\":");
	p = record->flags & TFW_RECORD_WAITED ? put_seconds(p, record->waited_ns) : put(p, "null");
	p = put(p, ",\"cache\":");
	p = record->cache ? put(put_outcome(put(p, "\""), record->cache), "\"") : put(p, "null");
	p = put_verdict(put(p, ",\"verdict\":\""), line);
	return put(put_id(put(p, "\",\"id\":\""), line), "\"}");
}

static noinline char *put_line(char *__restrict p, const struct line *__restrict line,
			       enum tfw_log_format format)
{
	if (format == TFW_FORMAT_COMBINED)
		return put_combined(p, line);
	if (format == TFW_FORMAT_JSON)
		return put_json(p, line);
	return format == TFW_FORMAT_EXTENDED ? put_extended(p, line) : put_tempesta(p, line);
}

static noinline void set_clock(struct tfw_scribe *scribe, s64 second)
{
	static const char months[] = "JanFebMarAprMayJunJulAugSepOctNovDec";
	u32 minutes = abs(scribe->zone) / 60 % (24 * 60);
	char sign = scribe->zone < 0 ? '-' : '+';
	char text[64];
	struct tm tm;

	scribe->second = second;
	scribe->its_zone = scribe->zone;
	time64_to_tm(second, scribe->zone, &tm);
	snprintf(text, sizeof(text), "%02d/%.3s/%04ld:%02d:%02d:%02d %c%02u%02u", tm.tm_mday,
		 months + 3 * tm.tm_mon, 1900L + tm.tm_year, tm.tm_hour, tm.tm_min, tm.tm_sec,
		 sign, minutes / 60, minutes % 60);
	memcpy(scribe->common, text, sizeof(scribe->common));
	snprintf(text, sizeof(text), "%04ld-%02d-%02dT%02d:%02d:%02d.000%c%02u:%02u",
		 1900L + tm.tm_year, tm.tm_mon + 1, tm.tm_mday, tm.tm_hour, tm.tm_min, tm.tm_sec,
		 sign, minutes / 60, minutes % 60);
	memcpy(scribe->iso, text, sizeof(scribe->iso));
}

/* Takes an eighth off the longest text until the line fits, as it does with none. */
static noinline char *abridge(char *to, struct line *line, enum tfw_log_format format)
{
	char *end;

	line->plain = false;
	do {
		struct tfw_str *text, *longest = line->texts;

		for (text = line->texts; text < line->texts + TFW_NR_TEXTS; text++)
			longest = text->len > longest->len ? text : longest;
		longest->len = min_t(u32, longest->len * 7 / 8, TFW_BRIEF_LINE_MAX);
		end = put_line(to, line, format);
	} while (end - to > TFW_BRIEF_LINE_MAX);
	return end;
}

char *tfw_write_line(struct tfw_scribe *scribe, char *to, const struct tfw_record *record,
		     enum tfw_log_format format)
{
	s64 second = record->ended_ns / 1000000000;
	const char *text = record->texts;
	struct line line;
	char *end;
	u32 i;

	line.scribe = scribe;
	line.record = record;
	line.json = format == TFW_FORMAT_JSON;
#pragma GCC unroll 8
	for (i = 0; i < TFW_NR_TEXTS; text += record->lens[i++])
		line.texts[i] = tfw_str(text, record->lens[i]);
	line.plain = are_plain(record->texts, text);
	if (unlikely(second != scribe->second || scribe->zone != scribe->its_zone || !*scribe->iso))
		set_clock(scribe, second);
	end = put_line(to, &line, format);
	return scribe->brief && end - to > TFW_BRIEF_LINE_MAX ? abridge(to, &line, format) : end;
}

bool tfw_record_is_sound(const struct tfw_record *record, size_t len)
{
	size_t needed = offsetof(struct tfw_record, texts);
	u32 i;

	if (len < sizeof(*record))
		return false;
#pragma GCC unroll 8
	for (i = 0; i < TFW_NR_TEXTS; i++)
		needed += record->lens[i];
	return needed <= record->size && record->size <= min_t(size_t, len, TFW_RECORD_MAX) &&
	       !(record->size % 8) && record->cache < TFW_NR_OUTCOMES;
}
