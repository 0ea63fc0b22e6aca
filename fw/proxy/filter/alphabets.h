/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The operator's sets of bytes for the parts of a request. The parser takes those
 * that it can in place of its own, and the rest are checked here, on a core and
 * outside FPU sections. The configuration owns them, and they never change.
 */
#ifndef TFW_ALPHABETS_H
#define TFW_ALPHABETS_H

#include "fw/proxy/request.h"

struct tfw_byte_set {
	struct tfw_alphabet bytes;
	const struct tfw_place *place;	/* NULL for a built-in one */
};

struct tfw_named_set {
	struct tfw_str name;		/* in lower case */
	const struct tfw_byte_set *set;
};

/* Where a set is NULL, nothing is left to check. */
struct tfw_alphabets {
	const struct tfw_byte_set *target, *path, *query, *authority;
	const struct tfw_byte_set *path_decoded, *query_decoded;
	const struct tfw_byte_set *names;	/* of fields, and the method */
	/* Whole values: by name if they have no id of their own, or else by id. */
	struct tfw_named_set *named;
	u32 nr_named;
	const struct tfw_byte_set *values[TFW_NR_FIELDS];
	/* Parts of values. */
	const struct tfw_byte_set *token, *qetoken, *nctl, *xff, *cookie, *etag;
	u64 ids;			/* TFW_HAS() of the fields to look at */
	struct tfw_alphabet unescaped;	/* all but '%' */

	/* The directives behind those of the parser's sets that are replaced. */
	struct {
		const struct tfw_place *target, *token, *values[TFW_NR_FIELDS];
	} parser;
};

/* A search for the first text that breaks a set. */
struct tfw_alphabet_scan {
	const struct tfw_alphabets *sets;
	bool simd;			/* it runs in an FPU section */
	const struct tfw_byte_set *broken;
	struct tfw_str text;
	const char *cause;
};

/* Returns whether @request keeps to all the sets. */
bool tfw_alphabets_hold(struct tfw_alphabet_scan *scan,
			const struct tfw_msg *request);

enum tfw_verdict __tfw_check_alphabets(struct tfw_request *request);

static inline enum tfw_verdict tfw_check_alphabets(struct tfw_request *request)
{
	if (likely(!request->config->edits.checks_alphabets))
		return TFW_PASS;
	return __tfw_check_alphabets(request);
}

/* Refuses a request that its codec gave up on, if that was for a directive's set. */
bool tfw_refuse_bad_byte(struct tfw_request *request);

#endif /* TFW_ALPHABETS_H */
