// SPDX-License-Identifier: GPL-2.0
/* The vector build of the state machine, and its shortcut for usual lines. */
#include "fw/http_parser_machine.h"
#include "fw/uri.h"

/* Each row has one before it, since no name has the id 0. */
static const char names[TFW_NR_FIELDS][TFW_VECTOR] __aligned(TFW_VECTOR) = {
#define X(id, name) \
	[TFW_FIELD_##id] = name ":",
	TFW_FIELDS(X)
#undef X
};

/* One vector of input, in which a line starts @skew bytes in. */
struct window {
	__m256i bytes;
	size_t skew;
};

/* What the shortcut keeps in registers from line to line. */
struct shortcut {
	__m256i token, value;	/* the ASCII halves of those alphabets */
	const char *line;
	struct tfw_field *field, *full;
};

static __always_inline __m256i ascii_half(const struct tfw_alphabet *alphabet)
{
	return tfw_load16_twice(alphabet->outside[0]);
}

/*
 * A bit for each byte of the line that is not in @half. Leaving all but ASCII
 * to the states saves a third of the work of tfw_outside().
 */
static __always_inline u32 stops(__m256i half, struct window w)
{
	__m256i nibbles = _mm256_srli_epi16(w.bytes, 4) & TFW_CONSTANT(low_nibble);
	__m256i column = _mm256_shuffle_epi8(TFW_CONSTANT(ascii_columns), nibbles);
	__m256i inside = _mm256_andnot_si256(_mm256_shuffle_epi8(half, w.bytes), column);

	return tfw_equal_bits(inside, _mm256_setzero_si256()) >> w.skew;
}

/* The place of the first of @bits that is set, or 64. */
static __always_inline size_t first(u32 bits)
{
	return _tzcnt_u64(bits);
}

/* The first byte from @p on that is not in @half, or NULL if no pair starts there. */
static __always_inline const char *skip(__m256i half, const char *p, const char *end)
{
	const char *last = end - TFW_VECTOR - 1;
	u32 bits;

	for (; likely(p < last); p += TFW_VECTOR) {
		bits = stops(half, (struct window){ tfw_load32(p), 0 });
		if (bits)
			return p + first(bits);
	}
	bits = stops(half, (struct window){ tfw_load32(last), p - last });
	return bits ? p + first(bits) : NULL;
}

/* tfw_field_id() for a token and a colon, in which one bit tells the case. */
static __always_inline size_t identify(const struct tfw_syntax *syntax, struct window w,
				       const char *name, size_t len)
{
	u64 ids = tfw_field_candidates(syntax, name, len);

	for (; ids; ids &= ids - 1) {
		size_t id = _tzcnt_u64(ids);
		__m256i known = tfw_load32((const char *)names + id * TFW_VECTOR - w.skew);
		u32 same = tfw_equal_bits(w.bytes | TFW_CONSTANT(case_bit), known);

		if (likely(tfw_run(same >> w.skew) > len))
			return id;
		if (unlikely(id == TFW_FIELD_X_FORWARDED))
			return tfw_field_family(tfw_str(name, len));
	}
	return TFW_FIELD_OTHER;
}

static __always_inline bool is_pair(const char *p, const char *pair)
{
	return get_unaligned_le16(p) == get_unaligned_le16(pair);
}

/*
 * tfw_field_apply() for what most requests hold, a first Host with a short name
 * and Connection: keep-alive, since a call costs every vector register. Returns
 * whether @f was one of them.
 */
static __always_inline bool apply_usual(struct tfw_msg *msg, struct tfw_field *f,
					const struct tfw_syntax *syntax,
					struct window w)
{
	struct tfw_str value = tfw_field_value(f);
	const char *stop;

	if (f->id == TFW_FIELD_CONNECTION &&
	    tfw_str_ieq(value, TFW_STR("keep-alive"))) {
		f->flags |= TFW_FIELD_DROPPED;
		msg->flags |= TFW_MSG_KEEP_ALIVE;
		return true;
	}
	if (f->id != TFW_FIELD_HOST || msg->status || msg->present & TFW_HAS(HOST))
		return false;
	stop = f->name + first(stops(ascii_half(&syntax->host), w) &
			       U32_MAX << strlen("Host: "));
	if (stop == value.data || stop > f->name + TFW_VECTOR ||
	    !tfw_uri_ends_authority(stop, value.data + value.len))
		return false;
	msg->authority = value;
	return true;
}

/*
 * Takes the next line if it is plain: a short name, a colon, one space,
 * an ASCII value in the generic alphabet with no blanks around it, and CR LF.
 * Both alphabets are run over the same vector, so that finding the next line
 * waits for one scan only. Any other line is left to the states, which make
 * every refusal.
 */
static __always_inline bool
take_plain_field(struct tfw_parser *parser, struct tfw_msg *msg,
		 const struct tfw_syntax *syntax, struct shortcut *s,
		 const char *end, bool near_end)
{
	const char *line = s->line, *from = near_end ? end - TFW_VECTOR : line;
	struct window w = { tfw_load32(from), line - from };
	u32 name_stops = stops(s->token, w), value_stops = stops(s->value, w);
	size_t name_len = first(name_stops);
	const char *value = line + name_len + 2, *stop = line + first(value_stops);
	struct tfw_field *f = s->field;
	size_t id;

	if (unlikely(f >= s->full))
		return false;
	if (unlikely(!name_len || name_len > TFW_VECTOR))
		return false;
	/* If nothing in the window stops the value, @stop lies beyond @end. */
	if (near_end && unlikely(stop > end - 2 || value > stop))
		return false;
	if (unlikely(!is_pair(value - 2, ": ")))
		return false;
	id = identify(syntax, w, line, name_len);
	if (unlikely(syntax->own_values & BIT_ULL(id)))
		return false;

	if (!near_end && !value_stops) {
		stop = skip(s->value, line + TFW_VECTOR, end);
		if (unlikely(!stop))
			return false;
	}
	if (unlikely(!is_pair(stop, "\r\n") || (u8)*value <= ' ' ||
		     (u8)stop[-1] <= ' '))
		return false;

	f->name = line;
	f->value = value;
	f->value_len = stop - value;
	f->name_len = name_len;
	f->id = id;
	f->flags = TFW_FIELD_LINE;
	if (TFW_APPLIED_FIELDS & BIT_ULL(id) &&
	    unlikely(!apply_usual(msg, f, syntax, w)) &&
	    tfw_field_apply(msg, f, syntax, &parser->error))
		return false;
	msg->present |= BIT_ULL(id);
	msg->nr_fields++;
	s->field++;
	s->line = stop + 2;
	return true;
}

static __always_inline const char *
take_plain_fields(struct tfw_parser *parser, struct tfw_msg *msg,
		  const struct tfw_syntax *syntax, const char *p, const char *end)
{
	const char *last = end - TFW_VECTOR;
	struct shortcut s = {
		.token	= ascii_half(&syntax->token),
		.value	= ascii_half(&syntax->value),
		.line	= p,
		.field	= msg->fields + msg->nr_fields,
		.full	= msg->fields + min(msg->max_fields, syntax->max_fields),
	};

	if (unlikely(IS(TRAILERS)))
		return p;
	/* With a vector and a pair at hand, most bounds need no check. */
	while (s.line < last - 1)
		if (!take_plain_field(parser, msg, syntax, &s, end, false))
			return s.line;
	if (unlikely(s.line < last))
		return s.line;
	while (s.line < end - 2)
		if (!take_plain_field(parser, msg, syntax, &s, end, true))
			break;
	return s.line;
}

int tfw_machine_avx2(struct tfw_parser *parser, struct tfw_msg *msg,
		     const struct tfw_syntax *syntax, const char *end)
{
	return tfw_machine(parser, msg, syntax, end);
}
