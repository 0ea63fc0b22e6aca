/* SPDX-License-Identifier: GPL-2.0 */
/*
 * From judged fields to a request's head or trailers (RFC 9113, section 8).
 * These run on the decoder's core, and only while it has a message. The first
 * refusal is final: it takes the message away from the decoder.
 */
#ifndef TFW_HPACK_MESSAGE_H
#define TFW_HPACK_MESSAGE_H

#include "fw/hpack.h"
#include "fw/hpack/judge.h"

/* The least that HTTP/1 adds to a name and a value, or "; " to a crumb. */
#define TFW_HPACK_LINE_COST	2

#define TFW_HPACK_PSEUDO(verdict)	BIT((verdict) - TFW_HPACK_SCHEME)

void tfw_hpack_refuse(struct tfw_hpack_decoder *dec, u16 status, const char *cause);
void tfw_hpack_malformed(struct tfw_hpack_decoder *dec, const char *cause);
void tfw_hpack_no_memory(struct tfw_hpack_decoder *dec);
void tfw_hpack_too_large(struct tfw_hpack_decoder *dec, bool is_path);
void tfw_hpack_finish(struct tfw_hpack_decoder *dec,
		      const struct tfw_syntax *syntax);

/* Copies @crumb, which fits, to the end of the Cookie that the message has. */
void tfw_hpack_join(struct tfw_hpack_decoder *dec, const struct tfw_syntax *syntax,
		    struct tfw_str crumb);
void __tfw_hpack_take(struct tfw_hpack_decoder *dec, const struct tfw_syntax *syntax,
		      u32 verdict, const struct tfw_field *field);

/* Whether the head can take a name and a value of @len bytes together. */
static __always_inline bool tfw_hpack_fits(const struct tfw_hpack_decoder *dec,
					   const struct tfw_syntax *syntax, u64 len)
{
	return likely(dec->head_size + len + TFW_HPACK_LINE_COST <= syntax->max_head);
}

static __always_inline bool tfw_hpack_joins(const struct tfw_hpack_decoder *dec,
					    u32 verdict)
{
	return verdict == TFW_HPACK_CRUMB && dec->msg->present & TFW_HAS(COOKIE);
}

static __always_inline bool tfw_hpack_is_pseudo(u32 verdict)
{
	return verdict >= TFW_HPACK_SCHEME && verdict < TFW_HPACK_FIRST_FAULT;
}

/* Returns false, having done nothing, if the field may no longer come. */
static __always_inline bool tfw_hpack_set_pseudo(struct tfw_hpack_decoder *dec,
						 struct tfw_msg *msg, u32 verdict,
						 struct tfw_str value)
{
	u32 bit = TFW_HPACK_PSEUDO(min_t(u32, verdict, TFW_HPACK_METHOD));

	if (unlikely(dec->pseudo & bit || msg->present))
		return false;
	dec->pseudo |= bit;
	if (verdict >= TFW_HPACK_METHOD) {
		msg->method = verdict - TFW_HPACK_METHOD;
		msg->method_name = value;
	} else if (verdict == TFW_HPACK_PATH) {
		msg->target = value;
	} else if (verdict == TFW_HPACK_AUTHORITY) {
		msg->authority = value;
	}
	return true;
}

/* Takes a field that fits, and whose strings live as long as the message. */
static __always_inline void
tfw_hpack_take(struct tfw_hpack_decoder *dec, const struct tfw_syntax *syntax,
	       u32 verdict, u8 id, struct tfw_str name, struct tfw_str value)
{
	struct tfw_msg *msg = dec->msg;
	struct tfw_field *field;

	dec->head_size += name.len + value.len + TFW_HPACK_LINE_COST;
	if (verdict == TFW_HPACK_PLAIN &&
	    likely(msg->nr_fields < msg->max_fields &&
		   msg->nr_fields < syntax->max_fields)) {
		field = &msg->fields[msg->nr_fields++];
		*field = (struct tfw_field){
			.name = name.data, .name_len = name.len, .id = id,
			.value = value.data, .value_len = value.len,
		};
		msg->present |= BIT_ULL(id);
	} else if (!tfw_hpack_is_pseudo(verdict) ||
		   !tfw_hpack_set_pseudo(dec, msg, verdict, value)) {
		__tfw_hpack_take(dec, syntax, verdict, &(struct tfw_field){
			.name = name.data, .name_len = name.len, .id = id,
			.value = value.data, .value_len = value.len,
		});
	}
}

#endif /* TFW_HPACK_MESSAGE_H */
