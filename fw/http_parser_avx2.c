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

static __always_inline size_t span(const struct tfw_alphabet *alphabet,
				   struct window w)
{
	u64 bits = tfw_inside_bits(alphabet, w.bytes);

	return tfw_run(bits >> w.skew);
}

/* tfw_field_id() for a token and a colon, in which one bit tells the case. */
static __always_inline unsigned int identify(const struct tfw_syntax *syntax,
					     struct window w, const char *name,
					     size_t len)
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
	size_t len;

	if (f->id == TFW_FIELD_CONNECTION &&
	    tfw_str_ieq(value, TFW_STR("keep-alive"))) {
		f->flags |= TFW_FIELD_DROPPED;
		msg->flags |= TFW_MSG_KEEP_ALIVE;
		return true;
	}
	if (f->id != TFW_FIELD_HOST || msg->status || msg->present & TFW_HAS(HOST))
		return false;
	w.skew += strlen("Host: ");
	len = span(&syntax->host, w);
	if (!len || !tfw_uri_ends_authority(value.data + len, value.data + value.len))
		return false;
	msg->authority = value;
	return true;
}

/*
 * Takes the line at @line into @f if it is plain: a short name, a colon, one
 * space, a value in the generic alphabet with no blanks around it, and CR LF.
 * Both alphabets are run over the same vector, so that finding the next line
 * waits for one scan only. Returns the next line, or NULL to leave this one to
 * the states, which make every refusal.
 */
static __always_inline const char *
take_plain_field(struct tfw_parser *parser, struct tfw_msg *msg,
		 const struct tfw_syntax *syntax, struct tfw_field *f,
		 const char *line, const char *end, bool near_end)
{
	const char *from = near_end ? end - TFW_VECTOR : line;
	struct window w = { tfw_load32(from), line - from };
	size_t name_len = span(&syntax->token, w);
	size_t len = span(&syntax->value, w);
	const char *value = line + name_len + 2, *stop = line + len;
	unsigned int id;

	if (unlikely(!name_len || (near_end && (value > end || end - stop < 2)) ||
		     !is_pair(value - 2, ": ")))
		return NULL;
	id = identify(syntax, w, line, name_len);
	if (unlikely(syntax->own_values & BIT_ULL(id)))
		return NULL;

	if (!near_end && len == TFW_VECTOR) {
		stop = tfw_skip_avx2(&syntax->value, line + TFW_VECTOR, end);
		if (unlikely(end - stop < 2))
			return NULL;
	}
	if (unlikely(!is_pair(stop, "\r\n") || (u8)*value <= ' ' ||
		     (u8)stop[-1] <= ' '))
		return NULL;

	f->name = line;
	f->value = value;
	f->value_len = stop - value;
	f->name_len = name_len;
	f->id = id;
	f->flags = TFW_FIELD_LINE;
	if (TFW_APPLIED_FIELDS & BIT_ULL(id) &&
	    unlikely(!apply_usual(msg, f, syntax, w)) &&
	    tfw_field_apply(msg, f, syntax, &parser->error))
		return NULL;
	msg->present |= BIT_ULL(id);
	return stop + 2;
}

static __always_inline const char *
take_plain_fields(struct tfw_parser *parser, struct tfw_msg *msg,
		  const struct tfw_syntax *syntax, const char *p, const char *end)
{
	unsigned int room = min(msg->max_fields, syntax->max_fields);
	struct tfw_field *f, *full;
	const char *next;

	if (unlikely(IS(TRAILERS) || msg->nr_fields >= room))
		return p;
	f = msg->fields + msg->nr_fields;
	full = msg->fields + room;

	/* With a vector and a pair at hand, most bounds need no check. */
	for (; f < full && end - p >= TFW_VECTOR + 2; f++, p = next) {
		next = take_plain_field(parser, msg, syntax, f, p, end, false);
		if (!next)
			goto out;
	}
	for (; f < full && end - p > 2 && end - p <= TFW_VECTOR; f++, p = next) {
		next = take_plain_field(parser, msg, syntax, f, p, end, true);
		if (!next)
			goto out;
	}
out:
	msg->nr_fields = f - msg->fields;
	return p;
}

int tfw_machine_avx2(struct tfw_parser *parser, struct tfw_msg *msg,
		     const struct tfw_syntax *syntax, const char *end)
{
	return tfw_machine(parser, msg, syntax, end);
}
