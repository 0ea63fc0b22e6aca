/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What methods and fields are called, which bytes each part of a message may
 * hold, and how large it may be. A syntax is set up once and then only read,
 * from any context. It is a plain value, and may be copied.
 */
#ifndef TFW_SYNTAX_H
#define TFW_SYNTAX_H

#include "fw/msg.h"
#include "fw/str.h"

#define TFW_NAME_BUCKETS	32

/*
 * The alphabets and limits under which one direction is parsed. An alphabet
 * may be replaced, but must keep out what delimits its part: CR, LF and NUL
 * everywhere, all up to the space in a token or target, the colon in a token.
 */
struct tfw_syntax {
	u32 max_head;		/* bytes of a head, or of trailers */
	u32 max_target;		/* bytes of a request line, without its end */
	u16 max_fields;
	u32 serial;		/* tells it from others that had its address */
	u64 own_values;		/* TFW_HAS() of the ids with an alphabet below */
	/* TFW_HAS() of the known names, by their length and first byte. */
	u64 by_length[TFW_NAME_BUCKETS];
	u64 by_initial[TFW_NAME_BUCKETS];
	struct tfw_alphabet token;	/* methods and field names */
	struct tfw_alphabet value;	/* field values and reason phrases */
	struct tfw_alphabet target;
	struct tfw_alphabet host;	/* a name or an IPv4 address */
	struct tfw_alphabet line;	/* all but LF */
	const struct tfw_alphabet *own_value[TFW_NR_FIELDS];
};

void tfw_syntax_init_request(struct tfw_syntax *syntax);
void tfw_syntax_init_response(struct tfw_syntax *syntax);

/* To be called on changing a syntax that has been used, or a copy of one. */
void tfw_syntax_renew(struct tfw_syntax *syntax);

/* Gives the values of field @id an alphabet, which must outlive @syntax. */
static inline void tfw_syntax_set_value(struct tfw_syntax *syntax,
					enum tfw_field_id id,
					const struct tfw_alphabet *alphabet)
{
	syntax->own_value[id] = alphabet;
	syntax->own_values |= BIT_ULL(id);
}

static inline const struct tfw_alphabet *
tfw_syntax_value(const struct tfw_syntax *syntax, enum tfw_field_id id)
{
	return syntax->own_value[id] ?: &syntax->value;
}

/* Whether @c may stand in a token by RFC 9110, whatever the syntax says. */
static inline bool tfw_is_tchar(u8 c)
{
	return c < 128 &&
	       (c < 64 ? 0x03ff6cfa00000000ULL : 0x57ffffffc7fffffeULL) >> c % 64 & 1;
}

/* In lower case. Empty for TFW_FIELD_OTHER and the families. */
extern const struct tfw_str tfw_field_names[TFW_NR_FIELDS];
/* Empty for TFW_METHOD_OTHER. */
extern const struct tfw_str tfw_method_names[TFW_NR_METHODS];

/* The causes for a byte outside an alphabet, told apart by their addresses. */
extern const char tfw_bad_method[], tfw_bad_target[], tfw_bad_name[];
extern const char tfw_bad_option[];
extern const char *const tfw_bad_values[TFW_NR_FIELDS];

static inline const char *tfw_bad_value(const struct tfw_syntax *syntax,
					enum tfw_field_id id)
{
	return tfw_bad_values[syntax->own_value[id] ? id : TFW_FIELD_OTHER];
}

enum tfw_method tfw_method_id(struct tfw_str name);
/* The same in either case, which no request line may rely on. */
enum tfw_method tfw_method_like(struct tfw_str name);
/* The family of a name that has no id of its own, or TFW_FIELD_OTHER. */
enum tfw_field_id tfw_field_family(struct tfw_str name);

/*
 * TFW_HAS() of the ids that a name might have, often none. X_FORWARDED, which
 * comes last, stands for both families.
 */
static __always_inline u64 tfw_field_candidates(const struct tfw_syntax *syntax,
						const char *name, size_t len)
{
	return syntax->by_length[len % TFW_NAME_BUCKETS] &
	       syntax->by_initial[(u8)name[0] % TFW_NAME_BUCKETS];
}

/* @name is not empty, and may be in any case. */
enum tfw_field_id tfw_field_id(const struct tfw_syntax *syntax,
			       struct tfw_str name);

#endif /* TFW_SYNTAX_H */
